"""True and predicted labels, read together and tallied."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.compat.inputs import read_weights, require_rows
from tallymark.compat.parameters import Data, is_sparse
from tallymark.compat.targets import Labels, indices_of, is_text, listed, read_target
from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import Confusion, Outcomes
from tallymark.core.kernels.counts import count_cells
from tallymark.core.kernels.sets import LabelSets, Overlap


@dataclass(frozen=True, eq=False)
class OneLabel:
    """A label to a row. The classes are those of either column, sorted, whatever their rows weigh."""

    classes: list[Any]
    in_truth: list[Any]
    confusion: Confusion
    weights: Floats | None

    @classmethod
    def of(cls, truth: Labels, predicted: Labels, weights: Floats | None) -> OneLabel:
        if is_text(truth.classes) != is_text(predicted.classes):
            raise ValueError(
                f"One column of labels is text and the other is not: {truth.classes[0]!r} and {predicted.classes[0]!r}."
            )
        classes = truth.classes
        rows, columns, amounts = count_cells(
            truth.codes, predicted.codes, weights, (len(classes), len(predicted.classes))
        )
        if classes != predicted.classes:
            classes = sorted({*classes, *predicted.classes})
            rows, columns = indices_of(truth.classes, classes)[rows], indices_of(predicted.classes, classes)[columns]
        return cls(classes, truth.classes, Confusion(len(classes), rows, columns, amounts), weights)

    def outcomes(self, labels: Data = None) -> Outcomes:
        if labels is None:
            return self.confusion.outcomes
        wanted, classes = listed(labels), self.classes
        if is_text(wanted) != is_text(classes):
            wanted, classes = list(map(str, wanted)), list(map(str, classes))
        # The index −1, of a label that the data lacks, finds this last column, where every row is a true negative.
        table = np.zeros((4, len(classes) + 1))
        table[:, :-1], table[-1, -1] = self.confusion.outcomes, self.confusion.total
        return Outcomes(*table.take(indices_of(wanted, classes), axis=1))

    def outcomes_by_row(self, labels: Data = None) -> Outcomes:
        raise ValueError("A value for each sample needs multilabel indicator matrices, and these are single labels.")

    @property
    def has_whole_counts(self) -> bool:
        """scikit-learn's counts are floats where no row is right, and its report then prints them so."""
        return self.weights is None and bool(self.confusion.outcomes.tp.any())


@dataclass(frozen=True, eq=False)
class ManyLabels:
    """Indicator matrices. The classes are the numbers of the columns."""

    truth: NDArray[Any]
    predicted: NDArray[Any]
    weights: Floats | None

    @property
    def classes(self) -> list[Any]:
        return list(range(self.truth.shape[1]))

    def outcomes(self, labels: Data = None) -> Outcomes:
        return Outcomes.of_indicators(*self._columns(labels), self.weights)

    def outcomes_by_row(self, labels: Data = None) -> Outcomes:
        truth, predicted = self._columns(labels)
        outcomes = Outcomes.of_indicators(truth.T, predicted.T, None)
        return outcomes if self.weights is None else Outcomes(*(count * self.weights for count in outcomes))

    def wrong_by_row(self) -> NDArray[Any]:
        return np.asarray(np.count_nonzero(self.truth != self.predicted, axis=1))

    @property
    def has_whole_counts(self) -> bool:
        return self.weights is None

    def _columns(self, labels: Data) -> tuple[NDArray[Any], NDArray[Any]]:
        truth, predicted = self.truth != 0, self.predicted != 0
        if labels is None:
            return truth, predicted
        indices = self._indices(labels)
        return truth[:, indices], predicted[:, indices]

    def _indices(self, labels: Data) -> Integers:
        indices = indices_of(listed(labels), self.classes)
        if (indices < 0).any():
            raise ValueError(f"With indicator matrices, labels are column numbers from 0 to {self.classes[-1]}.")
        return indices


@dataclass(frozen=True, eq=False)
class SparseLabels(ManyLabels):
    """Sparse indicator matrices, which are never made dense."""

    def outcomes(self, labels: Data = None) -> Outcomes:
        return self._by_label if labels is None else self._of(labels).outcomes()

    def outcomes_by_row(self, labels: Data = None) -> Outcomes:
        if labels is not None:
            return self._of(labels).outcomes_by_row()
        tp, fp, fn = (count.astype(np.float64) for count in self._overlap.by_row())
        outcomes = Outcomes(tp, fp, fn, len(self.classes) - tp - fp - fn)
        return outcomes if self.weights is None else Outcomes(*(count * self.weights for count in outcomes))

    def wrong_by_row(self) -> NDArray[Any]:
        _, added, missed = self._overlap.by_row()
        return added + missed

    @cached_property
    def _overlap(self) -> Overlap:
        labels = ("",) * len(self.classes)
        return Overlap.of(LabelSets.of_matrix(self.truth, labels), LabelSets.of_matrix(self.predicted, labels))

    @cached_property
    def _by_label(self) -> Outcomes:
        return self._overlap.by_label(self.weights)

    def _of(self, labels: Data) -> SparseLabels:
        indices = self._indices(labels)
        return SparseLabels(self.truth[:, indices], self.predicted[:, indices], self.weights)


def _is_sparse_indicator(values: Data) -> bool:
    if not (is_sparse(values) and len(values.shape) == 2 and values.shape[0] and values.shape[1] > 1):
        return False
    stored = values.tocsr().data
    return bool(stored.dtype.kind in "biuf" and ((stored == 1) | (stored == 0)).all())


Pair = OneLabel | ManyLabels


def read_pair(y_true: Data, y_pred: Data, sample_weight: Data, names: tuple[str, str] = ("y_true", "y_pred")) -> Pair:
    if _is_sparse_indicator(y_true) and _is_sparse_indicator(y_pred) and y_true.shape == y_pred.shape:
        weights = read_weights(sample_weight, y_true.shape[0])
        if weights is None or weights.min() >= 0:
            return SparseLabels(y_true.tocsr(), y_pred.tocsr(), weights)
    truth, predicted = read_target(y_true, names[0]), read_target(y_pred, names[1])
    require_rows(len(truth), predicted, names[1])
    weights = read_weights(sample_weight, len(truth))
    if isinstance(truth, Labels) and isinstance(predicted, Labels):
        return OneLabel.of(truth, predicted, weights)
    if isinstance(truth, Labels) or isinstance(predicted, Labels) or truth.shape != predicted.shape:
        raise ValueError(f"{names[0]} and {names[1]} must have the same number of columns.")
    return ManyLabels(truth, predicted, weights)


def read_one_label(
    y_true: Data, y_pred: Data, sample_weight: Data, names: tuple[str, str] = ("y_true", "y_pred")
) -> OneLabel:
    pair = read_pair(y_true, y_pred, sample_weight, names)
    if isinstance(pair, ManyLabels):
        raise ValueError("This metric takes one label for each row, and these are multilabel indicator matrices.")
    return pair
