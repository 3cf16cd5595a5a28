"""The order of the segments, and which of them are worse than the others by more than noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.definitions import ACCURACY, MAE, RECALL, ROC_AUC
from tallymark.catalogue.kinds import Definition
from tallymark.core.ranges import WHOLE
from tallymark.stats.distributions import holm, two_sided
from tallymark.stats.sample import SampleSize
from tallymark.tasks.results import Classification, Evaluation, Segment, Shortfall
from tallymark.tasks.task import Model

# A segment with fewer independent units than this, or fewer in its rarer class for ROC-AUC, is never flagged.
_FEWEST_TESTED = 10


class _Standing(NamedTuple):
    value: float
    variance: float
    units: float
    amount: float


def leading_metrics(result: Evaluation) -> list[Definition]:
    """Those by which segments are tested. The first also orders them."""
    return [metric for metric in (ROC_AUC, ACCURACY, RECALL, MAE) if metric.name in result.measured.overall]


def segments_of(model: Model, results: Sequence[Evaluation]) -> tuple[Segment, ...]:
    """The worst first. `results` are those of the model's groups."""
    settled, sizes, metrics = model.task.segments, model.data.sizes[1:], leading_metrics(results[WHOLE])
    segments = [
        Segment(name, values, size.rows, result)
        for name, values, size, result in zip(settled.names, settled.values, sizes, results[1:], strict=True)
    ]
    tests = [
        (index, metric, shortfall)
        for metric in metrics
        for index, shortfall in _against_the_others(
            metric, [_standing(segment.result, size, metric) for segment, size in zip(segments, sizes, strict=True)]
        )
    ]
    for (index, metric, shortfall), p_value in zip(tests, holm([found.p_value for *_, found in tests]), strict=True):
        segment = segments[index]
        value = segment.measured.overall[metric.name].number or 0
        is_worse = value < shortfall.others if metric.better == "higher" else value > shortfall.others
        if is_worse and p_value is not None and p_value < 1 - model.data.settings.confidence:
            segments[index] = replace(segment, shortfalls=(*segment.shortfalls, replace(shortfall, p_value=p_value)))
    return tuple(sorted(segments, key=lambda segment: [_merit(segment, metric) for metric in metrics]))


def _merit(segment: Segment, metric: Definition) -> float:
    value = segment.measured.overall[metric.name].finite
    return math.inf if value is None else value if metric.better == "higher" else -value


def _standing(result: Evaluation, size: SampleSize, metric: Definition) -> _Standing | None:
    value = result.measured.overall[metric.name].finite
    if value is None or result.intervals is None or result.intervals.withheld:
        return None
    interval, units, amount = result.intervals.of(metric.name, None), size.effective_units, size.weight
    if isinstance(result, Classification) and metric.is_of_one_class and result.classes.positive is not None:
        if metric.needs_scores:
            units = size.rarer(result.classes.positive)[1]
        else:
            # Recall is a share of the positives alone.
            units, amount = interval.size or 0, result.support[result.classes.positive]
    return _Standing(value, interval.error**2, units, amount) if units else None


def _against_the_others(metric: Definition, standings: Sequence[_Standing | None]) -> Iterator[tuple[int, Shortfall]]:
    indices = [index for index, standing in enumerate(standings) if standing]
    if len(indices) < 2:
        return
    values, variances, units, amounts = np.array([standing for standing in standings if standing]).T
    # A segment's own variance may be 0 by luck, so it is given at least that of the data at its size.
    variances = np.maximum(variances, np.average(variances * units, weights=units) / units)
    # Each row of this matrix has the other segments' shares of their total.
    shares = (1 - np.eye(len(indices))) * amounts
    shares /= shares.sum(axis=1, keepdims=True)
    means, errors = np.einsum("ij,j", shares, values), np.sqrt(variances + np.einsum("ij,j", shares**2, variances))
    are_tested = np.minimum(units, units.sum() - units) >= _FEWEST_TESTED
    for at in np.flatnonzero(are_tested).tolist():
        value, others, error = values.item(at), means.item(at), errors.item(at)
        if not math.isclose(value, others):
            p_value = two_sided((value - others) / error, units[at] - 1) if error else 0.0
            yield indices[at], Shortfall(metric.name, others, p_value)
