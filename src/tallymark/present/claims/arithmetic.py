"""Arithmetic as people type it, read into an expression: 2·0,78·0,88 : (0,78 + 0,88), or TP/(TP+FN)."""

import re
from collections import deque
from typing import Literal

from tallymark.core.formula import Call, Expr, Operation, Var, walk
from tallymark.core.formula.exact import as_decimal
from tallymark.core.formula.tree import Numeral
from tallymark.core.text import numbers
from tallymark.data.numbers.numerals import SPACES
from tallymark.present.claims.stated import read_numeral

_MOST_TOKENS, _DEEPEST, _LARGEST_EXPONENT = 200, 12, 30
# The letters x and х are signs of multiplication unless they are part of a word.
_TIMES = r"(?<![^\W\d])[xх](?![^\W\d])"
_NUMERAL = rf"[.,]?[0-9](?:[0-9.,]|[{SPACES}'’](?=[0-9]{{3}}))*(?<![.,])(?:[eE][-+]?[0-9]+)?(?:\s*%)?"
_SQUARE = r"²|(?:\^|\*\*)\s*2(?![0-9.,])"
_TOKEN = re.compile(rf"({_NUMERAL})|({_SQUARE})|({_TIMES})|([^\W\d_²]+)|(\S)")
_SUMS: dict[str, Literal["+", "-"]] = {"+": "+", "-": "-", "−": "-", "–": "-"}
_PRODUCTS: dict[str, Literal["*", "/"]] = {sign: "/" if sign in "/:÷" else "*" for sign in "*·⋅∙•×/:÷"}
_FUNCTIONS: dict[str, Literal["sqrt", "abs", "ln"]] = {
    "√": "sqrt",
    "sqrt": "sqrt",
    "корень": "sqrt",
    "abs": "abs",
    "ln": "ln",
}
_CLOSING = {"(": ")", "|": "|"}


class Unreadable(Exception):
    """The text is no arithmetic, or is too long or too deep."""


def read_arithmetic(text: str, commas_group: bool = False) -> Expr:
    """Each word becomes a variable, in lower case. `commas_group` settles whether 1,234 is over a thousand."""
    tokens = _tokens(text, commas_group)
    expression = _sum(tokens, 0)
    if tokens:
        raise Unreadable
    return expression


def _tokens(text: str, commas_group: bool) -> deque[Expr | str]:
    tokens: deque[Expr | str] = deque()
    for found in _TOKEN.finditer(text):
        numeral, square, times, word, sign = found.groups()
        is_joined = bool(tokens) and not text[found.start() - 1].isspace()
        ends_factor = bool(tokens) and (isinstance(tokens[-1], Numeral) or tokens[-1] in (")", "²"))
        # The sign may be left out in 2TP and (a + b)(c + d). With a space, "35 FP" starts another claim.
        if ends_factor and is_joined and (word or sign in ("(", "√")):
            tokens.append("*")
        if numeral:
            tokens.append(_numeral(numeral, commas_group))
        elif word:
            tokens.extend(_word(word.lower()))
        else:
            tokens.append("²" if square else "*" if times else sign)
        if len(tokens) > _MOST_TOKENS:
            raise Unreadable
    return tokens


def _numeral(text: str, commas_group: bool) -> Numeral:
    if not (readings := read_numeral(text)):
        raise Unreadable
    stated = readings[-1 if commas_group else 0]
    digits = numbers.to_places(as_decimal(stated.value), stated.places or 0)
    if abs(digits.adjusted()) > _LARGEST_EXPONENT:
        raise Unreadable
    return Numeral(digits.scaleb(2) if stated.percent else digits, stated.percent)


def _word(word: str) -> list[Expr | str]:
    if word == "pr":
        return [Var("p"), "*", Var("r")]
    return [word if word in _FUNCTIONS else Var(word)]


def _sum(tokens: deque[Expr | str], depth: int) -> Expr:
    expression = _product(tokens, depth)
    while tokens and tokens[0] in _SUMS:
        expression = Operation(_SUMS[str(tokens.popleft())], expression, _product(tokens, depth))
    return expression


def _product(tokens: deque[Expr | str], depth: int) -> Expr:
    expression = _factor(tokens, depth)
    while tokens and tokens[0] in _PRODUCTS:
        expression = Operation(_PRODUCTS[str(tokens.popleft())], expression, _factor(tokens, depth))
    return expression


def _factor(tokens: deque[Expr | str], depth: int) -> Expr:
    if tokens and tokens[0] in _SUMS:
        sign = _SUMS[str(tokens.popleft())]
        factor = _factor(tokens, depth + 1)
        return -factor if sign == "-" else factor
    factor = _atom(tokens, depth)
    if not tokens or tokens[0] != "²":
        return factor
    # Squares of squares would soon outgrow the memory.
    if any(isinstance(part, Call) and part.function == "square" for part in walk(factor)):
        raise Unreadable
    tokens.popleft()
    return Call("square", factor)


def _atom(tokens: deque[Expr | str], depth: int) -> Expr:
    if not tokens or depth > _DEEPEST:
        raise Unreadable
    token = tokens.popleft()
    if isinstance(token, Expr):
        return token
    if token in _FUNCTIONS:
        return Call(_FUNCTIONS[token], _atom(tokens, depth + 1))
    if token not in _CLOSING:
        raise Unreadable
    inside = _sum(tokens, depth + 1)
    if not tokens or tokens.popleft() != _CLOSING[token]:
        raise Unreadable
    return abs(inside) if token == "|" else inside
