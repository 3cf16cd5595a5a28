"""Sorted scores by true class: all that the ranking metrics and the probability losses need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.kernels.coded import Coded, rows_of_each
from tallymark.core.kernels.parallel import BLOCK, blocks, on_all_cores
from tallymark.core.kernels.sorting import sort_in_groups, sort_lines, sorted_with_weights, suits_keys

# Up to this many spellings, a pass over the rows for each is quicker than sorting the rows by spelling.
_FEW_SPELLINGS = 8


@dataclass(frozen=True, eq=False)
class SortedScores:
    """The scores of one true class: a line for each score column, each ascending, with weights to match."""

    values: Floats
    weights: Floats | None = None

    @classmethod
    def sorting(cls, values: Floats, weights: Floats | None) -> SortedScores:
        """Takes `values` for its own and may sort them in place."""
        if weights is None:
            # A plain sort uses vector instructions, and is many times quicker than an argsort.
            sort_lines(values)
            return cls(values)
        return cls(*sorted_with_weights(values, weights))

    @classmethod
    def merging(cls, parts: Sequence[SortedScores]) -> SortedScores:
        filled = [part for part in parts if len(part)] or parts[:1]
        if len(filled) == 1:
            return filled[0]
        return cls.sorting(*side_by_side(filled))

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def column(self, index: int) -> SortedScores:
        line = slice(index, index + 1)
        return SortedScores(self.values[line], None if self.weights is None else self.weights[line])

    def negated(self) -> SortedScores:
        return SortedScores(-self.values[:, ::-1], None if self.weights is None else self.weights[:, ::-1].copy())

    @cached_property
    def total(self) -> float:
        return float(len(self) if self.weights is None else self.weights[0].sum())

    def split(self, threshold: float) -> tuple[float, float]:
        """How much lies below the threshold, and how much at or above it, in the first column."""
        # In the scores' own precision: a float32 score of 0.7 is at the threshold 0.7, not just under it.
        with np.errstate(over="ignore"):
            cut = int(self.values[0].searchsorted(self.values.dtype.type(threshold)))
        if self.weights is None:
            return float(cut), float(len(self) - cut)
        return float(self.weights[0, :cut].sum()), float(self.weights[0, cut:].sum())


def side_by_side(parts: Sequence[SortedScores]) -> tuple[Floats, Floats | None]:
    """The parts' values and weights, one part after another along each line."""
    values = np.concatenate([part.values for part in parts], axis=1)
    if all(part.weights is None for part in parts):
        return values, None
    weights = [np.ones(part.values.shape) if part.weights is None else part.weights for part in parts]
    return values, np.concatenate(weights, axis=1)


def sorted_by_side(is_positive: Mask, scores: Floats, weights: Floats | None) -> tuple[SortedScores, SortedScores]:
    """One column of scores: those of the positives, and those of the rest."""
    negatives, positives = sorted_by_code(Coded(is_positive.view(np.uint8), ("0", "1")), scores[None], weights)
    return positives, negatives


def sorted_by_code(truth: Coded, scores: Floats, weights: Floats | None) -> list[SortedScores]:
    codes = range(len(truth.spellings))
    if len(codes) <= _FEW_SPELLINGS and len(truth) > BLOCK:
        return _sorted_in_blocks(truth, scores, weights)
    grouped = (
        rows_of_each(truth.codes, truth.rows_by_code)
        if len(codes) > _FEW_SPELLINGS
        else [(truth.codes == code).nonzero()[0] for code in codes]
    )

    def sort_class(rows: Integers) -> SortedScores:
        return SortedScores.sorting(scores.take(rows, axis=1), None if weights is None else weights[rows])

    return on_all_cores(sort_class, grouped, scores.size)


def _sorted_in_blocks(truth: Coded, scores: Floats, weights: Floats | None) -> list[SortedScores]:
    """For many rows of few spellings. A block is read from memory once, and no list of all the rows is made."""
    codes, pieces = range(len(truth.spellings)), blocks(len(truth))
    sizes = [[np.count_nonzero(truth.codes[rows] == code) for code in codes] for rows in pieces]
    starts = np.cumsum([[0] * len(codes), *sizes], axis=0).tolist()
    parts = [
        (np.empty((len(scores), size), scores.dtype), None if weights is None else np.empty(size))
        for size in starts[-1]
    ]
    if weights is None and suits_keys(scores):
        for index, line in enumerate(scores):
            sort_in_groups(line, truth.codes, [own[index] for own, _ in parts])
        return [SortedScores(own) for own, _ in parts]

    def split_block(index: int) -> None:
        rows = pieces[index]
        for code, (own_scores, own_weights) in enumerate(parts):
            found, room = (truth.codes[rows] == code).nonzero()[0], slice(starts[index][code], starts[index + 1][code])
            for line, own in zip(scores, own_scores, strict=True):
                line[rows].take(found, out=own[room], mode="wrap")
            if weights is not None and own_weights is not None:
                own_weights[room] = weights[rows].take(found)

    on_all_cores(split_block, range(len(pieces)), scores.size)
    return on_all_cores(lambda part: SortedScores.sorting(*part), parts, scores.size)
