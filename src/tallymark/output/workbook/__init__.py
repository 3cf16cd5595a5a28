"""An evaluation as an Excel workbook whose results are formulas over its inputs."""

import io

import xlsxwriter  # type: ignore[import-untyped]

from tallymark.analysis import Evaluation, Multilabel, Regression
from tallymark.core.errors import DataError, OptionError
from tallymark.core.text import plain_wording
from tallymark.output.workbook.book import Book
from tallymark.output.workbook.cases import cases_of, room_for_classes
from tallymark.output.workbook.classification import sheets_for, write_classification
from tallymark.output.workbook.forecast_sheet import write_forecast
from tallymark.output.workbook.formula_sheet import write_formulas
from tallymark.output.workbook.metric_sheet import write_metrics
from tallymark.output.workbook.period_sheet import write_periods
from tallymark.output.workbook.reference_sheet import write_reference
from tallymark.output.workbook.regression import pairs_of, write_regression
from tallymark.output.workbook.segment_sheet import write_segments
from tallymark.output.workbook.sets import set_notes, write_sets
from tallymark.output.workbook.summary import Summary

__all__ = ["to_workbook"]

MOST_CLASSES = 50_000


@plain_wording()
def to_workbook(result: Evaluation, lang: str, spare_rows: int | None = None) -> bytes:
    if spare_rows is not None and not (result.rows and result.rows.is_whole):
        raise OptionError("spare_rows_need_rows")
    if isinstance(result, Regression):
        pairs, notes = pairs_of(result)
        sheets = ["errors", "data"] if pairs else ["errors"]
        sheets += ["forecast"] if result.rivalry else []
    elif len(result.classes.names) > MOST_CLASSES:
        raise DataError("too_many_classes_for_workbook", classes=len(result.classes.names), limit=MOST_CLASSES)
    elif isinstance(result, Multilabel):
        notes, sheets = set_notes(result), ["label_counts", "classes", "data"]
    else:
        room = None if spare_rows is None else room_for_classes(result, spare_rows)
        cases, notes = cases_of(result)
        sheets = list(sheets_for(result, cases))
    file = io.BytesIO()
    workbook = xlsxwriter.Workbook(file, {"in_memory": True})
    book = Book(workbook, lang, _in_order(result, sheets, spare_rows is not None), notes, spare_rows)
    summary = Summary(book, result)
    if isinstance(result, Regression):
        sources = write_regression(book, result, pairs)
    elif isinstance(result, Multilabel):
        sources = write_sets(book, result)
    else:
        sources = write_classification(book, result, cases, room)
    _write_fixed_sheets(book, result)
    cells = write_metrics(sources, result)
    write_formulas(sources, summary.metrics, cells)
    summary.close(sources, cells)
    book.close()
    workbook.close()
    return file.getvalue()


def _write_fixed_sheets(book: Book, result: Evaluation) -> None:
    if isinstance(result, Regression) and result.rivalry:
        write_forecast(book, result, result.rivalry)
    if result.segments:
        write_segments(book, result)
    if result.timeline:
        write_periods(book, result, result.timeline)
    if result.against:
        write_reference(book, result, result.against)


def _in_order(result: Evaluation, own: list[str], has_room: bool) -> list[str]:
    """All the sheets, given the task's own. Those that the reader is to fill stand next to the summary."""
    parts = {"segments": result.segments, "periods": result.timeline, "reference": result.against}
    results = ["metrics", "formulas", *own, *(key for key, part in parts.items() if part)]
    if not has_room:
        return ["summary", *results, "workings"]
    inputs = ["data"] if isinstance(result, Regression) else ["data", "class_list"]
    return ["summary", *inputs, *(key for key in results if key != "data"), "rows", "workings", "original"]
