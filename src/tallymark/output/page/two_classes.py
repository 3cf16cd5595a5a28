"""Every metric of labels as a function of the positive class's TP, FP, FN and TN, with the lines that lead to it.

The truth must have both classes.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.analysis import Classification
from tallymark.catalogue.cost import PRICES
from tallymark.catalogue.definitions import total
from tallymark.catalogue.kinds import (
    BETA,
    FN,
    OUTCOMES,
    TP,
    Average,
    CountMetric,
    Definition,
    MatrixMetric,
    TruthAverage,
)
from tallymark.core.formula import Expr, IfZero, Number, Operation, Term, Var, aggregates
from tallymark.core.formula.exact import written_sum
from tallymark.core.formula.tree import Brackets, Const, rewritten
from tallymark.output.page.live import Slot
from tallymark.present.lessons.sheet import of_class, term


class Line(NamedTuple):
    """An equation: its names and symbols, then the same in slots."""

    symbols: Sequence[Expr]
    numbers: Expr


class TwoClasses:
    def __init__(self, result: Classification) -> None:
        self._result = result
        self._given: dict[Expr, Expr] = {BETA: Slot(Number.typed(result.beta))}
        self._given |= {
            PRICES[name]: Brackets(Slot(Number.typed(price))) if price < 0 else Slot(Number.typed(price))
            for name, price in (result.prices or {}).items()
        }

    def outcomes(self, place: int | None) -> tuple[Expr, ...]:
        """The other class's TP is the positive one's TN, and so on."""
        return OUTCOMES if place in (None, self._result.classes.positive) else OUTCOMES[::-1]

    def lines(self, metric: Definition, place: int | None) -> list[Line]:
        """The last one gives the value."""
        name = Term(metric.words("title"))
        if isinstance(metric, CountMetric):
            return [Line([name, metric.expression], self._filled(metric.expression, place))]
        if isinstance(metric, MatrixMetric):
            return list(self._from_sums(name, metric.expression))
        assert isinstance(metric, Average | TruthAverage)
        assert isinstance(metric.base, CountMetric)
        how = metric.how if isinstance(metric, Average) else "macro"
        if how == "micro":
            pooled = rewritten(metric.base.expression, {outcome: total(outcome) for outcome in OUTCOMES}.get)
            return list(self._from_sums(name, pooled))
        return list(self._mean(name, metric.base, how == "weighted"))

    def _filled(self, expression: Expr, place: int | None) -> Expr:
        slots: dict[Expr, Expr] = dict(zip(OUTCOMES, map(Slot, self.outcomes(place)), strict=True))
        return rewritten(expression, (self._given | slots).get)

    def _from_sums(self, name: Expr, formula: Expr) -> Iterator[Line]:
        sums = dict(self._given)
        for part in aggregates(formula):
            terms = [self._filled(part.term, place) for place in (0, 1)]
            is_sum = isinstance(part.term, Operation) and part.term.operator in "+-"
            summed = written_sum(map(Brackets, terms) if is_sum else terms)
            yield Line([part], summed)
            sums[part] = Slot(summed)
        yield Line([name, formula], rewritten(formula, sums.get))

    def _mean(self, name: Expr, base: CountMetric, is_weighted: bool) -> Iterator[Line]:
        skips, terms, weights = self._result.skip_undefined, [], []
        for place, label in enumerate(self._result.classes.names):
            value = self._filled(base.expression, place)
            yield Line([of_class(base, label), base.expression], value)
            assert isinstance(value, Operation)
            weight = self._filled(TP + FN, place) if is_weighted else Const(1)
            counted = Slot(IfZero(value.right, Number.typed(0 if skips else base.worst), value))
            terms.append(Slot(weight) * counted if is_weighted else counted)
            weights.append(IfZero(value.right, Const(0), weight) if skips else weight)
        each, size = Term(base.words("short")), Var("n")
        formula = total(size * each) / total(size) if is_weighted else total(each) / term("classes")
        yield Line([name, formula], written_sum(terms) / Slot(written_sum(weights)))
