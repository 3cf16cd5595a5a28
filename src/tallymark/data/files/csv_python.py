"""The rows of a delimited text file, parsed by the `csv` module. It takes and refuses the same rows as DuckDB."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, islice, repeat

import numpy as np

from tallymark.core.arrays import Mask
from tallymark.data.files.csv_file import CsvFile
from tallymark.data.files.dialect import long_cells
from tallymark.data.files.fillers import BLANK_CELL
from tallymark.data.files.python_table import Block, PythonTable
from tallymark.data.files.text import LONGEST_LINE
from tallymark.data.tables.table import HEAD_ROWS

# Given a column's index and some of its cells, it tells which of them pass.
_Test = Callable[[int, Iterable[str]], Iterable[object]]
_LINE_END = re.compile(rb"[\r\n]")


class PythonCsv(CsvFile, PythonTable):
    def blanks_and_headers(self) -> tuple[Mask, Mask]:
        is_blank = re.compile(BLANK_CELL).fullmatch
        blanks, headers = self._rows_passing(lambda _, cells: map(is_blank, cells)), np.zeros(self.row_count, bool)
        for header in self.header_rows:
            headers |= self._rows_passing(partial(_equal_header, header))
        return blanks, headers

    def matching(self, indices: Sequence[int], pattern: str) -> Mask:
        found = np.zeros(self.row_count, bool)
        for index in indices:
            if fitting := set(filter(re.compile(pattern).fullmatch, set(self._each_cell(index)))):
                found |= np.fromiter(map(fitting.__contains__, self._each_cell(index)), bool)
        return found

    def _rows_passing(self, test: _Test) -> Mask:
        """Those in which every cell passes. A column is looked at only in the rows that have passed so far."""
        found = np.zeros(self.row_count, bool)
        for number, block in enumerate(self._blocks):
            rows: Sequence[int] = range(block.size)
            for index in range(len(self.names)):
                if rows:
                    rows = list(compress(rows, test(index, map(block.cells(index).__getitem__, rows))))
            found[number * HEAD_ROWS :][rows] = True
        return found

    def _parse(self, blocks: int | None) -> list[Block]:
        with long_cells():
            return self._tidying(partial(super()._parse, blocks))

    def _parsed(self) -> Iterator[Block]:
        content = self._path.read_bytes().removeprefix(codecs.BOM_UTF8)
        if _may_have_long_line(content):
            self._text_file.check_lines()
        content = _without_spaces_at_quotes(content, self._delimiter)
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
        reader = csv.reader(lines, delimiter=self._delimiter, strict=True)
        # An empty line is a row only where there is one column.
        rows = filter(None, reader) if len(self.names) > 1 else (cells or [""] for cells in reader)
        try:
            if self._path == self._saved.path:
                lines.readline()
            while block := list(islice(rows, HEAD_ROWS)):
                if set(map(len, block)) != {len(self.names)} and not all(map(self._fits, block)):
                    raise csv.Error
                yield Block(islice(zip(*block, strict=False), len(self.names)))
        except (csv.Error, UnicodeDecodeError) as error:
            raise self._failure(error) from None


def _equal_header(header: Sequence[str], index: int, cells: Iterable[str]) -> Iterator[bool]:
    # Files that were simply joined keep their byte-order marks.
    bare = map(str.strip, map(str.replace, cells, repeat("\ufeff"), repeat("")))
    return map(header[index].__eq__, map(str.lower, bare))


def _may_have_long_line(content: bytes) -> bool:
    """A line that is too long covers the whole of one of these stretches."""
    step = LONGEST_LINE // 2
    return not all(_LINE_END.search(content, end - step, end) for end in range(step, len(content) + 1, step))


def _without_spaces_at_quotes(content: bytes, delimiter: str) -> bytes:
    """A quoted cell may have one space before it and any number after, which `csv` would keep or refuse."""
    mark = re.escape(delimiter.encode())
    spaces_after = rb" +(?=%b|[\r\n]|\Z)" % mark
    # A search that starts with the quotation mark is quick, and spares most files the rewriting.
    spaced = rb'"(?:(?<=%b ")|(?<=[\r\n] ")|(?<=\A ")|%b)' % (mark, spaces_after)
    if delimiter == " " or not re.search(spaced, content):
        return content
    # A cell that never closes loses its space too, so that it is refused.
    start, quoted = rb"(?:(?<=%b)|(?<![^\r\n]))" % mark, rb'"[^"]*+(?:""[^"]*+)*+"?'
    return b"".join(re.split(rb"%b ?(%b)(?:%b)?" % (start, quoted, spaces_after), content))
