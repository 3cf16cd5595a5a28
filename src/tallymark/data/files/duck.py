"""Read a file's columns through DuckDB, which parses on all cores and turns labels into codes.

Queries name columns by index (c0, c1, …) and take paths and labels as parameters, so users' text is never SQL.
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
    def _text(self, index: int) -> str:
        """SQL for a cell as text, '' if empty."""

    @abstractmethod
    def _failure(self, error: Exception) -> TallymarkError:
        """What to tell the user when DuckDB cannot read the file."""

    def _stored_number(self, index: int) -> str | None:
        """SQL for a cell as a float, NaN if empty, where the file holds the column as numbers."""
        return None

    def _stored_code(self, index: int, spellings: tuple[str, ...]) -> str | None:
        """SQL that does what `_code` does for a few spellings, where the column's type allows a quicker way."""
        return None

    def _whole(self) -> "DuckTable":
        """The whole file, of which this table may be a piece."""
        return self

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        return [column[:] for column in self._converted(wanted)]

    def read_as_names(self, index: int) -> Column:
        if (column := self._as_labels(index)) is not None:
            return column[:]
        return Column(self.names[index], code_text(self._select([self._text(index)])[0].tolist()))

    def store_ids(self, indices: Sequence[int], store: IdStore) -> None:
        store.add([self._text(index) for index in indices], self._run)

    def labels_in(self, index: int, rows: slice) -> Coded:
        """The text of some rows of a column that was read as numbers."""
        if (column := self._as_labels(index)) is None:
            raise self.too_many_classes(self.names[index])
        return column[rows].coded

    def cell(self, index: int, position: int) -> str:
        return str(self._select([self._text(index)], f"LIMIT 1 OFFSET {position}")[0][0])

    def first_cells(self, index: int) -> list[str]:
        return list(self._whole()._first_rows[index].tolist())

    def head(self, index: int) -> Column:
        if index not in self._heads:
            self._heads[index] = Table.head(self._whole(), index)
        return self._heads[index]

    def rows_by_value(self, index: int) -> dict[str, int]:
        if index not in self._value_counts:
            values, rows = self._whole()._spellings_in(index, "")
            self._value_counts[index] = dict(zip(values.tolist(), rows.tolist(), strict=True))
        return self._value_counts[index]

    def _converted(self, wanted: Wanted) -> list[WholeColumn]:
        """One pass, where the first rows show all the labels and the style of the numbers; otherwise more."""
        guesses = [self._guess_spellings(index, form) for index, form in wanted]
        fetched = self._fetch(
            [
                self._guess_number(index) if spellings is None else self._code(index, spellings, f"labels{number}")
                for number, ((index, _), spellings) in enumerate(zip(wanted, guesses, strict=True))
            ]
        )
        columns = []
        for (index, form), spellings, values in zip(wanted, guesses, fetched, strict=True):
            if spellings is None:
                columns.append(self._numbers(index, values))
            elif all(codes.max() < len(spellings) for codes in blocks_of(values)):
                columns.append(WholeColumn(self.names[index], values, spellings))
            elif (column := self._as_labels(index)) is not None:
                # The next piece of the file is likely to have these labels too.
                self._guesses[index, form] = tuple(dict.fromkeys((*spellings, *(column.spellings or ()))))
                columns.append(column)
            else:
                columns.append(self._many_numbers(index, form))
        return columns

    def _as_labels(self, index: int) -> WholeColumn | None:
        """None if there are too many distinct values for labels."""
        if (spellings := self._all_spellings(index)) is None:
            return None
        return WholeColumn(self.names[index], self._fetch([self._code(index, spellings)])[0], spellings)

    def _style_of_all(self, index: int) -> NumberStyle:
        if index not in self._styles:
            whole, text = self._whole(), self._text(index)
            examples, rows = whole._select([f"min({text})", "count(*)"], f"GROUP BY {kind_of_cell(text)} ORDER BY 1")
            cells = dict(zip(examples.tolist(), rows.tolist(), strict=True))
            self._styles[index] = settle_style(cells, self.rules.decimal)
        return self._styles[index]

    def _head_cells(self, index: int) -> Coded:
        return code_text(self.first_cells(index))

    @cached_property
    def _first_rows(self) -> list[NDArray[Any]]:
        return self._select([self._text(index) for index in range(len(self.names))], f"LIMIT {HEAD_ROWS}")

    def _head_style(self, index: int) -> NumberStyle:
        return settle_style(self._head_cells(index).present(), self.rules.decimal)

    def _guess_number(self, index: int) -> str:
        return self._stored_number(index) or quick_number(self._text(index), self._head_style(index).mark)

    def _numbers(self, index: int, guessed: Values) -> WholeColumn:
        """The guess stands if every cell kept to the style of the first rows. If not, all the cells settle it."""
        style = PLAIN if self._stored_number(index) else self._head_style(index)
        if not self._stored_number(index) and not self._guess_stands(style, guessed):
            style = self._style_of_all(index)
            (guessed,) = self._fetch([styled_number(self._text(index), style)])
        return WholeColumn(self.names[index], guessed, None, style, partial(_Original, self, index, style))

    def _guess_stands(self, style: NumberStyle, guessed: Values) -> bool:
        if style.unit or style.must_ask or any((numbers == ODD_CELL).any() for numbers in blocks_of(guessed)):
            return False
        if self.rules.decimal == "comma":
            return not style.doubtful_cell and (style.evidence == "sure" or not _has_fractions(guessed))
        if style.evidence == "sure" or not self._points_may_group:
            return True
        return not (style.doubtful_cell or _has_fractions(guessed))

    def _many_numbers(self, index: int, form: Form) -> WholeColumn:
        """A column with too many distinct values for labels must be one of numbers."""
        if form != "labels":
            column = self._numbers(index, self._fetch([self._guess_number(index)])[0])
            found = (np.count_nonzero(~np.isnan(numbers)) for numbers in blocks_of(column.values))
            if form == "numbers" or sum(found) > MOST_CLASSES / 2:
                return column
        raise self.too_many_classes(self.names[index])

    def _guess_spellings(self, index: int, form: Form) -> tuple[str, ...] | None:
        """The labels to expect; None to read the column as numbers."""
        if (index, form) not in self._guesses:
            self._guesses[index, form] = self._first_spellings(index, form)
        guess = self._guesses[index, form]
        if guess is None or len(guess) <= _FEW_SPELLINGS:
            return guess
        if (spellings := self._all_spellings(index)) is None:
            may_be_numbers = form == "either" and profile(self.head(index), self.rules.missing).numeric
            if not may_be_numbers:
                raise self.too_many_classes(self.names[index])
        return spellings

    def _first_spellings(self, index: int, form: Form) -> tuple[str, ...] | None:
        """The labels of the first rows; None if those rows show numbers."""
        if form == "numbers" and self._stored_number(index):
            return None
        head = self.head(index)
        seen = profile(head, self.rules.missing) if form != "numbers" else None
        if seen is None and not (head.is_boolean and any(head.coded.spellings)):
            return None
        if form == "either" and seen and seen.fractions and seen.many:
            return None
        return tuple(dict.fromkeys(("", *self._head_cells(index).spellings)))

    def _all_spellings(self, index: int) -> tuple[str, ...] | None:
        if index not in self._spellings:
            self._spellings[index] = None
            for limit in (f"LIMIT {_ROWS_TO_SHOW_IDS}", ""):
                found, rows = self._spellings_in(index, limit)
                if sum(map(bool, found)) > MOST_CLASSES:
                    break
                if not limit or rows.sum() < _ROWS_TO_SHOW_IDS:
                    self._spellings[index] = tuple(sorted(found))
                    break
        return self._spellings[index]

    def _spellings_in(self, index: int, limit: str) -> list[NDArray[Any]]:
        return self._run(
            lambda rows: (
                f"SELECT cell, count(*) FROM (SELECT {self._text(index)} AS cell FROM {rows} {limit}) "
                f"GROUP BY cell LIMIT {MOST_CLASSES + 2}"
            )
        )

    def _code(self, index: int, spellings: tuple[str, ...], name: str = "labels") -> str:
        """SQL for a cell's index among the spellings. A few may be a guess: one past the last then marks any other."""
        if len(spellings) <= _FEW_SPELLINGS:
            if quicker := self._stored_code(index, spellings):
                return quicker
            self._connection.execute(f"SET VARIABLE {name} = ?::VARCHAR[]", [list(spellings)])
            position = f"list_position(getvariable('{name}'), {self._text(index)})"
            return f"coalesce({position} - 1, {len(spellings)})::UTINYINT"
        # A long list must be complete: each cell that a large enum lacks costs DuckDB tens of microseconds.
        self._connection.execute(f"DROP TYPE IF EXISTS {name}")
        self._connection.execute(f"CREATE TYPE {name} AS ENUM (SELECT unnest(?::VARCHAR[]))", [list(spellings)])
        return f"enum_code({self._text(index)}::{name})::INTEGER"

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
    index: int
    style: NumberStyle
    rows: slice

    def coded(self) -> Coded:
        return respelled(self.table.labels_in(self.index, self.rows), self.style, self.table.rules)

    def cell(self, position: int) -> str:
        return self.table.cell(self.index, (self.rows.start or 0) + position)


def _has_fractions(values: Values) -> bool:
    return any((np.floor(numbers) < numbers).any() for numbers in blocks_of(values))
