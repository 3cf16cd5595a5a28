"""Measured values and their intervals, in no language yet."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tallymark.core.arrays import Floats
from tallymark.core.text import Message
from tallymark.stats.caution import Bounds
from tallymark.stats.results import Interval


@dataclass(frozen=True, slots=True)
class Value:
    """A number, or None where it is undefined. An undefined or infinite one has a reason."""

    number: float | None
    reason: Message | None = None

    @classmethod
    def undefined(cls, reason: str, /, **details: object) -> Value:
        return cls(None, Message(f"reasons.{reason}", **details))

    @classmethod
    def of(cls, number: float, bounds: tuple[float, float]) -> Value:
        # Sums of fractional weights can overshoot a bound by a rounding error. Adding 0 turns -0.0 into 0.0.
        return cls(float(min(max(number, bounds[0]), bounds[1])) + 0.0)

    @property
    def finite(self) -> float | None:
        return self.number if self.number is not None and math.isfinite(self.number) else None


@dataclass(frozen=True)
class ClassValues:
    """One metric for every class, kept as an array as there may be thousands. NaN marks the undefined."""

    numbers: Floats
    why_undefined: Callable[[int], Message]

    def __getitem__(self, index: int) -> Value:
        number = self.numbers.item(index)
        return Value(None, self.why_undefined(index)) if math.isnan(number) else Value(number)


@dataclass(frozen=True)
class Cut:
    """Where a top ends among the scores, from the highest down. The amounts are rows, counts or weights."""

    # The score at the cut, in the file's own units.
    score: float
    # The amounts that are strictly above that score.
    above_positives: float
    above_negatives: float
    # The amounts that have just that score.
    tied_positives: float
    tied_negatives: float
    # The share of the tied that is inside the top.
    taken: float

    def outcomes(self, positives: float, negatives: float) -> tuple[float, float, float, float]:
        """TP, FP, FN and TN, given the whole amounts of the positive class and of the rest."""
        tp = self.above_positives + self.taken * self.tied_positives
        fp = self.above_negatives + self.taken * self.tied_negatives
        # Sums of fractional weights can pass their total by a rounding error.
        return tp, fp, max(positives - tp, 0.0), max(negatives - fp, 0.0)


@dataclass(frozen=True)
class Measured:
    overall: dict[str, Value] = field(default_factory=dict)
    by_class: dict[str, ClassValues] = field(default_factory=dict)
    # For each metric, the classes whose undefined value met an average.
    gaps_in_averages: dict[str, list[int]] = field(default_factory=dict)

    def __or__(self, other: Measured) -> Measured:
        return Measured(
            self.overall | other.overall, self.by_class | other.by_class, self.gaps_in_averages | other.gaps_in_averages
        )


@dataclass(frozen=True)
class Intervals:
    confidence: float
    overall: dict[str, Interval] = field(default_factory=dict)
    # For each metric, what gives the interval of a class.
    by_class: dict[str, Callable[[int], Interval]] = field(default_factory=dict)
    # Why the input as a whole allows none.
    withheld: Interval | None = None
    # With prices: how much less the model costs than the cheaper of flagging nobody and flagging everybody.
    saving: Bounds | None = None

    def __or__(self, other: Intervals) -> Intervals:
        overall, by_class = self.overall | other.overall, self.by_class | other.by_class
        return replace(self, overall=overall, by_class=by_class, saving=self.saving or other.saving)

    def beside(self, name: str, index: int | None, value: Value) -> Interval | None:
        return None if value.finite is None else self.of(name, index)

    def of(self, name: str, index: int | None) -> Interval:
        """For a metric that has a finite value."""
        if self.withheld:
            return self.withheld
        return self.by_class[name](index) if index is not None and name in self.by_class else self.overall[name]
