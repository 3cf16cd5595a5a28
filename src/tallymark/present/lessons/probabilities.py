"""The metrics of probabilities, row by row: log loss, Brier and top-2 accuracy."""

from fractions import Fraction
from functools import cache

from tallymark.catalogue.definitions import mean
from tallymark.catalogue.kinds import Definition, LossMetric, P, TopTwo, Y
from tallymark.catalogue.scores import ClassScores, loss_terms, row_losses, top_two_places, true_class_ranks
from tallymark.core.formula import Expr, IfZero, Number
from tallymark.core.formula.equation import Figure
from tallymark.core.formula.exact import add_up, substitute, work_out, written_sum
from tallymark.present.document import Text
from tallymark.present.lessons.row_sums import (
    RowTerms,
    add_rows,
    row_count,
    say_how_to_average,
    show_rows,
    show_trouble,
)
from tallymark.present.lessons.sheet import MOST_TERMS, Sheet, term, words
from tallymark.tasks.kept_rows import KeptRows


def work_loss(sheet: Sheet, metric: LossMetric) -> None:
    result = sheet.classification
    assert result.scores
    assert result.rows
    measured = sheet.measured(metric, None)
    if measured.number is None:
        sheet.step(metric, None, mean(metric.term), None)
        return
    terms = _loss_rows(sheet, metric, result.scores, result.rows)
    if measured.finite is None:
        show_rows(sheet, terms)
        show_trouble(sheet, terms)
        sheet.step(metric, None, mean(terms.term), None)
    else:
        _mean_of_rows(sheet, metric, terms, measured.number)


def work_top_two(sheet: Sheet, metric: TopTwo) -> None:
    result = sheet.classification
    assert result.scores
    assert result.rows
    rows = result.rows
    own, ahead, level = true_class_ranks(result.scores, rows.truth, rows.model)
    places_left = top_two_places(ahead, level)

    def cells(row: int) -> list[Text]:
        counts = (Number(Fraction(int(count))) for count in (ahead[row], level[row] - 1))
        return [sheet.label(rows.truth[row]), Figure(Number.typed(own[row])), *map(Figure, counts)]

    def worked(row: int) -> Expr:
        return Number(Fraction(int(places_left[row]), int(level[row])), is_ratio=True)

    sheet.say(words("top_two.how"))
    headers = [words(f"column.{name}") for name in ("truth", "p_of_truth", "ahead", "level")]
    terms = RowTerms(rows, term("credit"), headers, cells, worked, places_left / level, is_credit=True)
    _mean_of_rows(sheet, metric, terms, sheet.measured(metric, None).number or 0)


def _mean_of_rows(sheet: Sheet, metric: Definition, terms: RowTerms, measured: float) -> None:
    count = row_count(sheet, terms.rows, float(sheet.classification.support.sum()))
    show_rows(sheet, terms)
    say_how_to_average(sheet, terms.rows)
    _, summed, by_rows = add_rows(sheet, terms, count, measured)
    formula = mean(terms.term)
    sheet.step(metric, None, formula, {formula: summed / count}, routes=[by_rows / count])


def _loss_rows(sheet: Sheet, metric: LossMetric, scores: ClassScores, rows: KeptRows) -> RowTerms:
    positive = sheet.classification.classes.positive

    @cache
    def parts_of(index: int) -> list[tuple[slice, float, float]]:
        return list(loss_terms(metric, scores, index, positive))

    sizes = row_losses(metric, scores, positive, rows.truth, rows.model)

    def worked(row: int) -> Expr:
        parts = parts_of(int(rows.truth[row]))
        each = [
            substitute(metric.term, {P: Number.typed(chance), Y: Number.typed(outcome)})
            for columns, outcome, _ in parts
            for chance in rows.model[columns, row]
        ]
        summed = written_sum(each) if len(each) <= MOST_TERMS else add_up(map(work_out, each))
        return summed if parts[0][2] == 1 else summed / 2

    is_summed = len(parts_of(int(rows.truth[0]))) > 1
    is_own = scores.has_probabilities and (is_summed or not metric.every_column)

    def cells(row: int) -> list[Text]:
        columns, outcome, _ = parts_of(int(rows.truth[row]))[0]
        numbers = [*([] if is_own else [outcome]), rows.model[columns.start, row]]
        return [sheet.label(rows.truth[row]), *(Figure(Number.typed(number)) for number in numbers)]

    symbols: Expr = metric.term
    if is_summed:
        sheet.say(words("loss.every_class"), *([words("loss.halved")] if len(scores.columns) == 2 else []))
        symbols = term("row_error")
    elif is_own:
        sheet.say(words("loss.true_class"))
        symbols = symbols.otherwise if isinstance(symbols, IfZero) else symbols
    else:
        sheet.say(words("loss.one_score", label=sheet.classification.scored_classes[1]))
    if not metric.every_column:
        sheet.say(words("loss.ln"), style="note")
    headers: list[Text] = [words("column.truth"), *([words("column.p_of_truth")] if is_own else ["y", "p"])]
    return RowTerms(rows, symbols, headers, cells, worked, sizes, len(scores.columns) if is_summed else 1)
