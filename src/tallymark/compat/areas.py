"""ROC-AUC and average precision, for two classes, for many, and for multilabel indicators."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.definitions import AVERAGE_PRECISION, ROC_AUC
from tallymark.catalogue.ranking import rank_sums
from tallymark.compat.curves import Ranking, auc, read_scores
from tallymark.compat.inputs import flat, read_weights, row_sum_range
from tallymark.compat.means import weighted_mean
from tallymark.compat.parameters import LABEL, NONE, Data, Label, Rule, checked, one_of
from tallymark.compat.problems import warn, warn_unless_finite
from tallymark.compat.targets import Labels, column_classes, read_target, require_positive
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.kernels import SortedScores
from tallymark.core.kernels.pairs import can_count_pairs, right_pairs
from tallymark.core.kernels.parallel import on_all_cores

Average = Literal["micro", "macro", "weighted", "samples"] | None
# A float, or with `average=None` and several classes an array.
Score = Any
_OfOneClass = Callable[[Mask, NDArray[Any], Floats | None], float]

_AVERAGES = one_of("micro", "macro", "weighted", "samples", None)
_PART_OF_RANGE = Rule("above 0 and at most 1", lambda value: isinstance(value, Real) and 0 < float(value) <= 1)


@checked(average=_AVERAGES, max_fpr=_PART_OF_RANGE | NONE, multi_class=one_of("raise", "ovr", "ovo"))
def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: Average = "macro",
    sample_weight: Data = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: Data = None,
    pos_label: Label | None = None,
) -> Score:
    """The chance that a positive outscores a negative, with a tie worth half.

    With two classes, the scores are for `pos_label`, or else for the greater label. With more, `y_score` has a
    probability for each sorted class, and `multi_class` sets each against the rest ("ovr") or each other ("ovo").
    `max_fpr` gives McClish's standardised area up to that false positive rate.
    """
    truth = read_target(y_true, "y_true")
    scores = read_scores(y_score, len(truth))
    weights = read_weights(sample_weight, len(truth), or_column=True)
    area = partial(_area, max_fpr=None if max_fpr is None or max_fpr == 1 else float(max_fpr))
    if isinstance(truth, Labels) and len(truth.classes) <= 2 and scores.size <= 2 * len(truth):
        positive = truth.classes[-1] if pos_label is None else pos_label
        require_positive(positive, truth.classes)
        return area(truth.rows_of(positive), flat(scores, "With two classes, y_score"), weights)
    if pos_label is not None:
        raise ValueError("pos_label is for two classes and one column of scores.")
    if not isinstance(truth, Labels):
        if (ends := {truth.min(), truth.max()}) not in ({0, 1}, {-1, 1}) and len(ends) > 1:
            raise ValueError("An indicator matrix must hold 0 and 1, or −1 and 1.")
        return _averaged(area, truth, scores, weights, average)
    if multi_class == "raise" or max_fpr not in (None, 1):
        raise ValueError("With more than two classes, pass multi_class='ovr' or 'ovo', and no max_fpr.")
    if scores.ndim != 2 or not np.allclose(1, row_sum_range(scores)):
        raise ValueError("With more than two classes, each row of y_score must be probabilities that add up to 1.")
    if average == "samples" or (multi_class, average) == ("ovo", "micro"):
        raise ValueError(f"average={average!r} does not go with multi_class={multi_class!r}.")
    if multi_class == "ovo":
        return _one_against_one(truth, labels, scores, weights, average)
    return _averaged(area, truth.indicators(column_classes(truth, labels, scores.shape[1])), scores, weights, average)


@checked(average=_AVERAGES, pos_label=LABEL)
def average_precision_score(
    y_true: Data, y_score: Data, *, average: Average = "macro", pos_label: Label = 1, sample_weight: Data = None
) -> Score:
    """The mean of the precision at each positive's score: the step-wise area under the precision-recall curve.

    With more than two classes, or with indicators, `y_score` has a column for each sorted class.
    """
    truth = read_target(y_true, "y_true")
    scores = read_scores(y_score, len(truth))
    weights = read_weights(sample_weight, len(truth), or_column=True)
    if isinstance(truth, Labels) and len(truth.classes) <= 2:
        require_positive(pos_label, truth.classes)
        return _mean_precision(truth.rows_of(pos_label), flat(scores, "With two classes, y_score"), weights)
    if pos_label != 1:
        raise ValueError("pos_label is for two classes and one column of scores.")
    indicators = truth.indicators(truth.classes) if isinstance(truth, Labels) else truth
    return _averaged(_mean_precision, indicators, scores, weights, average)


def _area(is_positive: Mask, scores: NDArray[Any], weights: Floats | None, max_fpr: float | None) -> float:
    positives = int(np.count_nonzero(is_positive))
    if positives in (0, len(is_positive)):
        warn("ROC-AUC is undefined where y_true has only one class, and is given as NaN.")
        return math.nan
    if weights is None and max_fpr is None and can_count_pairs(scores):
        return right_pairs(is_positive, scores) / (positives * (len(scores) - positives))
    ranking = Ranking.of(is_positive, scores, weights)
    sides = ranking.positives, ranking.negatives
    if max_fpr is None and all(map(len, sides)) and not ranking.has_negative_weights:
        return _whole_area(*sides)
    fpr, tpr, _ = ranking.roc_curve(drop_intermediate=True)
    if max_fpr is None:
        return auc(fpr, tpr)
    inside = int(fpr.searchsorted(max_fpr, side="right"))
    crossing = slice(inside - 1, inside + 1)
    if not inside:
        raise ValueError("max_fpr needs negatives, and here they weigh nothing.")
    height = np.interp(max_fpr, fpr[crossing], tpr[crossing])
    area, by_chance = auc(np.append(fpr[:inside], max_fpr), np.append(tpr[:inside], height)), max_fpr**2 / 2
    return (1 + (area - by_chance) / (max_fpr - by_chance)) / 2


def _whole_area(positives: SortedScores, negatives: SortedScores) -> float:
    if len(positives) <= len(negatives):
        return ROC_AUC.procedure(rank_sums(positives, negatives))
    # The kernel's work grows with its first side, and swapping the sides only swaps right pairs with wrong ones.
    swapped = rank_sums(negatives, positives)
    return ROC_AUC.procedure(replace(swapped, right_pairs=swapped.wrong_pairs, wrong_pairs=swapped.right_pairs))


def _mean_precision(is_positive: Mask, scores: NDArray[Any], weights: Floats | None) -> float:
    ranking = Ranking.of(is_positive, scores, weights)
    if len(ranking.positives) and not ranking.has_negative_weights:
        return AVERAGE_PRECISION.procedure(rank_sums(ranking.positives, ranking.negatives))
    # The kernel knows nothing of the stand-ins that the curve has for 0/0.
    precision, recall, _ = ranking.precision_recall_curve(drop_intermediate=False)
    return max(0.0, float((precision[:-1] * (recall[:-1] - recall[1:])).sum()))


def _averaged(
    metric: _OfOneClass, indicators: NDArray[Any], scores: NDArray[Any], weights: Floats | None, average: Average
) -> Score:
    if scores.shape != indicators.shape:
        raise ValueError(
            f"y_score needs a column for each of {indicators.shape[1]} classes; its shape is {scores.shape}."
        )
    is_positive = indicators if indicators.dtype == bool else indicators == 1
    if average == "micro":
        return metric(is_positive.ravel(), scores.ravel(), None if weights is None else weights.repeat(scores.shape[1]))
    shares = None
    if average == "samples":
        is_positive, scores, shares, weights = is_positive.T, scores.T, weights, None
    elif average == "weighted":
        shares = indicators.sum(axis=0) if weights is None else np.einsum("r,rc->c", weights, indicators)
        if math.isclose(shares.sum(), 0, abs_tol=1e-8):
            return 0.0
    values = np.array([metric(*column, weights) for column in zip(is_positive.T, scores.T, strict=True)])
    if average is None:
        return values
    # What has no share cannot spoil the mean by being undefined.
    return weighted_mean(values if shares is None else np.where(shares == 0, 0.0, values), shares)


def _one_against_one(
    truth: Labels, labels: Data, scores: NDArray[Any], weights: Floats | None, average: Average
) -> float:
    """Hand and Till's mean over the pairs of classes in the truth; a pair weighs as much as its rows."""
    if average is None:
        raise NotImplementedError("multi_class='ovo' has no value for each class. Pass average='macro' or 'weighted'.")
    if weights is not None:
        raise ValueError("multi_class='ovo' takes no sample_weight.")
    columns = truth.class_places(column_classes(truth, labels, scores.shape[1])).tolist()
    members = [np.flatnonzero(truth.rows_of(label)).astype(np.min_scalar_type(len(truth))) for label in truth.classes]

    def against_each_other(index: int) -> list[float]:
        # A pair at a time, as a sorted copy of every column would take more memory than scikit-learn does.
        def sorted_for(rows: Integers) -> SortedScores:
            return SortedScores.sorting(scores[rows, columns[index]][None], None)

        own = sorted_for(members[index])
        return [_whole_area(own, sorted_for(rows)) for rows in members if rows is not members[index]]

    areas = np.ravel(on_all_cores(against_each_other, range(len(members)), scores.size))
    if average == "macro" and not len(areas):
        warn_unless_finite(math.nan, "y_true has no pair of classes")
        return np.float64(math.nan)
    sizes = np.array([len(rows) for rows in members])
    shares = np.add.outer(sizes, sizes)[~np.eye(len(sizes), dtype=bool)] if average == "weighted" else None
    return np.float64(weighted_mean(areas, shares))
