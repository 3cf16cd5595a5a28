"""An evaluation as an Excel workbook whose results are formulas over its inputs."""

import io

import xlsxwriter  # type: ignore[import-untyped]

from tallymark.analysis import Evaluation, Regression
from tallymark.core.errors import DataError
from tallymark.core.text import Message
from tallymark.output.workbook.book import Book
from tallymark.output.workbook.cases import cases_of
from tallymark.output.workbook.classification import sheets_for, write_classification
from tallymark.output.workbook.regression import pairs_of, write_regression
from tallymark.output.workbook.segment_sheet import write_segments
from tallymark.output.workbook.summary import close_summary, open_summary
from tallymark.present.provenance import title

__all__ = ["to_workbook"]

MOST_CLASSES = 50_000


def to_workbook(result: Evaluation, lang: str) -> bytes:
    file = io.BytesIO()
    workbook = xlsxwriter.Workbook(file, {"in_memory": True})

    def opened(sheets: list[str], notes: list[Message]) -> Book:
        book = Book(workbook, lang, title(result), [*sheets, "segments"] if result.segments else sheets, notes)
        open_summary(book, has_inputs=sheets != ["errors"])
        return book

    if isinstance(result, Regression):
        pairs, notes = pairs_of(result)
        write_regression(book := opened(["errors", "data"] if pairs else ["errors"], notes), result, pairs)
    elif len(result.classes.names) > MOST_CLASSES:
        raise DataError("too_many_classes_for_workbook", classes=len(result.classes.names), limit=MOST_CLASSES)
    else:
        cases, notes = cases_of(result)
        write_classification(book := opened(list(sheets_for(result, cases)), notes), result, cases)
    if result.segments:
        write_segments(book, result)
    close_summary(book, result)
    book.close()
    workbook.close()
    return file.getvalue()
