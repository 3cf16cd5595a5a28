"""A bucket is the share of one table that was dealt to one number. It can be read as any table is."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.kernels import Coded
from tallymark.core.kernels.coded import joined
from tallymark.core.text import Message
from tallymark.data.reading import FileAccount
from tallymark.data.tables.column import Column, as_names, code_text
from tallymark.data.tables.ids import IdsInHand, IdStore
from tallymark.data.tables.piece import ROWS_IN_A_PART
from tallymark.data.tables.stack import stacked
from tallymark.data.tables.table import Fillers, Form, Places, Table, Wanted


@dataclass(frozen=True, eq=False)
class Fragment:
    """The rows that one piece gives to one bucket, in their order."""

    # The piece's number.
    number: tuple[int, ...]
    # Each row's order in the input, which also tells its file and its position there.
    order: Integers
    columns: Mapping[tuple[int, Form], Column]
    # Each row's id, if the rows were dealt by id.
    ids: Sequence[str]
    fillers: Fillers
    # How many rows the piece adds to its file's account. Only its first fragment has them.
    rows_of_file: int


class Bucket(Table):
    def __init__(self, fragments: Sequence[Fragment], head: Table, origin: Callable[[int], Table]) -> None:
        """`origin` gives a table that can name the rows of a file or partition, from that one's index."""
        super().__init__()
        self._fragments = sorted(fragments, key=lambda fragment: fragment.number)
        self._head, self._origin = head, origin
        self.title, self.names, self.rules = head.title, head.names, head.rules
        self.first_column, self.units = head.first_column, head.units
        self.row_count = sum(len(fragment.order) for fragment in fragments)

    def read(self, wanted: Wanted) -> list[Column]:
        for key in wanted:
            if key not in self._read:
                self._read[key] = self._column(*key)
        return [self._read[key] for key in wanted]

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        return self.read(wanted)

    def first_cells(self, index: int) -> list[str]:
        return self._head.first_cells(index)

    def twin_files(self, index: int) -> tuple[Message, Message] | None:
        return self._head.twin_files(index)

    def fillers(self, wanted: Wanted) -> Fillers:
        found, apart, start = Fillers(), Counter[str](), 0
        positions: defaultdict[str, list[Integers]] = defaultdict(list)
        for fragment in self._fragments:
            for reason, rows in fragment.fillers.among_rows.items():
                positions[reason].append(rows + start)
            apart.update(fragment.fillers.apart)
            found.notices += fragment.fillers.notices
            found.notes += fragment.fillers.notes
            start += len(fragment.order)
        among_rows = {reason: np.concatenate(rows) for reason, rows in positions.items()}
        return replace(found, among_rows=among_rows, apart=apart)

    def accounts(self) -> list[FileAccount]:
        rows = Counter[int]()
        for fragment in self._fragments:
            rows[fragment.number[0]] += fragment.rows_of_file
        return [replace(account, rows=rows[index]) for index, account in enumerate(self._head.accounts())]

    def store_ids(self, indices: Sequence[int], store: IdStore) -> None:
        assert isinstance(store, IdsInHand)
        for fragment in self._fragments:
            store.add_texts(fragment.ids)

    def order_of(self, positions: Integers) -> Integers:
        return self._order[positions]

    def part_at(self, position: int) -> tuple[Table, int]:
        index, position = divmod(int(self._order[position]), ROWS_IN_A_PART)
        return self._origin(index), position

    def row(self, position: int) -> Message:
        part, position = self.part_at(position)
        row = part.row(position)
        return Message("places.row_of_file", row=row, file=part.title) if self._head.has_parts else row

    def places(self, positions: Integers) -> Places:
        found = Places.in_parts(self._origin, *np.divmod(self._order[positions], ROWS_IN_A_PART))
        return found if self._head.has_parts else Places(found.numbers)

    @cached_property
    def _order(self) -> Integers:
        return np.concatenate([np.arange(0), *(fragment.order for fragment in self._fragments)])

    def _column(self, index: int, form: Form) -> Column:
        if not (fragments := [fragment for fragment in self._fragments if len(fragment.order)]):
            return Column(self.names[index], code_text([]))
        dealt = fragments[0].columns.keys()
        # Any column can be seen both as labels and as numbers, so any form of it will do.
        key = (index, form) if (index, form) in dealt else next(key for key in dealt if key[0] == index)
        column = _joined([fragment.columns[key] for fragment in fragments])
        return as_names(column) if form in ("names", "sets") and key[1] != form else column


def _joined(columns: Sequence[Column]) -> Column:
    texts = [column.data for column in columns if isinstance(column.data, Coded)]
    if len(texts) == len(columns) and all(column.style == columns[0].style for column in columns):
        return replace(columns[0], data=joined(texts))
    column = stacked(columns[0].name, columns)
    # Numbers that were never text stay so.
    return column if texts or any(each.original for each in columns) else replace(column, original=None)
