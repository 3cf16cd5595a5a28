"""CSV and JSON in pieces. Text cannot be read from its middle, and is slow to parse.

So each used column is converted once, for the whole file, and waits in a temporary file. A piece is a slice of such
columns, and therefore has the labels, the style of numbers and the totals that the whole file has.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tallymark.core.arrays import Integers
from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.text import Message
from tallymark.data.files.duck import DuckTable, parquet_rows
from tallymark.data.files.fill_down import filled_down, note_on_filling
from tallymark.data.files.fillers import HandMadeTable
from tallymark.data.files.request import Saved
from tallymark.data.files.whole_column import Computed, Values, WholeColumn, on_disk, rows_within
from tallymark.data.numbers.styling import styled
from tallymark.data.reading import FileAccount
from tallymark.data.tables.column import Column, as_names, code_text
from tallymark.data.tables.table import Fillers, Form, Table, Wanted

_BYTES_SAMPLED = 1 << 18


class TextTable(DuckTable):
    def __init__(self, saved: Saved) -> None:
        super().__init__(saved)
        self._is_in_pieces = False
        # What the pieces share, each worked out when the first of them asks.
        self._columns: dict[tuple[int, Form], WholeColumn] = {}
        self._texts: dict[int, WholeColumn] = {}
        self._names: dict[int, tuple[WholeColumn, bool]] = {}
        self._fillers: dict[tuple[tuple[int, Form], ...], Fillers] = {}

    def estimated_rows(self) -> int:
        with self._saved.stamp.unchanged(), self._path.open("rb") as file:
            start = file.read(_BYTES_SAMPLED)
            size = self._path.stat().st_size
        return size * max(start.count(b"\n"), start.count(b"}")) // max(len(start), 1)

    def ready_for_pieces(self) -> int:
        if not self._is_in_pieces:
            self.row_count = int(self._select(["count(*)"])[0][0])
            self._is_in_pieces = True
        return self.row_count

    def piece(self, start: int, stop: int) -> Table:
        self._saved.stamp.check()
        return _Piece(self, slice(start, min(stop, self.ready_for_pieces())))

    def whole_columns(self, wanted: Wanted) -> list[WholeColumn]:
        """The columns at these indices, each with its number style. None of them may be wanted as names."""
        if not self._is_in_pieces:
            return list(map(WholeColumn.of, self.read(wanted)))
        if new := [key for key in dict.fromkeys(wanted) if key not in self._columns]:
            for (index, form), column in zip(new, self._converted(new), strict=True):
                self._columns[index, form] = self._styled(column, form)
        return [self._columns[key] for key in wanted]

    def names_in(self, index: int, rows: slice) -> tuple[Column, bool]:
        """Some rows of a column of names, and whether the names of its groups were carried down."""
        text = self._whole_text(index)
        if text.spellings is None:
            return as_names(Column(text.name, self.text_in(index, rows))), False
        if index not in self._names:
            names = text.respelled(as_names(text.distinct))
            filled = filled_down(names) if isinstance(self, HandMadeTable) else None
            self._names[index] = (names, False) if filled is None else (filled, True)
        names, is_filled = self._names[index]
        return names[rows], is_filled

    def text_in(self, index: int, rows: slice) -> Coded:
        """The cells of some rows as they are spelled, however many distinct ones the file has."""
        text = self._whole_text(index)
        return code_text(text.values[rows].tolist()) if text.spellings is None else text[rows].coded

    def shared_fillers(self, wanted: Wanted) -> Fillers:
        if (key := tuple(wanted)) not in self._fillers:
            # Sets of labels may have more spellings than the search for totals can hold.
            few = [(index, form) for index, form in wanted if form != "sets" or self._whole_text(index).spellings]
            self._fillers[key] = self.fillers(few)
        return self._fillers[key]

    def labels_in(self, index: int, rows: slice) -> Coded:
        return self.text_in(index, rows) if self._is_in_pieces else super().labels_in(index, rows)

    def _styled(self, column: WholeColumn, form: Form) -> WholeColumn:
        if column.spellings is None:
            return column
        return column.respelled(styled(column.distinct, self.rules, form == "numbers", cells=column.present()))

    def _whole_text(self, index: int) -> WholeColumn:
        """As codes; or, where there are too many spellings, with the cells themselves for its values."""
        if index not in self._texts:
            column = self._as_labels(index)
            if column is None:
                column = WholeColumn(self.names[index], self._column_of(self._copied([self._text(index)]), 0))
            self._texts[index] = column
        return self._texts[index]

    def _fetch(self, expressions: Sequence[str]) -> Sequence[Values]:
        if not self._is_in_pieces:
            return super()._fetch(expressions)
        path = self._copied(expressions)
        workspace = self._saved.request.workspace
        kept = [on_disk(self._column_of(path, index), workspace.new_path()) for index in range(len(expressions))]
        path.unlink()
        return kept

    def _copied(self, expressions: Sequence[str]) -> Path:
        """A Parquet file of the expressions' values. It is how DuckDB gives a long result without holding it all."""
        path = self._saved.request.workspace.new_path()
        self._parameters["copy"] = str(path)
        selected = ", ".join(f"{expression} AS v{index}" for index, expression in enumerate(expressions))
        # Compressing the values would take longer than writing them does.
        settings = "FORMAT parquet, COMPRESSION uncompressed"
        (written,) = self._run(lambda rows: f"COPY (SELECT {selected} FROM {rows}) TO $copy ({settings})")
        if written[0] != self.row_count:
            raise DataError("input_changed")
        return path

    def _column_of(self, copy: Path, index: int) -> Values:
        return Computed(
            self.row_count, lambda rows: self._execute(f"SELECT v{index} FROM {parquet_rows(rows)}", copy)[0]
        )


