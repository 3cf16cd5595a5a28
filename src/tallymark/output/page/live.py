"""What the page's script works out anew at each threshold: a table of expressions, and the text that shows them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tallymark.catalogue.cost import SUMS
from tallymark.core.formula import Call, Expr, IfZero, Number, Operation, Term, Var
from tallymark.core.formula.tree import Brackets, Const, rewritten
from tallymark.core.text import Message
from tallymark.output.html.blocks import math
from tallymark.output.html.markup import Html, joined, said, tag
from tallymark.present.document import Text

# What the script calls the sums of the columns of prices.
_SUM_VARIABLES = {term: f"sum{name.upper()}" for name, term in SUMS.items()}


@dataclass(frozen=True, eq=False)
class Slot(Expr):
    """A part of an equation that is shown as its value."""

    inside: Expr
    shown_as: str = "interim"


@dataclass(frozen=True)
class Either:
    """Words that depend on whether `test` has a value."""

    test: Expr
    then: "Changing"
    otherwise: "Changing"


Changing = Message | Either | str


class Live:
    def __init__(self, lang: str) -> None:
        self.lang = lang
        # Each node is its kind and its arguments, which for all but leaves are the indices of earlier nodes.
        self.nodes: list[list[Any]] = []
        self._places: dict[Expr, int] = {}

    def node_index(self, expression: Expr) -> int:
        if expression not in self._places:
            if isinstance(expression, Slot | Brackets):
                return self.node_index(expression.inside)
            self.nodes.append(self._node(expression))
            self._places[expression] = len(self.nodes) - 1
        return self._places[expression]

    def text(self, fixed: Text, changing: Changing, **attributes: object) -> Html:
        """`fixed` is what it says at the report's own threshold."""
        return tag("span", said(fixed, self.lang), data_text=self._template(changing), **attributes)

    def equation(self, *sides: Expr) -> Html:
        """The script fills the slots, and turns = into ≈ beside any that it rounds."""
        slots: list[Slot] = []

        def as_variable(part: Expr) -> Expr | None:
            if not isinstance(part, Slot):
                return None
            slots.append(part)
            return Var(f"slot{len(slots) - 1}")

        def as_number(found: re.Match[str]) -> str:
            slot = slots[int(found[1])]
            return tag("mn", data_text=json.dumps([[self.node_index(slot), slot.shown_as]]))

        written = joined(math("=" * (at > 0), rewritten(side, as_variable), self.lang) for at, side in enumerate(sides))
        return tag("div", Html(re.sub(r"<mi>slot(\d+)</mi>", as_number, written)), class_="equation live")

    def _template(self, changing: Changing) -> str:
        return json.dumps(list(self._pieces(changing)), ensure_ascii=False, separators=(",", ":"))

    def _pieces(self, changing: Changing) -> Iterator[Any]:
        if isinstance(changing, Either):
            yield [
                self.node_index(changing.test),
                list(self._pieces(changing.then)),
                list(self._pieces(changing.otherwise)),
            ]
            return
        for piece in [changing] if isinstance(changing, str) else changing.pieces(self.lang, Expr):
            yield piece if isinstance(piece, str) else [self.node_index(piece[0]), piece[1]]

    def _node(self, expression: Expr) -> list[Any]:
        match expression:
            case Var(symbol):
                return ["variable", symbol]
            case Term() if expression in _SUM_VARIABLES:
                return ["variable", _SUM_VARIABLES[expression]]
            case Const(value) | Number(value):
                return ["constant", float(value)]
            case Operation(sign, left, right):
                return [sign, self.node_index(left), self.node_index(right)]
            case Call(function, argument):
                return [function, self.node_index(argument)]
            case IfZero(test, then, otherwise):
                return ["ifZero", *map(self.node_index, (test, then, otherwise))]
        raise TypeError(expression)
