"""A comma-separated UTF-8 file. DuckDB reads the rows; `csv` reads the header, and finds lines for messages."""

import csv
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from numpy.typing import NDArray

from tallymark.errors import DataError, FileError, TallymarkError
from tallymark.sources.duck import DuckTable, number_from_text
from tallymark.text import Message

# DuckDB's own limit, in bytes.
LONGEST_LINE = 2_000_000
_CHUNK = 1 << 20
_OTHER_DELIMITERS = ";\t|"


class CsvFile(DuckTable):
    def __init__(self, path: Path, title: Message, scratch: Path) -> None:
        super().__init__(path, title, scratch)
        self._original = path
        with self._open() as file:
            self._header_line, self.names = self._header(file)
        # DuckDB would take a header under blank lines for data.
        if self._header_line > 1:
            self._keep_plain_copy()

    def row(self, position: int) -> Message:
        """DuckDB counts rows, while an editor also counts blank lines and breaks inside quoted cells."""
        with self._open() as file:
            self._header(file)
            plain = self._lines_are_rows(file, position + 1)
        if plain and not any("\n" in name for name in self.names):
            return Message("places.row", row=self._header_line + 1 + position)
        with self._open() as file:
            line, _ = next(islice(self._records(file), position + 1, None))
        return Message("places.row", row=line)

    def _source(self) -> str:
        # The sniffer stays off: it silently misreads ordinary files.
        columns = ", ".join(f"'c{place}': 'VARCHAR'" for place in range(len(self.names)))
        return (
            f"read_csv($path, columns = {{{columns}}}, header = {self._path == self._original}, auto_detect = false, "
            """delim = ',', quote = '"', escape = '"', compression = 'none', hive_partitioning = false)"""
        )

    def _text(self, place: int) -> str:
        return f"coalesce(c{place}, '')"

    def _number(self, place: int) -> str:
        return number_from_text(f"c{place}")

    def _select(self, expressions: Sequence[str], ending: str = "") -> list[NDArray[Any]]:
        try:
            return super()._select(expressions, ending)
        except _NotPlainError:
            self._keep_plain_copy()
        return super()._select(expressions, ending)

    def _failure(self, error: Exception) -> TallymarkError:
        if self._path == self._original:
            return _NotPlainError("broken_csv", file=self.title)
        with self._open() as file:
            # Strict, so that a stray quotation mark is refused with its line.
            for line, cells in self._records(file, strict=True):
                if len(cells) < len(self.names) or any(cells[len(self.names) :]):
                    code = "short_row" if len(cells) < len(self.names) else "long_row"
                    return FileError(code, file=self.title, row=line, found=len(cells), expected=len(self.names))
        return FileError("broken_csv", file=self.title)

    def _keep_plain_copy(self) -> None:
        """The rows alone, with one kind of line end: DuckDB stops at mixed ones, and at some quoted headers."""
        self._path = self._scratch / "plain.csv"
        with self._open() as file, self._path.open("w", encoding="utf-8", newline="\n") as copy:
            self._header(file)
            shutil.copyfileobj(file, copy, _CHUNK)

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        usual_limit = csv.field_size_limit(LONGEST_LINE)
        try:
            with self._original.open(encoding="utf-8-sig") as file:
                yield file
        except UnicodeDecodeError:
            raise FileError("not_utf8", file=self.title) from None
        finally:
            csv.field_size_limit(usual_limit)

    def _header(self, file: TextIO) -> tuple[int, list[str]]:
        line, names = next(self._records(file), (0, []))
        if not names:
            raise DataError("empty_table", source=self.title)
        if any("\0" in name for name in names):
            raise FileError("not_utf8", file=self.title)
        if len(names) == 1 and (delimiter := next((mark for mark in _OTHER_DELIMITERS if mark in names[0]), None)):
            raise FileError("not_comma_separated", file=self.title, delimiter=delimiter)
        return line, names

    def _records(self, file: TextIO, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each record with its first line. Like DuckDB, passes over empty lines unless there is only one column."""
        reader = csv.reader(file, skipinitialspace=True, strict=strict)
        line, width = 1, 0
        try:
            for cells in reader:
                if cells or width == 1:
                    width = width or len(cells)
                    yield line, cells or [""]
                line = reader.line_num + 1
        except csv.Error:
            raise FileError("unclosed_quote", file=self.title, row=line) from None

    @staticmethod
    def _lines_are_rows(file: TextIO, lines: int) -> bool:
        """A quick look that spares parsing a long file: no quote and no empty line comes before that many lines."""
        last = "\n"
        while lines > 0 and (chunk := file.read(_CHUNK)):
            if '"' in chunk or "\n\n" in last + chunk:
                return False
            lines -= chunk.count("\n")
            last = chunk[-1]
        return True


class _NotPlainError(FileError):
    """DuckDB could not read the file as it is; a plain copy may still be readable."""
