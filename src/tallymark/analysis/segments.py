"""The order of the segments, and which of them are worse than the others by more than noise.

Segments differ in their scale and in their mix of classes, neither of which is the model's doing. So they are judged by
what those leave alone.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tallymark.analysis.standings import FEWEST_TESTED, basis_of, is_small, leading_metrics, variance_of
from tallymark.catalogue.definitions import ACCURACY, FPR, MAE, RECALL, WAPE
from tallymark.catalogue.kinds import Definition
from tallymark.core.arrays import Floats
from tallymark.core.ranges import WHOLE
from tallymark.stats.distributions import fisher_low_tail, holm, two_sided
from tallymark.tasks.results import Classification, Evaluation, Regression, Segment, Shortfall
from tallymark.tasks.task import Model

_SHARES = (RECALL, FPR, ACCURACY)


def segments_of(model: Model, results: Sequence[Evaluation]) -> tuple[Segment, ...]:
    """The flagged ones, the rest, and then the small ones, each from the worst. `results` are those of the groups."""
    settled, metrics = model.task.segments, leading_metrics(results[WHOLE])
    segments = [
        Segment(name, values, result.size.rows, result, is_small=is_small(result, metrics[0]))
        for name, values, result in zip(settled.names, settled.values, results[1:], strict=True)
    ]
    level = 1 - model.data.settings.confidence
    tests = [(index, each, found) for each in metrics for index, found in _against_the_others(each, results[1:], level)]
    if WAPE in metrics and any(map(has_no_scale, segments)):
        by_size = _against_the_others(MAE, results[1:], level)
        tests += [(index, MAE, found) for index, found in by_size if has_no_scale(segments[index])]
    tested = {index for index, _, _ in tests}
    segments = [replace(segment, is_tested=index in tested) for index, segment in enumerate(segments)]
    # A segment that is level with the others asks no question, so the rest need no allowance for it.
    tests = [each for each in tests if not math.isclose(_value(segments[each[0]], each[1]), each[2].others)]
    for (index, metric, shortfall), p_value in zip(tests, holm([found.p_value for *_, found in tests]), strict=True):
        segment = segments[index]
        value = _value(segment, metric)
        is_worse = value < shortfall.others if metric.better == "higher" else value > shortfall.others
        if is_worse and p_value is not None and p_value < level:
            segments[index] = replace(segment, shortfalls=(*segment.shortfalls, replace(shortfall, p_value=p_value)))

    def order(segment: Segment) -> list[float]:
        return [not segment.shortfalls, segment.is_small, *(_merit(segment, metric) for metric in metrics)]

    return tuple(sorted(segments, key=order))


def has_no_scale(segment: Segment) -> bool:
    """Whether its truth is always 0, so that its errors have nothing to be set against."""
    return isinstance(segment.result, Regression) and segment.measured.overall[WAPE.name].number is None


def _value(segment: Segment, metric: Definition) -> float:
    return segment.measured.overall[metric.name].number or 0


def _merit(segment: Segment, metric: Definition) -> float:
    value = segment.measured.overall[metric.name].finite
    return math.inf if value is None else value if metric.better == "higher" else -value


def _against_the_others(
    metric: Definition, results: Sequence[Evaluation], level: float
) -> Iterator[tuple[int, Shortfall]]:
    """For each segment that can be tested at this level."""
    standings = {
        index: (result.measured.overall[metric.name].number, variance, *basis)
        for index, result in enumerate(results)
        if (variance := variance_of(result, metric)) is not None and (basis := basis_of(result, metric)).units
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
    errors, units_elsewhere = np.sqrt(variances + of_means), units.sum() - units
    for at, index in enumerate(standings):
        value, others, error = values.item(at), means.item(at), errors.item(at)
        if units_elsewhere[at] < FEWEST_TESTED:
            continue
        if units[at] >= FEWEST_TESTED:
            p_value = two_sided((value - others) / error, units[at] - 1) if error else 0.0
            yield index, Shortfall(metric.name, others, p_value)
        elif metric in _SHARES:
            own, of_others = (share if metric.better == "higher" else 1 - share for share in (value, others))
            exact = partial(_exact_p_value, units.item(at), of_others, units_elsewhere.item(at))
            # A test that even the worst result would pass would only weaken the others.
            if exact(0) < level:
                yield index, Shortfall(metric.name, others, exact(own))


def _exact_p_value(units: float, of_others: float, units_elsewhere: float, share: float) -> float:
    """The shares are those of right answers. Parts of a unit are rounded in the segment's favour."""
    trials = math.floor(units + 1e-9)
    hits = math.ceil(share * trials - 1e-9)
    return min(2 * fisher_low_tail(hits, trials, of_others * units_elsewhere, (1 - of_others) * units_elsewhere), 1)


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
