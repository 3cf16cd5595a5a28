"""A Parquet file."""

import copy
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from tallymark.core.arrays import Integers
from tallymark.core.errors import FileError, TallymarkError
from tallymark.core.kernels import Coded
from tallymark.core.text import Message
from tallymark.data.dates import IN_UTC
from tallymark.data.files.duck import DuckTable, parquet_rows
from tallymark.data.files.request import Saved
from tallymark.data.numbers.numerals import NumberStyle
from tallymark.data.roles.names import folded
from tallymark.data.roles.stacking import may_part_samples
from tallymark.data.tables.column import Column, coded_days

# Without the option, a folder called year=2024 would add a column, or overwrite the file's own.
_READ = "read_parquet($path, hive_partitioning = false)"
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_FLOATS = ("FLOAT", "DOUBLE")
# The endings of the names of the types of integers.
_INTEGERS = ("INT", "INTEGER")


class ParquetFile(DuckTable):
    def __init__(self, saved: Saved) -> None:
        super().__init__(saved)
        # A piece is a copy of the whole file's table, which reads only these rows.
        self._file: ParquetFile | None = None
        self._rows = slice(None)
        self.account = saved.account("parquet")
        self.names, self._stored = [], 0
        _, types, *_ = self._run(lambda _: f"DESCRIBE SELECT * FROM {_READ}")
        self.names = self._stored_names()
        self._types: list[str] = types.tolist()
        self._stored = len(self.names)
        if "TIMESTAMP WITH TIME ZONE" in self._types:
            # Parquet keeps no zone, and DuckDB would otherwise write these in that of the machine.
            self._connection.execute("SET TimeZone = 'UTC'")
        # Engines keep a column that parts the files in their folders' names alone, as in day=2026-01-31/.
        for name, is_pair, value in (folder.partition("=") for folder in Path(saved.name).parent.parts):
            is_wanted = folded(name) in saved.request.named or may_part_samples(name)
            if is_pair and is_wanted and folded(name) not in map(folded, self.names):
                self._parameters[f"folder{len(self.names)}"] = "" if value == _NO_VALUE else unquote(value)
                self.names.append(name)
                self._types.append("VARCHAR")

    def _stored_names(self) -> list[str]:
        """From the file's own schema: DuckDB renames one of two columns whose names differ only in letter case."""
        names, children = self._run(lambda _: "SELECT name, coalesce(num_children, 0) FROM parquet_schema($path)")
        # The schema is a tree, listed depth first from its root.
        columns, nested = [], 0
        for name, count in zip(names[1:].tolist(), children[1:].tolist(), strict=True):
            if nested:
                nested -= 1
            else:
                columns.append(name)
            nested += count
        return columns

    def estimated_rows(self) -> int:
        return self.ready_for_pieces()

    def ready_for_pieces(self) -> int:
        return self._whole()._row_total

    @cached_property
    def _row_total(self) -> int:
        return int(self._select(["count(*)"])[0][0])

    def piece(self, start: int, stop: int) -> Self:
        piece = copy.copy(self)
        piece._file, piece._rows, piece.first_position = self._whole(), slice(start, stop), start
        piece._read, piece._spellings = {}, {}
        return piece

    def style_of_whole(self, index: int) -> Callable[[], NumberStyle] | None:
        if self._file is None or self._stored_number(index):
            return None
        return partial(self._style_of_all, index)

    def _whole(self) -> "ParquetFile":
        return self._file or self

    def _head_style(self, index: int) -> NumberStyle:
        # Whether the style of the first rows holds is more than one piece can tell.
        return super()._head_style(index) if self._file is None else self._style_of_all(index)

    def row(self, position: int) -> Message:
        return Message("places.row", row=self.first_position + position + 1)

    def row_numbers(self, positions: Integers) -> Integers:
        return positions + self.first_position + 1

    def read_dates(self, index: int) -> Column:
        if not self._types[index].startswith(("TIMESTAMP", "DATE")):
            return super().read_dates(index)
        (days,) = self._select([f"coalesce(floor(epoch(c{index}) / 86400), 'nan'::DOUBLE)"])
        self.row_count = len(days)
        found = coded_days(days.astype("datetime64[D]"))
        if "TIME ZONE" in self._types[index]:
            # Parquet keeps the moment and not its zone, and the report is to say so.
            found = Coded(found.codes, tuple(day and day + IN_UTC for day in found.spellings))
        return Column(self.names[index], found)

    def _source(self) -> str:
        rows = _READ if self._file is None else parquet_rows(self._rows)
        return f"{rows} AS file({', '.join(f'c{index}' for index in range(self._stored))})"

    def _text(self, index: int) -> str:
        cell = f"c{index}" if index < self._stored else f"$folder{index}"
        if self._types[index] == "BOOLEAN":
            return f"CASE {cell} WHEN true THEN 'True' WHEN false THEN 'False' ELSE '' END"
        if self._types[index] == "BLOB":
            return f"coalesce(try(decode({cell})), {cell}::VARCHAR, '')"
        if self._types[index] in _FLOATS:
            # Not by isnan: DuckDB would answer that from the file's statistics, which leave NaN out.
            return f"coalesce(replace(replace({cell}::VARCHAR, '-nan', ''), 'nan', ''), '')"
        return f"coalesce({cell}::VARCHAR, '')"

    def _stored_number(self, index: int) -> str | None:
        kind = self._types[index]
        if kind in _FLOATS:
            return f"coalesce(c{index}, 'nan'::{kind})"
        if kind == "BOOLEAN" or kind.endswith(_INTEGERS):
            return f"coalesce(c{index}::DOUBLE, 'nan'::DOUBLE)"
        if kind.startswith("DECIMAL"):
            # Through text: the direct cast can miss the nearest float.
            return f"coalesce(c{index}::VARCHAR::DOUBLE, 'nan'::DOUBLE)"
        return None

    def _stored_code(self, index: int, spellings: tuple[str, ...]) -> str | None:
        """Integers and booleans are compared as they are stored, since making text of each takes far longer."""
        kind = self._types[index]
        if kind != "BOOLEAN" and not kind.endswith(_INTEGERS):
            return None
        cases = []
        for code, text in enumerate(spellings):
            if not text:
                test = "IS NULL"
            elif kind == "BOOLEAN":
                test = f"= {text == 'True'}"
            else:
                test = f"= '{int(text)}'::{kind}"
            cases.append(f"WHEN c{index} {test} THEN {code}::UTINYINT")
        return f"CASE {' '.join(cases)} ELSE {len(spellings)}::UTINYINT END" if cases else None

    def _failure(self, error: Exception) -> TallymarkError:
        return FileError("broken_parquet", file=self.title)
