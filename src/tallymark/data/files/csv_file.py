"""A delimited text file: its header, its closing lines, and the lines that messages name. A reader parses the rows."""

import csv
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

from tallymark.core.arrays import Integers
from tallymark.core.errors import DataError, FileError, TallymarkError
from tallymark.core.text import Message, Notice
from tallymark.data.files.conversion import FileTable
from tallymark.data.files.dialect import delimiter_of, first_lines, long_cells, records_in, without_sep_line
from tallymark.data.files.fillers import (
    LAST_ROWS,
    HandMadeTable,
    closing_reasons,
    is_blank,
    is_sentence,
)
from tallymark.data.files.header import Record, filled
from tallymark.data.files.headings import read_header
from tallymark.data.files.line_numbers import LineNumbers
from tallymark.data.files.request import Saved
from tallymark.data.files.text import SavedText
from tallymark.data.files.totals import is_marker
from tallymark.data.files.whole_column import rows_where
from tallymark.data.numbers.numerals import is_numeral
from tallymark.data.roles.names import is_id_name
from tallymark.data.tables.table import Fillers, Wanted

Parsed = TypeVar("Parsed")
_CHUNK = 1 << 20
# The largest count that a pattern may have in DuckDB.
_MOST_REPEATS = 1000


class CsvFile(FileTable, HandMadeTable):
    def __init__(self, saved: Saved, text: SavedText) -> None:
        super().__init__(saved)
        self._text_file = text
        lines = first_lines(text)
        self._delimiter = delimiter_of(saved, lines)
        self._points_may_group = self._delimiter != ","
        with long_cells():
            records = list(records_in(without_sep_line(lines), self._delimiter, saved))
        header = read_header(records, saved.request)
        if header is None:
            raise DataError("empty_table", source=self.title)
        self._first_data_row = records[header.start].row
        if header.rows:
            row, cells = records[header.end - 1]
            self._first_data_row = row + 1 + sum(cell.count("\n") for cell in cells)
        self.names = _fitted(header.names, records[header.end :], lines[self._first_data_row - 1 :], self._delimiter)
        self.first_rows = [cells for _, cells in records[header.end :] if cells]
        header_row = self.take_header(header, records)
        self.account = replace(
            saved.account("csv"), encoding=text.encoding, delimiter=self._delimiter, header_row=header_row
        )
        self._is_tidy = False
        # A reader passes over one first line, whatever it holds.
        self._use(saved.path if text.is_plain and self._first_data_row == 2 and header_row else self._copy())

    def row(self, position: int) -> Message:
        """A reader counts rows, while an editor also counts empty lines and breaks inside quoted cells."""
        if self._lines_are_rows(position + 1):
            return Message("places.row", row=self._first_data_row + position)
        with self._records() as records:
            return Message("places.row", row=next(islice(records, position, None)).row)

    def row_numbers(self, positions: Integers) -> Integers:
        return self._line_numbers.at(positions)

    @cached_property
    def _line_numbers(self) -> LineNumbers:
        with self._text_file.open() as file:
            lines = sum(1 for _ in file) - (self._first_data_row - 1)
        # With as many lines as rows, no line is empty and no cell has a break in it.
        if lines == self.row_count or (self.row_count and self._lines_are_rows(self.row_count)):
            return LineNumbers.of([self._first_data_row])
        with self._records() as records:
            return LineNumbers.of(record.row for record in records)

    def fillers(self, wanted: Wanted) -> Fillers:
        fillers = super().fillers(wanted)
        # Tab-separated text is often written with no quoting, and a quotation mark in it then swallows rows.
        if self._delimiter == "\t" and self._has_quotes():
            whole_row = rf"(?s).*\n(?:[^\t\n]*\t){{{min(len(self.names) - 1, _MOST_REPEATS)}}}.*"
            for position in rows_where(self.matching(range(len(self.names)), whole_row))[:1].tolist():
                fillers.notices.append(Notice.of("cell_holds_rows", file=self.title, row=self.row(position)))
        return fillers

    def _tidying(self, parse: Callable[[], Parsed]) -> Parsed:
        """If the file cannot be parsed as it is, a tidy copy takes its place."""
        try:
            return parse()
        except _UntidyError:
            self._is_tidy = True
            self._use(self._copy())
        return parse()

    def _failure(self, error: Exception) -> TallymarkError:
        if not self._is_tidy:
            return _UntidyError("broken_csv", file=self.title)
        width = len(self.names)
        # Strict, so that a stray quotation mark is refused with its line.
        with self._records(strict=True) as records:
            for row, cells in records:
                if not is_blank(cells) and not self._fits(cells):
                    code, wording = "long_row" if len(cells) > width else "short_row", None
                    if code == "short_row" and next(records, None) is None:
                        wording = "cut_short"
                    return FileError(code, wording=wording, file=self.title, row=row, found=len(cells), expected=width)
        return FileError("broken_csv", file=self.title)

    def _has_quotes(self) -> bool:
        with self._saved.stamp.unchanged(), self._path.open("rb") as file:
            return any(b'"' in chunk for chunk in iter(lambda: file.read(_CHUNK), b""))

    def _fits(self, cells: list[str]) -> bool:
        return len(cells) >= len(self.names) and not any(cells[len(self.names) :])

    def _copy(self) -> Path:
        """The rows alone, in UTF-8. A tidy copy also has one kind of line end, and its blank rows at full width."""
        marks = re.escape(self._delimiter)
        blank_line = re.compile(rf"(?m)^(?:[ \t\xa0{marks}]|[:+]?[-=_]{{3}}[-=_+:]*+)++$")
        blank_row = self._delimiter * (len(self.names) - 1)

        def tidy(lines: str) -> str:
            return blank_line.sub(lambda _: blank_row, lines)

        return self._text_file.copy(self._first_data_row - 1, tidy if self._is_tidy else None)

    def _use(self, path: Path) -> None:
        """Closing totals and notes that are not as wide as the header are cut off, as they would stop a reader."""
        lines = _last_lines(path, has_header=path == self._saved.path)
        with long_cells():
            rows = [self._cells_of(line) for line in lines]
        reasons = closing_reasons(rows, list(map(self._holds_totals, rows)), list(map(self._is_prose, rows)))
        closing = range(len(rows) - len(reasons), len(rows))
        cut = next((at for at in closing if not is_blank(rows[at]) and not self._fits(rows[at])), len(rows))
        if cut < len(rows):
            if path == self._saved.path:
                self._use(self._copy())
                return
            os.truncate(path, path.stat().st_size - sum(map(len, lines[cut:])))
        self.apart = Counter(reasons[at - closing.start] for at in range(cut, len(rows)) if rows[at])
        self._path, self.last_rows = path, rows[:cut]

    def _cells_of(self, line: bytes) -> list[str]:
        return next(csv.reader([line.decode(errors="replace").rstrip("\r\n")], delimiter=self._delimiter), [])

    @staticmethod
    def _holds_totals(cells: list[str]) -> bool:
        words = [text for text in filled(cells) if not is_numeral(text)]
        return len(words) == 1 and is_marker(words[0])

    def _is_prose(self, cells: list[str]) -> bool:
        texts = filled(cells)
        return bool(texts) and is_sentence(texts[0]) and (len(texts) == 1 or not self._fits(cells))

    @contextmanager
    def _records(self, strict: bool = False) -> Iterator[Iterator[Record]]:
        """The rows under the header. Empty lines are passed over, unless there is only one column."""
        with self._text_file.open() as file, long_cells():
            lines = islice(self._text_file.lines(file), self._first_data_row - 1, None)
            records = records_in(lines, self._delimiter, self._saved, self._first_data_row, strict)
            yield (record for record in records if record.cells or len(self.names) == 1)

    def _lines_are_rows(self, lines: int) -> bool:
        """A quick look that spares parsing a long file: no quote and no empty line comes before that many lines."""
        with self._text_file.open() as file:
            for _ in range(self._first_data_row - 1):
                file.readline()
            last = "\n"
            while lines > 0 and (chunk := file.read(_CHUNK)):
                if '"' in chunk or "\n\n" in last + chunk:
                    return False
                lines -= chunk.count("\n")
                last = chunk[-1]
        return True


