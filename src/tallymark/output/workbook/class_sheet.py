"""Each class against the rest, the averages over classes, and the metrics of the whole matrix."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from tallymark.analysis import Classification
from tallymark.catalogue.definitions import PRECISION, RECALL, ROC_AUC, of_kind
from tallymark.catalogue.kinds import FN, FP, TP, Average, CountMetric, MatrixMetric, RankingMetric, TruthAverage
from tallymark.catalogue.over_classes import counts_invalid
from tallymark.core.formula import Expr, aggregates, write
from tallymark.core.text import Message
from tallymark.output.workbook import charts, styles
from tallymark.output.workbook.book import Book, fixed, words
from tallymark.output.workbook.data_sheet import Data
from tallymark.output.workbook.formulas import (
    Formula,
    Operand,
    choose,
    from_expression,
    is_number,
    sum_product,
    total,
)
from tallymark.output.workbook.labels import class_numbers, label_width, short_names, shown_names
from tallymark.output.workbook.probabilities import class_areas
from tallymark.output.workbook.sheets import Block, CellTable
from tallymark.present.glossary import formula_in_symbols

_AVERAGES = ("macro", "weighted", "micro")
_MOST_CLASSES_IN_CHART = 40


class ClassSheet:
    def __init__(
        self, book: Book, result: Classification, outcomes: Mapping[Expr, Block], settings: Mapping[Expr, Formula]
    ) -> None:
        """`settings` are the input cells of the parameters that the reader may change."""
        self.book, self.result, self.outcomes, self.settings = book, result, outcomes, settings
        self.count_metrics = of_kind(CountMetric, result.metrics.values())
        # There is a formula for it only where the data sheet has each class's probability.
        self.pairwise_area: Formula | None = None
        self.sheet, self.names = book.sheets["classes"], shown_names(result.classes)
        self.shown = partial(book.shown, of_matrix=True)
        self.each = {name: column.each for name, column in outcomes.items()}
        rule = "skip" if result.skip_undefined else "worst"
        self.sheet.say(words("about.classes"), words(f"about.undefined.{rule}"))
        self.table = table = CellTable(self.sheet, len(self.names), self.sheet.row)
        table.freeze(columns=2)
        table.add(words("column.number"), class_numbers(result.classes), styles.NOTE | styles.CENTRE, 6)
        width = max(label_width(self.names, 44), 22)
        table.add(Message("report.column.class"), self.names, styles.STRONG | styles.WORDS, width)
        self.support = table.add(
            Message("report.column.support"), self.shown(self.each[TP] + self.each[FN]), styles.COUNT, 15
        )
        self.columns = {
            metric.name: table.add(metric.words("short"), self._of(metric, self.each), styles.of_metric(metric), 14)
            for metric in self.count_metrics
        }

    def write(self, data: Data | None) -> None:
        book = self.book
        self._add_terms()
        if data and data.probabilities:
            self._add_areas(data)
        elif areas := self.result.measured.by_class.get(ROC_AUC.name):
            exported = [fixed(areas[index]) for index in range(self.table.size)]
            header = words("column.fixed", name=ROC_AUC.words("short"))
            self.table.add(header, exported, styles.DECIMAL | styles.FIXED, 18)
        foot = self.table.top + self.table.size
        for row, how in enumerate(_AVERAGES, foot):
            for column in range(self.table.right):
                self.sheet.put(row, column, Message(f"glossary.average.{how}") if column == 1 else "", styles.HEADER)
        self.sheet.row = foot + len(_AVERAGES) + 1
        for metric in self.count_metrics:
            symbols = formula_in_symbols(metric, book.lang)
            self.sheet.say(words("legend", name=metric.words("short"), formula=symbols), metric.words("question"))
        self._add_chart()
        book.class_columns = self.columns

    def of_positive(self, metric: CountMetric) -> Formula | None:
        positive = self.result.classes.positive
        return None if positive is None else self.columns[metric.name].at(positive)

    def of_matrix(self, metric: MatrixMetric) -> Formula | None:
        if metric not in self.matrix_metrics:
            return None
        shares = self.filled if counts_invalid(metric) else self.seen
        sums: dict[Expr, Formula] = {
            part: sum_product(shares, self.terms[part]) for part in aggregates(metric.expression)
        }
        return self.shown(self.book.or_undefined(from_expression(metric.expression, sums)))

    def mean_over_truth(self, metric: TruthAverage) -> Formula:
        return self._mean(metric.base, self.in_truth)

    def add_average(self, average: Average) -> Formula | None:
        """It stands under the column of its base, if that column is made of formulas."""
        if (column := self.columns.get(average.base.name)) is None:
            return None
        row, look = self.table.top + self.table.size + _AVERAGES.index(average.how), styles.of_metric(average)
        cell = self.sheet.put(row, column.left, self._average(average, column), styles.HEADER | look)
        cell.refine(look)
        return cell.all

    def _average(self, average: Average, column: Block) -> Formula:
        base = average.base
        if isinstance(base, RankingMetric):
            shares = self.support.all if average.how == "weighted" else self.in_truth
            mean = sum_product(shares, column.all) / total(shares)
            return self.shown(self.book.or_undefined(mean, total(self.in_truth) > 1))
        if average.how == "micro":
            return self._of(base, {name: sum_product(self.seen, counts.all) for name, counts in self.outcomes.items()})
        return self._mean(base, self.support.all if average.how == "weighted" else self.seen)

    def _of(self, metric: CountMetric, counts: Mapping[Expr, Formula]) -> Formula:
        known: dict[Expr, Operand] = {**metric.parameters, **counts}
        # A parameter that is part of the metric's name must not follow an input cell.
        if not metric.has_parameter_in_name:
            known.update(self.settings)
        return self.shown(self.book.or_undefined(from_expression(metric.expression, known)))

    def _add_terms(self) -> None:
        book, each, size = self.book, self.each, self.table.size
        terms = book.working_table(words("table.class_terms"), size)
        self.short_names = terms.add(Message("report.column.class"), short_names(self.result.classes), {}, 24)
        is_seen = terms.add(
            words("column.seen"), self.shown(choose(each[TP] + each[FP] + each[FN] > 0, 1, 0)), width=14
        )
        seen = is_seen.all
        self.in_truth = terms.add(
            words("column.in_truth"), self.shown(choose(self.support.each > 0, 1, 0)), width=14
        ).all
        filled, invalid = seen, self.result.classes.invalid
        if invalid is not None:
            is_class = terms.add(words("column.is_class"), (np.arange(size) != invalid) * 1, width=14)
            # A column of its own, as SUM cannot multiply two ranges outside an array formula.
            seen = terms.add(words("column.is_averaged"), self.shown(is_seen.each * is_class.each), width=14).all
        self.filled, self.seen = filled, seen
        of_matrix = of_kind(MatrixMetric, self.result.metrics.values())
        self.matrix_metrics = [metric for metric in of_matrix if invalid is not None or not metric.of_invalid]
        self.terms: dict[Expr, Formula] = {}
        for part in aggregates(*(metric.expression for metric in self.matrix_metrics)):
            term = self.shown(book.or_undefined(from_expression(part.term, each)))
            self.terms[part] = terms.add(write(part.term, book.lang), term, width=20).all

    def _mean(self, base: CountMetric, shares: Formula) -> Formula:
        # SUMPRODUCT takes the word for an undefined class as 0.
        values = self.columns[base.name].all
        earned, defined = sum_product(shares, values), sum_product(shares * is_number(values))
        if self.result.skip_undefined:
            return self.shown(self.book.or_undefined(earned / defined))
        earned = earned + base.worst * (total(shares) - defined) if base.worst else earned
        return self.shown(self.book.or_undefined(earned / total(shares)))

    def _add_areas(self, data: Data) -> None:
        book = self.book
        areas, self.pairwise_area = class_areas(book, data, short_names(self.result.classes))
        cells = [areas.get(index, book.shown(book.undefined)) for index in range(self.table.size)]
        self.columns[ROC_AUC.name] = self.table.add(ROC_AUC.words("short"), cells, styles.DECIMAL, 14)

    def _add_chart(self) -> None:
        if self.table.size <= _MOST_CLASSES_IN_CHART:
            series = {metric.words("short"): self.columns[metric.name] for metric in (RECALL, PRECISION)}
            self.book.charts.append(partial(charts.shares_by_class, self.book, self.short_names, series))
