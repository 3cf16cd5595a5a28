"""An expression in symbols, as a textbook would print it."""

from tallymark.formula.tree import Aggregate, Call, Const, Expr, IfZero, Operation, Var
from tallymark.text import Message

_CASES, _SUM, _PRODUCT, _ATOM = range(4)
_OPERATORS = {"+": (" + ", _SUM), "-": (" − ", _SUM), "*": ("·", _PRODUCT), "/": (" / ", _PRODUCT)}
_FUNCTIONS = {"abs": "|{}|", "sqrt": "√({})", "ln": "ln({})"}


def write(expression: Expr, lang: str) -> str:
    return _write(expression, lang, _CASES)


def _write(expression: Expr, lang: str, loosest: int) -> str:
    text, binding = _text_and_binding(expression, lang)
    return text if binding >= loosest else f"({text})"


def _text_and_binding(expression: Expr, lang: str) -> tuple[str, int]:
    match expression:
        case Var(symbol):
            return symbol, _ATOM
        case Const(value):
            return str(value), _ATOM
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
    raise TypeError(expression)
