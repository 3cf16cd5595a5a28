"""One column of numbers over all the parts, dealt into ranges by value. Equal values stay together."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import Batch
from tallymark.core.dataset import Dataset
from tallymark.core.errors import DataError
from tallymark.core.kernels.coded import rows_of_each
from tallymark.data.parts.sums import Group, groups_of

Column = Callable[[Batch], Floats]


class Piece(NamedTuple):
    values: Floats
    # Each value's cell of the `Layout`.
    cells: Integers
    # The sums of the weights and of their squares; None where each value is one plain case.
    amounts: Floats | None

    def take(self, rows: Integers) -> Piece:
        return Piece(self.values[rows], self.cells[rows], None if self.amounts is None else self.amounts[:, rows])

    def filled(self) -> Floats:
        return np.ones((2, len(self.values))) if self.amounts is None else self.amounts


@dataclass(frozen=True, eq=False)
class Layout:
    """A cell is a segment and a class. Totals have a line for each segment, and last one for the whole."""

    segments: Sequence[tuple[str, ...]]
    classes: int
    cells: dict[Group, int]

    @classmethod
    def of(cls, groups: Sequence[Group], columns: int, classes: int, place: Callable[[str], int]) -> Layout:
        segments = {values: line for line, values in enumerate(sorted({group[:columns] for group in groups}))}
        cells = {group: segments[group[:columns]] * classes + sum(map(place, group[columns:])) for group in groups}
        return cls(list(segments) if columns else [], classes, cells)

    def totals(self, piece: Piece) -> Floats:
        size, mass = max(len(self.segments), 1) * self.classes, None if piece.amounts is None else piece.amounts[0]
        by_segment = np.bincount(piece.cells, mass, size).astype(np.float64).reshape(-1, self.classes)
        return np.vstack([by_segment, by_segment.sum(axis=0)]) if self.segments else by_segment

    def ascending(self, piece: Piece) -> Iterator[tuple[int, Piece]]:
        """Each line of the totals that has values here, with them in order and their classes for cells."""
        piece = piece.take(np.argsort(piece.values))
        lines, classes = np.divmod(piece.cells, self.classes)
        whole = piece._replace(cells=classes)
        yield len(self.segments), whole
        if self.segments:
            yield from ((line, whole.take(own)) for line, own in enumerate(rows_of_each(lines)) if len(own))


@dataclass(frozen=True, eq=False)
class Ranges:
    _parts: Dataset[Any]
    # [range, line, class], from the lowest range.
    totals: Floats

    def fold(self, work: Callable[[int, Piece], Any]) -> list[Any]:
        """`work` on each range that has values, from the lowest."""
        found = self._parts.fold(lambda pair: {pair[0]: work(*pair)}, operator.or_)
        return [found[number] for number in sorted(found)]


@contextmanager
def ranges_of(
    parts: Dataset[Any], column: Column, sample: Floats, count: int, layout: Layout, mass: float
) -> Iterator[Ranges]:
    """`sample` is of the column, and `mass` what the rows must add up to."""
    edges = np.unique(np.sort(sample)[np.arange(1, count + 1) * len(sample) // (count + 1)])
    regrouped = parts.regroup(partial(_split, column, edges, layout), _merge, len(edges) + 1)
    try:
        found = regrouped.fold(lambda pair: {pair[0]: layout.totals(pair[1])}, operator.or_) or {}
        totals = np.zeros((len(edges) + 1, len(layout.segments) + 1, layout.classes))
        for number, each in found.items():
            totals[number] = each
        if not np.isclose(totals[:, -1].sum(), mass, rtol=1e-10, atol=0):
            raise DataError("input_changed")
        yield Ranges(regrouped, totals)
    finally:
        regrouped.release()


def _split(column: Column, edges: Floats, layout: Layout, batch: Batch) -> Iterator[tuple[int, Piece]]:
    groups, places = groups_of(batch)
    if not layout.cells.keys() >= {*groups}:
        raise DataError("input_changed")
    cells = np.array([layout.cells[group] for group in groups], np.int32)[places]
    mass = batch.mass
    whole = Piece(column(batch), cells, None if mass is None else np.array([mass, batch.amount("squares")]))
    numbers = edges.searchsorted(whole.values, "right")
    for number, rows in enumerate(rows_of_each(numbers)):
        if len(rows):
            yield number, _with_ties_pooled(whole.take(rows), edges[number - 1])


def _with_ties_pooled(piece: Piece, edge: float) -> Piece:
    """A value that is common enough to overfill a range is sure to be an edge."""
    is_tied = piece.values == edge
    if np.count_nonzero(is_tied) < max(len(is_tied) / 10, 2):
        return piece
    tied = piece.take(np.flatnonzero(is_tied))
    cells, places = np.unique(tied.cells, return_inverse=True)
    pooled = Piece(tied.values[: len(cells)], cells, np.array([np.bincount(places, line) for line in tied.filled()]))
    return _merge(0, [pooled, piece.take(np.flatnonzero(~is_tied))])[1]


def _merge(number: int, pieces: list[Piece]) -> tuple[int, Piece]:
    values, cells, amounts = zip(*pieces, strict=True)
    filled = None if all(each is None for each in amounts) else np.concatenate([each.filled() for each in pieces], 1)
    return number, Piece(np.concatenate(values), np.concatenate(cells), filled)