def _fitted(names: list[str], below: list[Record], lines: list[str], delimiter: str) -> list[str]:
    """A header as wide as its rows, in the two cases where it is plain why they differ."""
    rows = [cells for _, cells in below[:LAST_ROWS] if filled(cells)]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(names)
    if width == len(names) + 1 and lines and _have_row_names(rows, names, lines[0].startswith('"'), delimiter):
        return ["", *names]
    return names[:width] if not filled(names[width:]) else names


def _have_row_names(rows: list[list[str]], names: list[str], are_quoted: bool, delimiter: str) -> bool:
    """R's write.table gives its row names no heading. A decimal comma or a space in a label widens rows too."""
    first = [cells[0] for cells in rows]
    if not all(cells[-1] for cells in rows) or len(set(first)) < len(first):
        return False
    is_counting = first == [str(number) for number in range(1, len(rows) + 1)]
    may_be_decimals = all(cells[-1].isdigit() for cells in rows)
    if are_quoted:
        return is_counting or not may_be_decimals
    if is_id_name(names[0]) or len(rows) < 3:
        return False
    if delimiter == ",":
        return is_counting and not any(cells[-1].isdigit() for cells in rows)
    return delimiter == "\t" or all(map(str.isdigit, first))


def _last_lines(path: Path, has_header: bool) -> list[bytes]:
    """Those that are sure to be whole rows: a line with an odd number of quotes may end a longer one."""
    with path.open("rb") as file:
        start = file.seek(max(path.stat().st_size - _CHUNK, 0))
        lines = file.read().splitlines(keepends=True)[1 if start or has_header else 0 :][-LAST_ROWS:]
    odd = [index for index, line in enumerate(lines) if line.count(b'"') % 2]
    return lines[odd[-1] + 1 :] if odd else lines


class _UntidyError(FileError):
    """The file could not be parsed as it is; a tidy copy may still be readable."""
