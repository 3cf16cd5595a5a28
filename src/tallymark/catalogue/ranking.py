"""The ranking kernels: a fold over blocks of sorted scores, and the curves.

Walk down the scores. The ROC curve rises only at a score that some positive has, so those steps hold everything
that ROC-AUC, average precision and KS need. A block of positives finds its steps in its own window of the negatives,
and the blocks' sums add.
"""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import SortedScores, parallel
from tallymark.core.kernels.scores import side_by_side


def unit_scale(total: float) -> float:
    """A power of two that brings `total` near 1. It changes no digit, and keeps products of weights in range."""
    return math.ldexp(1, -max(math.frexp(total)[1], -1000))


@dataclass(frozen=True)
class RankSums:
    """Sums over steps, in units in which each class's total is near 1. A tied pair is half right and half wrong."""

    right_pairs: float
    wrong_pairs: float
    positives: float
    precisions: float
    gap: float

    def __add__(self, other: RankSums) -> RankSums:
        return RankSums(
            self.right_pairs + other.right_pairs,
            self.wrong_pairs + other.wrong_pairs,
            self.positives + other.positives,
            self.precisions + other.precisions,
            max(self.gap, other.gap),
        )

    def area(self) -> float:
        return self.right_pairs / (self.right_pairs + self.wrong_pairs)

    def gini(self) -> float:
        return (self.right_pairs - self.wrong_pairs) / (self.right_pairs + self.wrong_pairs)

    def widest_gap(self) -> float:
        return self.gap

    def mean_precision(self) -> float:
        return self.precisions / self.positives


class _Ladder:
    """One class's ascending scores, and how much of the class lies from any place up."""

    def __init__(self, scores: SortedScores) -> None:
        self.values: Floats = scores.values[0]
        self._from_place = None if scores.weights is None else np.append(np.cumsum(scores.weights[0, ::-1])[::-1], 0)
        self.total = float(len(scores) if self._from_place is None else self._from_place[0])

    def from_place(self, places: Integers) -> Floats:
        if self._from_place is None:
            return np.subtract(len(self.values), places, dtype=np.float64)
        return self._from_place[places]

    def at_least_and_above(self, scores: Floats, start: int = 0, stop: int | None = None) -> tuple[Floats, Floats]:
        """For scores that all fall between the places `start` and `stop`."""
        window = self.values[start:stop]
        below = _search(window, scores, "left")
        at_least = self.from_place(below + start)
        # Without ties the second search would give the same places.
        if not len(window) or not (window.take(below, mode="clip") == scores).any():
            return at_least, at_least
        return at_least, self.from_place(_search(window, scores, "right") + start)


def _search(window: Floats, scores: Floats, side: Literal["left", "right"]) -> Integers:
    # Against floats above 0, any float's bits compare as an integer's do, and quicker: no NaN is looked for.
    if window.dtype == scores.dtype == np.float64 and len(window) and window[0] > 0:
        return window.view(np.int64).searchsorted(scores.view(np.int64), side)
    return window.searchsorted(scores, side)


