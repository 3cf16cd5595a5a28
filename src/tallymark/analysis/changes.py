"""Each metric here against its value in the reference. The rows are not the same, so nothing is paired."""

import math
from collections.abc import Iterator

import numpy as np

from tallymark.analysis.standings import scale_of, variance_of, watched_metrics
from tallymark.catalogue.kinds import Definition
from tallymark.stats.distributions import holm, two_sided
from tallymark.stats.results import Interval
from tallymark.stats.unpaired import Estimate, difference_of
from tallymark.tasks.findings import Change
from tallymark.tasks.results import Evaluation, Labelled


def counterparts(result: Evaluation, reference: Evaluation) -> Iterator[tuple[str | None, Evaluation, Evaluation]]:
    """All the rows, and then each segment that both have."""
    yield None, result, reference
    earlier = {segment.values: segment.result for segment in reference.segments}
    for segment in result.segments:
        if segment.values in earlier:
            yield segment.name, segment.result, earlier[segment.values]


def changes_between(result: Evaluation, reference: Evaluation) -> dict[str | None, dict[str, Change]]:
    shared = result.measured.overall.keys() & reference.measured.overall.keys()
    metrics = [metric for name, metric in result.metrics.items() if name in shared]
    return {
        name: {metric.name: change_of(own, earlier, metric) for metric in metrics}
        for name, own, earlier in counterparts(result, reference)
    }


def change_of(result: Evaluation, reference: Evaluation, metric: Definition, label: str | None = None) -> Change:
    """Both must have measured the metric. `label` is the class that it belongs to, which either may lack."""
    indices = [_index_of(each, label) for each in (reference, result)]
    before, now = (
        None if label is not None and index is None else each.value(metric, index).finite
        for each, index in zip((reference, result), indices, strict=True)
    )
    if before is None or now is None:
        return Change(metric, now, before, None, None, None)
    interval: Interval | None = None
    p_value = None
    if estimates := estimates_of(result, reference, metric, label):
        interval, p_value = difference_of(*estimates)
    return Change(metric, now, before, now - before, interval, p_value)


def estimates_of(
    result: Evaluation, reference: Evaluation, metric: Definition, label: str | None
) -> tuple[Estimate, Estimate] | None:
    """The reference's first."""
    before, now = (each.estimate(metric, _index_of(each, label)) for each in (reference, result))
    return (before, now) if before and now else None


def _index_of(result: Evaluation, label: str | None) -> int | None:
    return result.classes.find(label) if label is not None and isinstance(result, Labelled) else None


def judged_changes(result: Evaluation) -> dict[str | None, list[tuple[Change, str]]]:
    """The watched metrics that could be tested, each with "worse", "better" or "same".

    The verdicts on all the rows allow for the number of metrics, and those on the segments for theirs too.
    """
    assert result.against
    assert result.against.result
    tests = [
        (name, change, *found)
        for name, own, earlier in counterparts(result, result.against.result)
        for metric in watched_metrics(result)
        if (change := result.against.changes[name].get(metric.name)) and (found := _tested(change, own, earlier))
    ]
    level = 1 - result.intervals.confidence if result.intervals else 0
    verdicts: dict[str | None, list[tuple[Change, str]]] = {}
    for family in ([each for each in tests if each[0] is None], [each for each in tests if each[0] is not None]):
        for (name, change, _, is_better), p_value in zip(family, holm([each[2] for each in family]), strict=True):
            verdict = "same" if p_value is None or p_value >= level else "better" if is_better else "worse"
            verdicts.setdefault(name, []).append((change, verdict))
    return verdicts


def _tested(change: Change, result: Evaluation, reference: Evaluation) -> tuple[float, bool] | None:
    """Its p-value, and whether it is for the better. None unless it can be relied on."""
    metric, interval = change.metric, change.interval
    if change.p_value is None or interval is None or not interval.holds:
        return None
    if metric.better != "zero":
        return change.p_value, ((change.difference or 0) > 0) == (metric.better == "higher")
    if not all(scales := [scale_of(side, metric) for side in (reference, result)]):
        return None
    before, now = np.array([change.reference, change.value]) / scales
    error = math.hypot(*np.sqrt([variance_of(side, metric) or 0 for side in (reference, result)]) / scales)
    return two_sided((now - before) / error) if error else 1.0, abs(now) < abs(before)
