"""The formula of each overall result, from the cells that the other sheets have laid out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tallymark.analysis import Evaluation
from tallymark.catalogue.kinds import (
    Average,
    CountMetric,
    Definition,
    LossMetric,
    MatrixMetric,
    PairwiseArea,
    RankingMetric,
    RegressionMetric,
    RowAverage,
    TopMetric,
    TopTwo,
    TruthAverage,
)
from tallymark.core.formula import Expr, aggregates
from tallymark.output.workbook.book import Book
from tallymark.output.workbook.class_sheet import ClassSheet
from tallymark.output.workbook.data_sheet import Data
from tallymark.output.workbook.formulas import Formula, from_expression
from tallymark.output.workbook.probabilities import mean_loss, top_two_share
from tallymark.output.workbook.roc_sheet import Ranked, ranking_formula
from tallymark.output.workbook.top import top_formula


@dataclass(frozen=True)
class Sources:
    """What the formulas can refer to. A part is None where the workbook does not hold it, or holds only bands."""

    book: Book
    classes: ClassSheet | None = None
    # The data sheet, if it has the exact scores of every class that has any.
    scores: Data | None = None
    ranked: Ranked | None = None
    prices: Mapping[Expr, Formula] = field(default_factory=dict)
    # The cell of each aggregate in a regression's formulas.
    aggregates: Mapping[Expr, Formula] = field(default_factory=dict)
    # For each of those that is a mean, the sum before it is divided; and the sum of the rows' weights.
    sums: Mapping[Expr, Formula] = field(default_factory=dict)
    cases: Formula | None = None
    # For sets: by the name of each mean over the rows, its sum and the number of rows that count in it.
    row_sums: Mapping[str, tuple[Formula, Formula]] = field(default_factory=dict)
    # With spare rows: what having no model answers, as the details of the sentences that tell of it.
    guess: Mapping[str, Formula] = field(default_factory=dict)


def add_results(sources: Sources, result: Evaluation) -> None:
    """A metric whose sources are lacking gets no formula, and the summary shows it as fixed at export."""
    for metric in result.metrics.values():
        if formula := FORMULAS[type(metric)](sources, metric):
            sources.book.results[metric.name] = formula


def _of_counts(sources: Sources, metric: CountMetric) -> Formula | None:
    return sources.classes.of_positive(metric) if sources.classes else None


def _of_matrix(sources: Sources, metric: MatrixMetric) -> Formula | None:
    return sources.classes.of_matrix(metric) if sources.classes else None


def _of_average(sources: Sources, metric: Average) -> Formula | None:
    return sources.classes.add_average(metric) if sources.classes else None


def _of_truth_average(sources: Sources, metric: TruthAverage) -> Formula | None:
    return sources.classes.mean_over_truth(metric) if sources.classes and not sources.row_sums else None


def _of_ranking(sources: Sources, metric: RankingMetric) -> Formula | None:
    return ranking_formula(sources.book, sources.ranked, metric) if sources.ranked else None


def _of_top(sources: Sources, metric: TopMetric) -> Formula | None:
    return top_formula(sources.book, sources.ranked, metric) if sources.ranked else None


def _of_loss(sources: Sources, metric: LossMetric) -> Formula | None:
    if not (sources.scores and sources.classes):
        return None
    return mean_loss(sources.book, sources.scores, metric, sources.classes.result.classes.positive)


def _of_pairwise_area(sources: Sources, _metric: PairwiseArea) -> Formula | None:
    return sources.classes.pairwise_area if sources.classes else None


def _of_top_two(sources: Sources, metric: TopTwo) -> Formula | None:
    return top_two_share(sources.book, sources.scores, metric) if sources.scores else None


def _of_regression(sources: Sources, metric: RegressionMetric) -> Formula | None:
    has_sums = sources.aggregates.keys() >= {*aggregates(metric.expression)}
    return regression_formula(sources.book, metric, sources.aggregates) if has_sums else None


def _of_row_average(sources: Sources, metric: RowAverage) -> Formula | None:
    if metric.name not in sources.row_sums:
        return None
    earned, counted = sources.row_sums[metric.name]
    return sources.book.shown(sources.book.or_undefined(earned / counted))


def regression_formula(book: Book, metric: RegressionMetric, aggregates: Mapping[Expr, Formula]) -> Formula:
    return book.shown(book.or_undefined(from_expression(metric.expression, aggregates), *needs_of(metric, aggregates)))


def needs_of(metric: RegressionMetric, aggregates: Mapping[Expr, Formula]) -> list[Formula]:
    """The tests that hold where the metric is defined."""
    guarded = [(from_expression(guard.quantity, aggregates), guard.when) for guard in metric.guards]
    return [quantity.differs(0) if when == "zero" else quantity >= 0 for quantity, when in guarded]


FORMULAS: dict[type[Definition], Callable[[Sources, Any], Formula | None]] = {
    CountMetric: _of_counts,
    MatrixMetric: _of_matrix,
    Average: _of_average,
    TruthAverage: _of_truth_average,
    RankingMetric: _of_ranking,
    TopMetric: _of_top,
    LossMetric: _of_loss,
    PairwiseArea: _of_pairwise_area,
    TopTwo: _of_top_two,
    RegressionMetric: _of_regression,
    RowAverage: _of_row_average,
}
