"""Read a file's columns through DuckDB, which parses on all cores and turns labels into codes.

Queries name columns by place (c0, c1, …) and take paths and labels as parameters, so users' text is never SQL.
"""

import copy
import glob
import os
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import duckdb
import numpy as np
from numpy.typing import NDArray

from tallymark.core.errors import OptionError, TallymarkError
from tallymark.core.kernels import Coded
from tallymark.data.files.number_sql import ODD_CELL, kind_of_cell, quick_number, styled_number
from tallymark.data.files.request import Saved
from tallymark.data.numbers.numerals import PLAIN, NumberStyle, settle_style
from tallymark.data.numbers.styling import respelled
from tallymark.data.tables.column import MOST_CLASSES, Column, code_text
from tallymark.data.tables.ids import IdStore
from tallymark.data.tables.profile import profile
from tallymark.data.tables.table import HEAD_ROWS, Form, Table, Wanted
from tallymark.data.tables.workspace import OUT_OF_ROOM

# Up to this many labels, a search through their list is quicker than hashing.
_FEW_SPELLINGS = 32
# A column of ids shows itself within this many rows, so it is refused before the rest is read.
_ROWS_TO_SHOW_IDS = 4 * MOST_CLASSES
_BYTES_SAMPLED = 1 << 18


class DuckTable(Table):
    # Whether 1.234 may be a thousand and more, as it may where decimal commas are usual.
    _points_may_group = False

    def __init__(self, saved: Saved) -> None:
        super().__init__()
        self.title = saved.title
        self._saved = saved
        self._path = saved.path
        self._connection = saved.request.workspace.connection
        self._parameters: dict[str, object] = {}
        self._spellings: dict[int, tuple[str, ...] | None] = {}
        # A Parquet file with the same columns, from which any rows can be had at once; and a piece's rows in it.
        self._seekable: tuple[Path, int] | None = None
        self._span: tuple[int, int] | None = None
        # Shared by all the pieces.
        self._styles: dict[int, NumberStyle] = {}
        self._value_counts: dict[int, dict[str, int]] = {}

    @abstractmethod
    def _source(self) -> str:
        """SQL for the rows of the file $path."""

    @abstractmethod
    def _text(self, place: int) -> str:
        """SQL for a cell as text, '' if empty."""

    @abstractmethod
    def _failure(self, error: Exception) -> TallymarkError:
        """What to tell the user when DuckDB cannot read the file."""

    def _stored_number(self, place: int) -> str | None:
        """SQL for a cell as a float, NaN if empty, where the file holds the column as numbers."""
        return None

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        """One pass, where the first rows show all the labels and the style of the numbers; otherwise more."""
        guesses = [self._guess_spellings(place, form) for place, form in wanted]
        fetched = self._select(
            [
                self._guess_number(place) if spellings is None else self._code(place, spellings, f"labels{number}")
                for number, ((place, _), spellings) in enumerate(zip(wanted, guesses, strict=True))
            ]
        )
        columns = []
        for (place, form), spellings, values in zip(wanted, guesses, fetched, strict=True):
            if spellings is None:
                columns.append(self._numbers(place, values))
            elif not len(values) or values.max() < len(spellings):
                columns.append(Column(self.names[place], Coded(values, spellings)))
            elif (coded := self.coded(place)) is not None:
                columns.append(Column(self.names[place], coded))
            else:
                columns.append(self._many_numbers(place, form))
        return columns

    def read_as_names(self, place: int) -> Column:
        coded = self.coded(place)
        return Column(
            self.names[place], code_text(self._select([self._text(place)])[0].tolist()) if coded is None else coded
        )

    def estimated_rows(self) -> int:
        with self._path.open("rb") as file:
            start = file.read(_BYTES_SAMPLED)
        return self._path.stat().st_size * max(start.count(b"\n"), start.count(b"}")) // max(len(start), 1)

    def ready_for_pieces(self) -> int:
        if self._seekable is None:
            path = self._saved.request.workspace.new_path()
            self._parameters["copy"] = str(path)
            (rows,) = self._run(lambda rows: f"COPY (SELECT * FROM {rows}) TO $copy (FORMAT parquet)")
            self._seekable = path, int(rows[0])
        return self._seekable[1]

    def piece(self, start: int, stop: int) -> Self:
        assert self._seekable
        piece = copy.copy(self)
        vars(piece).pop("_first_rows", None)
        piece._path, piece._span, piece.first_position = self._seekable[0], (start, stop), start
        piece._read, piece._spellings = {}, {}
        return piece

    def style_of_whole(self, place: int) -> Callable[[], NumberStyle] | None:
        return partial(self._style_of_all, place) if self._span and not self._stored_number(place) else None

    def _style_of_all(self, place: int) -> NumberStyle:
        if place not in self._styles:
            whole, text = self._whole(), self._text(place)
            examples, rows = whole._select([f"min({text})", "count(*)"], f"GROUP BY {kind_of_cell(text)} ORDER BY 1")
            cells = dict(zip(examples.tolist(), rows.tolist(), strict=True))
            self._styles[place] = settle_style(cells, self.rules.decimal)
        return self._styles[place]

    def _rows(self) -> str:
        if self._span is None:
            return self._source()
        start, stop = self._span
        rows = "read_parquet($path, hive_partitioning = false, file_row_number = true)"
        return self._named(f"(FROM {rows} WHERE file_row_number >= {start} AND file_row_number < {stop})")

    def _named(self, rows: str) -> str:
        return rows

    def store_ids(self, places: Sequence[int], store: IdStore) -> None:
        store.add([self._text(place) for place in places], self._run)

    def coded(self, place: int) -> Coded | None:
        """None if there are too many distinct values for labels."""
        spellings = self._all_spellings(place)
        return None if spellings is None else Coded(self._select([self._code(place, spellings)])[0], spellings)

    def cell(self, place: int, position: int) -> str:
        return str(self._select([self._text(place)], f"LIMIT 1 OFFSET {position}")[0][0])

    def first_cells(self, place: int) -> list[str]:
        return list(self._first_rows[place].tolist())

    def rows_by_value(self, place: int) -> dict[str, int]:
        if place not in self._value_counts:
            values, rows = self._whole()._spellings_in(place, "")
            self._value_counts[place] = dict(zip(values.tolist(), rows.tolist(), strict=True))
        return self._value_counts[place]

    def _whole(self) -> Self:
        return self.piece(0, self.ready_for_pieces()) if self._span else self

    def _head_cells(self, place: int) -> Coded:
        return code_text(self.first_cells(place))

    @cached_property
    def _first_rows(self) -> list[NDArray[Any]]:
        return self._select([self._text(place) for place in range(len(self.names))], f"LIMIT {HEAD_ROWS}")

    def _head_style(self, place: int) -> NumberStyle:
        if self._span:
            return self._style_of_all(place)
        return settle_style(self._head_cells(place).present(), self.rules.decimal)

    def _guess_number(self, place: int) -> str:
        return self._stored_number(place) or quick_number(self._text(place), self._head_style(place).mark)

    def _numbers(self, place: int, guessed: NDArray[Any]) -> Column:
        """The guess stands if every cell kept to the style of the first rows. If not, all the cells settle it."""
        style = PLAIN if self._stored_number(place) else self._head_style(place)
        if not self._stored_number(place) and not self._guess_stands(style, guessed):
            style = self._style_of_all(place)
            (guessed,) = self._select([styled_number(self._text(place), style)])
        return Column(self.names[place], guessed, _Original(self, place, style), style=style)

    def _guess_stands(self, style: NumberStyle, guessed: NDArray[Any]) -> bool:
        if style.unit or style.must_ask or (guessed == ODD_CELL).any():
            return False
        if self.rules.decimal == "comma":
            return not style.doubtful_cell and (style.evidence == "sure" or not _has_fractions(guessed))
        if style.evidence == "sure" or not self._points_may_group:
            return True
        return not (style.doubtful_cell or _has_fractions(guessed))

    def _many_numbers(self, place: int, form: Form) -> Column:
        """A column with too many distinct values for labels must be one of numbers."""
        if form != "labels":
            column = self._numbers(place, self._select([self._guess_number(place)])[0])
            if form == "numbers" or np.count_nonzero(~np.isnan(column.numbers)) > MOST_CLASSES / 2:
                return column
        raise self.too_many_classes(self.names[place])

    def _guess_spellings(self, place: int, form: Form) -> tuple[str, ...] | None:
        """The labels to expect; None to read the column as numbers."""
        if form == "numbers" and self._stored_number(place):
            return None
        head = self.head(place)
        seen = profile(head, self.rules.missing) if form != "numbers" else None
        if seen is None and not (head.is_boolean and any(head.coded.spellings)):
            return None
        if form == "either" and seen and seen.fractions and seen.many:
            return None
        first = tuple(dict.fromkeys(("", *self._head_cells(place).spellings)))
        if len(first) <= _FEW_SPELLINGS:
            return first
        if (spellings := self._all_spellings(place)) is None and (form == "labels" or not (seen and seen.numeric)):
            raise self.too_many_classes(self.names[place])
        return spellings

    def _all_spellings(self, place: int) -> tuple[str, ...] | None:
        if place not in self._spellings:
            self._spellings[place] = None
            for limit in (f"LIMIT {_ROWS_TO_SHOW_IDS}", ""):
                found, rows = self._spellings_in(place, limit)
                if sum(map(bool, found)) > MOST_CLASSES:
                    break
                if not limit or rows.sum() < _ROWS_TO_SHOW_IDS:
                    self._spellings[place] = tuple(sorted(found))
                    break
        return self._spellings[place]

    def _spellings_in(self, place: int, limit: str) -> list[NDArray[Any]]:
        return self._run(
            lambda rows: (
                f"SELECT cell, count(*) FROM (SELECT {self._text(place)} AS cell FROM {rows} {limit}) "
                f"GROUP BY cell LIMIT {MOST_CLASSES + 2}"
            )
        )

    def _code(self, place: int, spellings: tuple[str, ...], name: str = "labels") -> str:
        """SQL for a cell's place among the spellings. A few may be a guess: one past the last then marks any other."""
        if len(spellings) <= _FEW_SPELLINGS:
            self._connection.execute(f"SET VARIABLE {name} = ?::VARCHAR[]", [list(spellings)])
            position = f"list_position(getvariable('{name}'), {self._text(place)})"
            return f"coalesce({position} - 1, {len(spellings)})::UTINYINT"
        # A long list must be complete: each cell that a large enum lacks costs DuckDB tens of microseconds.
        self._connection.execute(f"DROP TYPE IF EXISTS {name}")
        self._connection.execute(f"CREATE TYPE {name} AS ENUM (SELECT unnest(?::VARCHAR[]))", [list(spellings)])
        return f"enum_code({self._text(place)}::{name})::INTEGER"

    def _select(self, expressions: Sequence[str], ending: str = "") -> list[NDArray[Any]]:
        selected = ", ".join(f"{expression} AS v{number}" for number, expression in enumerate(expressions))
        return self._run(lambda rows: f"SELECT {selected} FROM {rows} {ending}")

    def _run(self, statement: Callable[[str], str]) -> list[NDArray[Any]]:
        """`statement` is given the SQL of the rows, which a second try may change."""
        sql = statement(self._rows())
        # DuckDB takes every path for a pattern, and refuses parameters that the statement does not use.
        known = self._parameters | {"path": glob.escape(str(self._path))}
        parameters = {name: known[name] for name in re.findall(r"\$([a-z]\w*)", sql)}
        try:
            return list(self._connection.execute(sql, parameters).fetchnumpy().values())
        except (duckdb.Error, UnicodeDecodeError) as error:
            for number in OUT_OF_ROOM:
                if os.strerror(number) in str(error):
                    raise OSError(number, "") from None
            if isinstance(error, duckdb.OutOfMemoryException):
                raise OptionError("too_little_memory", source=self.title) from None
            raise self._failure(error) from None


@dataclass(frozen=True)
class _Original:
    table: DuckTable
    place: int
    style: NumberStyle

    def coded(self) -> Coded:
        if (coded := self.table.coded(self.place)) is None:
            raise self.table.too_many_classes(self.table.names[self.place])
        return respelled(coded, self.style, self.table.rules)

    def cell(self, position: int) -> str:
        return self.table.cell(self.place, position)


def _has_fractions(values: NDArray[Any]) -> bool:
    return bool((np.floor(values) < values).any())
