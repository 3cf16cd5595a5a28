"""Whether a claim is right, and which slips would give it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from tallymark.analysis import Classification, Evaluation
from tallymark.analysis.lookup import find_value
from tallymark.catalogue.kinds import CountMetric, RankingMetric
from tallymark.claims.slips import SLIPS, Case, Slip
from tallymark.claims.stated import Stated, TypedClaim
from tallymark.formula import Number
from tallymark.lessons.plan import Item
from tallymark.lessons.sections import work
from tallymark.lessons.sheet import Sheet, WorkedStep

# With fewer digits, two slips in a row would fit too many numbers.
_DIGITS_FOR_TWO_SLIPS = 3


@dataclass(frozen=True)
class Fit:
    code: str
    value: Number
    details: dict[str, object]
    # Whether it gives the claim only if the last digit was also cut off.
    then_cut_off: bool


@dataclass(frozen=True)
class Verdict:
    claim: TypedClaim
    item: Item
    step: WorkedStep
    stated: Stated | None
    right: Number | None
    is_right: bool
    fits: list[Fit]


def judge(result: Evaluation, claim: TypedClaim) -> Verdict:
    metric, place, measured = find_value(result, claim.metric, claim.label, f"{claim.metric.name}[…]")
    if place is None and isinstance(result, Classification) and isinstance(metric, CountMetric | RankingMetric):
        place = result.classes.positive
    work(sheet := Sheet(result), metric, place)
    step, stated = sheet.steps[-1], claim.nearest_reading(measured.number)
    right = None if measured.finite is None else step.number or Number.typed(measured.finite, exact=False)
    if stated is None:
        is_right = measured.number == (math.inf if claim.is_infinite else None)
    else:
        is_right = right is not None and stated.is_rounded(right)
    fits = [] if is_right or stated is None else _fits(Case(result, step, stated, right))
    return Verdict(claim, Item(metric, place), step, stated, right, is_right, fits)


def _fits(case: Case) -> list[Fit]:
    """One for each slip that gives the claim. Only if none does are they tried with a digit cut off as well."""
    tried = [(slip, value, details) for slip in SLIPS for value, details in _values(slip, case)]
    fits = [Fit(slip.code, value, details, False) for slip, value, details in tried if case.stated.is_rounded(value)]
    if not fits and case.stated.digits >= _DIGITS_FOR_TWO_SLIPS:
        fits = [
            Fit(slip.code, value, details, True)
            for slip, value, details in tried
            if not slip.is_rounding and case.stated.is_cut_off(value)
        ]
    first: dict[str, Fit] = {}
    for fit in fits:
        first.setdefault(fit.code, fit)
    return list(first.values())


def _values(slip: Slip, case: Case) -> Iterator[tuple[Number, dict[str, object]]]:
    for value, details in slip.tries(case):
        if isinstance(value, Number):
            yield value, details
        elif value is not None and math.isfinite(value):
            yield Number.typed(value, exact=False), details
