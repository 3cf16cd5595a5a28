"""Rows that have passed every check, ready to be tallied."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import Coded
from tallymark.core.text import Message
from tallymark.data.rows.grouping import Grouping

# A row's position in the source, and its name for a message.
Place = Callable[[int], tuple[int, Message]]


@dataclass(frozen=True, eq=False)
class LabelRows:
    truth: Coded
    predicted: Coded | None
    # A line for the score, or one for each of `column_labels`.
    scores: Floats | None
    # Count times weight.
    weights: Floats | None
    column_labels: tuple[str, ...]
    place: Place
    grouping: Grouping
    # The further columns of numbers, by their keys.
    further: Mapping[str, Floats]

    def take(self, rows: Integers) -> LabelRows:
        return LabelRows(
            self.truth.take(rows),
            None if self.predicted is None else self.predicted.take(rows),
            None if self.scores is None else self.scores[:, rows],
            None if self.weights is None else self.weights[rows],
            self.column_labels,
            lambda row: self.place(int(rows[row])),
            self.grouping.take(rows),
            {role: numbers[rows] for role, numbers in self.further.items()},
        )


@dataclass(frozen=True, eq=False)
class ValueRows:
    truth: Floats
    predicted: Floats
    weights: Floats | None
    place: Place
    grouping: Grouping
    further: Mapping[str, Floats]

    def take(self, rows: Integers) -> ValueRows:
        weights = None if self.weights is None else self.weights[rows]
        return ValueRows(
            self.truth[rows],
            self.predicted[rows],
            weights,
            lambda row: self.place(int(rows[row])),
            self.grouping.take(rows),
            {role: numbers[rows] for role, numbers in self.further.items()},
        )


Rows = LabelRows | ValueRows
