"""The metrics by which segments and periods are judged, and what each group's value of them rests on."""

import math
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.definitions import ACCURACY, BIAS, FPR, MAE, MICRO_F1, RECALL, ROC_AUC, VARIANCE, WAPE
from tallymark.catalogue.kinds import Definition
from tallymark.tasks.results import Evaluation, Multilabel, Regression

# With fewer independent units than this, a segment's share is tested exactly, and any other metric not at all.
FEWEST_TESTED = 10
# A segment with fewer units than this in all is mostly chance.
_FEWEST_RANKED = 30


class Basis(NamedTuple):
    """What a metric of one group rests on: so many independent units, and this amount of its denominator."""

    units: float
    amount: float


def leading_metrics(result: Evaluation) -> list[Definition]:
    """The first also orders the segments."""
    measured = result.measured.overall
    if isinstance(result, Regression):
        return [MAE if measured[WAPE.name].number is None else WAPE]
    if isinstance(result, Multilabel):
        return [MICRO_F1]
    of_labels = (RECALL, FPR) if result.task == "binary" and result.classes.positive is not None else (ACCURACY,)
    return [metric for metric in (ROC_AUC, *of_labels) if metric.name in measured]


def watched_metrics(result: Evaluation) -> list[Definition]:
    """Those by which the model is said to have got worse with time: the leading ones, and those that were asked for."""
    asked = (result.metrics[name] for name in result.asked if name in result.measured.overall)
    # A forecast that has begun to run low may hardly change the size of its errors.
    bias = [BIAS] if isinstance(result, Regression) else []
    found = [*leading_metrics(result), *bias, *(metric for metric in asked if metric.better != "neither")]
    return list(dict.fromkeys(found))


def scale_of(result: Evaluation, metric: Definition) -> float:
    """A bias grows with the quantities, which is no fault of the model. So it is tested as a share of them."""
    return result.mean_size if isinstance(result, Regression) and metric.better == "zero" else 1


def is_small(result: Evaluation, metric: Definition) -> bool:
    return result.size.effective_units < _FEWEST_RANKED or basis_of(result, metric).units < FEWEST_TESTED


def basis_of(result: Evaluation, metric: Definition) -> Basis:
    size = result.size
    if isinstance(result, Regression):
        return Basis(size.effective_units, size.weight * (result.mean_size if metric is WAPE else 1))
    if isinstance(result, Multilabel) and metric is MICRO_F1:
        tp, fp, fn, _ = result.counts.outcomes
        return Basis(size.effective_units, float((2 * tp + fp + fn).sum()))
    if (positive := result.classes.positive) is None or not metric.is_of_one_class:
        return Basis(size.effective_units, size.weight)
    if metric not in (RECALL, FPR):
        return Basis(size.rarer(positive)[1], size.weight)
    # Recall is a share of the positives alone, and the false-positive rate one of the rest.
    has_class = (np.arange(len(result.support)) == positive) == (metric is RECALL)
    return Basis(float(size.class_effective[has_class].sum()), float(result.support[has_class].sum()))


def variance_of(result: Evaluation, metric: Definition) -> float | None:
    if result.intervals is None or result.intervals.withheld or (interval := result.interval(metric)) is None:
        return None
    if isinstance(result, Regression) and interval.is_withheld_for("needs_rows"):
        # A tally does not keep how the errors vary with the truth. Both vary, and taking them as unrelated errs high.
        of_errors, ratio = result.intervals.of(MAE.name, None).error, result.measured.overall[metric.name].number or 0
        of_truth = ratio * math.sqrt(result.aggregates[VARIANCE] / result.size.effective_units)
        return (math.hypot(of_errors, of_truth) / result.mean_size) ** 2
    return interval.error**2
