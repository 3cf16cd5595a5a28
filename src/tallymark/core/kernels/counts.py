"""Label counts: how much of the data has each pair of true and predicted spellings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.coded import Coded
from tallymark.core.kernels.parallel import BLOCK, in_blocks

_MOST_DENSE_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class LabelCounts:
    """The non-empty cells. `rows` and `columns` are places in `truth` and `predicted`."""

    truth: tuple[str, ...]
    predicted: tuple[str, ...]
    rows: Integers
    columns: Integers
    amounts: Floats

    @classmethod
    def of(cls, truth: Coded, predicted: Coded, weights: Floats | None = None) -> LabelCounts:
        shape = len(truth.spellings), len(predicted.spellings)
        return cls(truth.spellings, predicted.spellings, *count_cells(truth.codes, predicted.codes, weights, shape))

    @classmethod
    def of_matrix(cls, truth: Sequence[str], predicted: Sequence[str], matrix: Floats) -> LabelCounts:
        rows, columns = np.nonzero(matrix)
        return cls(tuple(truth), tuple(predicted), rows, columns, matrix[rows, columns])

    def __add__(self, other: LabelCounts) -> LabelCounts:
        truth = _joined(Coded(self.rows, self.truth), Coded(other.rows, other.truth))
        predicted = _joined(Coded(self.columns, self.predicted), Coded(other.columns, other.predicted))
        return LabelCounts.of(truth, predicted, np.concatenate([self.amounts, other.amounts]))

    def truth_amounts(self) -> dict[str, float]:
        return self._margin(self.rows, self.truth)

    def predicted_amounts(self) -> dict[str, float]:
        return self._margin(self.columns, self.predicted)

    def _margin(self, places: Integers, spellings: tuple[str, ...]) -> dict[str, float]:
        totals = np.bincount(places, self.amounts, len(spellings)).tolist()
        return {spelling: total for spelling, total in zip(spellings, totals, strict=True) if total}


def count_cells(
    rows: Integers, columns: Integers, weights: Floats | None, shape: tuple[int, int]
) -> tuple[Integers, Integers, Floats]:
    """Add up equal (row, column) pairs, and give the non-empty cells as rows, columns and amounts."""
    height, width = shape
    # Narrow codes stay narrow until they are counted.
    kind = np.uint16 if height * width < 1 << 16 and rows.itemsize <= 2 else np.int64

    def cells_of(part: slice) -> Integers:
        cells: Integers = np.multiply(rows[part], width, dtype=kind, casting="unsafe")
        np.add(cells, columns[part], out=cells, casting="unsafe")
        return cells

    def count_block(part: slice) -> Floats | Integers:
        return np.bincount(cells_of(part), None if weights is None else weights[part], height * width)

    if height * width <= min(_MOST_DENSE_CELLS, max(len(rows), BLOCK)):
        parts = in_blocks(count_block, len(rows), max(BLOCK, 4 * height * width))
        dense = sum(parts, np.zeros(height * width))
        filled = np.flatnonzero(dense)
        amounts = dense[filled].astype(np.float64)
    elif weights is None:
        filled, counts = np.unique(cells_of(slice(None)), return_counts=True)
        amounts = counts.astype(np.float64)
    else:
        filled, places = np.unique(cells_of(slice(None)), return_inverse=True)
        amounts = np.bincount(places, weights).astype(np.float64)
    return filled // width, filled % width, amounts


def _joined(first: Coded, second: Coded) -> Coded:
    places = {text: place for place, text in enumerate(dict.fromkeys(first.spellings + second.spellings))}
    recoded = [np.array([places[text] for text in part.spellings], np.int64)[part.codes] for part in (first, second)]
    return Coded(np.concatenate(recoded), tuple(places))
