"""The parts of a chart, in no language and no format yet."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, Var, compute
from tallymark.core.text import Message, numbers
from tallymark.present.document import Text

THRESHOLD = Var("threshold")
_MOST_STEPS = 6


@dataclass(frozen=True)
class Axis:
    title: Message
    low: float = 0
    high: float = 1
    step: float = 0.2
    in_percent: bool = True

    @classmethod
    def spanning(cls, title: Message, values: Any, in_percent: bool = False) -> Axis:
        """From one round number to another, around the finite values."""
        finite = np.asarray(values, np.float64)[np.isfinite(values)].clip(-1e300, 1e300)
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
        if high - low <= max(1e-9 * abs(high), 1e-300):
            low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
        unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS))
        step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= _MOST_STEPS)
        return cls(title, tidy(math.floor(low / step) * step), tidy(math.ceil(high / step) * step), step, in_percent)

    def ticks(self, lang: str) -> list[tuple[float, str]]:
        first, last = round(self.low / self.step), round(self.high / self.step)
        values = [tidy(count * self.step) for count in range(first, last + 1)]
        return [(value, (numbers.percent if self.in_percent else numbers.exact)(value, lang)) for value in values]


def tidy(value: float) -> float:
    """Without the noise of floats: 0.3, not 0.30000000000000004."""
    return float(numbers.trusted(value))


@dataclass(frozen=True, eq=False)
class Series:
    name: Text | None
    x: Floats
    y: Floats
    # A guide is what to compare with, and an area is filled down to its first and last points.
    kind: Literal["line", "guide", "area", "dots"] = "line"
    colour: int = 0

    @classmethod
    def guide(cls, name: Text | None, start: tuple[float, float], end: tuple[float, float]) -> Series:
        x, y = np.array([start, end], np.float64).T
        return cls(name, x, y, "guide")


class Mark(NamedTuple):
    """Where the threshold stands, from TP, FP, FN, TN and `THRESHOLD`: a point, or with no `y` an upright line."""

    x: Expr
    y: Expr | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    title: Message
    caption: Message
    x: Axis
    y: Axis
    series: Sequence[Series]
    marks: Sequence[Mark] = ()
    # The marks' variables at the report's own threshold, if it has one.
    known: Mapping[Expr, float] | None = None

    def place_of(self, mark: Mark) -> list[float] | None:
        if self.known is None:
            return None
        index = [float(compute(part, dict(self.known))) for part in mark if part is not None]
        return index if np.isfinite(index).all() else None


# A chart is worked out only when it is wanted.
Charts = dict[str, Callable[[], Chart]]


def words(key: str, /, **details: object) -> Message:
    return Message(f"charts.{key}", **details)
