"""A spreadsheet formula together with its result, so that the value stored beside it cannot be another's.

A result is a number or, where that is NaN, a word: text, or an error. For a column or a range both are arrays, and a
function of a range runs along the last axis. Only functions that Excel 2016 and LibreOffice share are here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from tallymark.core.formula import compute
from tallymark.core.formula.tree import Call, Const, Expr, IfZero, Numeral, Operation

ERROR = "#N/A"
# How tightly each form holds together.
_COMPARISON, _SUM, _PRODUCT, _SIGNED, _ATOM = range(5)
_OPERATORS: dict[str, tuple[np.ufunc, int]] = {
    "+": (np.add, _SUM),
    "-": (np.subtract, _SUM),
    "*": (np.multiply, _PRODUCT),
    "/": (np.divide, _PRODUCT),
    "<": (np.less, _COMPARISON),
    "<=": (np.less_equal, _COMPARISON),
    ">": (np.greater, _COMPARISON),
    ">=": (np.greater_equal, _COMPARISON),
    "=": (np.equal, _COMPARISON),
    "<>": (np.not_equal, _COMPARISON),
}
_OF_EACH: dict[str, np.ufunc] = {"ABS": np.abs, "SQRT": np.sqrt, "LN": np.log, "LOG10": np.log10, "INT": np.floor}
# These pass over text, as NumPy here passes over NaN.
_OF_RANGE: dict[str, Callable[..., Any]] = {
    "SUM": np.nansum,
    "MIN": lambda values, axis: np.nan_to_num(np.fmin.reduce(values, axis)),
    "MAX": lambda values, axis: np.nan_to_num(np.fmax.reduce(values, axis)),
    "COUNT": lambda values, axis: np.isfinite(values).sum(axis),
    "MEDIAN": lambda values, axis: np.nanmedian(values, axis) if np.isfinite(values).any() else np.nan,
}


def _operator(sign: str, reflected: bool = False) -> Callable[[Formula, Operand], Formula]:
    return lambda own, other: _operation(sign, other, own) if reflected else _operation(sign, own, other)


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    value: Any
    word: Any = ERROR
    binding: int = _ATOM

    __add__, __sub__, __mul__, __truediv__ = _operator("+"), _operator("-"), _operator("*"), _operator("/")
    __rsub__, __rmul__ = _operator("-", reflected=True), _operator("*", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    equals, differs = _operator("="), _operator("<>")

    def __neg__(self) -> Formula:
        return Formula(f"-{self.within(_ATOM)}", -self.value, binding=_SIGNED)

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def across(self) -> Formula:
        """A cell of each row, ready to meet a range of that row's cells."""
        return replace(self, value=np.expand_dims(self.value, -1))


Operand = Formula | float


def lifted(operand: Operand) -> Formula:
    if isinstance(operand, Formula):
        return operand
    return Formula(f"{operand:.16G}", float(operand), binding=_ATOM if operand >= 0 else _COMPARISON)


def quoted(text: str) -> Formula:
    """For the workbook's own words, of at most 255 characters. Users' text never enters a formula."""
    return Formula('"{}"'.format(text.replace('"', '""')), np.nan, text)


NOTHING = quoted("")


def call(name: str, value: Any, *arguments: Operand) -> Formula:
    return Formula(f"{name}({','.join(lifted(argument).text for argument in arguments)})", _numbers(value))


def of_each(name: str, argument: Formula) -> Formula:
    with np.errstate(all="ignore"):
        return call(name, _OF_EACH[name](argument.value), argument)


def of_range(name: str, cells: Formula) -> Formula:
    with np.errstate(all="ignore"):
        return call(name, _OF_RANGE[name](cells.value, axis=-1), cells)


def total(cells: Formula) -> Formula:
    return of_range("SUM", cells)


def sum_product(*factors: Formula) -> Formula:
    with np.errstate(all="ignore"):
        products = reduce(np.multiply, (factor.value for factor in factors))
        return call("SUMPRODUCT", np.nansum(products, axis=-1), *factors)


def how_many(tests: Formula) -> Formula:
    """COUNTIF would read its criterion as text, and lose digits."""
    return sum_product(Formula(f"--{tests.within(_ATOM)}", tests.value))


def is_number(cell: Formula) -> Formula:
    return call("ISNUMBER", np.isfinite(cell.value), cell)


