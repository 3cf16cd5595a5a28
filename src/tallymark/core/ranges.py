"""A column of numbers dealt into ranges by value, so that whatever depends on their order needs one range at a time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.batch import distinct
from tallymark.core.dataset import Dataset
from tallymark.core.kernels.coded import rows_of_each
from tallymark.core.kernels.counts import sums_by
from tallymark.core.kernels.parallel import on_all_cores
from tallymark.core.kernels.scores import SortedScores, sorted_by_side
from tallymark.core.kernels.sorting import sort_lines, sorted_with_weights

State = TypeVar("State")
# The group of all the rows. Segments are the groups from 1 up.
WHOLE = 0
_BANDS_TO_A_DOUBLING = 8


@dataclass(frozen=True, eq=False)
class Values:
    """Numbers, with whatever must travel beside each of them. A column that is None is not needed, or is all ones."""

    numbers: Floats
    weights: Floats | None = None
    # How many cases of equal weight make up each row.
    cases: Floats | None = None
    segments: Integers | None = None
    classes: Integers | None = None
    is_sorted: bool = False

    @classmethod
    def joining(cls, parts: Sequence[Values]) -> Values:
        if len(parts) == 1:
            return parts[0]
        columns: list[Any] = []
        for own in zip(*(part._columns for part in parts), strict=True):
            if all(column is None for column in own):
                columns.append(None)
            else:
                filled = [np.ones(len(part)) if each is None else each for part, each in zip(parts, own, strict=True)]
                columns.append(np.concatenate(filled))
        return cls(*columns)

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def total(self) -> float:
        return float(len(self) if self.weights is None else self.weights.sum())

    def take(self, rows: Integers | Mask | slice) -> Values:
        """The rows must be taken in their order."""
        weights, cases, segments, classes = (None if column is None else column[rows] for column in self._columns[1:])
        return Values(self.numbers[rows], weights, cases, segments, classes, self.is_sorted)

    def squares(self, total: float) -> Floats | None:
        """For each row, the sum of its cases' squared shares of `total`. None where each row is one plain case."""
        if self.weights is None:
            return None
        squares: Floats = np.square(self.weights / total)
        return squares if self.cases is None else squares / self.cases

    def sorted(self) -> Values:
        if self.is_sorted:
            return self
        if all(column is None for column in self._columns[1:]):
            numbers = self.numbers.copy()
            sort_lines(numbers[np.newaxis])
            return Values(numbers, is_sorted=True)
        every_row: Any = np.arange(len(self))
        order: Any = sorted_with_weights(self.numbers[np.newaxis], every_row)[1][0]
        return replace(self.take(order), is_sorted=True)

    def as_sorted_scores(self) -> SortedScores:
        """The values must be in order."""
        return SortedScores(self.numbers[np.newaxis], None if self.weights is None else self.weights[np.newaxis])

    def sorted_by_side(self, is_positive: Mask) -> tuple[Values, Values]:
        """Those of the positive rows, and those of the rest."""
        if all(column is None for column in self._columns[2:]):
            positives, negatives = (
                Values(side.values[0], None if side.weights is None else side.weights[0], is_sorted=True)
                for side in sorted_by_side(is_positive, self.numbers, self.weights)
            )
        else:
            masks = [is_positive, ~is_positive]
            positives, negatives = on_all_cores(lambda mask: self.take(np.flatnonzero(mask)).sorted(), masks, len(self))
        return positives, negatives

    def by_group(self) -> dict[int, Values]:
        """All the values, and those of each segment that has any."""
        whole = replace(self, segments=None)
        groups = {WHOLE: whole}
        if self.segments is not None and len(self):
            groups |= {group: whole.take(rows) for group, rows in enumerate(rows_of_each(self.segments)) if len(rows)}
        return groups

    @property
    def _columns(self) -> tuple[Any, ...]:
        return self.numbers, self.weights, self.cases, self.segments, self.classes


# The values of one part or range, in one or more lots: the scores of the positives and of the negatives, say.
Sides = tuple[Values, ...]
# Gives the sides of one group as the work on them wants them.
Arrange = Callable[[int, Sides], Sides]


class Range(NamedTuple):
    """One group's values in one range. The amounts have an entry for each side."""

    group: int
    sides: Sides
    below: Sequence[float]
    above: Sequence[float]
    totals: Sequence[float]


class Ranges:
    def __init__(self, parts: Dataset[tuple[int, Sides]], groups: int, sort: bool, arrange: Arrange | None) -> None:
        self._groups = groups
        self._parts = parts.map(partial(_by_group, sort, arrange))
        # Amounts need no order, so parts that would have to be sorted anew are counted as they are.
        unsorted = self._parts if parts.is_in_memory else parts.map(partial(_by_group, False, arrange))
        found = unsorted.fold(partial(_amounts, groups), operator.or_)
        self._indices = {number: index for index, number in enumerate(sorted(found))}
        self._amounts = np.array([found[number] for number in self._indices])

    @property
    def totals(self) -> Floats:
        """By group and side."""
        return np.asarray(self._amounts.sum(axis=0))

    def fold(self, work: Callable[[Range], State]) -> list[list[State]]:
        """For each group, the result of `work` on each range in which it has values, from the lowest range up."""
        found = self._parts.fold(partial(_work_through, work, self._indices, self._amounts), operator.or_)
        by_group: list[list[State]] = [[] for _ in range(self._groups)]
        for number in sorted(found):
            for group, state in found[number].items():
                by_group[group].append(state)
        return by_group


