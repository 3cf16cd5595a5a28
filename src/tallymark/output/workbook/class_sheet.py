"""Each class against the rest, the averages over classes, and the metrics of the whole matrix."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from tallymark.analysis import Labelled, Multilabel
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
from tallymark.output.workbook.labels import Labels, label_width
from tallymark.output.workbook.probabilities import class_areas
from tallymark.output.workbook.sheets import Block, CellTable
from tallymark.present.classes import class_title
from tallymark.present.glossary import formula_in_symbols

_AVERAGES = ("macro", "weighted", "micro")
_MOST_CLASSES_IN_CHART = 40


class ClassSheet:
    def __init__(
        self,
        book: Book,
        result: Labelled,
        labels: Labels,
        outcomes: Mapping[Expr, Block],
        settings: Mapping[Expr, Formula],
    ) -> None:
        """`settings` are the input cells of the parameters that the reader may change."""
        self.book, self.result, self.outcomes, self.settings = book, result, outcomes, settings
        self.count_metrics = of_kind(CountMetric, result.metrics.values())
        # There is a formula for it only where the data sheet has each class's probability.
        self.pairwise_area: Formula | None = None
        self.sheet, self.labels = book.sheets["classes"], labels
        self.shown = partial(book.shown, of_matrix=True)
        self.each = {name: column.each for name, column in outcomes.items()}
        rule = "skip" if result.skip_undefined else "worst"
        self.sheet.say(words("about.classes"), words(f"about.undefined.{rule}"))
        self.table = table = CellTable(self.sheet, len(labels.names), self.sheet.row)
        table.freeze(columns=2)
        table.add(words("column.number"), labels.numbers, styles.NOTE | styles.CENTRE, 6)
        width = max(label_width(labels.texts, 44), 22)
        table.add(class_title(result), labels.names, styles.STRONG | styles.WORDS, width)
        support = labels.if_listed(self.shown(self.each[TP] + self.each[FN]))
        self.support = table.add(Message("report.column.support"), support, styles.COUNT, 15)
        self.columns: dict[str, Block] = {}
        for metric in self.count_metrics:
            values = labels.if_listed(self._of(metric, self.each))
            self.columns[metric.name] = table.add(metric.words("short"), values, styles.of_metric(metric), 14)

    def write(self, data: Data | None) -> None:
        book = self.book
        self._add_terms()
        if data and data.probabilities:
            self._add_areas(data)
        elif not book.has_room and (areas := self.result.measured.by_class.get(ROC_AUC.name)):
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
        if positive is None:
            return None
        value = self.columns[metric.name].at(positive)
        # Its row is empty while its name is missing from the list.
        return self.book.shown(value) if self.book.has_room else value

    def of_matrix(self, metric: MatrixMetric) -> Formula | None:
        if metric not in self.matrix_metrics:
            return None
        return self.shown(self.book.or_undefined(from_expression(metric.expression, self.sums_of(metric))))

    def sums_of(self, metric: MatrixMetric) -> dict[Expr, Formula]:
        shares = self.filled if counts_invalid(metric) else self.seen
        return {part: sum_product(shares, self.terms[part]) for part in aggregates(metric.expression)}

    def shares_in(self, metric: Average | TruthAverage) -> Formula:
        """How much each class counts in the mean."""
        if isinstance(metric, Average) and metric.how == "weighted":
            return self.support.all
        return self.seen if isinstance(metric, Average) and isinstance(metric.base, CountMetric) else self.in_truth

    def pooled_outcomes(self) -> dict[Expr, Formula]:
        return {name: sum_product(self.seen, counts.all) for name, counts in self.outcomes.items()}

    def parameters_of(self, metric: CountMetric) -> dict[Expr, Operand]:
        # A parameter that is part of the metric's name must not follow an input cell.
        return {**metric.parameters, **({} if metric.has_parameter_in_name else self.settings)}

    def mean_parts(
        self, base: CountMetric | RankingMetric, values: Formula, shares: Formula
    ) -> tuple[Formula, Formula]:
        """The numerator and the denominator of a mean of the classes' values."""
        # SUMPRODUCT takes the word for an undefined class as 0.
        earned, defined = sum_product(shares, values), sum_product(shares, is_number(values) * 1)
        if isinstance(base, RankingMetric):
            return earned, total(shares)
        if self.result.skip_undefined:
            return earned, defined
        return earned + base.worst * (total(shares) - defined) if base.worst else earned, total(shares)

    def mean_over_truth(self, metric: TruthAverage) -> Formula:
        return self._mean(metric)

    def add_average(self, average: Average) -> Formula | None:
        """It stands under the column of its base, if that column is made of formulas."""
        if (column := self.columns.get(average.base.name)) is None:
            return None
        row, look = self.table.top + self.table.size + _AVERAGES.index(average.how), styles.of_metric(average)
        cell = self.sheet.put(row, column.left, self._average(average), styles.HEADER | look)
        cell.refine(look)
        return cell.all

    def _average(self, average: Average) -> Formula:
        if isinstance(average.base, RankingMetric):
            return self._mean(average, total(self.in_truth) > 1)
        return self._of(average.base, self.pooled_outcomes()) if average.how == "micro" else self._mean(average)

    def _of(self, metric: CountMetric, counts: Mapping[Expr, Formula]) -> Formula:
        known = {**self.parameters_of(metric), **counts}
        return self.shown(self.book.or_undefined(from_expression(metric.expression, known)))

    def _add_terms(self) -> None:
        book, each, size = self.book, self.each, self.table.size
        terms = book.working_table(words("table.class_terms"), size)
        self.short_names = terms.add(Message("report.column.class"), self.labels.short_names, {}, 24)

        def add_flag(key: str, amount: Formula) -> Block:
            flag = self.labels.if_listed(self.shown(choose(amount > 0, 1, 0)), otherwise=0)
            return terms.add(words(f"column.{key}"), flag, width=14)

        is_seen = add_flag("seen", each[TP] + each[FP] + each[FN])
        seen, self.in_truth = is_seen.all, add_flag("in_truth", self.support.each).all
        filled, invalid = seen, self.labels.invalid
        if invalid is not None:
            is_class = terms.add(words("column.is_class"), (np.arange(size) != invalid) * 1, width=14)
            # A column of its own, as SUM cannot multiply two ranges outside an array formula.
            seen = terms.add(words("column.is_averaged"), self.shown(is_seen.each * is_class.each), width=14).all
        self.filled, self.seen = filled, seen
        of_matrix = of_kind(MatrixMetric, self.result.metrics.values())
        of_matrix = [] if isinstance(self.result, Multilabel) else of_matrix
        self.matrix_metrics = [metric for metric in of_matrix if invalid is not None or not metric.of_invalid]
        self.terms: dict[Expr, Formula] = {}
        for part in aggregates(*(metric.expression for metric in self.matrix_metrics)):
            term = self.shown(book.or_undefined(from_expression(part.term, each)))
            self.terms[part] = terms.add(write(part.term, book.lang), term, width=20).all

    def _mean(self, metric: Average | TruthAverage, *needs: Formula) -> Formula:
        earned, count = self.mean_parts(metric.base, self.columns[metric.base.name].all, self.shares_in(metric))
        return self.shown(self.book.or_undefined(earned / count, *needs))

    def _add_areas(self, data: Data) -> None:
        book = self.book
        areas, self.pairwise_area = class_areas(book, data)
        lacking = book.shown(book.undefined)
        cells = [self.labels.if_listed(areas.get(index, lacking), index) for index in range(self.table.size)]
        self.columns[ROC_AUC.name] = self.table.add(ROC_AUC.words("short"), cells, styles.DECIMAL, 14)

    def _add_chart(self) -> None:
        if self.table.size <= _MOST_CLASSES_IN_CHART:
            series = {metric.words("short"): self.columns[metric.name] for metric in (RECALL, PRECISION)}
            self.book.charts.append(partial(charts.shares_by_class, self.book, self.short_names, series))
