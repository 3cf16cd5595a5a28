"""The nodes of an expression. Python's operators build them: `TP / (TP + FN)`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal


class Expr:
    def __add__(self, other: Expr | int) -> Expr:
        return Operation("+", self, _expr(other))

    def __radd__(self, other: int) -> Expr:
        return Operation("+", Const(other), self)

    def __sub__(self, other: Expr | int) -> Expr:
        return Operation("-", self, _expr(other))

    def __rsub__(self, other: int) -> Expr:
        return Operation("-", Const(other), self)

    def __mul__(self, other: Expr | int) -> Expr:
        return Operation("*", self, _expr(other))

    def __rmul__(self, other: int) -> Expr:
        return Operation("*", Const(other), self)

    def __truediv__(self, other: Expr | int) -> Expr:
        return Operation("/", self, _expr(other))

    def __neg__(self) -> Expr:
        return Call("negative", self)

    def __abs__(self) -> Expr:
        return Call("abs", self)


@dataclass(frozen=True)
class Var(Expr):
    symbol: str


@dataclass(frozen=True)
class Const(Expr):
    value: int


@dataclass(frozen=True)
class Operation(Expr):
    operator: Literal["+", "-", "*", "/"]
    left: Expr
    right: Expr


@dataclass(frozen=True)
class Call(Expr):
    function: Literal["negative", "abs", "square", "sqrt", "ln"]
    argument: Expr


@dataclass(frozen=True)
class IfZero(Expr):
    test: Expr
    then: Expr
    otherwise: Expr


@dataclass(frozen=True)
class Aggregate(Expr):
    """One number from a term's values: "sum" runs over the classes, the others over the rows."""

    how: Literal["sum", "mean", "variance", "min", "max", "median"]
    term: Expr


def walk(expression: Expr) -> Iterator[Expr]:
    """The expression and every part of it."""
    yield expression
    for part in vars(expression).values():
        if isinstance(part, Expr):
            yield from walk(part)


def aggregates(*expressions: Expr) -> tuple[Aggregate, ...]:
    """The distinct aggregates that these expressions need."""
    parts = (part for expression in expressions for part in walk(expression))
    return tuple(dict.fromkeys(part for part in parts if isinstance(part, Aggregate)))


def _expr(value: Expr | int) -> Expr:
    return value if isinstance(value, Expr) else Const(value)
