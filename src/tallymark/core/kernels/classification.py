"""Everything that is counted for a classification, under the labels' raw spellings."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.coded import Coded
from tallymark.core.kernels.counts import LabelCounts
from tallymark.core.kernels.parallel import BLOCK, in_blocks
from tallymark.core.kernels.scores import ScoreTally


@dataclass(frozen=True, eq=False)
class ClassificationTally:
    counts: LabelCounts | None = None
    scores: ScoreTally | None = None
    # With class probabilities: the class of each score column, how often each column was among a true class's
    # likeliest two, and how many rows had their likeliest class picked from a tie.
    column_labels: tuple[str, ...] = ()
    top_two: LabelCounts | None = None
    tied_rows: int = 0

    @classmethod
    def of(
        cls,
        truth: Coded,
        predicted: Coded | None = None,
        scores: Floats | None = None,
        weights: Floats | None = None,
        column_labels: tuple[str, ...] = (),
    ) -> ClassificationTally:
        """`scores` has a line for each column. Probabilities alone predict the likeliest class, the first of equals."""
        top_two, tied_rows = None, 0
        if scores is not None and column_labels:
            likeliest, ties, credit = rank_columns(truth, scores, weights)
            top_two = LabelCounts.of_matrix(truth.spellings, column_labels, credit)
            if predicted is None:
                predicted, tied_rows = Coded(likeliest, column_labels), ties
        return cls(
            None if predicted is None else LabelCounts.of(truth, predicted, weights),
            None if scores is None else ScoreTally.of(truth, scores, weights),
            column_labels,
            top_two,
            tied_rows,
        )

    def __add__(self, other: ClassificationTally) -> ClassificationTally:
        if self._shape() != other._shape():
            raise TypeError("only tallies of the same columns add")
        return ClassificationTally(
            self.counts and other.counts and self.counts + other.counts,
            self.scores and other.scores and self.scores + other.scores,
            self.column_labels,
            self.top_two and other.top_two and self.top_two + other.top_two,
            self.tied_rows + other.tied_rows,
        )

    def truth_amounts(self) -> dict[str, float]:
        if self.scores is not None:
            return {spelling: part.total for spelling, part in self.scores.by_truth.items()}
        return self.counts.truth_amounts() if self.counts else {}

    def model_amounts(self) -> dict[str, float]:
        """The spellings on the model's side, with those of columns that were never the likeliest."""
        return dict.fromkeys(self.column_labels, 0.0) | (self.counts.predicted_amounts() if self.counts else {})

    def _shape(self) -> tuple[bool, bool, tuple[str, ...]]:
        return self.counts is None, self.scores is None, self.column_labels


def rank_columns(truth: Coded, scores: Floats, weights: Floats | None) -> tuple[Integers, int, Floats]:
    """Each row's likeliest column, the rows where it was tied, and top-two credit by true spelling and column."""
    height, width = len(truth.spellings), len(scores)

    def rank_block(rows: slice) -> tuple[Integers, int, Floats]:
        block = scores[:, rows]
        first, second = np.maximum(block[0], block[1]), np.minimum(block[0], block[1])
        for line in block[2:]:
            np.maximum(second, np.minimum(first, line), out=second)
            np.maximum(first, line, out=first)
        # Classes tied for the last place share it, so the order of the columns cannot change the result.
        tied_for_first = first == second
        share = (1.0 + tied_for_first) / np.count_nonzero(block == second, axis=0)
        columns, places = np.nonzero(block >= second)
        credit = np.where(block[columns, places] == second[places], share[places], 1.0)
        if weights is not None:
            credit *= weights[rows][places]
        cells = truth.codes[rows][places].astype(np.int64) * width + columns
        credits = np.asarray(np.bincount(cells, credit, height * width), np.float64)
        return block.argmax(axis=0), int(tied_for_first.sum()), credits

    likeliest, ties, credit = zip(*in_blocks(rank_block, len(truth), BLOCK // 4), strict=True)
    return np.concatenate(likeliest), sum(ties), sum(credit, np.zeros(height * width)).reshape(height, width)
