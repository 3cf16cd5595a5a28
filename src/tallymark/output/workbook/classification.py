"""A classification's sheets, in the order in which they depend on each other."""

from collections.abc import Iterator
from dataclasses import replace

from tallymark.analysis import Classification
from tallymark.catalogue.cost import COST, PRICES
from tallymark.catalogue.kinds import BETA, OUTCOMES
from tallymark.core.formula import Expr
from tallymark.core.prices import OUTCOME_NAMES
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.cases import Cases, has_threshold
from tallymark.output.workbook.class_list import ClassList
from tallymark.output.workbook.class_sheet import ClassSheet
from tallymark.output.workbook.data_sheet import write_data
from tallymark.output.workbook.digits import held_threshold
from tallymark.output.workbook.formulas import NOTHING, Formula, choose, from_expression, is_number
from tallymark.output.workbook.labels import Labels
from tallymark.output.workbook.matrix_sheet import write_matrix
from tallymark.output.workbook.no_model import NoModel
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


def write_classification(book: Book, result: Classification, cases: Cases | None, room: int | None) -> Sources:
    """`room` is how many classes the reader may list, in a workbook with spare rows."""
    labels = Labels(book, result.classes) if room is None else ClassList(book, result.classes, room)
    positive = result.classes.positive
    live_prices = result.prices if result.prices and (cases or not result.prices.columns) else {}
    if has_threshold(result) or live_prices:
        book.summary.section(words("section.try"))
    if has_threshold(result):
        threshold = None if result.threshold is None else held_threshold(result.threshold)
        # Other scores need not be probabilities.
        key = (result.worded if book.has_room else result.worded_by_score)("threshold.meaning")
        meaning = words(key, label=labels.positive_name)
        book.threshold = book.add_setting(book.summary, "threshold", words("threshold.title"), threshold, meaning)
        book.threshold_warning = choose(is_number(book.threshold), NOTHING, book.text("threshold.missing"))
    # All four outcomes have a cell, as the reader may give a price to one that had none.
    prices: dict[Expr, Formula] = {
        PRICES[name]: _add_price(book, result, name, price) for name, price in live_prices.items()
    }
    beta = book.add_setting(
        book.metric_sheet, "beta", words("beta.title"), result.beta, words("beta.meaning"), positive=True
    )

    data = write_data(book, result, cases, labels) if cases else None
    outcomes = write_matrix(book, result, data, labels)
    classes = ClassSheet(book, result, labels, outcomes, {BETA: beta})
    classes.write(data)
    if positive is not None:
        counts = {name: outcomes[name].at(positive) for name in OUTCOMES}
        book.counts = dict(zip(OUTCOME_NAMES, counts.values(), strict=True))
        sums = {name: charged for name, (charged, _) in data.price_sums.items()} if data else {}
        # Without the rows, a column of prices cannot follow the matrix, and the cost keeps its value.
        if result.prices and sums.keys() == result.prices.columns.keys():
            book.charged = sums
            charged = dict(zip(OUTCOMES, (book.counts | sums).values(), strict=True))
            book.results[COST.name] = book.shown(
                book.or_undefined(from_expression(COST.expression, prices | charged)), of_matrix=True
            )
    exact_scores, exact_ranked = None, None
    if data and cases and (scores := result.scores or result.bands):
        is_exact = cases.form != "bands"
        if is_exact and len(cases.scored) == len(scores.columns):
            exact_scores = data
        if positive is not None and "roc" in book.sheets:
            ranked = write_roc(book, data, classes, positive, is_exact)
            exact_ranked = ranked if is_exact else None
            if "staircase" in book.sheets:
                write_staircase(book, data, positive)
    sources = Sources(book, classes, exact_scores, exact_ranked, prices=prices)
    add_results(sources, result)
    if not (data and isinstance(labels, ClassList)):
        return sources
    no_model = NoModel(book, classes, data, labels)
    no_model.add_results(prices)
    return replace(sources, guess={"label": no_model.commonest})


def _add_price(book: Book, result: Classification, outcome: str, price: float) -> Formula:
    title = words(f"price.{outcome}")
    if result.prices and outcome in result.prices.columns:
        meaning = words("price.factor", column=result.prices.columns[outcome])
        return book.add_setting(book.summary, f"cost_{outcome}", title, price, meaning)
    caption = with_unit(result, title) if result.unit else None
    return book.add_setting(book.summary, f"cost_{outcome}", title, price, "", caption=caption)