def is_empty(cell: Formula) -> Formula:
    return Formula(f'{cell.text}=""', _numbers(np.isnan(cell.value) & (cell.word == "")), binding=_COMPARISON)


def all_of(*tests: Formula) -> Formula:
    return call("AND", reduce(np.logical_and, (test.value for test in tests)), *tests) if tests[1:] else tests[0]


def any_of(*tests: Formula) -> Formula:
    return call("OR", reduce(np.logical_or, (test.value for test in tests)), *tests) if tests[1:] else tests[0]


def has_content(cell: Formula) -> Formula:
    return Formula(f'{cell.text}<>""', 1 - is_empty(cell).value, binding=_COMPARISON)


def choose(test: Formula, then: Operand, otherwise: Operand) -> Formula:
    then, otherwise = lifted(then), lifted(otherwise)
    chosen = _either(test.value == 1, then, otherwise, f"IF({test.text},{then.text},{otherwise.text})")
    return _either(np.isnan(test.value), Formula("", np.nan), chosen, chosen.text)


def if_error(attempt: Formula, otherwise: Operand) -> Formula:
    failed, otherwise = np.isnan(attempt.value) & (attempt.word == ERROR), lifted(otherwise)
    return _either(failed, otherwise, attempt, f"IFERROR({attempt.text},{otherwise.text})")


def index(cells: Formula, index: Formula) -> Formula:
    """Places count from 1."""
    places = np.nan_to_num(index.value, nan=1).astype(np.int64) - 1
    return call("INDEX", np.where(np.isnan(index.value), np.nan, np.ravel(cells.value)[places]), cells, index)


def word_at(cells: Formula, place: Formula) -> Formula:
    """Like `index`, for one cell of a column of text."""
    return replace(index(cells, place), word=cells.word[int(place.value) - 1])


def sum_by(groups: Formula, group: Formula, amounts: Formula) -> Formula:
    """For each `group`, the sum of the amounts of its rows."""
    sums = [amounts.value[groups.value == each].sum() for each in np.ravel(group.value)]
    return call("SUMIF", np.reshape(sums, np.shape(group.value)), groups, group, amounts)


def last_up_to(sought: Formula, ascending: Formula) -> Formula:
    """A binary search."""
    indices = np.searchsorted(ascending.value, sought.value, side="right")
    return call("MATCH", np.where((indices > 0) & np.isfinite(sought.value), indices, np.nan), sought, ascending, 1)


def first_equal(sought: Formula, cells: Formula) -> Formula:
    return call("MATCH", (cells.value == sought.across().value).argmax(axis=-1) + 1, sought, cells, 0)


def from_expression(expression: Expr, known: Mapping[Expr, Operand]) -> Formula:
    """The catalogue's expression, given the cells of its variables and aggregates."""
    if expression in known:
        return lifted(known[expression])
    parts = [from_expression(part, known) for part in vars(expression).values() if isinstance(part, Expr)]
    match expression:
        case Const() | Numeral():
            return lifted(compute(expression, {}))
        case Operation(sign):
            return _operation(sign, *parts)
        case Call("negative"):
            return -parts[0]
        case Call("square"):
            # In LibreOffice the power of a tiny number is an error, where the product is 0.
            return parts[0] * parts[0]
        case Call("positive_part"):
            return call("MAX", np.maximum(parts[0].value, 0), 0, parts[0])
        case Call(function):
            return of_each(function.upper(), parts[0])
        case IfZero(test) if isinstance(constant := known.get(test), int):
            return parts[2 if constant else 1]
        case IfZero():
            return choose(parts[0].equals(0), parts[1], parts[2])
    raise KeyError(expression)


def _operation(sign: str, left: Operand, right: Operand) -> Formula:
    (function, binding), left, right = _OPERATORS[sign], lifted(left), lifted(right)
    with np.errstate(all="ignore"):
        value = _numbers(function(left.value, right.value))
    return Formula(left.within(binding) + sign + right.within(binding + 1), value, binding=binding)


def _either(mask: Any, first: Formula, second: Formula, text: str) -> Formula:
    words = np.where(mask, np.asarray(first.word, object), np.asarray(second.word, object))
    return Formula(text, np.where(mask, first.value, second.value), words)


def _numbers(values: Any) -> Any:
    """A spreadsheet has no infinity: what would be one is an error."""
    return np.where(np.isfinite(values), values, np.nan) + 0.0
