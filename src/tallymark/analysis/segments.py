"""The order of the segments, and which of them are worse than the others by more than noise.

Segments differ in their scale and in their mix of classes, neither of which is the model's doing. So they are judged by
what those leave alone.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.definitions import ACCURACY, FPR, MAE, RECALL, ROC_AUC, VARIANCE, WAPE
from tallymark.catalogue.kinds import Definition
from tallymark.core.arrays import Floats
from tallymark.core.ranges import WHOLE
from tallymark.stats.distributions import holm, two_sided
from tallymark.tasks.results import Classification, Evaluation, Regression, Segment, Shortfall
from tallymark.tasks.task import Model

# A segment is not tested by a metric that rests on fewer independent units than this.
_FEWEST_TESTED = 10
# One with fewer units than this in all is mostly chance, and is listed after the others.
_FEWEST_RANKED = 30


class _Basis(NamedTuple):
    """What a metric of one segment rests on: so many independent units, and this amount of its denominator."""

    units: float
    amount: float


def leading_metrics(result: Evaluation) -> list[Definition]:
    """Those by which segments are tested. The first also orders them."""
    measured = result.measured.overall
    if isinstance(result, Regression):
        return [MAE if measured[WAPE.name].number is None else WAPE]
    of_labels = (RECALL, FPR) if result.task == "binary" and result.classes.positive is not None else (ACCURACY,)
    return [metric for metric in (ROC_AUC, *of_labels) if metric.name in measured]


def segments_of(model: Model, results: Sequence[Evaluation]) -> tuple[Segment, ...]:
    """The flagged ones, the rest, and then the small ones, each from the worst. `results` are those of the groups."""
    settled, metrics = model.task.segments, leading_metrics(results[WHOLE])
    segments = [
        Segment(name, values, result.size.rows, result, is_small=_is_small(result, metrics[0]))
        for name, values, result in zip(settled.names, settled.values, results[1:], strict=True)
    ]
    tests = [(index, metric, found) for metric in metrics for index, found in _against_the_others(metric, results[1:])]
    for (index, metric, shortfall), p_value in zip(tests, holm([found.p_value for *_, found in tests]), strict=True):
        segment = segments[index]
        value = segment.measured.overall[metric.name].number or 0
        is_worse = value < shortfall.others if metric.better == "higher" else value > shortfall.others
        if is_worse and p_value is not None and p_value < 1 - model.data.settings.confidence:
            segments[index] = replace(segment, shortfalls=(*segment.shortfalls, replace(shortfall, p_value=p_value)))

    def order(segment: Segment) -> list[float]:
        return [not segment.shortfalls, segment.is_small, *(_merit(segment, metric) for metric in metrics)]

    return tuple(sorted(segments, key=order))


def _merit(segment: Segment, metric: Definition) -> float:
    value = segment.measured.overall[metric.name].finite
    return math.inf if value is None else value if metric.better == "higher" else -value


def _is_small(result: Evaluation, metric: Definition) -> bool:
    return result.size.effective_units < _FEWEST_RANKED or _basis(result, metric).units < _FEWEST_TESTED


def _basis(result: Evaluation, metric: Definition) -> _Basis:
    size = result.size
    if isinstance(result, Regression):
        return _Basis(size.effective_units, size.weight * (result.mean_size if metric is WAPE else 1))
    if (positive := result.classes.positive) is None or not metric.is_of_one_class:
        return _Basis(size.effective_units, size.weight)
    if metric.needs_scores:
        return _Basis(size.rarer(positive)[1], size.weight)
    # Recall is a share of the positives alone, and the false-positive rate one of the rest.
    has_class = (np.arange(len(result.support)) == positive) == (metric is RECALL)
    return _Basis(float(size.class_effective[has_class].sum()), float(result.support[has_class].sum()))


def _variance(result: Evaluation, metric: Definition) -> float | None:
    if result.intervals is None or result.intervals.withheld or (interval := result.interval(metric)) is None:
        return None
    if isinstance(result, Regression) and interval.reason and interval.reason.key.endswith("needs_rows"):
        # A tally does not keep how the errors vary with the truth. Both vary, and taking them as unrelated errs high.
        of_errors, ratio = result.intervals.of(MAE.name, None).error, result.measured.overall[metric.name].number or 0
        of_truth = ratio * math.sqrt(result.aggregates[VARIANCE] / result.size.effective_units)
        return (math.hypot(of_errors, of_truth) / result.mean_size) ** 2
    return interval.error**2


def _against_the_others(metric: Definition, results: Sequence[Evaluation]) -> Iterator[tuple[int, Shortfall]]:
    standings = {
        index: (result.measured.overall[metric.name].number, variance, *basis)
        for index, result in enumerate(results)
        if (variance := _variance(result, metric)) is not None and (basis := _basis(result, metric)).units
    }
    if len(standings) < 2:
        return
    values, variances, units, amounts = np.array(list(standings.values())).T
    # A segment's own variance may be 0 by luck, so it is given at least that of the data at its size.
    variances = np.maximum(variances, np.average(variances * units, weights=units) / units)
    # Each row of this matrix has the other segments' shares of their total.
    shares = (1 - np.eye(len(standings))) * amounts
    shares /= shares.sum(axis=1, keepdims=True)
    means, of_means = np.einsum("ij,j", shares, values), np.einsum("ij,j", shares**2, variances)
    if metric is ACCURACY:
        means, of_mix = _accuracy_at_own_mix([results[index] for index in standings])
        of_means = np.maximum(of_means, of_mix)
    errors, are_tested = np.sqrt(variances + of_means), np.minimum(units, units.sum() - units) >= _FEWEST_TESTED
    for at, index in enumerate(standings):
        value, others, error = values.item(at), means.item(at), errors.item(at)
        if are_tested[at] and not math.isclose(value, others):
            p_value = two_sided((value - others) / error, units[at] - 1) if error else 0.0
            yield index, Shortfall(metric.name, others, p_value)


@np.errstate(all="ignore")
def _accuracy_at_own_mix(results: Sequence[Evaluation]) -> tuple[Floats, Floats]:
    """For each segment: the accuracy that the others would have with its mix of classes, and the variance of that."""
    confusions = [each.confusion for each in results if isinstance(each, Classification) and each.confusion]
    found, missed = np.array([(each.outcomes.tp, each.outcomes.fn) for each in confusions]).swapaxes(0, 1)
    support, units = found + missed, np.array([each.size.class_effective for each in results])
    found_elsewhere, support_elsewhere, units_elsewhere = (each.sum(axis=0) - each for each in (found, support, units))
    # A class that no other segment has gives no grounds for a comparison, so it adds nothing to the gap.
    is_shared = np.count_nonzero(support, axis=0) > (support > 0)
    recalls = np.where(is_shared, found_elsewhere / support_elsewhere, found / support)
    mix, pooled = support / support.sum(axis=1, keepdims=True), found.sum(axis=0) / support.sum(axis=0)
    variances = np.where(is_shared, mix**2 * pooled * (1 - pooled) / units_elsewhere, 0)
    return np.nansum(mix * recalls, axis=1), np.nansum(variances, axis=1)
