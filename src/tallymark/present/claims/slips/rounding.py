"""Slips in writing a number down: its digits, its rounding and its percent sign."""

from collections.abc import Collection, Iterable, Iterator
from decimal import ROUND_HALF_EVEN
from fractions import Fraction

from tallymark.core.formula import Expr, Number, walk
from tallymark.core.formula.equation import Equation
from tallymark.core.formula.exact import as_decimal, work_out
from tallymark.core.formula.tree import Brackets, Numeral, rewritten
from tallymark.core.text import numbers
from tallymark.present.claims.slips.case import Case, Tries


def truncated(case: Case) -> Tries:
    if case.right and case.stated.is_cut_off(case.right):
        yield Number(case.stated.value), {}


def half_to_even(case: Case) -> Tries:
    if case.right and case.stated.places is not None:
        yield Number(Fraction(case.stated.at_places(case.right, ROUND_HALF_EVEN))), {}


def rounded_twice(case: Case) -> Tries:
    if case.right and case.stated.places is not None:
        yield Number(Fraction(numbers.to_places(as_decimal(case.right.value), case.stated.places + 1))), {}


def percent_sign(case: Case) -> Tries:
    if case.right and case.metric.shown_as != "amount" and case.stated.value:
        scaled = case.right / 100 if case.stated.percent else case.right * 100
        yield work_out(scaled), {"wording": "stray_percent" if case.stated.percent else "no_percent"}


def miscalculated(case: Case) -> Tries:
    """The chain had the right value until a false link."""
    was_right = case.right and any(value.value == case.right.value for value in case.before_false_links)
    if case.right and was_right and not case.stated.is_cut_off(case.right):
        yield Number(case.stated.value), {}


def rounded_early(case: Case, places_tried: Iterable[int]) -> Tries:
    for places in places_tried:
        for route in _routes(case, places):
            if _long_numbers(route, places):
                yield from _worked(with_rounded(route, places), places)


def one_rounded_early(case: Case) -> Tries:
    """Of two rates, a person may round only one."""
    for places in (2, 3, 4, 1):
        for route in _routes(case, places):
            if len(long := _long_numbers(route, places)) == 2:
                for kept in long:
                    yield from _worked(with_rounded(route, places, kept=[kept]), places)


def with_rounded(route: Expr, places: int, kept: Collection[Number] = ()) -> Expr:
    """With decimals for its numbers, as a person with a calculator would write it."""

    def change(part: Expr) -> Expr | None:
        if not isinstance(part, Number) or part in kept:
            return None
        rounded = numbers.to_places(as_decimal(part.value), places)
        return Numeral(numbers.to_places(rounded, 0) if rounded == int(rounded) else numbers.trimmed(rounded))

    return rewritten(route, change)


def _worked(work: Expr, places: int) -> Tries:
    if not isinstance(work, Numeral):
        yield Equation([work]).value, {"places": places, "work": work}


def _long_numbers(route: Expr, places: int) -> list[Number]:
    leaves = (part for part in walk(route) if isinstance(part, Number))
    return list(dict.fromkeys(leaf for leaf in leaves if (leaf.value * 10**places) % 1))


def _routes(case: Case, places: int) -> Iterator[Expr]:
    """Each way to the value, and the same with what stands in brackets worked out first, to be rounded in its turn."""

    def change(part: Expr) -> Expr | None:
        return Equation([with_rounded(part, places)]).value if isinstance(part, Brackets) else None

    for route in case.step.routes:
        yield from dict.fromkeys([route, rewritten(route, change)])
