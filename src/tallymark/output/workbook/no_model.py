"""A classification's values with no model, as formulas: always the commonest class, with the shares as the scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tallymark.catalogue.cost import COST
from tallymark.catalogue.kinds import (
    FN,
    FP,
    TN,
    TP,
    Average,
    CountMetric,
    Definition,
    LossMetric,
    MatrixMetric,
    P,
    PairwiseArea,
    RankingMetric,
    TopMetric,
    TopTwo,
    TruthAverage,
    Y,
)
from tallymark.catalogue.ranking import RankSums
from tallymark.core.formula import Expr, aggregates, write
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.class_list import ClassList
from tallymark.output.workbook.class_sheet import ClassSheet
from tallymark.output.workbook.data_sheet import Data
from tallymark.output.workbook.formulas import (
    Formula,
    Operand,
    call,
    choose,
    first_equal,
    from_expression,
    if_error,
    lifted,
    of_range,
    sum_by,
    sum_product,
    total,
)
from tallymark.output.workbook.probabilities import halving
from tallymark.output.workbook.sheets import Block


class NoModel:
    """The workings get a table of each class's outcomes for that answer."""

    def __init__(self, book: Book, classes: ClassSheet, data: Data, labels: ClassList) -> None:
        self.book, self.classes, self.data, self.positive = book, classes, data, labels.classes.positive
        self.table = table = book.working_table(words("table.no_model"), len(labels.numbers))
        places = table.add(words("column.number"), np.arange(1, table.size + 1), width=7).each
        numbers = places + (labels.numbers[0] - 1)
        self.sizes = sizes = table.add(words("column.size"), sum_by(data.truth.all, numbers, data.counted.all))
        self.cases = cases = book.step(words("step.cases"), total(sizes.all))
        commonest = book.step(words("step.commonest_place"), first_equal(of_range("MAX", sizes.all), sizes.all))
        self.commonest = book.step(words("step.commonest"), labels.name_at(commonest))
        self.shares = table.add(words("column.share"), if_error(sizes.each / cases, 0))
        self.in_truth = table.add(words("column.in_truth"), choose(sizes.each > 0, 1, 0), width=14).all
        is_answer, own, rest = places.equals(commonest), sizes.each, cases - sizes.each
        amounts: dict[Expr, tuple[Operand, Operand]] = {TP: (own, 0), FP: (rest, 0), FN: (0, own), TN: (0, rest)}
        self.outcomes: dict[Expr, Block] = {
            name: table.add(write(name, book.lang), choose(is_answer, *pair)) for name, pair in amounts.items()
        }
        self._columns: dict[str, Block] = {}

    def add_results(self, prices: dict[Expr, Formula]) -> None:
        book = self.book
        for name, metric in self.classes.result.metrics.items():
            if name in book.results:
                book.no_model[name] = book.shown(book.or_undefined(GUESSES[type(metric)](self, metric)))
        if prices:
            own, rest = self._sides()
            whole = {"tp": own, "fp": rest, "fn": own, "tn": rest}
            whole |= {name: at_stake for name, (_, at_stake) in self.data.price_sums.items()}
            nobody: dict[Expr, Operand] = {TP: 0, FP: 0, FN: whole["fn"], TN: whole["tn"]}
            everybody: dict[Expr, Operand] = {TP: whole["tp"], FP: whole["fp"], FN: 0, TN: 0}
            costs = [from_expression(COST.expression, {**prices, **counts}) for counts in (nobody, everybody)]
            book.no_model[COST.name] = book.shown(call("MIN", min(cost.value for cost in costs), *costs))

    def of_counts(self, metric: CountMetric) -> Formula:
        assert self.positive is not None
        return self._column(metric).at(self.positive)

    def of_matrix(self, metric: MatrixMetric) -> Formula:
        counts = {name: column.all for name, column in self.outcomes.items()}
        sums: dict[Expr, Formula] = {
            part: sum_product(from_expression(part.term, counts)) for part in aggregates(metric.expression)
        }
        return from_expression(metric.expression, sums)

    def of_average(self, metric: Average | TruthAverage) -> Formula:
        base, how = metric.base, metric.how if isinstance(metric, Average) else "macro"
        if isinstance(base, RankingMetric):
            return self.of_areas(metric)
        if how == "micro":
            pooled = {name: sum_product(self.in_truth, column.all) for name, column in self.outcomes.items()}
            return from_expression(base.expression, {**self.classes.parameters_of(base), **pooled})
        shares = self.sizes.all if how == "weighted" else self.in_truth
        earned, count = self.classes.mean_parts(base, self._column(base).all, shares)
        return earned / count

    def of_areas(self, _metric: Definition) -> Formula:
        """Every pair is tied."""
        return choose(total(self.in_truth) > 1, 0.5, self.book.undefined)

    def of_ranking(self, metric: RankingMetric) -> Formula:
        own, rest = self._sides()
        value: Any = metric.procedure(RankSums.giving(lifted(0.5), own / self.cases, lifted(0)))
        return self.book.or_undefined(value, own > 0, *([rest > 0] if metric.needs_negatives else []))

    def of_top(self, metric: TopMetric) -> Formula:
        """The top rows are a fair part of them all."""
        own, rest = self._sides()
        share = lifted(metric.top.amount) if metric.top.is_share else lifted(metric.top.amount) / self.cases
        counts: dict[Expr, Formula] = {TP: own * share, FP: rest * share, FN: own * (1 - share), TN: rest * (1 - share)}
        return self.book.or_undefined(from_expression(metric.expression, counts), share <= 1)

    def of_loss(self, loss: LossMetric) -> Formula:
        share = self.shares.each
        term = share * from_expression(loss.term, {P: share, Y: 1})
        if loss.every_column:
            term = term + (1 - share) * from_expression(loss.term, {P: share, Y: 0})
        summed = total(self.table.add(loss.words("short"), choose(share > 0, term, 0), width=14).all)
        return summed / halving(self.data) if loss.every_column else summed

    def of_top_two(self, _metric: TopTwo) -> Formula:
        shares = self.shares.all
        return of_range("MAX", shares) + call("LARGE", np.sort(shares.value)[-2], shares, 2)

    def _sides(self) -> tuple[Formula, Formula]:
        """How much of the truth is positive, and how much is not."""
        assert self.positive is not None
        own = self.sizes.at(self.positive)
        return own, self.cases - own

    def _column(self, metric: CountMetric) -> Block:
        if metric.name not in self._columns:
            known = {**self.classes.parameters_of(metric), **{name: each.each for name, each in self.outcomes.items()}}
            values = self.book.or_undefined(from_expression(metric.expression, known))
            self._columns[metric.name] = self.table.add(metric.words("short"), values, width=14)
        return self._columns[metric.name]


GUESSES: dict[type[Definition], Callable[[NoModel, Any], Formula]] = {
    CountMetric: NoModel.of_counts,
    MatrixMetric: NoModel.of_matrix,
    Average: NoModel.of_average,
    TruthAverage: NoModel.of_average,
    RankingMetric: NoModel.of_ranking,
    TopMetric: NoModel.of_top,
    LossMetric: NoModel.of_loss,
    PairwiseArea: NoModel.of_areas,
    TopTwo: NoModel.of_top_two,
}
