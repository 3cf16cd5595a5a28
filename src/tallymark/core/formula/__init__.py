"""The expression tree in which a metric is defined once, and the ways to read it."""

from tallymark.core.formula.compute import compute
from tallymark.core.formula.tree import Aggregate, Call, Expr, IfZero, Number, Operation, Term, Var, aggregates, walk
from tallymark.core.formula.write import write

__all__ = [
    "Aggregate",
    "Call",
    "Expr",
    "IfZero",
    "Number",
    "Operation",
    "Term",
    "Var",
    "aggregates",
    "compute",
    "walk",
    "write",
]