class _Piece(Table):
    def __init__(self, file: TextTable, rows: slice) -> None:
        super().__init__()
        self._file, self._rows = file, rows
        self.title, self.names, self.account = file.title, file.names, file.account
        self.rules, self.units = file.rules, file.units
        self.first_position, self.row_count = rows.start, rows.stop - rows.start
        self._notes: list[Message] = []

    def read(self, wanted: Wanted) -> list[Column]:
        new = [key for key in dict.fromkeys(wanted) if key not in self._read]
        values = [(index, form) for index, form in new if form not in ("names", "sets")]
        for key, whole in zip(values, self._file.whole_columns(values), strict=True):
            self._read[key] = whole[self._rows]
        for index, form in new:
            if form == "sets":
                self._read[index, form] = as_names(self.read_as_spelled([(index, form)])[0])
            elif form == "names":
                self._read[index, form], is_filled = self._file.names_in(index, self._rows)
                if is_filled:
                    self._notes.append(note_on_filling(self.names[index]))
        return [self._read[key] for key in wanted]

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        return [Column(self.names[index], self._file.text_in(index, self._rows)) for index, _ in wanted]

    def first_cells(self, index: int) -> list[str]:
        return self._file.first_cells(index)

    def head(self, index: int) -> Column:
        return self._file.head(index)

    def rows_by_value(self, index: int) -> dict[str, int]:
        return self._file.rows_by_value(index)

    def fillers(self, wanted: Wanted) -> Fillers:
        """Every piece has all the file's remarks, and the first counts the rows that never reached the columns."""
        whole = self._file.shared_fillers(wanted)
        own = {reason: rows_within(rows, self._rows) for reason, rows in whole.among_rows.items()}
        among_rows = {reason: rows for reason, rows in own.items() if len(rows)}
        apart = {} if self.first_position else whole.apart
        return Fillers(among_rows, apart, list(whole.notices), self._notes + whole.notes)

    def accounts(self) -> list[FileAccount]:
        (account,) = self._file.accounts()
        apart = 0 if self.first_position else (account.rows or 0) - self._file.row_count
        return [replace(account, rows=self.row_count + apart)]

    def row(self, position: int) -> Message:
        return self._file.row(self.first_position + position)

    def row_numbers(self, positions: Integers) -> Integers:
        return self._file.row_numbers(positions + self.first_position)
