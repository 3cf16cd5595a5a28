"""An expression's value in NumPy, for one case or for all classes or rows at once."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tallymark.core.formula.tree import Call, Const, Expr, IfZero, Number, Numeral, Operation

_OPERATORS: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "negative": np.negative,
    "abs": np.abs,
    "square": np.square,
    "sqrt": np.sqrt,
    "ln": np.log,
    "positive_part": partial(np.maximum, 0.0),
}


def compute(expression: Expr, known: dict[Expr, Any]) -> Any:
    """The value, given those of its variables and aggregates. 0/0 is NaN.

    `known` also collects every part's value, so that expressions which share a part work it out once.
    """
    with np.errstate(all="ignore"):
        return _value(expression, known)


def _value(expression: Expr, known: dict[Expr, Any]) -> Any:
    if (value := known.get(expression)) is None:
        value = known[expression] = _work_out(expression, known)
    return value


def _work_out(expression: Expr, known: dict[Expr, Any]) -> Any:
    match expression:
        case Const(value) | Number(value):
            return float(value)
        case Numeral(digits, percent):
            return float(digits) / (100 if percent else 1)
        case Operation(operator, left, right):
            return _OPERATORS[operator](_value(left, known), _value(right, known))
        # Adding to 1 first would lose the digits of a tiny x.
        case Call("ln", Operation("+", Const(1), x)):
            return np.log1p(_value(x, known))
        case Call("ln", Operation("-", Const(1), x)):
            return np.log1p(-_value(x, known))
        case Call(function, argument):
            return _FUNCTIONS[function](_value(argument, known))
        case IfZero(test, then, otherwise):
            is_zero = _value(test, known) == 0
            if not np.ndim(is_zero):
                return _value(then if is_zero else otherwise, known)
            if not is_zero.any() and np.shape(rest := _value(otherwise, known)) == is_zero.shape:
                return rest
            return np.where(is_zero, _value(then, known), _value(otherwise, known))
    raise KeyError(expression)
