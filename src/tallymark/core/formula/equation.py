"""A chain of equal expressions, printed so that every link is true as it stands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from typing import Literal, NamedTuple

from tallymark.core.formula.exact import Infinite, as_decimal, work_out
from tallymark.core.formula.tree import Aggregate, Expr, Number, Numeral, Operation, Term, Var, rewritten, walk
from tallymark.core.formula.write import write
from tallymark.core.text import numbers

# "interim" is for a number on the way to a result, which keeps all its digits if they are few. A "rate" is a decimal
# in a table, with no fraction in lowest terms before it.
ShownAs = Literal["percent", "decimal", "amount", "interim", "rate"]

_MOST_DECIMAL_DIGITS, _LARGEST_WHOLE = 12, 10**32
_DIGITS_TRIED = range(4, 41)
_INTERIM_DIGITS = 6
# Under this, three decimal places would leave a value one digit.
_SMALL = Decimal("0.01")
# A fraction is written out while its denominator is under these.
_SHORT_QUANTITY, _SHORT_RATIO, _SHORT_RESULT = 10**3, 10**4, 10**7


class Link(NamedTuple):
    sign: Literal["", "=", "≈"]
    side: Expr


@dataclass(frozen=True)
class Equation:
    """`sides` run from names and symbols to numbers. The steps from the last one to its value are added to them."""

    sides: Sequence[Expr]
    shown_as: ShownAs = "interim"

    @cached_property
    def value(self) -> Number | None:
        """None for an identity in symbols, and where the value is undefined or infinite."""
        try:
            return work_out(self.sides[-1]) if _is_numeric(self.sides[-1]) else None
        except ArithmeticError:
            return None

    @cached_property
    def links(self) -> list[Link]:
        links: list[Link] = []
        was_exact = True
        for side, is_exact in self._printed:
            if links and _spelling(side) == _spelling(links[-1].side):
                # 12 / 13 and 12/13 are one link, spelt as the fraction.
                links[-1] = links[-1]._replace(side=side)
                continue
            # The percent only restates the decimal before it.
            is_equal = (was_exact and is_exact) or (isinstance(side, Numeral) and side.percent)
            links.append(Link("" if not links else "=" if is_equal else "≈", side))
            was_exact = is_exact
        return links

    @property
    def substituted(self) -> Expr:
        """The first side in numbers, as printed."""
        return next((side for side, _ in self._printed if _is_numeric(side)), self.sides[-1])

    def text(self, lang: str) -> str:
        return " ".join(f"{sign} {write(side, lang)}".lstrip() for sign, side in self.links)

    @cached_property
    def _printed(self) -> list[tuple[Expr, bool]]:
        """Each side as printed, and whether that is its exact value."""
        sides = [*self.sides, *_one_division(self.sides[-1], self.value is None)]
        if self.value is None:
            return [_print(side, _INTERIM_DIGITS) for side in sides] + _infinity(self.sides[-1])
        rounded = _rounded(self.value, self.shown_as)
        if isinstance(sides[-1], Number):
            sides.pop()
        # Numbers that are too long get as many digits as it takes for the printed sum to give the printed result.
        for digits in _DIGITS_TRIED:
            printed = [_print(side, digits) for side in sides]
            if all(exact or _gives(side, rounded) for side, exact in printed):
                break
        return printed + _endings(self.value, rounded, self.shown_as, all(exact for _, exact in printed))


@dataclass(frozen=True)
class Figure:
    """A number alone, as in a table."""

    number: Number
    # The data's own numbers keep their fractions, however large they are.
    is_data: bool = False

    def text(self, lang: str) -> str:
        whole_digits = as_decimal(self.number.value).adjusted() if self.is_data else 0
        printed, is_exact = _print(self.number, _INTERIM_DIGITS + min(max(whole_digits - 1, 0), 10))
        return "≈" * (not is_exact) + write(printed, lang)


def _is_numeric(side: Expr) -> bool:
    return not any(isinstance(part, Var | Term | Aggregate) for part in walk(side))


def _spelling(side: Expr) -> str:
    return write(side, "en").replace(" ", "")


def _one_division(side: Expr, is_undefined: bool) -> list[Expr]:
    """35 / (35 + 5) passes through 35 / 40, and an undefined value through its 0 / 0."""
    if not (isinstance(side, Operation) and side.operator == "/" and _is_numeric(side)):
        return []
    try:
        top, bottom = work_out(side.left), work_out(side.right)
    except ArithmeticError:
        return []
    is_plain = all(part.exact and _short_decimal(part.value) is not None for part in (top, bottom))
    return [Number(top.value, top.exact) / Number(bottom.value, bottom.exact)] if is_plain or is_undefined else []


def _infinity(side: Expr) -> list[tuple[Expr, bool]]:
    try:
        if _is_numeric(side):
            work_out(side)
    except ArithmeticError as error:
        return [(Numeral(Decimal("inf")), True)] if isinstance(error, Infinite) else []
    return []


def _print(side: Expr, digits: int) -> tuple[Expr, bool]:
    printed = partial(_print_number, digits=digits)
    leaves = [part for part in walk(side) if isinstance(part, Number)]
    is_exact = all(leaf.exact and work_out(printed(leaf)).value == leaf.value for leaf in leaves)
    return rewritten(side, lambda part: printed(part) if isinstance(part, Number) else None), is_exact


def _print_number(number: Number, digits: int) -> Expr:
    value = number.value
    if number.exact:
        decimal = _short_decimal(value)
        limit = _SHORT_RATIO if number.is_ratio else _SHORT_QUANTITY if decimal is None else 0
        if _is_short(value, limit):
            return number
        if decimal is not None:
            return Numeral(decimal)
    rounded = numbers.to_digits(as_decimal(value), digits)
    return Numeral(numbers.trimmed(rounded) if rounded == value else rounded)


def _short_decimal(value: Fraction) -> Decimal | None:
    decimal = numbers.trimmed(as_decimal(value))
    if len(decimal.as_tuple().digits) <= _MOST_DECIMAL_DIGITS and decimal == value:
        return decimal
    return Decimal(value.numerator) if value.denominator == 1 and abs(value) < _LARGEST_WHOLE else None


def _is_short(fraction: Fraction, limit: int) -> bool:
    return 1 < fraction.denominator < limit and abs(fraction.numerator) < 100 * limit


def _rounded(value: Number, shown_as: ShownAs) -> Decimal:
    decimal = as_decimal(value.value) if value.exact else numbers.trusted(as_decimal(value.value))
    if shown_as == "interim":
        in_full = _short_decimal(value.value) if value.exact else None
        return numbers.to_digits(decimal, max(_INTERIM_DIGITS, len(in_full.as_tuple().digits) if in_full else 0))
    if shown_as != "amount" and 0 < abs(decimal) < _SMALL:
        return numbers.to_digits(decimal, 3)
    return numbers.to_amount(decimal) if shown_as == "amount" else numbers.to_scale(decimal)


def _gives(side: Expr, rounded: Decimal) -> bool:
    try:
        gap = abs(work_out(side).value - Fraction(rounded))
    except ArithmeticError:
        return False
    # The slack lets rounded numbers reach a value that lies exactly half way.
    return gap <= Fraction(10) ** int(rounded.as_tuple().exponent) * Fraction(500_000_001, 10**9)


def _endings(value: Number, rounded: Decimal, shown_as: ShownAs, was_exact: bool) -> list[tuple[Expr, bool]]:
    if shown_as == "interim":
        printed, is_exact = _print(value, _INTERIM_DIGITS)
        return [(printed, True) if is_exact else (Numeral(rounded), False)]
    limit = _SHORT_RESULT if was_exact else _SHORT_RATIO
    has_fraction = shown_as != "rate" and value.exact and _is_short(value.value, limit)
    endings: list[tuple[Expr, bool]] = [(value, True)] if has_fraction else []
    is_exact = value.exact and rounded == value.value
    digits = numbers.trimmed(rounded) if is_exact else rounded
    endings.append((Numeral(digits), is_exact))
    if shown_as == "percent":
        endings.append((Numeral(digits.scaleb(2), percent=True), is_exact))
    return endings
