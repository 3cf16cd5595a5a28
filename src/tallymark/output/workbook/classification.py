"""A classification's sheets, in the order in which they depend on each other."""

from collections.abc import Iterator

from tallymark.analysis import Classification
from tallymark.catalogue.cost import COST, PRICES
from tallymark.catalogue.kinds import BETA, OUTCOMES
from tallymark.core.formula import Expr
from tallymark.core.options import OUTCOME_NAMES
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.cases import Cases, has_threshold
from tallymark.output.workbook.class_sheet import ClassSheet
from tallymark.output.workbook.data_sheet import write_data
from tallymark.output.workbook.digits import held_threshold
from tallymark.output.workbook.formulas import NOTHING, Formula, choose, from_expression, is_number
from tallymark.output.workbook.matrix_sheet import write_matrix
from tallymark.output.workbook.results import Sources, add_results
from tallymark.output.workbook.roc_sheet import write_roc
from tallymark.output.workbook.staircase import MOST_ROWS_IN_STAIRCASE, write_staircase
from tallymark.present.units import with_unit


def sheets_for(result: Classification, cases: Cases | None) -> Iterator[str]:
    yield from ("matrix", "classes")
    if cases:
        yield "data"
        if result.classes.positive in cases.scored:
            yield "roc"
            if cases.amounts is None and len(cases.truth) <= MOST_ROWS_IN_STAIRCASE:
                yield "staircase"


def write_classification(book: Book, result: Classification, cases: Cases | None) -> None:
    positive, label = result.classes.positive, result.positive_label
    if has_threshold(result) or result.prices:
        book.summary.section(words("section.try"))
    if has_threshold(result):
        threshold = None if result.threshold is None else held_threshold(result.threshold)
        meaning = words(result.worded_by_score("threshold.meaning"), label=label)
        book.threshold = book.add_setting(book.summary, "threshold", words("threshold.title"), threshold, meaning)
        book.threshold_warning = choose(is_number(book.threshold), NOTHING, book.text("threshold.missing"))
    # All four outcomes have a cell, as the reader may give a price to one that had none.
    prices: dict[Expr, Formula] = {
        PRICES[name]: book.add_setting(
            book.summary, f"cost_{name}", with_unit(result, words(f"price.{name}")), price, ""
        )
        for name, price in (result.prices or {}).items()
    }
    beta = book.add_setting(
        book.metric_sheet, "beta", words("beta.title"), result.beta, words("beta.meaning"), positive=True
    )

    data = write_data(book, result, cases) if cases else None
    outcomes = write_matrix(book, result, data)
    classes = ClassSheet(book, result, outcomes, {BETA: beta})
    classes.write(data)
    if positive is not None:
        counts = {name: outcomes[name].at(positive) for name in OUTCOMES}
        book.counts = dict(zip(OUTCOME_NAMES, counts.values(), strict=True))
        if prices:
            book.results[COST.name] = book.shown(
                book.or_undefined(from_expression(COST.expression, prices | counts)), of_matrix=True
            )
    exact_scores, exact_ranked = None, None
    if data and cases and (scores := result.scores or result.bands):
        is_exact = cases.form != "bands"
        if is_exact and len(cases.scored) == len(scores.columns):
            exact_scores = data
        if positive is not None and label is not None and "roc" in book.sheets:
            ranked = write_roc(book, data, classes, positive, label, is_exact)
            exact_ranked = ranked if is_exact else None
            if "staircase" in book.sheets:
                write_staircase(book, data, positive, label)
    add_results(Sources(book, classes, exact_scores, exact_ranked), result)
