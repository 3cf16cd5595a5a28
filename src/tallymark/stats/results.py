"""Intervals, in no language yet."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

from tallymark.catalogue.results import Value
from tallymark.core.arrays import Floats, Mask
from tallymark.core.text import Message

Bounds = tuple[float, float]
# A width under this share of the value is the noise of floats.
_NO_WIDTH = 1e-12


@dataclass(frozen=True)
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


@dataclass(frozen=True, eq=False)
class WilsonIntervals:
    """One metric for every class, kept as arrays as there may be thousands."""

    lows: Floats
    highs: Floats
    errors: Floats
    sizes: Floats
    falls_short: Mask
    method: str

    def __getitem__(self, place: int) -> Interval:
        if not (math.isfinite(self.sizes[place]) and self.lows[place] < self.highs[place]):
            return Interval.withheld("no_width")
        bounds = float(self.lows[place]), float(self.highs[place])
        error, size = float(self.errors[place]), float(self.sizes[place])
        return Interval(bounds, self.method, None, error, bool(self.falls_short[place]), size)


@dataclass(frozen=True)
class Intervals:
    confidence: float
    overall: dict[str, Interval] = field(default_factory=dict)
    by_class: dict[str, WilsonIntervals | dict[int, Interval]] = field(default_factory=dict)
    # Why the input as a whole allows none.
    withheld: Interval | None = None
    all_fall_short: bool = False

    def beside(self, name: str, place: int | None, value: Value) -> Interval | None:
        return None if value.finite is None else self.of(name, place)

    def of(self, name: str, place: int | None) -> Interval:
        """For a metric that has a finite value."""
        if self.withheld:
            return self.withheld
        found = self.by_class[name][place] if place is not None and name in self.by_class else self.overall[name]
        return replace(found, falls_short=True, safe=None) if self.all_fall_short and found.bounds else found
