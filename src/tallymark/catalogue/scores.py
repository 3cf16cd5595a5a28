"""Which class each score column belongs to, and each row's own term in the metrics of probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.kinds import LossMetric, P, Y
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import compute
from tallymark.core.kernels import Confusion, SortedScores
from tallymark.core.kernels.coded import rows_of_each


@dataclass(frozen=True, eq=False)
class ScoreColumns:
    # The names of all the classes.
    names: Sequence[str]
    # The score column of each class that has one: the positive class alone, or all with class probabilities.
    columns: dict[int, int]
    # Whether the one score is the other class's, so that low scores point to the positive one.
    is_reversed: bool
    # The lowest and the highest score, in the file's own units.
    bounds: tuple[float, float]

    def oriented(self, scores: Any) -> Any:
        """From the file's own units to numbers that grow with the positive class, or back. Both ways are exact."""
        return 0 - scores if self.is_reversed else scores

    @property
    def has_probabilities(self) -> bool:
        return len(self.columns) > 1

    @property
    def in_unit_range(self) -> bool:
        return self.bounds[0] >= 0 and self.bounds[1] <= 1

    @property
    def classes_by_column(self) -> list[int]:
        return sorted(self.columns, key=self.columns.__getitem__)


@dataclass(frozen=True, eq=False)
class ClassScores(ScoreColumns):
    """The scores themselves, for curves and worked steps. They are sorted, and empty for a class that is never true."""

    by_class: Sequence[SortedScores]

    @classmethod
    def of(cls, columns: ScoreColumns, by_class: Sequence[SortedScores]) -> ClassScores:
        filled = [scores.values for scores in by_class if len(scores)]
        bounds = min(float(part[:, 0].min()) for part in filled), max(float(part[:, -1].max()) for part in filled)
        return cls(columns.names, columns.columns, columns.is_reversed, bounds, by_class)

    def against_rest(self, index: int) -> tuple[SortedScores, SortedScores]:
        """The class's own column, `oriented`, for its rows and for all others."""
        sides = self.oriented_lines(index)
        nothing = SortedScores(sides[index].values[:, :0])
        return sides[index], SortedScores.merging([nothing, *sides[:index], *sides[index + 1 :]])

    def at_threshold(self, positive: int, threshold: float) -> Confusion:
        """For two classes."""
        matrix = np.array([side.split(self.oriented(threshold)) for side in self.oriented_lines(positive)])
        return Confusion.of_matrix(matrix if positive == 1 else matrix[:, ::-1])

    def oriented_lines(self, index: int) -> list[SortedScores]:
        """For each true class, its rows' scores in this class's column."""
        sides = [scores.column(self.columns[index]) for scores in self.by_class]
        return [side.negated() for side in sides] if self.is_reversed else sides


def loss_terms(
    loss: LossMetric, scores: ScoreColumns, truth: int, positive: int | None
) -> Iterator[tuple[slice, float, float]]:
    """For the rows of one true class: which columns enter the loss, with what outcome, and in what share."""
    two_classes = len(scores.columns) <= 2
    if positive in scores.columns and (not scores.has_probabilities or (loss.every_column and two_classes)):
        column = scores.columns[positive]
        yield slice(column, column + 1), float((truth == positive) != scores.is_reversed), 1
        return
    # Two columns tell one error twice, so their sum is halved to the binary form.
    share = 0.5 if loss.every_column and two_classes else 1
    own = scores.columns[truth]
    yield slice(own, own + 1), 1.0, share
    if loss.every_column:
        others = slice(0, own), slice(own + 1, len(scores.columns))
        yield from ((columns, 0.0, share) for columns in others if columns.start < columns.stop)


def row_losses(
    loss: LossMetric, scores: ScoreColumns, positive: int | None, truth: NDArray[Any], matrix: Floats
) -> Floats:
    """`truth` holds each row's class, and `matrix` has a row for each score column."""
    losses = np.zeros(len(truth))
    for index, rows in enumerate(rows_of_each(truth)):
        if len(rows):
            losses[rows] = class_losses(loss, scores, positive, index, matrix.take(rows, axis=1))
    return losses


def class_losses(loss: LossMetric, scores: ScoreColumns, positive: int | None, truth: int, matrix: Floats) -> Floats:
    """The same for rows that all have one true class."""
    parts = []
    for columns, outcome, share in loss_terms(loss, scores, truth, positive):
        terms = compute(loss.term, {**loss.parameters, P: matrix[columns].astype(np.float64, copy=False), Y: outcome})
        summed = terms[0] if len(terms) == 1 else terms.sum(axis=0)
        parts.append(summed if share == 1 else share * summed)
    return np.asarray(sum(parts[1:], parts[0]))


def true_class_ranks(scores: ScoreColumns, truth: NDArray[Any], matrix: Floats) -> tuple[Floats, Integers, Integers]:
    """The true class's probability, how many classes have more, and how many have the same, itself included."""
    columns = np.array([scores.columns.get(index, 0) for index in range(len(scores.names))])
    own = matrix[columns[truth], np.arange(len(truth))]
    return own, (matrix > own).sum(axis=0), (matrix == own).sum(axis=0)


def top_two_places(ahead: Integers, level: Integers) -> Integers:
    """How many of the first two places are left for the classes that are level with the true one."""
    return np.clip(2 - ahead, 0, level)
