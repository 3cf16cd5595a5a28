"""Slips with scores and probabilities: the threshold, the curves and the losses."""

import math
from collections.abc import Iterator

import numpy as np

from tallymark.analysis import Classification
from tallymark.catalogue.curves import precision_recall_curve
from tallymark.catalogue.definitions import AVERAGE_PRECISION, GINI, KS, PRECISION, RECALL, ROC_AUC, SPECIFICITY
from tallymark.catalogue.kinds import Average, LossMetric, RankingMetric
from tallymark.catalogue.measures.counts import measure_counts
from tallymark.catalogue.ranking import rank_sums
from tallymark.catalogue.results import ClassValues
from tallymark.catalogue.scores import row_losses
from tallymark.core.arrays import Floats
from tallymark.core.formula.exact import work_out
from tallymark.core.kernels import Confusion, SortedScores
from tallymark.present.claims.slips.case import Case, Tries
from tallymark.present.lessons.descent import Descent

# What other tools put for a probability of 0: the step of a 64-bit float, and the usual round numbers.
_FLOORS = (2.0**-52, 1e-15, 1e-7)


def precision_of_the_rest(case: Case) -> Iterator[float]:
    """The average precision of the other class of two, with the scores as they are and turned round."""
    if case.metric is AVERAGE_PRECISION and case.result.task == "binary" and (sides := case.sides()):
        positives, negatives = sides
        if len(negatives):
            yield rank_sums(negatives, positives).mean_precision()
            yield rank_sums(_negated(negatives), _negated(positives)).mean_precision()


def _negated(scores: SortedScores) -> SortedScores:
    return SortedScores(-scores.values[:, ::-1], None if scores.weights is None else scores.weights[:, ::-1])


def flipped(case: Case) -> Tries:
    if case.right and (case.metric is GINI or case.metric.is_roc_area):
        yield work_out(-case.right if case.metric is GINI else 1 - case.right), {}


def hard_labels(case: Case) -> Tries:
    if not (case.classes and case.classes.confusion and case.classes.scores):
        return
    result = case.classes
    for confusion in filter(None, (result.confusion, _above_threshold(result))):
        measured = measure_counts(
            confusion, result.classes.names, None, (RECALL, PRECISION, SPECIFICITY), result.skip_undefined
        )
        yield from _from_one_point(case, measured.by_class, result.support)


def _from_one_point(case: Case, by_class: dict[str, ClassValues], support: Floats) -> Tries:
    recall, precision = by_class[RECALL.name].numbers, by_class[PRECISION.name].numbers
    areas = (recall + by_class[SPECIFICITY.name].numbers) / 2
    if (place := case.step.class_index) is not None and isinstance(case.metric, RankingMetric):
        share = support[place] / support.sum()
        steps = np.nan_to_num(precision[place]) * recall[place] + share * (1 - recall[place])
        found = {
            ROC_AUC: areas[place],
            GINI: 2 * areas[place] - 1,
            KS: abs(2 * areas[place] - 1),
            AVERAGE_PRECISION: steps,
        }
        yield found[case.metric], {}
    elif isinstance(case.metric, Average) and case.metric.base is ROC_AUC:
        shares = support if case.metric.how == "weighted" else (support > 0) * 1.0
        yield float(np.average(areas[support > 0], weights=shares[support > 0])), {}


def strict_threshold(case: Case) -> Tries:
    if case.classes and (confusion := _above_threshold(case.classes)):
        wording = case.classes.worded("strict_threshold")
        yield case.recounted(confusion), {"threshold": case.classes.threshold, "wording": wording}


def _above_threshold(result: Classification) -> Confusion | None:
    if not result.scores or result.threshold is None or result.classes.positive is None:
        return None
    kind = result.scores.by_class[0].values.dtype.type
    with np.errstate(over="ignore"):
        above = float(np.nextafter(kind(result.threshold), kind(result.scores.oriented(np.inf))))
    return result.scores.at_threshold(result.classes.positive, above)


def ties(case: Case) -> Tries:
    if case.metric in (ROC_AUC, GINI) and case.right and (sides := case.sides()):
        descent = Descent(*sides)
        moved = descent.tied_cells / descent.all_cells / (1 if case.metric is GINI else 2)
        yield work_out(case.right + moved), {"wording": "ties_won"}
        yield work_out(case.right - moved), {"wording": "ties_lost"}


def trapezoid(case: Case) -> Tries:
    if case.metric is AVERAGE_PRECISION and (sides := case.sides()):
        precision, recall, _ = precision_recall_curve(*sides)
        # Tools differ on where the curve starts: at precision 1, level with its first point, or at that point.
        for start in (1, precision[0], -precision[0]):
            heights = np.append(start, precision)
            yield float((np.diff(recall, prepend=0) * (heights[1:] + heights[:-1])).sum() / 2), {}


def clipped(case: Case) -> Tries:
    result = case.classes
    if not (result and result.scores and (rows := result.rows) and rows.is_whole):
        return
    if isinstance(case.metric, LossMetric) and case.step.measured.number == math.inf:
        for floor in _FLOORS:
            clipped = rows.model.astype(float).clip(floor, 1 - floor)
            losses = row_losses(case.metric, result.scores, result.classes.positive, rows.truth, clipped)
            yield float(np.average(losses, weights=rows.weights)), {"floor": floor}