def rank_sums(positive_scores: SortedScores, negative_scores: SortedScores) -> RankSums:
    """There must be a positive. With no negatives, only the mean precision has a meaning."""
    positives, negatives = _Ladder(positive_scores), _Ladder(negative_scores)
    tp_scale, fp_scale = unit_scale(positives.total), unit_scale(negatives.total)

    def sum_block(edges: tuple[int, int]) -> RankSums:
        block = positives.values[slice(*edges)]
        starts = np.flatnonzero(np.concatenate([[True], block[1:] != block[:-1], [True]]))
        tp = positives.from_place(starts + edges[0])
        tp_after, tp_before = tp[:-1], tp[1:]
        window = int(negatives.values.searchsorted(block[0])), int(negatives.values.searchsorted(block[-1], "right"))
        fp_after, fp_before = negatives.at_least_and_above(block[starts[:-1]], *window)

        rise = (tp_after - tp_before) * tp_scale
        ahead = (fp_after + fp_before) * (fp_scale / 2)
        # TPR − FPR peaks just after a rise, and dips just before one.
        some_negatives = negatives.total or 1.0
        peak = (tp_after / positives.total - fp_after / some_negatives).max()
        dip = (tp_before / positives.total - fp_before / some_negatives).min()
        return RankSums(
            right_pairs=float((rise * (negatives.total * fp_scale - ahead)).sum()),
            wrong_pairs=float((rise * ahead).sum()),
            positives=float(rise.sum()),
            precisions=float((rise * (tp_after / (tp_after + fp_after))).sum()),
            gap=float(max(peak, -dip, 0)),
        )

    # A block starts where a run of equal scores starts, so that ties stay together.
    cuts = sorted(set(positives.values.searchsorted(positives.values[:: parallel.BLOCK // 4 + 1]).tolist()))
    edges = list(pairwise([*cuts, len(positives.values)]))
    return reduce(operator.add, parallel.on_all_cores(sum_block, edges, len(positives.values)))


def pairwise_areas(by_class: list[SortedScores], columns: list[int]) -> Floats:
    """[i, j] is the ROC-AUC of class i's column, with class j alone as the negatives. Every class must have rows."""
    values, weights = side_by_side(by_class)
    starts = np.cumsum([0, *map(len, by_class[:-1])])

    def areas_of(place: int) -> Floats:
        column = columns[place]
        positives = _Ladder(by_class[place].column(column))
        at_least, above = positives.at_least_and_above(values[column])
        beaten = (at_least + above) / (2 * positives.total)
        if weights is None:
            return np.add.reduceat(beaten, starts) / list(map(len, by_class))
        return np.add.reduceat(beaten * weights[column], starts) / np.add.reduceat(weights[column], starts)

    return np.array(parallel.on_all_cores(areas_of, range(len(by_class)), values.size))


class RocCurve(NamedTuple):
    """From (0, 0) to (1, 1): a point for each distinct score, highest first, after one where nobody is flagged."""

    fpr: Floats
    tpr: Floats
    thresholds: Floats


class PrecisionRecallCurve(NamedTuple):
    """A point for each distinct score, highest first."""

    precision: Floats
    recall: Floats
    thresholds: Floats


def roc_curve(positives: SortedScores, negatives: SortedScores) -> RocCurve:
    thresholds, tp, fp = at_every_score(positives, negatives)
    # No threshold lies above an infinite score.
    nobody = math.nan if thresholds[0] == math.inf else math.inf
    return RocCurve(np.append(0, fp / fp[-1]), np.append(0, tp / tp[-1]), np.insert(thresholds, 0, nobody))


def precision_recall_curve(positives: SortedScores, negatives: SortedScores) -> PrecisionRecallCurve:
    thresholds, tp, fp = at_every_score(positives, negatives)
    return PrecisionRecallCurve(tp / (tp + fp), tp / tp[-1], thresholds)


def at_every_score(positives: SortedScores, negatives: SortedScores) -> tuple[Floats, Floats, Floats]:
    """The distinct scores, highest first, and how much of each side has that score or more."""
    merged = np.concatenate([positives.values[0], negatives.values[0]])
    # A stable sort merges two ascending runs in one pass.
    order = merged.argsort(kind="stable")
    merged, is_positive = merged.take(order), order < len(positives)
    del order
    is_first = np.ones(len(merged), bool)
    is_first[1:] = merged[1:] != merged[:-1]
    starts = np.flatnonzero(is_first)[::-1]
    merged, below = merged[starts], is_positive.cumsum()[starts] - is_positive[starts]
    return merged, _Ladder(positives).from_place(below), _Ladder(negatives).from_place(starts - below)


def thinned(tp: Floats, fp: Floats, stops: int = 150) -> Integers:
    """The places along a path that are enough to draw it: evenly spaced, with both ends of each long move."""
    if len(tp) <= 3 * stops:
        return np.arange(len(tp))
    length = tp / tp[-1] + fp / fp[-1]
    even = length.searchsorted(np.linspace(0, length[-1], stops))
    # Precision moves most over the first few rows.
    first = np.geomspace(1, len(tp) - 1, stops // 3).astype(int)
    return np.unique(np.concatenate([even, even[1:] - 1, first, [len(tp) - 1]]))
