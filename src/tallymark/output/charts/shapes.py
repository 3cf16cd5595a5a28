"""The parts of a chart, in no language and no format yet."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, Var, compute
from tallymark.core.text import Message
from tallymark.output.charts.axes import Axis
from tallymark.present.document import Text

THRESHOLD = Var("threshold")
# The first six are Okabe and Ito's, which most colour-blind readers tell apart. The page's style has the same ones.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6bd0", "#a6761d")


@dataclass(frozen=True, eq=False)
class Series:
    name: Text | None
    x: Floats
    y: Floats
    # A guide is what to compare with, and an area is filled down to its first and last points. A band is
    # the inside of its outline. A dot is faint, as there may be thousands, and a point is not.
    kind: Literal["line", "guide", "area", "band", "dots", "points"] = "line"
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
    caption: Sequence[Message]
    x: Axis
    y: Axis
    series: Sequence[Series]
    marks: Sequence[Mark] = ()
    # The marks' variables at the report's own threshold, if it has one.
    known: Mapping[Expr, float] | None = None

    def place_of(self, mark: Mark) -> list[float] | None:
        """None where there is no threshold, or it lies beyond the axis."""
        if self.known is None:
            return None
        place = [float(compute(part, dict(self.known))) for part in mark if part is not None]
        return place if np.isfinite(place).all() and self.x.holds(place[0]) else None


# A chart is worked out only when it is wanted.
Charts = dict[str, Callable[[], Chart]]


def words(key: str, /, **details: object) -> Message:
    return Message(f"charts.{key}", **details)
