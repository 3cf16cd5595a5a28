"""A plain workbook of listed rows, to sort and filter. Users' text is written as text, and is never a formula."""

import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import xlsxwriter  # type: ignore[import-untyped]

from tallymark.core.errors import DataError
from tallymark.core.text import Message, plain_wording
from tallymark.output.tidy import Record
from tallymark.output.workbook import styles
from tallymark.present.document import Text, in_words

_MOST_ROWS = 1_048_575
# A code with a leading zero is not one, and neither is one so long that a spreadsheet would show it as 1.2E+11.
_PLAIN_NUMBER = re.compile("-?(?:0|[1-9][0-9]{0,10})(?:[.,][0-9]+)?")
_MAY_BE_THOUSANDS = re.compile("-?[1-9][0-9]{0,2},[0-9]{3}")
_NARROWEST, _WIDEST, _ROWS_MEASURED, _WIDTH_OF_NOTES = 10, 60, 100, 120


@plain_wording()
def row_workbook(
    records: Iterable[Record], count: int, titles: Mapping[str, Message], notes: Sequence[Text], lang: str
) -> bytes:
    """A column that has no title is the user's own. The notes get a sheet of their own, after that of the rows."""
    if count > _MOST_ROWS:
        raise DataError("too_many_rows_for_workbook", rows=count, limit=_MOST_ROWS)
    file = io.BytesIO()
    workbook = xlsxwriter.Workbook(file, {"in_memory": True})
    sheet, about = (workbook.add_worksheet(Message(f"mistakes.sheet.{key}").text(lang)) for key in ("rows", "about"))
    as_text, listed = workbook.add_format(styles.LABEL), list(records)
    first = listed[0] if listed else {}
    of_amounts = {key for key in first if key not in titles and _are_amounts({each[key] for each in listed} - {""})}
    headers = [in_words(titles.get(key, key), lang) for key in first]
    widths = [max(len(header) + 3, _NARROWEST) for header in headers]
    for column, header in enumerate(headers):
        sheet.write_string(0, column, header, workbook.add_format(styles.HEADER))
    for row, record in enumerate(listed, 1):
        for column, (key, cell) in enumerate(record.items()):
            _write(sheet, row, column, float(cell.replace(",", ".")) if cell and key in of_amounts else cell, as_text)
            if row <= _ROWS_MEASURED and isinstance(cell, str):
                widths[column] = max(widths[column], min(len(cell) + 2, _WIDEST))
    for column, width in enumerate(widths):
        sheet.set_column(column, column, width)
    if headers:
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, count, len(headers) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    about.set_column(0, 0, _WIDTH_OF_NOTES, workbook.add_format(styles.WORDS))
    for row, note in enumerate(notes):
        about.write_string(row, 0, in_words(note, lang))
    workbook.close()
    return file.getvalue()


def _are_amounts(texts: Collection[str]) -> bool:
    """Whether a column may be written as numbers, to be summed and sorted, with nothing lost or guessed."""
    if not all(map(_PLAIN_NUMBER.fullmatch, texts)) or any(map(_MAY_BE_THOUSANDS.fullmatch, texts)):
        return False
    # Versions 1.1 and 1.10 would become one.
    return len({float(text.replace(",", ".")) for text in texts}) == len(texts)


def _write(sheet: Any, row: int, column: int, cell: object, as_text: Any) -> None:
    if isinstance(cell, int | float):
        sheet.write_number(row, column, cell)
    elif cell:
        sheet.write_string(row, column, cell, as_text)
