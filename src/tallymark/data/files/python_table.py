"""Read a text file's columns with the standard library alone, where there is no DuckDB.

The file is parsed once and held in memory, and like a sheet it is one piece. The work on each cell is left to `map`,
`zip` and the like, which are several times quicker than a loop.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, repeat

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.collector import collector_paused
from tallymark.data.files.conversion import ODD_CELL, FileTable, Guess
from tallymark.data.files.number_arrays import kinds_of_cells, quick_numbers, styled_numbers
from tallymark.data.files.whole_column import Values
from tallymark.data.numbers.numerals import NumberStyle
from tallymark.data.tables.table import HEAD_ROWS

_BETWEEN_CELLS = "\0"


class Block:
    """Up to `HEAD_ROWS` rows. A column's cells are held as one text, which takes far less memory than a list."""

    def __init__(self, columns: Iterable[Sequence[str]]) -> None:
        self._columns: list[str | Sequence[str]] = []
        for cells in columns:
            self.size, text = len(cells), _BETWEEN_CELLS.join(cells)
            # A cell may hold that mark itself.
            self._columns.append(text if text.count(_BETWEEN_CELLS) < len(cells) else cells)

    def cells(self, index: int) -> list[str]:
        column = self._columns[index]
        return column.split(_BETWEEN_CELLS) if isinstance(column, str) else list(column)


class PythonTable(FileTable):
    @abstractmethod
    def _parsed(self) -> Iterator[Block]:
        """The rows from the top. Every block but the last is full."""

    def first_cells(self, index: int) -> list[str]:
        return [cell for block in self._first_block for cell in block.cells(index)]

    def cell(self, index: int, position: int) -> str:
        number, offset = divmod(position, HEAD_ROWS)
        return self._blocks[number].cells(index)[offset]

    @cached_property
    def _first_block(self) -> list[Block]:
        return self._parse(1)

    @cached_property
    def _blocks(self) -> list[Block]:
        return self._parse(None)

    def _parse(self, blocks: int | None) -> list[Block]:
        with self._saved.stamp.unchanged(), collector_paused():
            return list(islice(self._parsed(), blocks))

    def _each_cell(self, index: int) -> Iterator[str]:
        return chain.from_iterable(block.cells(index) for block in self._blocks)

    def _cells(self, index: int) -> list[str]:
        return list(self._each_cell(index))

    def _as_guessed(self, guesses: Sequence[Guess]) -> Sequence[Values]:
        return [
            self._plain_numbers(index) if labels is None else self._codes(index, labels) for index, labels in guesses
        ]

    def _plain_numbers(self, index: int) -> Values:
        """Block by block, so that a gap slows down only its own."""
        mark = self._head_style(index).mark
        parts: list[Floats] = [np.empty(0)]
        for block in self._blocks:
            parts.append(quick_numbers(block.cells(index), mark))
            if ODD_CELL in parts[-1]:
                break
        return np.concatenate(parts)

    def _codes(self, index: int, spellings: tuple[str, ...]) -> Values:
        codes, other = {text: code for code, text in enumerate(spellings)}, len(spellings)
        return np.fromiter(map(codes.get, self._each_cell(index), repeat(other)), np.uint8 if other < 256 else np.int32)

    def _in_style(self, index: int, style: NumberStyle) -> Values:
        return styled_numbers(self._cells(index), style)

    def _kinds_of_cells(self, index: int) -> dict[str, int]:
        return kinds_of_cells(self._cells(index))

    def _spellings_in(self, index: int, rows: int | None = None) -> dict[str, int]:
        return Counter(islice(self._each_cell(index), rows))