class Column(NamedTuple):
    # Gives the column's values in one part of the data.
    sides_in: Callable[[Any], Sides]
    # Some of its values, which place the edges of the ranges. Data in memory needs none.
    sample: Floats | None


@contextmanager
def in_ranges(
    data: Dataset[Any], columns: Sequence[Column], count: int, groups: int, sort: bool, arrange: Arrange | None = None
) -> Iterator[Callable[[int], Ranges]]:
    """Deal each column into about `count` ranges, all in one pass. It gives the ranges of the column at an index.

    A column in memory is one range already.
    """
    if data.is_in_memory or not columns:
        yield lambda index: Ranges(data.map(lambda part: (0, columns[index].sides_in(part))), groups, sort, arrange)
        return
    width = count + 1
    splits = [(column.sides_in, _edges(column.sample, count)) for column in columns]
    dealt = data.regroup(partial(_split_each, splits, width), _join, width * len(columns))
    try:
        yield lambda index: Ranges(dealt.only(range(index * width, (index + 1) * width)), groups, sort, arrange)
    finally:
        dealt.release()


def _edges(sample: Floats | None, count: int) -> Floats:
    assert sample is not None
    return np.unique(np.sort(sample)[np.arange(1, count + 1) * len(sample) // (count + 1)])


def _split_each(
    splits: Sequence[tuple[Callable[[Any], Sides], Floats]], width: int, part: Any
) -> Iterator[tuple[int, Sides]]:
    """Each column has `width` numbers for its ranges."""
    for index, (sides_in, edges) in enumerate(splits):
        for number, pieces in _split(edges, sides_in(part)):
            yield index * width + number, pieces


def _split(edges: Floats, sides: Sides) -> Iterator[tuple[int, Sides]]:
    """A range starts at its edge, so equal values stay together."""
    sides = tuple(side.sorted() for side in sides)
    edges = edges.astype(sides[0].numbers.dtype)
    cuts = [[0, *side.numbers.searchsorted(edges).tolist(), len(side)] for side in sides]
    for number in range(len(edges) + 1):
        pieces = [side.take(slice(own[number], own[number + 1])) for side, own in zip(sides, cuts, strict=True)]
        if any(pieces):
            yield number, tuple(_with_ties_pooled(piece, edges[number - 1]) for piece in pieces)


def _with_ties_pooled(piece: Values, edge: Any) -> Values:
    """A value that is common enough to overfill a range is sure to be its edge, and so stands first in the piece."""
    if len(piece) < 2 or piece.numbers[max(len(piece) // 10, 1)] != edge:
        return piece
    end = int(piece.numbers.searchsorted(edge, "right"))
    tied = piece.take(slice(end))
    keys = [tied.segments, tied.classes, _weight_bands(tied)]
    firsts, indices = distinct([key for key in keys if key is not None], end)
    weights = sums_by(indices, tied.weights)
    shares = (1 if tied.weights is None else tied.weights) / weights[indices]
    cases = 1 / sums_by(indices, shares * shares / (1 if tied.cases is None else tied.cases))
    pooled = replace(tied.take(firsts), weights=weights, cases=cases if tied.weights is not None else weights)
    return Values.joining([pooled, piece.take(slice(end, None))])


def _weight_bands(values: Values) -> Floats | None:
    """Pooling keeps the variance of any rows, but their skewness only if their cases weigh about the same."""
    if values.weights is None:
        return None
    case_weights = values.weights if values.cases is None else values.weights / values.cases
    return np.asarray(np.floor(np.log2(case_weights) * _BANDS_TO_A_DOUBLING))


def _join(number: int, pieces: list[Sides]) -> tuple[int, Sides]:
    return number, tuple(Values.joining(own) for own in zip(*pieces, strict=True))


def _by_group(sort: bool, arrange: Arrange | None, part: tuple[int, Sides]) -> tuple[int, dict[int, Sides]]:
    number, sides = part
    if sort:
        sides = tuple(on_all_cores(Values.sorted, sides, sum(map(len, sides))))
    found = [side.by_group() for side in sides]
    empty = [each[WHOLE].take(slice(0)) for each in found]
    groups = {
        group: tuple(each.get(group, nothing) for each, nothing in zip(found, empty, strict=True))
        for group in sorted(set().union(*found))
    }
    return number, groups if arrange is None else {group: arrange(group, own) for group, own in groups.items()}


def _amounts(groups: int, part: tuple[int, dict[int, Sides]]) -> dict[int, Floats]:
    number, by_group = part
    amounts = np.zeros((groups, len(by_group[WHOLE])))
    for group, sides in by_group.items():
        amounts[group] = [side.total for side in sides]
    return {number: amounts}


def _work_through(
    work: Callable[[Range], State], indices: dict[int, int], amounts: Floats, part: tuple[int, dict[int, Sides]]
) -> dict[int, dict[int, State]]:
    number, by_group = part
    index = indices[number]
    below, above, totals = (own.sum(axis=0).tolist() for own in (amounts[:index], amounts[index + 1 :], amounts))
    return {
        number: {
            group: work(Range(group, sides, below[group], above[group], totals[group]))
            for group, sides in by_group.items()
        }
    }
