"""What every table offers, whether it is a file or in memory."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.errors import DataError
from tallymark.core.kernels.coded import rows_of_each
from tallymark.core.text import Message, Notice
from tallymark.data.numbers.numerals import NumberStyle
from tallymark.data.numbers.styling import NumberRules, styled
from tallymark.data.reading import FileAccount
from tallymark.data.tables.column import MOST_CLASSES, Column, as_names, code_text
from tallymark.data.tables.ids import IdsInHand, IdStore
from tallymark.data.tables.workspace import Workspace

# What a column is wanted as. It only chooses the quickest way to read: any Column can be seen both ways.
# "names" is text that is never a number and may have any number of values, as segments and clusters do.
# "sets" is the same, but its empty cells are never filled from above.
Form = Literal["labels", "numbers", "either", "names", "sets"]
Wanted = Sequence[tuple[int, Form]]
HEAD_ROWS = 2048


@dataclass
class Fillers:
    """The rows of a file that are not data: blank rows, totals, notes and repeats of the header."""

    # Positions, by reason.
    among_rows: dict[str, Integers] = field(default_factory=dict)
    # How many more never reached the columns, by reason.
    apart: dict[str, int] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)


class CellPlace(Message):
    """Where a cell is, both in words and as data, so that it can be shown in its row."""

    # The option that gave its table, as in `FileAccount`.
    option: str
    position: int
    column: str


class Places(NamedTuple):
    """Where some rows are, as their owner would look them up."""

    numbers: Integers
    # Where the table has several files or partitions: their titles, and each row's index among those.
    titles: Sequence[Message] = ()
    parts: Integers | None = None

    @classmethod
    def in_parts(cls, part_at: Callable[[int], Table], indices: Integers, positions: Integers) -> Places:
        """Each row is given by the index of its part and its position there."""
        used, parts = np.unique(indices, return_inverse=True)
        tables, numbers = list(map(part_at, used.tolist())), np.zeros(len(positions), np.int64)
        for table, rows in zip(tables, rows_of_each(parts), strict=False):
            numbers[rows] = table.row_numbers(positions[rows])
        return cls(numbers, [table.title for table in tables], parts)


class Table(ABC):
    title: Message
    names: Sequence[str]
    account: FileAccount | None = None
    # Where its first row stands, if it is a piece of a longer table.
    first_position = 0
    # How many empty columns of its sheet lie before its first.
    first_column = 0
    # By a column's place, the unit that a row under the header gives it.
    units: Mapping[int, str] = {}
    # Whether it is made of files or partitions, so that a row is named with its own.
    has_parts = False

    def __init__(self) -> None:
        self.rules = NumberRules()
        # Known once a column has been read.
        self.row_count = 0
        self._read: dict[tuple[int, Form], Column] = {}
        # Every piece of a table looks at its first rows, so those are made into columns only once.
        self.heads_for_pieces: dict[int, Column] = {}

    @abstractmethod
    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        """The columns at these indices, with text as it stands."""

    def read(self, wanted: Wanted) -> list[Column]:
        """The columns at these indices, each with its number style. Fillers are still among the rows."""
        for index, form in wanted:
            if form in ("names", "sets") and (index, form) not in self._read:
                self._read[index, form] = as_names(self.read_as_names(index))
                self.row_count = len(self._read[index, form])
        if new := [key for key in dict.fromkeys(wanted) if key not in self._read]:
            for (index, form), column in zip(new, self.read_as_spelled(new), strict=True):
                self._read[index, form] = styled(column, self.rules, form == "numbers", self.style_of_whole(index))
                self.row_count = len(column)
        return [self._read[key] for key in wanted]

    def read_as_names(self, index: int) -> Column:
        return self.read_as_spelled([(index, "labels")])[0]

    def read_dates(self, index: int) -> Column:
        """As names. A table that stores timestamps gives only their days, which spares making text of each."""
        return self.read([(index, "names")])[0]

    @abstractmethod
    def first_cells(self, index: int) -> list[str]:
        """The text of a column's first rows, up to `HEAD_ROWS`. Unlike `read`, it is quick for any column."""

    def head(self, index: int) -> Column:
        """The first rows of a column, with their number style."""
        column = Column(self.names[index], code_text(self.first_cells(index)))
        return styled(column, self.rules, of_whole=self.style_of_whole(index))

    def cells_in_row(self, position: int) -> list[str]:
        """The text of one row, wherever it is. This reads every column, so it is for showing a fault."""
        columns = self.read_as_spelled([(index, "labels") for index in range(len(self.names))])
        return [column.cell(position) for column in columns]

    def rows_by_value(self, index: int) -> dict[str, int]:
        """How many rows have each value of a column."""
        return self.read([(index, "names")])[0].coded.present()

    def twin_files(self, index: int) -> tuple[Message, Message] | None:
        """Its first two files, if they seem to have the same values in a column, as two models' files do."""
        return None

    def fillers(self, wanted: Wanted) -> Fillers:
        """`wanted` are the used columns."""
        return Fillers()

    def accounts(self) -> list[FileAccount]:
        return [] if self.account is None else [replace(self.account, rows=self.row_count)]

    def estimated_rows(self) -> int:
        """Of a table that can be read in pieces. Any other is one piece."""
        return 0

    def ready_for_pieces(self) -> int:
        """Gives the number of rows that the pieces span."""
        return 0

    def piece(self, start: int, stop: int) -> Table:
        return self

    def style_of_whole(self, index: int) -> Callable[[], NumberStyle] | None:
        """For a piece of text, whose own cells may be too few to tell how its column writes numbers."""
        return None

    def forget(self) -> None:
        """A column refers back to its table, so without this both would wait for the garbage collector."""
        self._read = {}

    def id_store(self, workspace: Workspace) -> IdStore:
        """An empty one, of the kind that suits this table's ids."""
        return IdsInHand()

    def order_of(self, positions: Integers) -> Integers:
        """Numbers that order these rows as the whole input does, of which this table may be a part."""
        return positions

    def store_ids(self, indices: Sequence[int], store: IdStore) -> None:
        columns = [column.coded for column in self.read_as_spelled([(index, "labels") for index in indices])]
        store.add_cells([np.array(coded.spellings, object)[coded.codes].tolist() for coded in columns])

    def too_many_classes(self, column: str) -> DataError:
        error = DataError("too_many_classes", source=self.title, column=column, limit=MOST_CLASSES)
        return error.offering({"task": "regression"})

    def row(self, position: int) -> Message:
        """A row as its owner would look it up."""
        return Message("places.position", position=self.first_position + position)

    def row_numbers(self, positions: Integers) -> Integers:
        """The numbers that `row` gives, for many rows at once."""
        return positions + self.first_position

    def places(self, positions: Integers) -> Places:
        return Places(self.row_numbers(positions))

    def part_at(self, position: int) -> tuple[Table, int]:
        """The file that holds a row, and the row's position there."""
        return self, position

    def cell_place(self, position: int, column: str) -> Message:
        part, position_in_part = self.part_at(position)
        place = CellPlace("places.cell", source=part.title, row=part.row(position_in_part), column=column)
        place.position, place.column = position, column
        place.option = part.account.option if part.account else "data"
        return place
