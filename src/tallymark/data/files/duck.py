"""Read a file's columns through DuckDB, which parses on all cores and turns labels into codes.

Queries name columns by index (c0, c1, …) and take paths and labels as parameters, so users' text is never SQL.
"""

import glob
import os
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
from numpy.typing import NDArray

from tallymark.core.errors import OptionError
from tallymark.data.files.conversion import FEW_SPELLINGS, FileTable, Guess
from tallymark.data.files.ids_duck import DuckIds
from tallymark.data.files.number_sql import kind_of_cell, quick_number, styled_number
from tallymark.data.files.request import Saved
from tallymark.data.files.whole_column import Values
from tallymark.data.numbers.numerals import NumberStyle
from tallymark.data.tables.column import MOST_CLASSES
from tallymark.data.tables.ids import IdStore
from tallymark.data.tables.table import HEAD_ROWS
from tallymark.data.tables.workspace import OUT_OF_ROOM, Workspace


def parquet_rows(rows: slice) -> str:
    """SQL for a slice of the rows of the Parquet file $path. DuckDB reads only the row groups that hold them."""
    file = "read_parquet($path, hive_partitioning = false, file_row_number = true)"
    return f"(FROM {file} WHERE file_row_number >= {rows.start:d} AND file_row_number < {rows.stop:d})"


class DuckTable(FileTable):
    def __init__(self, saved: Saved) -> None:
        super().__init__(saved)
        self._connection = saved.request.workspace.connection
        self._parameters: dict[str, object] = {}

    @abstractmethod
    def _source(self) -> str:
        """SQL for the rows of the file $path."""

    @abstractmethod
    def _text(self, index: int) -> str:
        """SQL for a cell as text, '' if empty."""

    def _stored_number(self, index: int) -> str | None:
        """SQL for a cell as a float, NaN if empty, where the file holds the column as numbers."""
        return None

    def _stored_code(self, index: int, spellings: tuple[str, ...]) -> str | None:
        """SQL that does what `_code` does for a few spellings, where the column's type allows a quicker way."""
        return None

    def _stores_numbers(self, index: int) -> bool:
        return self._stored_number(index) is not None

    def id_store(self, workspace: Workspace) -> IdStore:
        return DuckIds(workspace)

    def store_ids(self, indices: Sequence[int], store: IdStore) -> None:
        if isinstance(store, DuckIds):
            store.add_query([self._text(index) for index in indices], self._run)
        else:
            super().store_ids(indices, store)

    def first_cells(self, index: int) -> list[str]:
        return list(self._whole()._first_rows[index].tolist())

    def _whole(self) -> "DuckTable":
        return self

    def cell(self, index: int, position: int) -> str:
        return str(self._select([self._text(index)], f"LIMIT 1 OFFSET {position}")[0][0])

    @cached_property
    def _first_rows(self) -> list[NDArray[Any]]:
        return self._select([self._text(index) for index in range(len(self.names))], f"LIMIT {HEAD_ROWS}")

    def _cells(self, index: int) -> list[str]:
        return list(self._select([self._text(index)])[0].tolist())

    def _as_guessed(self, guesses: Sequence[Guess]) -> Sequence[Values]:
        return self._fetch(
            [
                self._guess_number(index) if spellings is None else self._code(index, spellings, f"labels{number}")
                for number, (index, spellings) in enumerate(guesses)
            ]
        )

    def _in_style(self, index: int, style: NumberStyle) -> Values:
        return self._fetch([styled_number(self._text(index), style)])[0]

    def _kinds_of_cells(self, index: int) -> dict[str, int]:
        text = self._text(index)
        examples, rows = self._select([f"min({text})", "count(*)"], f"GROUP BY {kind_of_cell(text)} ORDER BY 1")
        return dict(zip(examples.tolist(), rows.tolist(), strict=True))

    def _spellings_in(self, index: int, rows: int | None = None) -> dict[str, int]:
        limit = f"LIMIT {rows:d}" if rows else ""
        cells, counts = self._run(
            lambda source: (
                f"SELECT cell, count(*) FROM (SELECT {self._text(index)} AS cell FROM {source} {limit}) "
                f"GROUP BY cell LIMIT {MOST_CLASSES + 2}"
            )
        )
        return dict(zip(cells.tolist(), counts.tolist(), strict=True))

    def _guess_number(self, index: int) -> str:
        return self._stored_number(index) or quick_number(self._text(index), self._head_style(index).mark)

    def _code(self, index: int, spellings: tuple[str, ...], name: str) -> str:
        """SQL for a cell's index among the spellings. A few may be a guess: one past the last then marks any other."""
        # For a few labels, a search through their list is quicker than hashing.
        if len(spellings) <= FEW_SPELLINGS:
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
