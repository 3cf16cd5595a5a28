"""The metrics by which segments and periods are judged, and what each group's value of them rests on."""

import math
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.definitions import ACCURACY, FPR, MAE, RECALL, ROC_AUC, VARIANCE, WAPE
from tallymark.catalogue.kinds import Definition
from tallymark.tasks.results import Evaluation, Regression


class Basis(NamedTuple):
    """What a metric of one group rests on: so many independent units, and this amount of its denominator."""

    units: float
    amount: float


def leading_metrics(result: Evaluation) -> list[Definition]:
    """The first also orders the segments."""
    measured = result.measured.overall
    if isinstance(result, Regression):
        return [MAE if measured[WAPE.name].number is None else WAPE]
    of_labels = (RECALL, FPR) if result.task == "binary" and result.classes.positive is not None else (ACCURACY,)
    return [metric for metric in (ROC_AUC, *of_labels) if metric.name in measured]


def basis_of(result: Evaluation, metric: Definition) -> Basis:
    size = result.size
    if isinstance(result, Regression):
        return Basis(size.effective_units, size.weight * (result.mean_size if metric is WAPE else 1))
    if (positive := result.classes.positive) is None or not metric.is_of_one_class:
        return Basis(size.effective_units, size.weight)
    if metric.needs_scores:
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
