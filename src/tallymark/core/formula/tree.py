"""The nodes of an expression. Python's operators build them: `TP / (TP + FN)`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from tallymark.core.text import Message


class Expr:
    """Equal expressions are one key in a dict. A node keeps its hash, as it is looked up for every block of rows."""

    __slots__ = ("_hash",)
    _hash: int

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):
            object.__setattr__(self, "_hash", hash((type(self), *vars(self).values())))
        return self._hash

    def __getstate__(self) -> object:
        # The hash stays behind, since another process would give the node a different one.
        return vars(self)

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

    def __rtruediv__(self, other: int) -> Expr:
        return Operation("/", Const(other), self)

    def __neg__(self) -> Expr:
        return Call("negative", self)

    def __abs__(self) -> Expr:
        return Call("abs", self)


@dataclass(frozen=True, eq=False)
class Var(Expr):
    symbol: str


@dataclass(frozen=True, eq=False)
class Term(Expr):
    """A variable that is named in words."""

    name: Message


@dataclass(frozen=True, eq=False)
class Const(Expr):
    value: int


@dataclass(frozen=True, eq=False)
class Number(Expr):
    """A number of the data, or one worked out from them. One that is not `exact` is only very near."""

    value: Fraction
    exact: bool = True
    # Whether it came of a division, and so reads better as 3/4 than as 0.75.
    is_ratio: bool = False

    @classmethod
    def typed(cls, value: float, exact: bool = True) -> Number:
        """The shortest decimal that gives this float, which is what its owner typed: 0.1 is 1/10."""
        return cls(Fraction(Decimal(repr(float(value)))), exact)


@dataclass(frozen=True, eq=False)
class Numeral(Expr):
    """A decimal as it is printed, digit for digit."""

    digits: Decimal
    percent: bool = False


@dataclass(frozen=True, eq=False)
class Brackets(Expr):
    """Brackets that only help the eye."""

    inside: Expr


@dataclass(frozen=True, eq=False)
class Operation(Expr):
    operator: Literal["+", "-", "*", "/"]
    left: Expr
    right: Expr


@dataclass(frozen=True, eq=False)
class Call(Expr):
    function: Literal["negative", "abs", "square", "sqrt", "ln", "positive_part"]
    argument: Expr


@dataclass(frozen=True, eq=False)
class IfZero(Expr):
    test: Expr
    then: Expr
    otherwise: Expr


@dataclass(frozen=True, eq=False)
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


def rewritten(expression: Expr, change: Callable[[Expr], Expr | None]) -> Expr:
    """A copy in which each part is what `change` makes of it. Where that is None, the part's own parts are tried."""
    if (changed := change(expression)) is not None:
        return changed
    parts = (rewritten(part, change) if isinstance(part, Expr) else part for part in vars(expression).values())
    return type(expression)(*parts)


def aggregates(*expressions: Expr) -> tuple[Aggregate, ...]:
    """The distinct aggregates that these expressions need."""
    parts = (part for expression in expressions for part in walk(expression))
    return tuple(dict.fromkeys(part for part in parts if isinstance(part, Aggregate)))


def _expr(value: Expr | int) -> Expr:
    return value if isinstance(value, Expr) else Const(value)
