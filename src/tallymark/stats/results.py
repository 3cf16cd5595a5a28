"""Intervals, in no language yet."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from tallymark.core.text import Message
from tallymark.stats.caution import Bounds, Caution

# A width under this share of the value is the noise of floats.
_NO_WIDTH = 1e-12


@dataclass(frozen=True, slots=True)
class Interval:
    """With no bounds, it has a reason. Its method is a key in `text/messages/intervals.toml`."""

    bounds: Bounds | None
    method: str | None = None
    reason: Message | None = None
    error: float = 0.0
    # Whether, on data of this size, the method is known to miss the true value more often than it says.
    falls_short: bool = False
    # Wilson's n.
    size: float | None = None
    # What a gate must clear too. One that falls short has it only if it can be trusted there.
    caution: Caution | None = None

    def contains(self, value: float) -> bool:
        return self.bounds is not None and self.bounds[0] <= value <= self.bounds[1]

    @classmethod
    def withheld(cls, reason: str) -> Interval:
        return cls(None, reason=Message(f"intervals.withheld.{reason}"))

    @classmethod
    def of(
        cls, low: float, high: float, limits: Bounds, method: str, error: float, caution: Caution | None = None
    ) -> Interval:
        if not (math.isfinite(low) and math.isfinite(high)):
            return cls.withheld("out_of_range")
        low, high = max(low, limits[0]), min(high, limits[1])
        if high - low <= _NO_WIDTH * max(abs(low), abs(high), math.isfinite(limits[1])):
            return cls.withheld("no_width")
        return cls((float(low), float(high)), method, error=float(error), caution=caution)

    @classmethod
    def cautious(cls, caution: Caution, confidence: float) -> Interval:
        """For data on which the usual interval would be too narrow, or would have no width."""
        low, high = caution.bounds((1 - confidence) / 2)
        return cls.of(low, high, caution.limits, "cautious", caution.spread.error, caution)

    @property
    def holds(self) -> bool:
        """Whether it has bounds that can be believed."""
        return self.bounds is not None and not self.falls_short

    def is_withheld_for(self, reason: str) -> bool:
        return self.reason is not None and self.reason.key == f"intervals.withheld.{reason}"

    def guarded_by(self, caution: Caution) -> Interval:
        if self.bounds is None:
            return self
        return Interval(self.bounds, self.method, None, self.error, self.falls_short, self.size, caution)

    def short_if(self, is_short: bool) -> Interval:
        if not is_short or self.falls_short or self.bounds is None:
            return self
        return Interval(self.bounds, self.method, None, self.error, True, self.size)

    def with_ends(self, change: Callable[[Bounds], Bounds], error: float) -> Interval:
        bounds, caution = self.bounds and change(self.bounds), self.caution and self.caution.then(change)
        return replace(self, bounds=bounds, caution=caution, error=error)
