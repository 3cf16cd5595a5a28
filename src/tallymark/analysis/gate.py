"""Whether a model meets its requirements, for the whole data and for each segment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tallymark.analysis.differences import PairedModels
from tallymark.analysis.dropped import ANY_GAP, NO_ANSWER, TIMES_MORE_IN_A_CLASS, dropped_by_class, dropped_shares
from tallymark.analysis.evidence import Evidence, evidence_for
from tallymark.analysis.requirements import Requirement
from tallymark.analysis.rows_needed import rows_to_settle
from tallymark.catalogue.results import Value
from tallymark.core.errors import OptionError
from tallymark.core.options import Options, typed_number
from tallymark.core.text import Message
from tallymark.stats.results import Interval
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
        found = evidence_for(requirement, result, paired)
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
    # A ratio, and a requirement that spares the segments, have no ruling of theirs to be held back.
    is_alone = ruling.requirement.is_overall or ruling.requirement.form == "ratio"
    blamed = [name for name in excess if name == ruling.segment or is_alone]
    if ruling.verdict != "pass" or not blamed:
        return ruling
    key = "gate.too_many_gaps" if blamed[0] == ruling.segment else "gate.too_many_gaps_in_segment"
    reason = Message(key, share=excess[blamed[0]], limit=limit, segment=blamed[0] or Message("segments.blank"))
    return replace(ruling, verdict="inconclusive", reason=reason)


def check_reference(requirements: Sequence[Requirement], options: Options) -> None:
    if (options.reference is None) == any(each.form == "change" for each in requirements):
        raise OptionError("change_needs_reference" if options.reference is None else "reference_needs_change")


def read_max_missing(given: object) -> float | None:
    if given is None:
        return None
    if not 0 <= (share := typed_number("max_missing", given)) <= 1:
        raise OptionError("bad_max_missing", value=str(given))
    return share


def _ruling(requirement: Requirement, evidence: Evidence, confidence: float) -> Ruling:
    segment, value, interval, size, is_binned, safe_bounds, obstacle, remark = evidence
    verdict, reason = _judged(requirement, value, interval, confidence)
    if verdict == "pass" and safe_bounds and not requirement.is_met(safe_bounds).all():
        verdict, reason = "inconclusive", Message("gate.one_more_case")
    if verdict == "pass" and obstacle:
        return Ruling(requirement, segment, "inconclusive", value, interval, obstacle)
    ruling = Ruling(requirement, segment, verdict, value, interval, reason or (None if verdict == "pass" else remark))
    if verdict != "inconclusive" or value.finite is None or interval is None or _is_from_bands(interval):
        return ruling
    # More rows do not narrow what is known of the reference, and a ratio hangs on which segments get them.
    if requirement.form in ("change", "ratio"):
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
