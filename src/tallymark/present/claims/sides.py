"""What stands between two equals signs of a claim: a number, a word for no number, or some arithmetic."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from tallymark.core.formula import Expr, Number, Operation, Var, walk
from tallymark.core.formula.equation import Equation
from tallymark.core.formula.exact import as_decimal, work_out
from tallymark.core.formula.tree import Numeral
from tallymark.core.text import numbers
from tallymark.present.claims.arithmetic import Unreadable, read_arithmetic
from tallymark.present.claims.stated import Stated, read_numeral

_UNDEFINED = re.compile(
    r"undefined|nan|null|none|n/?a|0 ?/ ?0|#DIV/0!|#ДЕЛ/0!|—|нет значения|не определен[ао]?|не определён", re.IGNORECASE
)
_INFINITE = re.compile(r"\+?(?:inf|infinite|infinity|∞|бесконечность)", re.IGNORECASE)
# Arithmetic on decimals is good to at least as many places as a report shows.
PLACES_OF_ARITHMETIC = 3
_LARGEST_EXPONENT = 100


@dataclass(frozen=True)
class Side:
    """Where 1,234 may have a decimal comma or not, it has two readings, and arithmetic has two expressions."""

    text: str
    readings: tuple[Stated, ...] = ()
    # Only for arithmetic. If that has symbols or divides by 0, there are no readings.
    expressions: tuple[Expr, ...] = ()
    is_undefined: bool = False
    is_infinite: bool = False

    @property
    def is_answer(self) -> bool:
        return bool(self.readings) or self.is_undefined or self.is_infinite

    @property
    def unrounded(self) -> list[Number]:
        """The value of arithmetic in full."""
        return list(filter(None, (Equation([expression]).value for expression in self.expressions)))


def read_side(text: str, is_approximate: bool, digits: int | None) -> Side:
    """What cannot be read comes back as its text alone. Arithmetic is carried to at least `digits` places."""
    if _UNDEFINED.fullmatch(text) or _INFINITE.fullmatch(text):
        is_infinite = bool(_INFINITE.fullmatch(text))
        return Side(text, is_undefined=not is_infinite, is_infinite=is_infinite)
    if readings := read_numeral(text):
        return Side(text, tuple(replace(reading, is_approximate=is_approximate) for reading in readings))
    if readings := _read_fraction(text):
        return Side(text, tuple(dict.fromkeys(readings)))
    try:
        expressions = tuple(dict.fromkeys(read_arithmetic(text, commas_group) for commas_group in (False, True)))
    except Unreadable:
        return Side(text)
    if any(isinstance(part, Var) for part in walk(expressions[0])):
        return Side(text, expressions=expressions)
    worked = tuple(filter(None, (_worked_out(expression, digits) for expression in expressions)))
    return Side(text, worked, expressions, is_undefined=not worked and _is_zero_over_zero(expressions[0]))


def decimals_in(expression: Expr) -> list[tuple[Numeral, int]]:
    """Its numbers that may have been rounded, each with its decimal places."""
    numerals = (part for part in walk(expression) if isinstance(part, Numeral))
    written = ((numeral, 2 * numeral.percent - int(numeral.digits.as_tuple().exponent)) for numeral in numerals)
    # A product with 100% only changes the form.
    return [(numeral, places) for numeral, places in written if places > 0 and numeral.digits != 100]


def _read_fraction(text: str) -> list[Stated]:
    # In a column a number in brackets is negative, but here they only group.
    if len(parts := re.split("[/:÷]", text)) != 2 or "(" in text:
        return []
    tops, bottoms = map(read_numeral, parts)
    return [Stated(top.value / bottom.value, None) for top in tops for bottom in bottoms if bottom.value]


def _worked_out(expression: Expr, digits: int | None) -> Stated | None:
    try:
        number = work_out(expression)
    except ArithmeticError:
        return None
    if abs(as_decimal(number.value).adjusted()) > _LARGEST_EXPONENT:
        return None
    if not (decimals := decimals_in(expression)):
        return Stated(number.value, None)
    places = max(PLACES_OF_ARITHMETIC, digits or 0, *(places for _, places in decimals))
    return Stated(Fraction(numbers.to_places(as_decimal(number.value), places)), places)


def _is_zero_over_zero(expression: Expr) -> bool:
    with suppress(ArithmeticError):
        if isinstance(expression, Operation) and expression.operator == "/":
            return not (work_out(expression.left).value or work_out(expression.right).value)
    return False
