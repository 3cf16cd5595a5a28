"""What a gate's requirement is judged on: a value, a difference between two models, a change or a ratio."""

from collections.abc import Iterator
from typing import NamedTuple

from tallymark.analysis.changes import change_of, counterparts, estimates_of
from tallymark.analysis.differences import Difference, PairedModels, Question, differences
from tallymark.analysis.fairness import disparity_of, estimates_in_segments
from tallymark.analysis.lookup import find_value
from tallymark.analysis.requirements import Requirement
from tallymark.catalogue.definitions import ROC_AUC
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.results import Value
from tallymark.core.errors import OptionError
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Message
from tallymark.stats.caution import Bounds, Caution
from tallymark.stats.results import Interval
from tallymark.stats.sample import SampleSize, Spread
from tallymark.stats.unpaired import difference_bounds, ratio_bounds
from tallymark.tasks.classification.binned import is_approximate
from tallymark.tasks.results import Classification, Evaluation


class Evidence(NamedTuple):
    """What one requirement is judged on, for all the rows or for a segment."""

    segment: str | None
    value: Value
    interval: Interval | None
    size: SampleSize
    # Whether --bins has widened the interval, or left none.
    is_binned: bool
    # What a change or a ratio must clear too, as a value must clear its interval's `caution`.
    safe_bounds: Bounds | None = None
    # Why it cannot pass, whatever its value.
    obstacle: Message | None = None
    # What to say if it does not pass, and there is no other reason.
    remark: Message | None = None


def evidence_for(requirement: Requirement, result: Evaluation, paired: PairedModels | None) -> Iterator[Evidence]:
    """`result` is that of the model that is judged. `paired` are the baseline and that model, if there are two."""
    if requirement.is_delta:
        assert paired
        return _differences(result, paired, requirement, result.intervals is not None)
    return {"value": _values, "change": _changes, "ratio": _ratio}[requirement.form](result, requirement)


def _differences(
    result: Evaluation, paired: PairedModels, requirement: Requirement, with_intervals: bool
) -> Iterator[Evidence]:
    groups = {None: WHOLE} | {name: group for group, name in enumerate(paired.models[0].task.segments.names, 1)}
    own = list(_values(result, requirement))
    questions = [Question(1, requirement.metric, requirement.label, groups[each.segment]) for each in own]
    for alone, found in zip(own, differences(paired, questions), strict=True):
        value = Value(found.infinite or found.value, found.interval.reason if found.value is None else None)
        interval = _guarded(found, alone.interval, paired.models[0].data.settings.confidence)
        yield alone._replace(value=value, interval=interval if with_intervals else None)


def _guarded(difference: Difference, own: Interval | None, confidence: float) -> Interval:
    """The sample may lack a unit on which the judged model is wholly worse. `own` is that model's interval."""
    interval, caution = difference.interval, own.caution if own else None
    has_no_width = interval.is_withheld_for("no_width")
    if not ((interval.holds or has_no_width) and caution and caution.has_limits and difference.value is not None):
        return interval
    low, high = difference.metric.bounds if caution.changes else caution.limits
    guard = Caution(difference.value, Spread(interval.error**2, 0), (low - high, high - low), caution.units)
    # Models that agree on every case show no spread, and the unseen unit is then all the doubt there is.
    return Interval.cautious(guard, confidence) if has_no_width else interval.guarded_by(guard)


def _values(result: Evaluation, requirement: Requirement) -> Iterator[Evidence]:
    """Without intervals, the values alone are judged."""
    metric, label = requirement.metric, requirement.label
    index = find_value(result, metric, label, f"{metric.name}[…]").class_index
    segments = () if requirement.is_overall else result.segments
    for name, part in ((None, result), *((segment.name, segment.result) for segment in segments)):
        of_bins = _of_bins(part, metric)
        interval = part.interval(metric, index) if part.intervals else of_bins
        yield Evidence(name, part.value(metric, index), interval, part.size, is_binned=of_bins is not None)


def _of_bins(result: Evaluation, metric: Definition) -> Interval | None:
    """Even with no allowance for chance, a value from bands of scores is known only within bounds."""
    if not (isinstance(result, Classification) and result.binning and is_approximate(metric)):
        return None
    return Interval((result.binning.low, result.binning.high)) if metric is ROC_AUC else Interval.withheld("binned")


def _changes(result: Evaluation, requirement: Requirement) -> Iterator[Evidence]:
    assert result.against
    if (reference := result.against.result) is None:
        raise OptionError("change_needs_truth", source=result.against.reading.source)
    metric, index, _ = find_value(result, requirement.metric, requirement.label, f"{requirement.metric.name}[…]")
    label = None if index is None else requirement.label
    if metric.name not in (reference.measured.overall if index is None else reference.measured.by_class):
        raise OptionError("reference_lacks_metric", name=metric.name, source=result.against.reading.source)
    pairs = {name: (own, earlier) for name, own, earlier in counterparts(result, reference)}
    for alone in _values(result, requirement):
        if alone.segment not in pairs:
            yield alone._replace(value=Value(None, Message("gate.not_in_reference")), interval=None)
            continue
        change = change_of(*pairs[alone.segment], metric, label)
        reason = None if change.difference is not None else alone.value.reason or Message("gate.none_in_reference")
        found = alone._replace(value=Value(change.difference, reason), interval=change.interval)
        if change.interval and change.interval.bounds and (both := estimates_of(*pairs[alone.segment], metric, label)):
            found = found._replace(safe_bounds=difference_bounds(*both, 1 - both[1].confidence, is_cautious=True))
        yield _unless_binned(found, metric, *pairs[alone.segment])


def _ratio(result: Evaluation, requirement: Requirement) -> Iterator[Evidence]:
    if len(result.segments) + len(result.reading.lost_segments) < 2:
        raise OptionError("ratio_needs_segments", requirement=requirement.text)
    metric, index, _ = find_value(result, requirement.metric, requirement.label, f"{requirement.metric.name}[…]")
    disparity = disparity_of(result, metric, index)
    if disparity is None or disparity.ratio is None:
        yield Evidence(None, Value(None, Message("gate.no_ratio")), None, result.size, is_binned=False)
        return
    lowest, highest = (each.segment or Message("segments.blank") for each in (disparity.lowest, disparity.highest))
    key = "gate.ratio_of_small" if disparity.lowest.is_small or disparity.highest.is_small else "gate.ratio_of"
    remark = Message(key, lowest=lowest, highest=highest)
    found = Evidence(None, Value(disparity.ratio), disparity.of_ratio, result.size, is_binned=False, remark=remark)
    if disparity.left_out:
        names = [name or Message("segments.blank") for name in disparity.left_out]
        found = found._replace(obstacle=Message("gate.ratio_leaves_out", segments=names))
    if disparity.of_ratio and disparity.of_ratio.bounds:
        estimates = estimates_in_segments(result, metric, index)
        found = found._replace(safe_bounds=ratio_bounds(estimates, 1 - estimates[0].confidence, is_cautious=True))
    yield _unless_binned(found, metric, result)


def _unless_binned(found: Evidence, metric: Definition, *results: Evaluation) -> Evidence:
    """An interval allows for the bands of --bins. With --point there is none, and the value alone is not exact."""
    if found.interval is None and any(_of_bins(result, metric) for result in results):
        return found._replace(interval=Interval.withheld("binned"), is_binned=True)
    return found
