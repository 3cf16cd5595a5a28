"""Cells that the reader fills freely: by typing, pasting, cutting, and deleting or inserting whole rows.

A formula that names such a cell breaks when the cell is deleted, and follows it when it is cut. So no formula does.
They all read by place from one range, which runs from the headers to the foot of the sheet and outlasts such edits.
"""

import numpy as np

from tallymark.output.workbook.book import Book
from tallymark.output.workbook.formulas import Formula, Operand, call, lifted
from tallymark.output.workbook.sheets import Block, CellTable

_LAST_ROW = 2**20
# The range takes in so many columns to the right as well, so that it outlasts the deletion of the table's own.
_COLUMNS_BESIDE = 10


class TypedArea:
    def __init__(self, name: str, table: CellTable) -> None:
        """The table's columns from its present right edge on are the area's."""
        self._name, self._table, self._left = name, table, table.right

    def read(self, column: Block, places: Operand) -> Formula:
        """What stands at these places of the column, counted from 1 under the header."""
        return Formula(self._part(places + 1, column), column.value, column.word)

    def header(self, column: Block) -> str:
        return self._part(1, column)

    @property
    def header_row(self) -> Formula:
        """Its number on the sheet."""
        return Formula(f"ROW(INDEX({self._name},1,1))", self._table.header_row + 1.0)

    @property
    def numbers_in_headers(self) -> Formula:
        return Formula(f"COUNT(INDEX({self._name},1,0))", 0.0)

    def numbers_in(self, column: Block) -> Formula:
        return call("COUNT", np.isfinite(column.value).sum(), Formula(self._part(0, column), np.nan))

    def entries_below(self, rows: int) -> Formula:
        """How many cells are filled under the first so many rows."""
        name = self._name
        return Formula(f"COUNTA(INDEX({name},{rows + 2},1):INDEX({name},ROWS({name}),{self._width}))", 0.0)

    @property
    def entries_beside(self) -> Formula:
        """How many cells are filled in the next column to the right."""
        return Formula(f"COUNTA(INDEX({self._name},0,{self._width + 1}))", 0.0)

    def close(self, book: Book) -> Block:
        """Once the table has all its columns. What comes back is those columns from the first row to the foot."""
        sheet, top = self._table.sheet, self._table.header_row
        whole = np.broadcast_to(0, (_LAST_ROW - top, self._width + _COLUMNS_BESIDE))
        book.named(self._name, Block(sheet, top, self._left, whole))
        return Block(sheet, top + 1, self._left, whole[1:, : self._width])

    def _part(self, row: Operand, column: Block) -> str:
        """The row 0 stands for the whole column."""
        return f"INDEX({self._name},{lifted(row).text},{column.left - self._left + 1})"

    @property
    def _width(self) -> int:
        return self._table.right - self._left
