"""Intervals, in no language yet."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tallymark.core.arrays import Floats, Mask
from tallymark.core.text import Message

Bounds = tuple[float, float]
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
    # For one that falls short: wider bounds that do not, if there are any.
    safe: Bounds | None = None

    @classmethod
    def withheld(cls, reason: str) -> Interval:
        return cls(None, reason=Message(f"intervals.withheld.{reason}"))

    @classmethod
    def of(cls, low: float, high: float, limits: Bounds, method: str, error: float) -> Interval:
        if not (math.isfinite(low) and math.isfinite(high)):
            return cls.withheld("out_of_range")
        low, high = max(low, limits[0]), min(high, limits[1])
        if high - low <= _NO_WIDTH * max(abs(low), abs(high), math.isfinite(limits[1])):
            return cls.withheld("no_width")
        return cls((float(low), float(high)), method, error=float(error))

    def short_if(self, is_short: bool) -> Interval:
        if not is_short or self.falls_short or self.bounds is None:
            return self
        return Interval(self.bounds, self.method, None, self.error, True, self.size)

    def with_ends(self, change: Callable[[Bounds], Bounds], error: float) -> Interval:
        return replace(
            self, bounds=self.bounds and change(self.bounds), safe=self.safe and change(self.safe), error=error
        )


@dataclass(frozen=True, eq=False)
class ManyIntervals:
    """Wilson's intervals for many groups or classes, kept as arrays as there may be thousands."""

    lows: Floats
    highs: Floats
    errors: Floats
    sizes: Floats
    falls_short: Mask
    method: str

    def at(self, *index: Any) -> Interval:
        low, high, size = self.lows.item(index), self.highs.item(index), self.sizes.item(index)
        if not (math.isfinite(size) and low < high):
            return Interval.withheld("no_width")
        return Interval((low, high), self.method, None, self.errors.item(index), self.falls_short.item(index), size)
