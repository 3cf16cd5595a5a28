"""Every metric of labels as a function of the positive class's TP, FP, FN and TN, with the lines that lead to it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tallymark.analysis import Classification
from tallymark.catalogue.cost import SUMS, Cost
from tallymark.catalogue.definitions import ACCURACY, total
from tallymark.catalogue.kinds import (
    ALL_CASES,
    FN,
    OUTCOMES,
    TN,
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

# Readers know accuracy in this form, which needs no sum over the classes.
_ACCURACY = (TP + TN) / ALL_CASES


class Line(NamedTuple):
    """An equation: its names and symbols, then the same in slots."""

    symbols: Sequence[Expr]
    numbers: Expr


class TwoClasses:
    def __init__(self, result: Classification, counts: tuple[Expr, ...]) -> None:
        """`counts` are the variables that hold the positive class's outcomes."""
        self._result, self._counts = result, counts

    def outcomes(self, index: int | None) -> tuple[Expr, ...]:
        """The other class's TP is the positive one's TN, and so on."""
        return self._counts if index in (None, self._result.classes.positive) else self._counts[::-1]

    def if_seen(self, index: int, amount: Expr) -> Expr:
        """A class that a segment's truth lacks adds to a sum only while the model predicts it."""
        return amount if self._result.support[index] else IfZero(self.outcomes(index)[1], Const(0), amount)

    def averaged(self, metric: Average | TruthAverage) -> list[int]:
        """The classes that may have a share in its mean."""
        is_macro = isinstance(metric, Average) and metric.how == "macro"
        return [index for index in (0, 1) if is_macro or self._result.support[index]]

    def lines(self, metric: Definition, index: int | None) -> list[Line]:
        """The last one gives the value."""
        return list(LINES[type(metric)](self, metric, index))

    def of_one_class(self, metric: CountMetric, index: int | None) -> Iterator[Line]:
        yield Line([_name(metric), metric.expression], self._filled(metric, metric.expression, index))

    def of_matrix(self, metric: MatrixMetric, _place: None) -> Iterator[Line]:
        if metric is ACCURACY:
            return iter([Line([_name(metric), _ACCURACY], self._filled(metric, _ACCURACY, None))])
        return self._from_sums(metric, metric.expression)

    def of_average(self, metric: Average, _place: None) -> Iterator[Line]:
        assert isinstance(metric.base, CountMetric)
        if metric.how == "micro":
            pooled = rewritten(metric.base.expression, {outcome: total(outcome) for outcome in OUTCOMES}.get)
            return self._from_sums(metric, pooled)
        return self._mean(metric, metric.base, is_weighted=metric.how == "weighted")

    def of_truth_average(self, metric: TruthAverage, _place: None) -> Iterator[Line]:
        return self._mean(metric, metric.base, is_weighted=False)

    def _filled(self, metric: Definition, expression: Expr, index: int | None) -> Expr:
        slots: dict[Expr, Expr] = dict(zip(OUTCOMES, map(Slot, self.outcomes(index)), strict=True))
        slots |= {term: Slot(term) for term in SUMS.values()}
        return rewritten(expression, (_parameter_slots(metric) | slots).get)

    def _from_sums(self, metric: Definition, formula: Expr) -> Iterator[Line]:
        sums = _parameter_slots(metric)
        for part in aggregates(formula):
            is_sum = isinstance(part.term, Operation) and part.term.operator in "+-"
            terms: list[Expr] = []
            for index, support in enumerate(self._result.support):
                own = self._filled(metric, part.term, index)
                terms.append(Slot(self.if_seen(index, own)) if not support else Brackets(own) if is_sum else own)
            summed = written_sum(terms)
            yield Line([part], summed)
            sums[part] = Slot(summed)
        yield Line([_name(metric), formula], rewritten(formula, sums.get))

    def _mean(self, metric: Average | TruthAverage, base: CountMetric, is_weighted: bool) -> Iterator[Line]:
        skips, terms, weights = self._result.skip_undefined, [], []
        for index in self.averaged(metric):
            value = self._filled(base, base.expression, index)
            yield Line([of_class(base, self._result.classes.names[index]), base.expression], value)
            assert isinstance(value, Operation)
            weight = self._filled(base, TP + FN, index) if is_weighted else self.if_seen(index, Const(1))
            counted = Slot(self.if_seen(index, IfZero(value.right, Number.typed(0 if skips else base.worst), value)))
            terms.append(Slot(weight) * counted if is_weighted else counted)
            weights.append(IfZero(value.right, Const(0), weight) if skips else weight)
        each, size = Term(base.words("short")), Var("n")
        formula = total(size * each) / total(size) if is_weighted else total(each) / term("classes")
        yield Line([_name(metric), formula], written_sum(terms) / Slot(written_sum(weights)))


def _name(metric: Definition) -> Expr:
    return Term(metric.words("short"))


def _parameter_slots(metric: Definition) -> dict[Expr, Expr]:
    """A negative one, such as a price that is a gain, stands in brackets."""
    return {
        symbol: Brackets(Slot(Number.typed(value))) if value < 0 else Slot(Number.typed(value))
        for symbol, value in metric.parameters.items()
    }


# The lines of each kind of metric that moves with the threshold. The other kinds show their lesson, which stays still.
LINES: dict[type[Definition], Callable[[TwoClasses, Any, Any], Iterator[Line]]] = {
    CountMetric: TwoClasses.of_one_class,
    Cost: TwoClasses.of_one_class,
    MatrixMetric: TwoClasses.of_matrix,
    Average: TwoClasses.of_average,
    TruthAverage: TwoClasses.of_truth_average,
}
