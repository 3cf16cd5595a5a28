"""The changes since the reference, and the bands of the PSI, as they were when the report was made."""

import io
from collections.abc import Sequence

import xlsxwriter  # type: ignore[import-untyped]

from tallymark.analysis import Evaluation
from tallymark.catalogue.results import Value
from tallymark.core.text import Message, Notice, plain_wording
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, fixed, words
from tallymark.output.workbook.fixed_table import FixedTable, say_dated
from tallymark.output.workbook.sheets import CellTable, Sheet
from tallymark.present.document import Text
from tallymark.present.intervals import shown_interval
from tallymark.present.reference import (
    band_name,
    change_notes,
    drift_sentences,
    reference_conclusion,
    reference_opening,
    shown_changes,
)
from tallymark.present.summary import chosen_metrics
from tallymark.present.units import metric_title
from tallymark.tasks.findings import Against, Drift

_WIDTH_OF_NAMES = 30


def write_reference(book: Book, result: Evaluation, against: Against) -> None:
    sheet = book.sheets["reference"]
    opening = [*reference_conclusion(result), reference_opening(against), words("about.segments")]
    say_dated(book, sheet, opening, words("live.not_shown"))
    if changes := shown_changes(against, chosen_metrics(result, result.measured.overall)):
        say_dated(book, sheet, change_notes(result))
        table = FixedTable(book, sheet, len(changes))
        table.add_names(
            Message("report.column.metric"), (metric_title(result, each.metric) for each in changes), _WIDTH_OF_NAMES
        )
        for column, name in enumerate(("reference", "now", "change"), 1):
            table.add(Message(f"reference.column.{name}"), [""] * len(changes), styles.NUMBER)
            # Each row is another metric, with a format of its own.
            for row, each in enumerate(changes, table.cells.top):
                value = fixed(Value((each.reference, each.value, each.difference)[column - 1]))
                look = styles.RULED | styles.of_metric(each.metric, each.value) | styles.FIXED
                sheet.put(row, column, book.dated(value, of_settings=True), look)
        if result.intervals:
            table.add_spans(shown_interval(each.metric, each.interval) for each in changes)
    if isinstance(drift := against.drift, Drift):
        say_dated(book, sheet, [Message("reference.psi_how", psi=drift.psi)])
        table = FixedTable(book, sheet, len(drift.bands))
        for of_bands in _band_columns(drift):
            table.add(*of_bands)


def _band_columns(drift: Drift) -> list[tuple[Text, Sequence[Text | float], styles.Style, float]]:
    names, before, now, term = (
        Message(f"reference.column.{name}") for name in (drift.subject, "reference", "now", "term")
    )
    return [
        (names, list(map(band_name, drift.bands)), styles.STRONG | styles.WORDS, _WIDTH_OF_NAMES),
        (before, [band.reference for band in drift.bands], styles.PERCENT | styles.FIXED, 16),
        (now, [band.share for band in drift.bands], styles.PERCENT | styles.FIXED, 16),
        (term, [band.term for band in drift.bands], styles.DECIMAL | styles.FIXED, 16),
    ]


@plain_wording()
def shift_workbook(against: Against, notices: Sequence[Notice], lang: str) -> bytes:
    """For rows that have no truth, this one sheet is all there is."""
    file = io.BytesIO()
    workbook = xlsxwriter.Workbook(file, {"in_memory": True})
    sheet = Sheet(workbook, words("sheet.reference").text(lang), lang)
    sheet.line(Message("reference.heading"), styles.TITLE)
    sheet.say(*drift_sentences(against.drift), Message("reference.no_truth"), style=styles.CONCLUSION)
    for notice in notices:
        sheet.say(notice.message, style=styles.WARNING)
    sheet.say(reference_opening(against))
    if isinstance(drift := against.drift, Drift):
        sheet.say(Message("reference.psi_how", psi=drift.psi))
        table = CellTable(sheet, len(drift.bands), sheet.row)
        for column in _band_columns(drift):
            table.add(*column)
    sheet.close()
    workbook.close()
    return file.getvalue()
