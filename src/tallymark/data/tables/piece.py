"""Some rows of a longer input, which answer for the whole of it when asked for its names and its first rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.text import Message
from tallymark.data.reading import FileAccount
from tallymark.data.tables.column import Column, code_text
from tallymark.data.tables.ids import IdStore
from tallymark.data.tables.stack import index_in, stacked
from tallymark.data.tables.table import Fillers, Places, Table, Wanted
from tallymark.data.tables.workspace import Workspace

# A row's order is the index of its file or partition times this, plus its position there.
ROWS_IN_A_PART = 2**40


class Head(Table):
    """A copy of a table's names and first rows, which can be sent to another process."""

    def __init__(self, table: Table, indexes: Iterable[int], more: Mapping[int, Column] | None = None) -> None:
        """Only the columns at `indexes` are copied. `more` are further rows of some of them."""
        super().__init__()
        self.title, self.names, self.rules = table.title, list(table.names), table.rules
        self.first_column, self.units, self.has_parts = table.first_column, table.units, table.has_parts
        self._accounts = table.accounts()
        self._cells = {index: table.first_cells(index) for index in indexes}
        self._twins = {index: table.twin_files(index) for index in self._cells}
        self._more = more or {}

    def first_cells(self, index: int) -> list[str]:
        return self._cells.get(index, [])

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        return [
            stacked(self.names[index], [self.head(index), self._more[index]])
            if index in self._more
            else Column(self.names[index], code_text(self.first_cells(index)))
            for index, _ in wanted
        ]

    def accounts(self) -> list[FileAccount]:
        return self._accounts

    def twin_files(self, index: int) -> tuple[Message, Message] | None:
        return self._twins.get(index)


class Piece(Table):
    """Every piece finds the same roles for the columns, as they are found from the names and the first rows."""

    def __init__(self, rows: Table, whole: Table, number: tuple[int, int], workspace: Workspace | None = None) -> None:
        """`rows` has this piece's own rows. Of `whole`, only the names and the first rows are used. `number`
        is the index of the file or partition, and where in it the piece starts. `workspace` is that of its file."""
        super().__init__()
        self.number, self.workspace = number, workspace
        self._rows, self._whole = rows, whole
        self.title, self.names, self.rules = whole.title, whole.names, whole.rules
        self.first_column, self.units = whole.first_column, whole.units

    def read(self, wanted: Wanted) -> list[Column]:
        columns = self._rows.read(self._own(wanted))
        self.row_count = self._rows.row_count
        return [
            column if column.name == self.names[index] else replace(column, name=self.names[index])
            for (index, _), column in zip(wanted, columns, strict=True)
        ]

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        return self.read(wanted)

    def read_dates(self, index: int) -> Column:
        return replace(self._rows.read_dates(index_in(self.names, self._rows, index)), name=self.names[index])

    def first_cells(self, index: int) -> list[str]:
        return self._whole.first_cells(index)

    def head(self, index: int) -> Column:
        heads = self._whole.heads_for_pieces
        if index not in heads:
            heads[index] = super().head(index)
        return heads[index]

    def twin_files(self, index: int) -> tuple[Message, Message] | None:
        return self._whole.twin_files(index)

    def rows_by_value(self, index: int) -> dict[str, int]:
        return super().rows_by_value(index) if index_in(self.names, self._rows, index, needed=False) >= 0 else {}

    def fillers(self, wanted: Wanted) -> Fillers:
        return self._rows.fillers(self._own(wanted))

    def accounts(self) -> list[FileAccount]:
        return self._rows.accounts()

    def id_store(self, workspace: Workspace) -> IdStore:
        return self._rows.id_store(workspace)

    def store_ids(self, indices: Sequence[int], store: IdStore) -> None:
        self._rows.store_ids([index_in(self.names, self._rows, index) for index in indices], store)

    def order_of(self, positions: Integers) -> Integers:
        index, start = self.number
        return positions.astype(np.int64) + (index * ROWS_IN_A_PART + start)

    def forget(self) -> None:
        self._rows.forget()

    def part_at(self, position: int) -> tuple[Table, int]:
        return self._rows.part_at(position)

    def row(self, position: int) -> Message:
        row = self._rows.row(position)
        return Message("places.row_of_file", row=row, file=self._rows.title) if self._whole.has_parts else row

    def places(self, positions: Integers) -> Places:
        found = self._rows.places(positions)
        if found.titles or not self._whole.has_parts:
            return found
        return Places(found.numbers, [self._rows.title], np.zeros_like(positions))

    def _own(self, wanted: Wanted) -> Wanted:
        return [(index_in(self.names, self._rows, index), form) for index, form in wanted]
