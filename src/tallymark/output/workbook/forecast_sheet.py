"""A forecast's rivals, horizons and series, as they were when the report was made."""

from collections.abc import Sequence

from tallymark.analysis import Regression
from tallymark.catalogue.definitions import MASE, RELATIVE_MAE
from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, fixed, words
from tallymark.output.workbook.fixed_table import FixedTable, say_dated
from tallymark.present.document import Text, segment_name
from tallymark.present.forecasts import contest_headers, horizon_opening, naive_notes, rival_contests, series_opening
from tallymark.present.intervals import shown_interval
from tallymark.tasks.regression.rivalry import Contest, Rivalry


def write_forecast(book: Book, result: Regression, rivalry: Rivalry) -> None:
    sheet = book.sheets["forecast"]
    say_dated(book, sheet, [Message("forecast.rivals"), *naive_notes(result), words("about.segments")])
    titles = [Message(f"forecast.title.{each.name}") for each in rivalry.rivals]
    _add_table(book, result, "rival", rival_contests(result, rivalry), titles)
    if rivalry.horizons:
        say_dated(book, sheet, horizon_opening(result, rivalry))
        _add_table(book, result, "horizon", rivalry.horizons)
    if rivalry.series:
        say_dated(book, sheet, [series_opening(result, rivalry)])
        _add_table(book, result, "series", rivalry.series)


def _add_table(
    book: Book, result: Regression, key: str, contests: Sequence[Contest], names: Sequence[Text] = ()
) -> None:
    table = FixedTable(book, book.sheets["forecast"], len(contests))
    table.add_names(Message(f"forecast.column.{key}"), names or [segment_name(each.name) for each in contests], 28)
    amount = styles.amount(result.rivalry.main.error if result.rivalry else None)
    columns = zip(*((each.rows, each.model_error, each.error, each.ratio) for each in contests), strict=True)
    for header, values, look in zip(
        contest_headers(result), columns, (styles.COUNT, amount, amount, styles.DECIMAL), strict=True
    ):
        table.add(header, (fixed(Value(value)) for value in values), look | styles.FIXED)
    if any(each.interval for each in contests):
        table.add_spans(shown_interval(RELATIVE_MAE, each.interval) for each in contests)
    if any(each.mase is not None for each in contests):
        table.add(MASE.words("short"), (fixed(Value(each.mase)) for each in contests), styles.DECIMAL | styles.FIXED)
