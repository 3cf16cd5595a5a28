"""A table's first rows, as the app shows them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from tallymark.core.errors import TallymarkError
from tallymark.core.labels import natural_order
from tallymark.core.text import Message
from tallymark.data.numbers.numerals import is_numeral
from tallymark.data.reading import FileAccount
from tallymark.data.roles.lookup import columns_meant, name_for
from tallymark.data.tables.table import CellPlace, Table

_ROWS_SHOWN = 3
# A column with more values than this is not taken to hold classes.
_MOST_VALUES = 200
_CELLS_TRIED = 20


@dataclass(frozen=True)
class ColumnPreview:
    title: str
    # What the options call it: its title or, where that is empty or shared, its number.
    name: str
    cells: Sequence[str]
    # Those of the first rows; empty if there are many.
    values: Sequence[str]
    is_numeric: bool


@dataclass(frozen=True)
class BadRow:
    name: Message
    cells: Sequence[str]
    column: str
    # Its place among the first rows, if it is one of them.
    position: int | None


@dataclass(frozen=True)
class Preview:
    # The option that gave the table, as in `FileAccount`.
    option: str
    account: FileAccount
    columns: Sequence[ColumnPreview]
    bad_row: BadRow | None

    @classmethod
    def of(cls, table: Table, bad_cell: CellPlace | None = None) -> "Preview":
        account = table.accounts()[0]
        columns = [_column(table, index) for index in range(len(table.names))]
        is_here = bad_cell is not None and bad_cell.option == account.option
        return cls(account.option, account, columns, _bad_row(table, bad_cell) if bad_cell and is_here else None)

    def column(self, name: str | None) -> ColumnPreview | None:
        """A report knows a column by its title, and the options by its name."""
        named = [column for column in self.columns if column.name == name]
        titled = [column for column in self.columns if name is not None and column.title == name.strip()]
        return next(iter(named + titled), None)


def _column(table: Table, index: int) -> ColumnPreview:
    cells = table.first_cells(index)
    filled = list(filter(None, map(str.strip, dict.fromkeys(cells))))
    tried = filled[:_CELLS_TRIED]
    values = natural_order(set(filled)) if len(filled) <= _MOST_VALUES else []
    is_numeric = 2 * sum(map(is_numeral, tried)) > len(tried)
    return ColumnPreview(table.names[index].strip(), name_for(table, index), cells[:_ROWS_SHOWN], values, is_numeric)


def _bad_row(table: Table, cell: CellPlace) -> BadRow | None:
    with suppress(TallymarkError):
        cells = table.cells_in_row(cell.position)
        column = next((name_for(table, index) for index in columns_meant(table, cell.column)), "")
        return BadRow(table.row(cell.position), cells, column, cell.position if cell.position < _ROWS_SHOWN else None)
    return None
