"""The ROC curve and the precision-recall curve."""

import math
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.ranking import Side
from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import SortedScores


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
    return merged, Side.of(positives).from_index(below), Side.of(negatives).from_index(starts - below)


def thinned(tp: Floats, fp: Floats, stops: int = 150) -> Integers:
    """The indices along a path that are enough to draw it: evenly spaced, with both ends of each long move."""
    if len(tp) <= 3 * stops:
        return np.arange(len(tp))
    length = tp / tp[-1] + fp / fp[-1]
    even = length.searchsorted(np.linspace(0, length[-1], stops))
    # Precision moves most over the first few rows.
    first = np.geomspace(1, len(tp) - 1, stops // 3).astype(int)
    return np.unique(np.concatenate([even, even[1:] - 1, first, [len(tp) - 1]]))
