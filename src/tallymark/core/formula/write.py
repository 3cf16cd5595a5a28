"""An expression in symbols, as a textbook would print it."""

import re
from decimal import Decimal

from tallymark.core.formula.tree import (
    Aggregate,
    Brackets,
    Call,
    Const,
    Expr,
    IfZero,
    Number,
    Numeral,
    Operation,
    Term,
    Var,
)
from tallymark.core.text import Message, numbers

# How tightly each form holds together. A fraction may end a product without brackets, as in 6·6/7, and no more.
_CASES, _SUM, _FRACTION, _PRODUCT, _ATOM = range(5)
_OPERATORS = {"+": (" + ", _SUM), "-": (" − ", _SUM), "*": ("·", _PRODUCT), "/": (" / ", _PRODUCT)}
_FUNCTIONS = {"abs": "|{}|", "sqrt": "√({})", "ln": "ln({})", "positive_part": "max(0; {})"}


def write(expression: Expr, lang: str) -> str:
    return _write(expression, lang, _CASES)


def _write(expression: Expr, lang: str, loosest: int) -> str:
    text, binding = _text_and_binding(expression, lang)
    if isinstance(expression, Operation) and binding == _FRACTION < loosest:
        text, binding = f"{_write(expression.left, lang, _PRODUCT)}·({write(expression.right, lang)})", _PRODUCT
    return text if binding >= loosest else f"({text})"


def _text_and_binding(expression: Expr, lang: str) -> tuple[str, int]:
    match expression:
        case Operation("*", left, Number(value) as right) if value > 0 and value.denominator > 1:
            return f"{_write(left, lang, _PRODUCT)}·{write(right, lang)}", _FRACTION
        case Operation("/", Operation("/") as left, Operation("/") as right):
            # A ratio of two ratios would be hard to read with brackets on one side only.
            return f"({write(left, lang)}) / ({write(right, lang)})", _PRODUCT
        case Operation(operator, left, right):
            sign, binding = _OPERATORS[operator]
            right_binding = binding + 1 if operator in "-/" else binding
            return _write(left, lang, binding) + sign + _write(right, lang, right_binding), binding
        case Call("square", argument):
            return _write(argument, lang, _ATOM) + "²", _ATOM
        case Call("negative", argument):
            return "−" + _write(argument, lang, _ATOM), _SUM
        case Call(function, argument):
            return _FUNCTIONS[function].format(write(argument, lang)), _ATOM
        case IfZero():
            parts = {name: write(part, lang) for name, part in vars(expression).items()}
            return Message("glossary.if_zero", **parts).text(lang), _CASES
        case Aggregate(how, term):
            return Message(f"glossary.aggregate.{how}", term=write(term, lang)).text(lang), _ATOM
        case Brackets(inside):
            return f"({write(inside, lang)})", _ATOM
    return _leaf(expression, lang)


def _leaf(expression: Expr, lang: str) -> tuple[str, int]:
    match expression:
        case Var(symbol):
            # A quantile's symbol has its level in it.
            return re.sub(r"0\.[0-9]+", lambda level: numbers.in_formula(Decimal(level[0]), lang), symbol), _ATOM
        case Term(name):
            return name.text(lang), _ATOM
        case Const(value):
            return str(value), _ATOM
        case Number(value):
            return str(value).replace("-", "−"), _CASES if value < 0 else _FRACTION if value.denominator > 1 else _ATOM
        case Numeral(digits, percent):
            text = numbers.in_formula(digits, lang) + "%" * percent
            return text, _CASES if digits < 0 or "e" in text else _ATOM
    raise TypeError(expression)
