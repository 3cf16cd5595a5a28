"""One sheet of a workbook as a table."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from tallymark.core.arrays import Integers, Mask
from tallymark.core.errors import DataError
from tallymark.core.text import Message, Notice
from tallymark.data.files.fillers import LAST_ROWS, HandMadeTable, is_blank
from tallymark.data.files.header import SEARCHED_ROWS, Record
from tallymark.data.files.headings import read_header
from tallymark.data.files.request import Saved
from tallymark.data.files.workbook import Workbook, cell_text
from tallymark.data.numbers.numerals import NumberStyle
from tallymark.data.reading import FileAccount
from tallymark.data.tables.column import MOST_CLASSES, Column, code_text
from tallymark.data.tables.table import Fillers, Wanted

_NUMBERS = (float, int)


class SheetTable(HandMadeTable):
    """The cells stay with calamine, which holds them compactly; only the used columns become Python objects."""

    def __init__(self, saved: Saved) -> None:
        super().__init__()
        self._book = book = Workbook(saved)
        self.title = _title(saved, book)
        records = [Record(row, _texts(values)) for row, values in islice(book.rows(), SEARCHED_ROWS)]
        self.first_column = book.first_column
        header = read_header(records, saved.request, book.first_column)
        if header is None:
            raise DataError("empty_table", source=self.title)
        self._rows_above, self.names = header.end, header.names
        self.first_rows = [cells for _, cells in records[header.end :]]
        # The first is that of the row above the data.
        self._row_numbers = array("q", [records[header.end - 1].row if header.rows else records[header.end].row - 1])
        self.last_rows = []
        self.apart = {}
        header_row = self.take_header(header, records)
        if book.passed_over:
            self.notices.append(Notice.of("other_sheets", file=saved.title, sheet=book.sheet, others=book.passed_over))
        if book.is_uncalculated:
            self.notices.append(Notice.of("formulas_not_calculated", file=saved.title))
        self.account = replace(_account(saved, book), title=saved.title, header_row=header_row)

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        cells: dict[int, list[Any]] = {index: [] for index, _ in wanted}
        del self._row_numbers[1:]
        last: list[tuple[int, list[Any]]] = []
        for row, values in self._data_rows():
            self._row_numbers.append(row)
            last.append((row, values))
            del last[:-LAST_ROWS]
            for index, column in cells.items():
                column.append(values[index])
        self._note_gaps(last)
        return [_column(self.names[index], cells[index], form == "labels") for index, form in wanted]

    def first_cells(self, index: int) -> list[str]:
        return [cells[index] for cells in self.first_rows]

    def fillers(self, wanted: Wanted) -> Fillers:
        fillers = super().fillers(wanted)
        if self._hidden:
            rows = np.array(self._row_numbers[1:])
            starts, stops = np.array([(each.start, each.stop) for each in self._hidden]).T
            sizes = rows.searchsorted(stops) - rows.searchsorted(starts)
            if sizes.any():
                first = int(rows[rows.searchsorted(starts[sizes > 0][0])])
                fillers.notices.append(Notice.of("hidden_rows", file=self.title, rows=int(sizes.sum()), first=first))
        return fillers

    @cached_property
    def _hidden(self) -> list[range]:
        return self._book.hidden_rows()

    def row(self, position: int) -> Message:
        return Message("places.row", row=self._row_numbers[position + 1])

    def row_numbers(self, positions: Integers) -> Integers:
        return np.array(self._row_numbers[1:], np.int64)[positions]

    def blanks_and_headers(self) -> tuple[Mask, Mask]:
        # A header of one row is all text, which spares most rows a closer look.
        kinds = [
            (is_blank(texts := _texts(values)), [text.strip().lower() for text in texts] in self.header_rows)
            if len(self.header_rows) > 1 or all(isinstance(value, str) for value in values)
            else (False, False)
            for _, values in self._data_rows()
        ]
        blanks, headers = np.array(kinds, bool).T
        return blanks, headers

    def matching(self, indices: Sequence[int], pattern: str) -> Mask:
        fits = re.compile(pattern).fullmatch
        return np.array([any(fits(cell_text(values[at])) for at in indices) for _, values in self._data_rows()], bool)

    def _data_rows(self) -> "islice[tuple[int, list[Any]]]":
        return islice(self._book.rows(), self._rows_above, None)

    def _note_gaps(self, last: list[tuple[int, list[Any]]]) -> None:
        numbers = self._row_numbers
        empty = numbers[-1] - numbers[0] - (len(numbers) - 1)
        self.apart = {"blank": empty} if empty else {}
        before = numbers[-len(last) - 1 : -1]
        self.last_rows = []
        for above, (row, values) in zip(before, last, strict=True):
            # One empty row stands for any gap between two filled ones.
            if row - above > 1:
                self.last_rows.append([])
            self.last_rows.append(_texts(values))


def sheet_grid(saved: Saved) -> tuple[list[Record], FileAccount]:
    book = Workbook(saved)
    records = [Record(row, _texts(values)) for row, values in islice(book.rows(), MOST_CLASSES + SEARCHED_ROWS)]
    if len(records) == MOST_CLASSES + SEARCHED_ROWS:
        raise DataError("not_a_matrix", wording="no_matrix_in_file", file=_title(saved, book))
    return records, _account(saved, book)


def _account(saved: Saved, book: Workbook) -> FileAccount:
    account = saved.account(book.format)
    return replace(
        account, title=_title(saved, book), sheet=book.sheet, sheets=book.sheets, is_uncalculated=book.is_uncalculated
    )


def _title(saved: Saved, book: Workbook) -> Message:
    """Where the user chose the sheet, as for the truth in the same workbook, messages name it too."""
    return saved.title if saved.request.sheet is None else Message("places.sheet", file=saved.title, sheet=book.sheet)


def _texts(values: list[Any]) -> list[str]:
    return list(map(cell_text, values))


def _column(name: str, values: list[Any], labels_wanted: bool) -> Column:
    if not labels_wanted and set(map(type, values)) <= {*_NUMBERS}:
        numbers = np.array(values, np.float64)
        if (np.floor(numbers) < numbers).any():
            return Column(name, numbers)
    texts = _texts(values)
    stored = frozenset(text for text, value in zip(texts, values, strict=True) if type(value) in _NUMBERS)
    return Column(name, code_text(texts), style=NumberStyle(stored=stored))
