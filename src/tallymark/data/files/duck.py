"""Read a file's columns through DuckDB, which parses on all cores and turns labels into codes.

Queries name columns by place (c0, c1, …) and take paths and labels as parameters, so users' text is never SQL.
"""

import glob
import os
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from tallymark.core.errors import OptionError, TallymarkError
from tallymark.core.kernels import Coded
from tallymark.data.files.number_sql import ODD_CELL, kind_of_cell, quick_number, styled_number
from tallymark.data.files.request import Saved
from tallymark.data.files.whole_column import Values, WholeColumn, blocks_of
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


def parquet_rows(rows: slice) -> str:
    """SQL for a slice of the rows of the Parquet file $path. DuckDB reads only the row groups that hold them."""
    file = "read_parquet($path, hive_partitioning = false, file_row_number = true)"
    return f"(FROM {file} WHERE file_row_number >= {rows.start:d} AND file_row_number < {rows.stop:d})"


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
        # The pieces of a Parquet file share these.
        self._heads: dict[int, Column] = {}
        self._guesses: dict[tuple[int, Form], tuple[str, ...] | None] = {}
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

    def _stored_code(self, place: int, spellings: tuple[str, ...]) -> str | None:
        """SQL that does what `_code` does for a few spellings, where the column's type allows a quicker way."""
        return None

    def _whole(self) -> "DuckTable":
        """The whole file, of which this table may be a piece."""
        return self

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        return [column[:] for column in self._converted(wanted)]

    def read_as_names(self, place: int) -> Column:
        if (column := self._as_labels(place)) is not None:
            return column[:]
        return Column(self.names[place], code_text(self._select([self._text(place)])[0].tolist()))

    def store_ids(self, places: Sequence[int], store: IdStore) -> None:
        store.add([self._text(place) for place in places], self._run)

    def labels_in(self, place: int, rows: slice) -> Coded:
        """The text of some rows of a column that was read as numbers."""
        if (column := self._as_labels(place)) is None:
            raise self.too_many_classes(self.names[place])
        return column[rows].coded

    def cell(self, place: int, position: int) -> str:
        return str(self._select([self._text(place)], f"LIMIT 1 OFFSET {position}")[0][0])

    def first_cells(self, place: int) -> list[str]:
        return list(self._whole()._first_rows[place].tolist())

    def head(self, place: int) -> Column:
        if place not in self._heads:
            self._heads[place] = Table.head(self._whole(), place)
        return self._heads[place]

    def rows_by_value(self, place: int) -> dict[str, int]:
        if place not in self._value_counts:
            values, rows = self._whole()._spellings_in(place, "")
            self._value_counts[place] = dict(zip(values.tolist(), rows.tolist(), strict=True))
        return self._value_counts[place]

    def _converted(self, wanted: Wanted) -> list[WholeColumn]:
        """One pass, where the first rows show all the labels and the style of the numbers; otherwise more."""
        guesses = [self._guess_spellings(place, form) for place, form in wanted]
        fetched = self._fetch(
            [
                self._guess_number(place) if spellings is None else self._code(place, spellings, f"labels{number}")
                for number, ((place, _), spellings) in enumerate(zip(wanted, guesses, strict=True))
            ]
        )
        columns = []
        for (place, form), spellings, values in zip(wanted, guesses, fetched, strict=True):
            if spellings is None:
                columns.append(self._numbers(place, values))
            elif all(codes.max() < len(spellings) for codes in blocks_of(values)):
                columns.append(WholeColumn(self.names[place], values, spellings))
            elif (column := self._as_labels(place)) is not None:
                # The next piece of the file is likely to have these labels too.
                self._guesses[place, form] = tuple(dict.fromkeys((*spellings, *(column.spellings or ()))))
                columns.append(column)
            else:
                columns.append(self._many_numbers(place, form))
        return columns

    def _as_labels(self, place: int) -> WholeColumn | None:
        """None if there are too many distinct values for labels."""
        if (spellings := self._all_spellings(place)) is None:
            return None
        return WholeColumn(self.names[place], self._fetch([self._code(place, spellings)])[0], spellings)

    def _style_of_all(self, place: int) -> NumberStyle:
        if place not in self._styles:
            whole, text = self._whole(), self._text(place)
            examples, rows = whole._select([f"min({text})", "count(*)"], f"GROUP BY {kind_of_cell(text)} ORDER BY 1")
            cells = dict(zip(examples.tolist(), rows.tolist(), strict=True))
            self._styles[place] = settle_style(cells, self.rules.decimal)
        return self._styles[place]

    def _head_cells(self, place: int) -> Coded:
        return code_text(self.first_cells(place))

    @cached_property
    def _first_rows(self) -> list[NDArray[Any]]:
        return self._select([self._text(place) for place in range(len(self.names))], f"LIMIT {HEAD_ROWS}")

    def _head_style(self, place: int) -> NumberStyle:
        return settle_style(self._head_cells(place).present(), self.rules.decimal)

    def _guess_number(self, place: int) -> str:
        return self._stored_number(place) or quick_number(self._text(place), self._head_style(place).mark)

    def _numbers(self, place: int, guessed: Values) -> WholeColumn:
        """The guess stands if every cell kept to the style of the first rows. If not, all the cells settle it."""
        style = PLAIN if self._stored_number(place) else self._head_style(place)
        if not self._stored_number(place) and not self._guess_stands(style, guessed):
            style = self._style_of_all(place)
            (guessed,) = self._fetch([styled_number(self._text(place), style)])
        return WholeColumn(self.names[place], guessed, None, style, partial(_Original, self, place, style))

    def _guess_stands(self, style: NumberStyle, guessed: Values) -> bool:
        if style.unit or style.must_ask or any((numbers == ODD_CELL).any() for numbers in blocks_of(guessed)):
            return False
        if self.rules.decimal == "comma":
            return not style.doubtful_cell and (style.evidence == "sure" or not _has_fractions(guessed))
        if style.evidence == "sure" or not self._points_may_group:
            return True
        return not (style.doubtful_cell or _has_fractions(guessed))

    def _many_numbers(self, place: int, form: Form) -> WholeColumn:
        """A column with too many distinct values for labels must be one of numbers."""
        if form != "labels":
            column = self._numbers(place, self._fetch([self._guess_number(place)])[0])
            found = (np.count_nonzero(~np.isnan(numbers)) for numbers in blocks_of(column.values))
            if form == "numbers" or sum(found) > MOST_CLASSES / 2:
                return column
        raise self.too_many_classes(self.names[place])

    def _guess_spellings(self, place: int, form: Form) -> tuple[str, ...] | None:
        """The labels to expect; None to read the column as numbers."""
        if (place, form) not in self._guesses:
            self._guesses[place, form] = self._first_spellings(place, form)
        guess = self._guesses[place, form]
        if guess is None or len(guess) <= _FEW_SPELLINGS:
            return guess
        if (spellings := self._all_spellings(place)) is None:
            may_be_numbers = form == "either" and profile(self.head(place), self.rules.missing).numeric
            if not may_be_numbers:
                raise self.too_many_classes(self.names[place])
        return spellings

    def _first_spellings(self, place: int, form: Form) -> tuple[str, ...] | None:
        """The labels of the first rows; None if those rows show numbers."""
        if form == "numbers" and self._stored_number(place):
            return None
        head = self.head(place)
        seen = profile(head, self.rules.missing) if form != "numbers" else None
        if seen is None and not (head.is_boolean and any(head.coded.spellings)):
            return None
        if form == "either" and seen and seen.fractions and seen.many:
            return None
        return tuple(dict.fromkeys(("", *self._head_cells(place).spellings)))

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
            if quicker := self._stored_code(place, spellings):
                return quicker
            self._connection.execute(f"SET VARIABLE {name} = ?::VARCHAR[]", [list(spellings)])
            position = f"list_position(getvariable('{name}'), {self._text(place)})"
            return f"coalesce({position} - 1, {len(spellings)})::UTINYINT"
        # A long list must be complete: each cell that a large enum lacks costs DuckDB tens of microseconds.
        self._connection.execute(f"DROP TYPE IF EXISTS {name}")
        self._connection.execute(f"CREATE TYPE {name} AS ENUM (SELECT unnest(?::VARCHAR[]))", [list(spellings)])
        return f"enum_code({self._text(place)}::{name})::INTEGER"

    def _fetch(self, expressions: Sequence[str]) -> Sequence[Values]:
        """The value of each expression in every row."""
        return self._select(expressions)

    def _select(self, expressions: Sequence[str], ending: str = "") -> list[NDArray[Any]]:
        selected = ", ".join(f"{expression} AS v{number}" for number, expression in enumerate(expressions))
        return self._run(lambda rows: f"SELECT {selected} FROM {rows} {ending}")

    def _run(self, statement: Callable[[str], str]) -> list[NDArray[Any]]:
        """`statement` is given the SQL of the rows, which a second try may change."""
        with self._saved.stamp.unchanged():
            return self._execute(statement(self._source()), self._path)

    def _execute(self, sql: str, path: Path) -> list[NDArray[Any]]:
        # DuckDB takes every path for a pattern, and refuses parameters that the statement does not use.
        known = self._parameters | {"path": glob.escape(str(path))}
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
    rows: slice

    def coded(self) -> Coded:
        return respelled(self.table.labels_in(self.place, self.rows), self.style, self.table.rules)

    def cell(self, position: int) -> str:
        return self.table.cell(self.place, (self.rows.start or 0) + position)


def _has_fractions(values: Values) -> bool:
    return any((np.floor(numbers) < numbers).any() for numbers in blocks_of(values))
