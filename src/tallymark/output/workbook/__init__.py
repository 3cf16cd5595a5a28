"""An evaluation as an Excel workbook whose results are formulas over its inputs."""

import io

import xlsxwriter  # type: ignore[import-untyped]

from tallymark.analysis import Evaluation, Regression
from tallymark.core.errors import DataError
from tallymark.output.workbook.book import Book
from tallymark.output.workbook.cases import cases_of
from tallymark.output.workbook.classification import sheets_for, write_classification
from tallymark.output.workbook.metric_sheet import write_metrics
from tallymark.output.workbook.regression import pairs_of, write_regression
from tallymark.output.workbook.segment_sheet import write_segments
from tallymark.output.workbook.summary import Summary
from tallymark.present.frame import title

__all__ = ["to_workbook"]

MOST_CLASSES = 50_000


def to_workbook(result: Evaluation, lang: str) -> bytes:
    if isinstance(result, Regression):
        pairs, notes = pairs_of(result)
        sheets = ["errors", "data"] if pairs else ["errors"]
    elif len(result.classes.names) > MOST_CLASSES:
        raise DataError("too_many_classes_for_workbook", classes=len(result.classes.names), limit=MOST_CLASSES)
    else:
        cases, notes = cases_of(result)
        sheets = list(sheets_for(result, cases))
    file = io.BytesIO()
    workbook = xlsxwriter.Workbook(file, {"in_memory": True})
    book = Book(workbook, lang, title(result), [*sheets, "segments"] if result.segments else sheets, notes)
    summary = Summary(book, result)
    if isinstance(result, Regression):
        write_regression(book, result, pairs)
    else:
        write_classification(book, result, cases)
    if result.segments:
        write_segments(book, result)
    summary.close(write_metrics(book, result), has_inputs=sheets != ["errors"])
    book.close()
    workbook.close()
    return file.getvalue()
