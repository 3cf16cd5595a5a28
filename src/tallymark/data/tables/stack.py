"""Several files as one table. Columns are matched by name, and each file keeps its own way of writing numbers."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.errors import ColumnError
from tallymark.core.floats import concatenated
from tallymark.core.kernels import Coded
from tallymark.core.kernels.coded import joined
from tallymark.core.text import Message
from tallymark.data.numbers.numerals import PLAIN
from tallymark.data.reading import FileAccount
from tallymark.data.roles.lookup import columns_named
from tallymark.data.roles.names import MAIN_ROLES, folded, has_usual_name
from tallymark.data.tables.column import Column
from tallymark.data.tables.ids import IdStore
from tallymark.data.tables.table import HEAD_ROWS, Fillers, Places, Table, Wanted
from tallymark.data.tables.workspace import Workspace

_FEWEST_ROWS_ALIKE = 10


class Stack(Table):
    has_parts = True

    def __init__(self, parts: Sequence[Table]) -> None:
        super().__init__()
        self.parts = parts
        self.title = Message("places.files", first=parts[0].title, more=len(parts) - 1)
        self.names = names = list(parts[0].names)
        self.first_column = parts[0].first_column
        for part in parts[1:]:
            known = set(map(_purpose, names))
            names += [name for name in part.names if _purpose(name) not in known]

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        by_part = [part.read(self._in(part, wanted)) for part in self.parts]
        self.row_count = self._starts()[-1]
        columns = zip(wanted, zip(*by_part, strict=True), strict=True)
        return [stacked(self.names[index], pieces) for (index, _), pieces in columns]

    def read(self, wanted: Wanted) -> list[Column]:
        # The parts have settled their own styles.
        return self.read_as_spelled(wanted)

    def read_dates(self, index: int) -> Column:
        return stacked(self.names[index], [part.read_dates(index_in(self.names, part, index)) for part in self.parts])

    def first_cells(self, index: int) -> list[str]:
        cells: list[str] = []
        for part in self.parts:
            if len(cells) >= HEAD_ROWS:
                break
            if (own := index_in(self.names, part, index, needed=False)) >= 0:
                cells += part.first_cells(own)
        return cells[:HEAD_ROWS]

    def twin_files(self, index: int) -> tuple[Message, Message] | None:
        first, second = pair = self.parts[:2]
        if min(indices := [index_in(self.names, part, index, needed=False) for part in pair]) < 0:
            return None
        cells = first.first_cells(indices[0])
        if len(cells) < _FEWEST_ROWS_ALIKE or len(set(cells)) < 2 or cells != second.first_cells(indices[1]):
            return None
        if len(cells) == HEAD_ROWS and len({part.row_count or part.ready_for_pieces() for part in pair}) > 1:
            return None
        return first.title, second.title

    def rows_by_value(self, index: int) -> dict[str, int]:
        rows: Counter[str] = Counter()
        for part in self.parts:
            for own in columns_named(part, self.names[index])[:1]:
                rows.update(part.rows_by_value(own))
        return rows

    def fillers(self, wanted: Wanted) -> Fillers:
        positions: defaultdict[str, list[Integers]] = defaultdict(list)
        apart: Counter[str] = Counter()
        notices, notes = [], []
        for part, start in zip(self.parts, self._starts(), strict=False):
            found = part.fillers(self._in(part, wanted))
            for reason, rows in found.among_rows.items():
                positions[reason].append(rows + start)
            apart.update(found.apart)
            notices += found.notices
            notes += found.notes
        among_rows = {reason: np.concatenate(rows) for reason, rows in positions.items()}
        return Fillers(among_rows, apart, notices, notes)

    def accounts(self) -> list[FileAccount]:
        return [account for part in self.parts for account in part.accounts()]

    def id_store(self, workspace: Workspace) -> IdStore:
        return self.parts[0].id_store(workspace)

    def store_ids(self, indices: Sequence[int], store: IdStore) -> None:
        for part in self.parts:
            part.store_ids([index_in(self.names, part, index) for index in indices], store)

    def part_at(self, position: int) -> tuple[Table, int]:
        starts = self._starts()
        number = bisect_right(starts, position) - 1
        return self.parts[number], position - starts[number]

    def row(self, position: int) -> Message:
        part, position = self.part_at(position)
        return Message("places.row_of_file", row=part.row(position), file=part.title)

    def places(self, positions: Integers) -> Places:
        starts = np.array(self._starts())
        indices = starts.searchsorted(positions, "right") - 1
        return Places.in_parts(self.parts.__getitem__, indices, positions - starts[indices])

    def _starts(self) -> list[int]:
        return list(accumulate((part.row_count for part in self.parts), initial=0))

    def _in(self, part: Table, wanted: Wanted) -> Wanted:
        return [(index_in(self.names, part, index), form) for index, form in wanted]


def index_in(names: Sequence[str], part: Table, index: int, needed: bool = True) -> int:
    """Where one file has the column that is at `index` among these names; -1 if it lacks one that is not `needed`."""
    name = names[index]
    # A column whose name is empty or shared was named by its place.
    indices = [index] if list(part.names) == list(names) else columns_named(part, name)
    if not needed:
        return indices[0] if indices else -1
    if len(indices) > 1:
        raise ColumnError("repeated_column", source=part.title, name=name, times=len(indices))
    if not indices:
        raise ColumnError("column_not_in_every_file", file=part.title, name=name, columns=list(part.names))
    return indices[0]


@dataclass(frozen=True)
class _Pieces:
    """The text of a column that was stacked as numbers."""

    columns: Sequence[Column]

    def coded(self) -> Coded:
        return joined([column.coded for column in self.columns])

    def cell(self, position: int) -> str:
        starts = list(accumulate(map(len, self.columns), initial=0))
        number = bisect_right(starts, position) - 1
        return self.columns[number].cell(position - starts[number])


def _purpose(name: str) -> str:
    """Two usual names for one part are no choice to offer: each is absent from some file."""
    return next((role for role in MAIN_ROLES if has_usual_name(name, role)), folded(name))


def stacked(name: str, pieces: Sequence[Column]) -> Column:
    pieces = [piece for piece in pieces if len(piece)] or pieces
    # The style that most needs a word from the report, or from the user.
    styles = [piece.style for piece in pieces]
    style = max(styles, key=lambda style: (style.must_ask, bool(style.example), style.evidence == "doubtful"))
    if all(isinstance(piece.data, Coded) and not piece.style.example for piece in pieces):
        return Column(name, _Pieces(pieces).coded(), style=style if style.evidence == "doubtful" else PLAIN)
    numbers = concatenated([piece.numbers for piece in pieces])
    widths = frozenset(width for piece in pieces for width in piece.stored_widths)
    return Column(name, numbers, _Pieces(pieces), style=style, widened_from=widths)
