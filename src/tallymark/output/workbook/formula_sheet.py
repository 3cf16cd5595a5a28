"""The main metrics as a learner would write them: `=TP/(TP+FN)`, over named cells and with no guards.

The guards are in the named cells. Each holds a word while the inputs are wrong, and so no formula here gives a number.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tallymark.catalogue.cost import COST, Cost
from tallymark.catalogue.definitions import (
    ACCURACY,
    ANSWERED,
    KAPPA,
    MCC,
    REGRESSION_METRICS,
)
from tallymark.catalogue.kinds import (
    ALL_CASES,
    OUTCOMES,
    TN,
    TP,
    Average,
    CountMetric,
    Definition,
    LossMetric,
    MatrixMetric,
    RankingMetric,
    RegressionMetric,
    RowAverage,
    TopTwo,
    TruthAverage,
)
from tallymark.catalogue.ranking import RankSums
from tallymark.core.formula import Expr, Operation, aggregates, write
from tallymark.core.formula.tree import walk
from tallymark.core.prices import OUTCOME_NAMES
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import words
from tallymark.output.workbook.formulas import Formula, from_expression, is_number, sum_product, total
from tallymark.output.workbook.metric_sheet import MetricCells, defined_name
from tallymark.output.workbook.results import Sources, needs_of

_WIDTHS = (38, 60, 16, 16)
_TITLE_ROWS = 2
# The names of the aggregates in each metric's expression, in their order. That of a mean is the name of its sum.
_NAMES_IN = {
    "accuracy": ("right_answers", "cases"),
    "answered": ("valid_answers", "cases"),
    "mcc": ("agreement", "spread_of_answers", "spread_of_truth"),
    "kappa": ("agreement", "chance_disagreement"),
    "r2": ("sum_of_squared_errors", "sum_of_squared_deviations"),
    "wape": ("sum_of_absolute_errors", "sum_of_absolute_truth"),
    "mape": ("sum_of_relative_errors",),
    "smape": ("sum_of_symmetric_errors",),
    "bias": ("sum_of_errors",),
    "median_ae": ("median_absolute_error",),
    "max_error": ("largest_absolute_error",),
    "rmsle": ("sum_of_squared_log_errors",),
}
_NAMES: dict[Expr, str] = {
    part: name
    for metric in (ACCURACY, ANSWERED, MCC, KAPPA, *REGRESSION_METRICS)
    if metric.name in _NAMES_IN
    for part, name in zip(aggregates(metric.expression), _NAMES_IN[metric.name], strict=True)
}


class _Parts:
    """The named cells. Only those that some formula turns out to use are written."""

    def __init__(self, sources: Sources) -> None:
        self.sources, self.book = sources, sources.book
        self.cells: dict[str, tuple[Formula, Message]] = {}

    def named(
        self, name: str, value: Formula, *needs: Formula, meaning: Message | None = None, of_matrix: bool = False
    ) -> Formula:
        guarded = self.book.shown(self.book.or_undefined(value, *needs), of_matrix)
        cell, _ = self.cells.setdefault(name, (guarded, meaning or words(f"part.{name}")))
        return Formula(name, cell.value, cell.word)

    def outcomes(self) -> dict[Expr, Formula]:
        """Those of the positive class."""
        return {
            outcome: self.named(name.upper(), count, meaning=words(f"count.{name}"), of_matrix=True)
            for outcome, (name, count) in zip(OUTCOMES, self.book.counts.items(), strict=True)
        }


def write_formulas(sources: Sources, metrics: Sequence[Definition], cells: Mapping[str, MetricCells]) -> None:
    book, sheet, parts = sources.book, sources.book.sheets["formulas"], _Parts(sources)
    for column, width in enumerate(_WIDTHS):
        sheet.widen(column, width)
    sheet.page.freeze_panes(_TITLE_ROWS, 0)
    sheet.say(words("about.formulas"))
    sheet.headers(
        (Message("report.column.metric"), {}),
        (words("column.formula"), {}),
        (words("column.its_result"), styles.RIGHT),
        (words("column.on_summary"), styles.RIGHT),
    )
    used: dict[str, None] = {}
    for metric in metrics:
        own, make = cells[metric.name], PLAIN_FORMULAS.get(type(metric))
        if not (own.is_live and make and (formula := make(parts, metric))):
            continue
        names = [name for name in re.findall(r"\w+", formula.text) if name in parts.cells]
        used |= dict.fromkeys(names)
        if formula.text not in names:
            has_word = any(np.isnan(parts.cells[name][0].value) for name in names)
            formula = replace(formula, word="#VALUE!" if has_word else "#DIV/0!")
        *_, result, shown = sheet.cells(
            (own.title, styles.WORDS),
            (f"={formula.text}", styles.WORDS),
            (formula, own.look | styles.STRONG),
            (own.now.all, own.look),
        )
        book.named(defined_name(metric.name, "formula"), result)
        for cell in (result, shown):
            cell.refine(own.look)

    label = sources.classes.labels.positive_name if sources.classes else None
    sheet.section(words("section.parts"))
    sheet.say(*([] if label is None else [Message("report.positive", label=label)]))
    sheet.headers((words("column.name"), {}), (words("column.part"), {}), (words("column.value"), styles.RIGHT))
    for name, (value, meaning) in parts.cells.items():
        if name in used:
            *_, cell = sheet.cells((name, styles.STRONG), (meaning, styles.WORDS), (value, styles.FITTED))
            book.named(name, cell)


def _of_counts(parts: _Parts, metric: CountMetric) -> Formula:
    assert parts.sources.classes
    return from_expression(metric.expression, {**parts.sources.classes.parameters_of(metric), **parts.outcomes()})


def _of_cost(parts: _Parts, _metric: Cost) -> Formula:
    amounts = parts.outcomes()
    for name, charged in parts.book.charged.items():
        meaning = words("part.charged", outcome=name.upper())
        amounts[OUTCOMES[OUTCOME_NAMES.index(name)]] = parts.named(
            f"amount_of_{name.upper()}", charged, meaning=meaning, of_matrix=True
        )
    return from_expression(COST.expression, {**parts.sources.prices, **amounts})


def _of_matrix(parts: _Parts, metric: MatrixMetric) -> Formula | None:
    classes = parts.sources.classes
    assert classes
    if metric is ACCURACY and parts.book.counts and len(classes.labels.names) == 2:
        return from_expression((TP + TN) / ALL_CASES, parts.outcomes())
    sums = classes.sums_of(metric)
    if not sums.keys() <= _NAMES.keys():
        return None
    named = {part: parts.named(_NAMES[part], value, of_matrix=True) for part, value in sums.items()}
    return from_expression(metric.expression, named)


def _of_average(parts: _Parts, metric: Average | TruthAverage) -> Formula:
    classes, base, short = parts.sources.classes, metric.base, metric.base.words("short")
    assert classes
    how = metric.how if isinstance(metric, Average) else "in_truth"
    if how == "micro":
        assert isinstance(base, CountMetric)
        pooled = {}
        for outcome, value in classes.pooled_outcomes().items():
            name = write(outcome, "en")
            pooled[outcome] = parts.named(
                f"sum_of_{name}", value, meaning=words("part.macro", metric=name), of_matrix=True
            )
        return from_expression(base.expression, {**classes.parameters_of(base), **pooled})
    is_area = isinstance(base, RankingMetric)
    earned, count = classes.mean_parts(base, classes.columns[base.name].all, classes.shares_in(metric))
    needs = [total(classes.in_truth) > 1] if is_area else []
    # Averages that skip undefined classes each have a count of their own.
    own_count = defined_name(metric.name, "cases_in" if how == "weighted" else "classes_in")
    start = {"macro": "sum_of", "weighted": "weighted_sum_of", "in_truth": "sum_of_true_classes"}[how]
    above = parts.named(
        defined_name(base.name, start), earned, *needs, meaning=words(f"part.{how}", metric=short), of_matrix=True
    )
    below = parts.named(
        own_count, count, meaning=words("part.weights" if how == "weighted" else "part.classes"), of_matrix=True
    )
    return above / below


def _of_ranking(parts: _Parts, metric: RankingMetric) -> Formula:
    ranked = parts.sources.ranked
    assert ranked
    sums: dict[str, Any] = vars(ranked.sums)
    names = {"precisions": "sum_of_precisions", "gap": "widest_gap"}
    needs = {"gap": [ranked.positives > 0, ranked.negatives > 0]}
    named: dict[str, Any] = {
        key: parts.named(names.get(key, key), value, *needs.get(key, [])) for key, value in sums.items()
    }
    value: Any = metric.procedure(RankSums(**named))
    assert isinstance(value, Formula)
    return value


def _of_rows(parts: _Parts, metric: LossMetric | TopTwo) -> Formula:
    data = parts.sources.scores
    assert data
    summed, meaning = (
        sum_product(data.counted.all, data.terms[metric.name].all),
        words("part.rows", metric=metric.words("short")),
    )
    # A sum passes over the rows whose term is a word, which the metric itself does not.
    above = parts.named(
        defined_name(metric.name, "sum_of"), summed, is_number(parts.book.results[metric.name]), meaning=meaning
    )
    return above / parts.named("scored_cases", total(data.counted.all))


def _of_row_average(parts: _Parts, metric: RowAverage) -> Formula:
    earned, counted = parts.sources.row_sums[metric.name]
    above = parts.named(
        defined_name(metric.name, "sum_of"), earned, meaning=words("part.rows", metric=metric.words("short"))
    )
    return above / parts.named(defined_name(metric.name, "cases_in"), counted, meaning=words("part.scored_cases"))


def _of_regression(parts: _Parts, metric: RegressionMetric) -> Formula | None:
    sources = parts.sources
    assert sources.cases
    if not set(aggregates(metric.expression)) <= _NAMES.keys():
        return None
    cases, sums = parts.named("cases", sources.cases), dict[Expr, Formula]()
    # A guard against 0 shows by itself, as a division by 0 or as a row's term that is a word.
    needs = [
        need
        for need, guard in zip(needs_of(metric, sources.aggregates), metric.guards, strict=True)
        if guard.when != "zero"
    ]
    for part in aggregates(metric.expression):
        whole = sources.aggregates[part]
        sums[part] = parts.named(_NAMES[part], sources.sums.get(part, whole), is_number(whole), *needs)
    known: dict[Expr, Formula] = {
        part: value / cases if part in sources.sums else value for part, value in sums.items()
    }
    # In a ratio of two means the number of cases cancels.
    for node in walk(metric.expression):
        if isinstance(node, Operation) and node.operator == "/" and {node.left, node.right} <= sources.sums.keys():
            known[node] = sums[node.left] / sums[node.right]
    return from_expression(metric.expression, known)


# The metrics of the top, and the mean area over pairs of classes, take too many steps for one line.
PLAIN_FORMULAS: dict[type[Definition], Callable[[_Parts, Any], Formula | None]] = {
    CountMetric: _of_counts,
    Cost: _of_cost,
    MatrixMetric: _of_matrix,
    Average: _of_average,
    TruthAverage: _of_average,
    RankingMetric: _of_ranking,
    LossMetric: _of_rows,
    TopTwo: _of_rows,
    RegressionMetric: _of_regression,
    RowAverage: _of_row_average,
}
