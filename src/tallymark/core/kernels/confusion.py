"""The confusion matrix over settled classes, and each class's outcomes against the rest."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask


class Outcomes(NamedTuple):
    """One entry for each class."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @classmethod
    def of_indicators(cls, truth: Mask, predicted: Mask, weights: Floats | None) -> Outcomes:
        """From matrices with a column for each class, in which a row may have any number of classes."""
        cells = truth & predicted, predicted & ~truth, truth & ~predicted, ~(truth | predicted)
        if weights is None:
            return cls(*(np.count_nonzero(cell, axis=0).astype(np.float64) for cell in cells))
        return cls(*(np.einsum("r,rc->c", weights, cell) for cell in cells))


@dataclass(frozen=True, eq=False)
class LabelCounts:
    """Where a row may have any number of labels there is no matrix, but each label still has its outcomes."""

    outcomes: Outcomes
    # The weight of the rows.
    total: float
    invalid = None

    @property
    def amounts(self) -> Floats:
        return np.concatenate(self.outcomes)


@dataclass(frozen=True, eq=False)
class Confusion:
    """The non-empty cells of a square matrix whose rows are the truth."""

    size: int
    rows: Integers
    columns: Integers
    amounts: Floats
    # The column of answers that are no class, if there is one. Its row is empty.
    invalid: int | None = None

    @classmethod
    def of_matrix(cls, matrix: Floats) -> Confusion:
        rows, columns = np.nonzero(matrix)
        return cls(len(matrix), rows, columns, matrix[rows, columns])

    @cached_property
    def total(self) -> float:
        return float(self.amounts.sum())

    @cached_property
    def outcomes(self) -> Outcomes:
        right = self.rows == self.columns
        tp, fp, fn = (
            np.bincount(side[cells], self.amounts[cells], self.size).astype(np.float64)
            for side, cells in ((self.rows, right), (self.columns, ~right), (self.rows, ~right))
        )
        tn = self.total - (tp + fp + fn)
        # Where a class takes most of the matrix, that subtraction leaves rounding error, and a true 0 must be 0.
        for index in np.flatnonzero(tn < self.total / 2):
            tn[index] = self.amounts[(self.rows != index) & (self.columns != index)].sum()
        return Outcomes(tp, fp, fn, tn)

    def transposed(self) -> Confusion:
        return Confusion(self.size, self.columns, self.rows, self.amounts)

    def dense(self) -> Floats:
        matrix = np.zeros((self.size, self.size))
        matrix[self.rows, self.columns] = self.amounts
        return matrix
