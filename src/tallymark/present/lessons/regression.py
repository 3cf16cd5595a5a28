"""The regression metrics, row by row."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from tallymark.analysis import Regression
from tallymark.catalogue.definitions import MEAN_TRUTH, mean, square
from tallymark.catalogue.kinds import Y_HAT, RegressionMetric, Y
from tallymark.catalogue.measures.quantities import variables_in
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import Aggregate, Expr, Number, Var, aggregates, compute, walk, write
from tallymark.core.formula.equation import Figure
from tallymark.core.formula.exact import substitute, work_out
from tallymark.core.text import Message
from tallymark.present.document import Text
from tallymark.present.forecasts import meaning_of_variable
from tallymark.present.lessons.amounts import Grain
from tallymark.present.lessons.row_sums import (
    N,
    RowTerms,
    add_rows,
    row_count,
    say_how_to_average,
    show_rows,
    show_trouble,
)
from tallymark.present.lessons.sheet import FEW, Sheet, words
from tallymark.tasks.kept_rows import KeptRows

_CENTRE = Var("ȳ")


def work_regression(sheet: Sheet, metric: RegressionMetric) -> None:
    result = sheet.result
    assert isinstance(result, Regression)
    if sheet.is_new("regression symbols"):
        sheet.say(words("rows.symbols"))
    for variable in variables_in([metric.expression]):
        if variable not in (Y, Y_HAT) and sheet.is_new("symbol", variable):
            sheet.say(
                Message("forecast.symbol", symbol=write(variable, "en"), meaning=meaning_of_variable(result, variable))
            )
    parts = aggregates(metric.expression)
    reason = sheet.measured(metric, None).reason
    if (reason and reason.key == "reasons.negative_values") or not all(
        math.isfinite(result.aggregates[part]) for part in parts
    ):
        for guard in metric.guards:
            if guard.when == "negative" and (least := result.aggregates[guard.quantity]) < 0:
                sheet.equate(guard.quantity, Number.typed(least))
        if reason and reason.key == "reasons.zero_truth":
            show_trouble(sheet, _terms(result, parts[0].term))
        sheet.step(metric, None, metric.expression, None)
        return
    known: dict[Expr, Expr] = {}
    by_rows: dict[Expr, Expr] = {}
    for part in parts:
        known[part], by_rows[part] = _work_aggregate(sheet, result, part, is_last=part == metric.expression)
    sheet.step(metric, None, metric.expression, known, routes=[substitute(metric.expression, by_rows)])


def _work_aggregate(sheet: Sheet, result: Regression, part: Aggregate, is_last: bool) -> tuple[Expr, Expr]:
    """What to put in the aggregate's place, and the same row by row."""
    if part.how in ("median", "max"):
        picked = _picked_rows(sheet, result, part)
        return picked, picked
    if (earlier := sheet.shown.get(part)) is not None:
        sheet.say(words("rows.as_above"))
        if not is_last:
            sheet.equate(part, earlier)
        return earlier if is_last else work_out(earlier), earlier
    count = row_count(sheet, _rows(result), result.total)
    terms = _terms(result, part.term)
    if part.how == "variance":
        sheet.say(words("rows.variance"))
        name, summed, _ = add_rows(sheet, terms, count, result.aggregates[MEAN_TRUTH])
        centre = sheet.equate(_CENTRE, name / N, summed / count, shown_as="amount")
        terms = _terms(result, square(Y - _CENTRE), centre)
    show_rows(sheet, terms)
    say_how_to_average(sheet, _rows(result))
    name, summed, by_rows = add_rows(sheet, terms, count, result.aggregates[part])
    sheet.shown[part] = summed / count
    if is_last:
        return summed / count, by_rows / count
    sheet.equate(part, *([mean(terms.term)] if part.how == "variance" else []), name / N, summed / count)
    return work_out(summed / count), by_rows / count


def _picked_rows(sheet: Sheet, result: Regression, part: Aggregate) -> Expr:
    """The largest term, or the one or two in the middle."""
    terms, found = _terms(result, part.term), result.aggregates[part]
    if not _rows(result).is_whole:
        show_rows(sheet, terms)
        return Number.typed(found, exact=False)
    order = np.argsort(terms.sizes, kind="stable")
    ascending = terms.sizes[order]
    high = min(int(ascending.searchsorted(found)), len(order) - 1)
    if ascending[high] == found and part.how == "median":
        # Of equal errors, the one nearest the middle.
        high = int(np.clip(len(order) // 2, high, ascending.searchsorted(found, "right") - 1))
    picked = order[high - (ascending[high] != found) : high + 1].tolist()
    is_cut = len(order) > sheet.longest
    listed = order[max(high - FEW, 0) : high + FEW] if is_cut else order
    sheet.say(words(f"rows.{part.how}"), *([words(f"rows.{part.how}_cut", rows=len(order))] if is_cut else []))
    if (weights := _rows(result).weights) is not None and part.how == "median":
        sheet.say(words("rows.weighted_median"))
        terms = _with_weight_so_far(terms, order, weights)
    show_rows(sheet, terms, listed.tolist())
    names = list(map(_rows(result).name, picked))
    sheet.say(words("rows.picked" if len(picked) == 1 else "rows.picked_two", first=names[0], second=names[-1]))
    if len(picked) == 1:
        return terms.worked(picked[0])
    return (work_out(terms.worked(picked[0])) + work_out(terms.worked(picked[1]))) / Number(Fraction(2))


def _with_weight_so_far(terms: RowTerms, order: Integers, weights: Floats) -> RowTerms:
    so_far = np.empty(len(order))
    so_far[order] = np.cumsum(weights[order])
    number = Grain(weights).number
    return replace(
        terms,
        headers=[*terms.headers, words("column.weight_so_far")],
        cells=lambda row: [*terms.cells(row), Figure(number(so_far[row]))],
    )


def _terms(result: Regression, term: Expr, centre: Number | None = None) -> RowTerms:
    rows = _rows(result)
    columns = {variable: each for variable, each in rows.quantities.items() if variable in (Y, *walk(term))}
    # The truth and the prediction stand together in any table that needs no further column.
    columns = columns if columns.keys() - {Y, Y_HAT} else {side: rows.quantities[side] for side in (Y, Y_HAT)}

    def known(row: int) -> dict[Expr, Expr]:
        numbers: dict[Expr, Expr] = {variable: Number.typed(each[row]) for variable, each in columns.items()}
        return numbers | {_CENTRE: centre} if centre else numbers

    def cells(row: int) -> list[Text]:
        return [Figure(Number.typed(side[row]), is_data=True) for side in columns.values()]

    sizes = compute(term, {**columns, _CENTRE: result.mean_truth})
    titles: dict[Expr, Text] = {Y: words("column.truth_y"), Y_HAT: words("column.predicted_y")}
    headers = [titles.get(variable) or write(variable, "en") for variable in columns]
    return RowTerms(rows, term, headers, cells, lambda row: substitute(term, known(row)), sizes)


def _rows(result: Regression) -> KeptRows:
    assert result.rows
    return result.rows
