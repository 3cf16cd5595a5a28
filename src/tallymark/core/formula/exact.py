"""An expression's value in fractions, as one would work it out by hand."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce

from tallymark.core.formula.tree import Brackets, Call, Const, Expr, IfZero, Number, Numeral, Operation, rewritten

Known = Mapping[Expr, Expr]

# Roots, logarithms and sums whose denominators grow without end are carried to this many digits.
_CARRIED = Context(prec=60)
_LARGEST_DENOMINATOR = 10**200
_OPERATORS: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


class Infinite(ArithmeticError):
    """The logarithm of 0."""


def work_out(expression: Expr, known: Known | None = None) -> Number:
    """Raises `Infinite`, or another `ArithmeticError` where there is no value."""
    match expression:
        case Number():
            return expression
        case Operation(sign, left, right):
            first, second = work_out(left, known), work_out(right, known)
            is_ratio = sign == "/" or first.is_ratio or second.is_ratio
            return Number(_OPERATORS[sign](first.value, second.value), first.exact and second.exact, is_ratio)
        case Call(function, argument):
            return _call(function, work_out(argument, known))
        case Const(value):
            return Number(Fraction(value))
        case Numeral(digits, percent):
            return Number(Fraction(digits) / (100 if percent else 1))
        case Brackets(inside):
            return work_out(inside, known)
        case IfZero(test, then, otherwise):
            return work_out(otherwise if work_out(test, known).value else then, known)
    return work_out((known or {})[expression])


def substitute(expression: Expr, known: Known) -> Expr:
    """With numbers for its variables, and of two cases only the one that holds."""

    def change(part: Expr) -> Expr | None:
        if isinstance(part, IfZero):
            return substitute(part.otherwise if work_out(part.test, known).value else part.then, known)
        return known.get(part)

    return rewritten(expression, change)


def written_sum(terms: Iterable[Expr]) -> Expr:
    listed = list(terms)
    return reduce(operator.add, listed) if listed else Number(Fraction(0))


def add_up(numbers: Iterable[Number]) -> Number:
    total, exact, is_ratio = Fraction(0), True, False
    for number in numbers:
        total += number.value
        exact, is_ratio = exact and number.exact, is_ratio or number.is_ratio
        if total.denominator > _LARGEST_DENOMINATOR:
            total, exact = Fraction(as_decimal(total)), False
    return Number(total, exact, is_ratio)


def as_decimal(value: Fraction) -> Decimal:
    return _CARRIED.divide(Decimal(value.numerator), Decimal(value.denominator))


def _call(function: str, argument: Number) -> Number:
    value = argument.value
    match function:
        case "sqrt":
            root = Fraction(math.isqrt(abs(value.numerator)), math.isqrt(value.denominator))
            if root * root != value:
                return Number(Fraction(_CARRIED.sqrt(as_decimal(value))), exact=False)
            value = root
        case "ln":
            if value == 0:
                raise Infinite
            # Beside 1 the logarithm is the distance from 1, whose digits the division would lose.
            near = abs(value - 1) < Fraction(1, 10**30)
            logarithm = value - 1 if near else Fraction(_CARRIED.ln(as_decimal(value)))
            return Number(logarithm, argument.exact and value == 1)
        case "positive_part":
            value = max(value, Fraction(0))
        case _:
            value = -value if function == "negative" else abs(value) if function == "abs" else value * value
    return Number(value, argument.exact, argument.is_ratio)
