"""Which slips would give a wrong claim, the likeliest first."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tallymark.core.formula import Number
from tallymark.present.claims.slips import SLIPS
from tallymark.present.claims.slips.case import Case, Slip
from tallymark.present.claims.stated import Stated

# With fewer digits, two slips in a row would fit too many numbers.
_DIGITS_FOR_TWO_SLIPS = 3
# A matrix that was misread spoils every number that is taken from it.
_OF_WHOLE_MATRIX = ("transposed", "other_class", "matrix_layout")


@dataclass(frozen=True)
class Fit:
    code: str
    value: Number
    details: dict[str, object]
    # Whether it gives the claim only if the last digit was also cut off.
    then_cut_off: bool = False
    # The title of another metric that has this very value.
    same_as: object = None


def find_fits(case: Case, work: Sequence[Number]) -> list[Fit]:
    """One for each slip that gives the claim. Only if none does are they tried with a digit cut off as well.

    `work` has the values of the user's own arithmetic. A slip that gives one of those is no chance fit.
    """
    stated = case.stated
    tried = [(slip, value, details) for slip in SLIPS for value, details in _values(slip, case)]
    fits = [Fit(slip.code, value, details) for slip, value, details in tried if stated.is_rounded(value)]
    if not fits and stated.digits >= _DIGITS_FOR_TWO_SLIPS:
        fits = [
            Fit(slip.code, value, details, then_cut_off=True)
            for slip, value, details in tried
            if not slip.is_rounding and stated.is_cut_off(value)
        ]
    shown_in_work = [fit for fit in fits if any(_are_equal(fit.value, value) for value in work)]
    first: dict[str, Fit] = {}
    for fit in shown_in_work or fits:
        first.setdefault(fit.code, fit)
    return _without_repeats(list(first.values()))


def with_shared_slip_first(claims: Sequence[Sequence[Fit]]) -> Sequence[Sequence[Fit]]:
    """Given the fits of each wrong claim: one misreading of the matrix that explains them all is the likeliest."""
    shared = [code for code in _OF_WHOLE_MATRIX if all(code in (fit.code for fit in fits) for fits in claims)]
    if len(claims) < 2 or not shared:
        return claims
    return [sorted(fits, key=lambda fit: fit.code != shared[0]) for fits in claims]


def _without_repeats(fits: list[Fit]) -> list[Fit]:
    """A transposed matrix turns precision into recall. That is one slip, whose message names the other metric."""
    other = next((fit for fit in fits if fit.code == "other_metric"), None)
    twin = other and next(fit for fit in fits if _are_equal(fit.value, other.value))
    if not other or not twin or twin is other:
        return fits
    named = replace(twin, same_as=other.details["other"])
    return [named if fit is twin else fit for fit in fits if fit is not other]


def _values(slip: Slip, case: Case) -> Iterator[tuple[Number, dict[str, object]]]:
    for value, details in slip.tries(case):
        if isinstance(value, Number):
            yield value, details
        # A slip that changes nothing here explains nothing.
        elif value is not None and math.isfinite(value) and value != case.step.measured.number:
            yield Number.typed(value, exact=False), details


def _are_equal(first: Number, second: Number) -> bool:
    return Stated(first.value, None).is_rounded(replace(second, exact=first.exact and second.exact))
