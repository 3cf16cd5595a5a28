"""Measured values, in no language yet."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from tallymark.core.arrays import Floats
from tallymark.core.text import Message


@dataclass(frozen=True)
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
    reasons: dict[int, Message]

    def __getitem__(self, place: int) -> Value:
        return Value(None, self.reasons[place]) if place in self.reasons else Value(float(self.numbers[place]))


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
