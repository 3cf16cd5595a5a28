"""The rows of a delimited text file, parsed by DuckDB."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from numpy.typing import NDArray

from tallymark.data.files.csv_file import CsvFile
from tallymark.data.files.fillers import BLANK_CELL
from tallymark.data.files.request import Saved
from tallymark.data.files.text import SavedText
from tallymark.data.files.text_table import TextTable
from tallymark.data.files.whole_column import Values


class DuckCsv(CsvFile, TextTable):
    def __init__(self, saved: Saved, text: SavedText) -> None:
        super().__init__(saved, text)
        self._parameters["delimiter"] = self._delimiter

    def blanks_and_headers(self) -> tuple[Values, Values]:
        indices = range(len(self.names))
        self._parameters |= {"blank": BLANK_CELL, "headers": self.header_rows}
        blank = " AND ".join(f"(c{index} IS NULL OR regexp_full_match(c{index}, $blank))" for index in indices)
        # Files that were simply joined keep their byte-order marks.
        cells = ", ".join(f"lower(trim(replace({self._text(index)}, chr(65279), '')))" for index in indices)
        blanks, headers = self._fetch([blank, f"list_contains($headers::VARCHAR[][], [{cells}])"])
        return blanks, headers

    def matching(self, indices: Sequence[int], pattern: str) -> Values:
        self._parameters["pattern"] = pattern
        return self._fetch([" OR ".join(f"regexp_full_match({self._text(index)}, $pattern)" for index in indices)])[0]

    def _source(self) -> str:
        # The sniffer stays off: it silently misreads ordinary files.
        columns = ", ".join(f"'c{index}': 'VARCHAR'" for index in range(len(self.names)))
        return (
            f"read_csv($path, columns = {{{columns}}}, header = {self._path == self._saved.path}, auto_detect = false, "
            """delim = $delimiter, quote = '"', escape = '"', compression = 'none', hive_partitioning = false)"""
        )

    def _text(self, index: int) -> str:
        return f"coalesce(c{index}, '')"

    def _run(self, statement: Callable[[str], str]) -> list[NDArray[Any]]:
        return self._tidying(partial(super()._run, statement))
