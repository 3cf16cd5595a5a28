"""Whether a model meets its requirements, for the whole data and for each segment."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from tallymark.analysis.differences import Difference, PairedModels, Question, differences
from tallymark.analysis.dropped import ANY_GAP, NO_ANSWER, TIMES_MORE_IN_A_CLASS, dropped_by_class, dropped_shares
from tallymark.analysis.lookup import find_value
from tallymark.analysis.requirements import Requirement
from tallymark.analysis.rows_needed import rows_to_settle
from tallymark.catalogue.definitions import ROC_AUC
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.results import Value
from tallymark.core.errors import OptionError
from tallymark.core.options import Options, typed_number
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Message
from tallymark.stats.caution import Caution
from tallymark.stats.results import Interval
from tallymark.stats.sample import SampleSize, Spread
from tallymark.tasks.classification.binned import is_approximate
from tallymark.tasks.results import Classification, Evaluation

Verdict = Literal["pass", "fail", "inconclusive"]
USUAL_MAX_MISSING = 0.05
_FROM_WORST: tuple[Verdict, ...] = ("fail", "inconclusive", "pass")


@dataclass(frozen=True)
class Ruling:
    requirement: Requirement
    # None for the whole data.
    segment: str | None
    verdict: Verdict
    value: Value
    interval: Interval | None
    # Why it is inconclusive, or passes on an interval that is marked as too narrow.
    reason: Message | None
    # For an inconclusive one: about how many cases would settle it, or else whether only the values can be judged.
    rows_needed: int | None = None
    needs_point: bool = False


class _Evidence(NamedTuple):
    """What one requirement is judged on, for all the rows or for a segment."""

    segment: str | None
    value: Value
    interval: Interval | None
    size: SampleSize
    # Whether --bins has widened the interval, or left none.
    is_binned: bool


def worst_of(rulings: Sequence[Ruling]) -> Verdict:
    return min((ruling.verdict for ruling in rulings), key=_FROM_WORST.index)


def run_gate(
    result: Evaluation,
    paired: PairedModels | None,
    options: Options,
    requirements: Sequence[Requirement],
    max_missing: float | None,
) -> list[Ruling]:
    """`result` is that of the model that is judged. `paired` are the baseline and that model, if there are two."""
    rulings: list[Ruling] = []
    for requirement in requirements:
        if requirement.is_delta:
            assert paired
            found = _differences(result, paired, requirement, options.intervals)
        else:
            found = _values(result, requirement)
        rulings += (_ruling(requirement, each, options.confidence) for each in found)
        lost = () if requirement.is_overall else result.reading.lost_segments
        no_rows = Message("gate.no_rows_left")
        rulings += (Ruling(requirement, name, "inconclusive", Value(None, no_rows), None, no_rows) for name in lost)
    if not result.reading.gaps:
        return rulings
    limit = USUAL_MAX_MISSING if max_missing is None else max_missing
    kinds = NO_ANSWER if max_missing is None else ANY_GAP
    shares = dropped_shares(result, kinds)
    excess = {name: each.share for name, each in shares.items() if each.share > limit * (1 + 1e-12)}
    rulings = [_held_back(ruling, excess, limit) for ruling in rulings]
    if not isinstance(result, Classification):
        return rulings
    by_class = dropped_by_class(result, kinds)
    return [_held_back_by_class(ruling, result, by_class, limit) for ruling in rulings]


def _held_back_by_class(ruling: Ruling, result: Classification, shares: dict[int, float], limit: float) -> Ruling:
    """Most cases of a rare class are still a small share of all the rows."""
    label = ruling.requirement.label
    index = result.classes.positive if label is None else result.classes.find(label)
    if ruling.verdict != "pass" or ruling.segment is not None:
        return ruling
    if index is None or shares[index] <= TIMES_MORE_IN_A_CLASS * limit:
        return ruling
    reason = Message("gate.too_many_gaps_in_class", share=shares[index], label=result.classes.names[index])
    return replace(ruling, verdict="inconclusive", reason=reason)


def _held_back(ruling: Ruling, excess: dict[str | None, float], limit: float) -> Ruling:
    """What is left after too many gaps may be the easy rows, so it cannot pass. It can still fail."""
    # A requirement that spares the segments has no ruling of theirs to be held back.
    blamed = [name for name in excess if name == ruling.segment or ruling.requirement.is_overall]
    if ruling.verdict != "pass" or not blamed:
        return ruling
    key = "gate.too_many_gaps" if blamed[0] == ruling.segment else "gate.too_many_gaps_in_segment"
    reason = Message(key, share=excess[blamed[0]], limit=limit, segment=blamed[0] or Message("segments.blank"))
    return replace(ruling, verdict="inconclusive", reason=reason)


def read_max_missing(given: object) -> float | None:
    if given is None:
        return None
    if not 0 <= (share := typed_number("max_missing", given)) <= 1:
        raise OptionError("bad_max_missing", value=str(given))
    return share


def _differences(
    result: Evaluation, paired: PairedModels, requirement: Requirement, with_intervals: bool
) -> Iterator[_Evidence]:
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


def _values(result: Evaluation, requirement: Requirement) -> Iterator[_Evidence]:
    """Without intervals, the values alone are judged."""
    metric, label = requirement.metric, requirement.label
    index = find_value(result, metric, label, f"{metric.name}[…]").class_index
    segments = () if requirement.is_overall else result.segments
    for name, part in ((None, result), *((segment.name, segment.result) for segment in segments)):
        value = part.measured.overall[metric.name] if index is None else part.measured.by_class[metric.name][index]
        of_bins = _of_bins(part, metric)
        interval = part.interval(metric, index) if part.intervals else of_bins
        yield _Evidence(name, value, interval, part.size, is_binned=of_bins is not None)


def _of_bins(result: Evaluation, metric: Definition) -> Interval | None:
    """Even with no allowance for chance, a value from bands of scores is known only within bounds."""
    if not (isinstance(result, Classification) and result.binning and is_approximate(metric)):
        return None
    return Interval((result.binning.low, result.binning.high)) if metric is ROC_AUC else Interval.withheld("binned")


def _ruling(requirement: Requirement, evidence: _Evidence, confidence: float) -> Ruling:
    segment, value, interval, size, is_binned = evidence
    verdict, reason = _judged(requirement, value, interval, confidence)
    ruling = Ruling(requirement, segment, verdict, value, interval, reason)
    if verdict != "inconclusive" or value.finite is None or interval is None or _is_from_bands(interval):
        return ruling
    rows = rows_to_settle(requirement, value.finite, interval, size, confidence)
    if rows is None and is_binned:
        return replace(ruling, reason=Message("gate.binned"))
    return replace(ruling, rows_needed=rows, needs_point=rows is None)


def _is_from_bands(interval: Interval) -> bool:
    """Neither more rows nor --point makes up for what --bins has hidden."""
    return interval.is_withheld_for("binned") if interval.reason else interval.method is None


def _judged(
    requirement: Requirement, value: Value, interval: Interval | None, confidence: float
) -> tuple[Verdict, Message | None]:
    if value.number is None:
        return "inconclusive", value.reason
    if math.isinf(value.number):
        return "inconclusive" if requirement.is_met(value.number) else "fail", value.reason
    if interval is None:
        return "pass" if requirement.is_met(value.number) else "fail", None
    if interval.bounds is None:
        return "inconclusive", Message("gate.binned") if _is_from_bands(interval) else interval.reason
    ends = requirement.is_met(interval.bounds)
    if not ends.any():
        return "fail", None
    if not ends.all():
        return "inconclusive", Message("gate.binned" if _is_from_bands(interval) else "gate.straddles")
    if interval.falls_short and not interval.caution:
        return "inconclusive", Message("gate.falls_short")
    # An interval misses on one side more often than on the other, and a gate stands on one side alone.
    if interval.caution and not requirement.is_met(interval.caution.bounds(1 - confidence)).all():
        return "inconclusive", Message("gate.one_more_case")
    return "pass", Message("gate.safe_bound") if interval.falls_short else None
