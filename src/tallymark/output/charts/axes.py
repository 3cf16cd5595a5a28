"""An axis that suits its values: linear, logarithmic, or trimmed to the bulk of them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.text import Message, numbers

_MOST_STEPS, _FEWEST_LOG_TICKS, _MOST_LOG_TICKS, _MOST_POWERS = 6, 4, 10, 12
# The bulk of some values lies between these quantiles. A value this many of its widths away from it is an outlier.
BULK, _OUTLYING = (0.1, 0.9), 1.5
# A bulk that gets less than this share of an axis is a blot, unless its dots are few.
_CRAMPED, _FEW_VALUES = 0.15, 20


@dataclass(frozen=True)
class Axis:
    title: Message
    low: float = 0
    high: float = 1
    step: float = 0.2
    in_percent: bool = True
    # Whether it is logarithmic from `step` outwards. Nearer to 0 it is linear, and so takes 0 and negative values.
    is_log: bool = False
    # Whether some values lie beyond its ends.
    is_trimmed: bool = False
    # For an axis of periods, which lie at the whole numbers: the label of each tick.
    labels: tuple[tuple[float, str], ...] = ()

    @classmethod
    def spanning(cls, title: Message, values: Any, in_percent: bool = False) -> Axis:
        """From one round number to another, around the finite values."""
        finite = _finite(values)
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
        if high - low <= max(1e-9 * abs(high), 1e-300):
            low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
        unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS))
        step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= _MOST_STEPS)
        return cls(title, tidy(math.floor(low / step) * step), tidy(math.ceil(high / step) * step), step, in_percent)

    @classmethod
    def showing_bulk(cls, title: Message, values: Any) -> Axis:
        """Linear if that leaves the bulk of the values visible. Otherwise logarithmic or, failing that, trimmed."""
        finite, linear = _finite(values), cls.spanning(title, values)
        # Zeros can be most of the values, and no scale would spread them.
        spread = finite[finite != 0]
        if len(spread) < _FEW_VALUES:
            return linear
        bulk = np.quantile(spread, BULK)
        if bulk[0] == bulk[1] or np.ptp(linear.share(bulk)) >= _CRAMPED:
            return linear
        # Where the axis must pass through 0, a narrow linear stretch would tear the values apart there.
        small = np.quantile(np.abs(spread), 0.05 if finite.min() > 0 else 0.25)
        small = max(small, np.abs(spread).max() / 10**_MOST_POWERS, 1e-300)
        log = cls._logarithmic(title, finite, 10.0 ** round(math.log10(small)))
        return log if np.ptp(log.share(bulk)) >= _CRAMPED else linear.trimmed(finite, bulk)

    @classmethod
    def _logarithmic(cls, title: Message, values: Floats, step: float) -> Axis:
        rounds = np.array(_log_marks(step, float(np.abs(values).max()), (1, 2, 5)))
        low, high = rounds[rounds <= values.min()].max(), rounds[rounds >= values.max()].min()
        return cls(title, float(low), float(high), step, in_percent=False, is_log=True)

    def trimmed(self, values: Floats, bulk: Floats) -> Axis:
        """Without the outliers, if that at least halves it."""
        low, high = sorted(bulk.tolist())
        if not 0 < (reach := _OUTLYING * (high - low)) < math.inf:
            return self
        finite = _finite(values)
        short = Axis.spanning(self.title, finite[(finite >= low - reach) & (finite <= high + reach)])
        if short.high - short.low > (self.high - self.low) / 2:
            return self
        return replace(short, is_trimmed=not short.holds(values).all())

    def joined(self, other: Axis) -> Axis:
        """One that has room for both."""
        ends = np.array([self.low, self.high, other.low, other.high])
        if steps := [axis.step for axis in (self, other) if axis.is_log]:
            both = Axis._logarithmic(self.title, ends, min(steps))
        else:
            both = self if self.holds(ends).all() else Axis.spanning(self.title, ends, self.in_percent)
        return replace(both, is_trimmed=self.is_trimmed or other.is_trimmed)

    @property
    def label(self) -> Message:
        """The title, with whatever is unusual about the scale."""
        if self.is_log or self.is_trimmed:
            return Message("charts.axis.log" if self.is_log else "charts.axis.trimmed", title=self.title)
        return self.title

    @property
    def linear_width(self) -> float:
        """A logarithmic axis draws the inverse hyperbolic sine of a value over this."""
        return self.step / 2

    def holds(self, values: Any) -> Any:
        return np.greater_equal(values, self.low) & np.less_equal(values, self.high)

    def share(self, values: Any) -> Any:
        """How far along the axis these lie, from 0 to 1."""
        low, high, places = (
            np.arcsinh(np.divide(each, self.linear_width)) if self.is_log else np.asarray(each, np.float64)
            for each in (self.low, self.high, values)
        )
        return (places - low) / (high - low)

    def ticks(self, lang: str, room: float = math.inf) -> list[tuple[float, str]]:
        """`room` is the axis's length in characters. Where the labels would touch, some ticks have none."""
        values, labels = [value for value, _ in self.labels], [label for _, label in self.labels]
        if not labels:
            values = self._tick_values()
            labels = [(numbers.percent if self.in_percent else numbers.exact)(value, lang) for value in values]
        places, first = self.share(values), values.index(0) if 0 in values else 0
        for stride in range(1, len(values) + 1):
            shown = range(first % stride, len(values), stride)
            if all((places[b] - places[a]) * room >= len(labels[a] + labels[b]) / 2 + 1 for a, b in pairwise(shown)):
                break
        return [(value, labels[index] if index in shown else "") for index, value in enumerate(values)]

    def _tick_values(self) -> list[float]:
        if not self.is_log:
            first, last = round(self.low / self.step), round(self.high / self.step)
            return [tidy(count * self.step) for count in range(first, last + 1)]
        powers, rounds = (
            list(filter(self.holds, _log_marks(self.step, max(-self.low, self.high), multiples)))
            for multiples in ((1,), (1, 2, 5))
        )
        if len(powers) < _FEWEST_LOG_TICKS:
            return rounds
        stride = math.ceil(len(powers) / _MOST_LOG_TICKS)
        return powers[powers.index(0) % stride if 0 in powers else 0 :: stride]


def tidy(value: float) -> float:
    """Without the noise of floats: 0.3, not 0.30000000000000004."""
    return float(numbers.trusted(value))


def _finite(values: Any) -> Floats:
    return np.asarray(np.asarray(values, np.float64)[np.isfinite(values)].clip(-1e300, 1e300))


def _log_marks(step: float, largest: float, multiples: tuple[int, ...]) -> list[float]:
    """In order: 0, and on both sides of it these multiples of the powers of ten from `step` to past `largest`."""
    powers = range(round(math.log10(step)), math.ceil(math.log10(max(largest, step))) + 2)
    marks = [float(f"{multiple}e{power}") for power in powers for multiple in multiples]
    return [*(-mark for mark in reversed(marks)), 0.0, *marks]
