"""Read a file's columns through DuckDB, which parses on all cores and turns labels into codes.

Queries name columns by place (c0, c1, …) and take paths and labels as parameters, so users' text is never SQL.
"""

import glob
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import duckdb
import numpy as np
from numpy.typing import NDArray

from tallymark.errors import TallymarkError
from tallymark.sources.column import MOST_CLASSES, Column, code_text
from tallymark.sources.missing import MissingWords
from tallymark.sources.profile import profile
from tallymark.sources.table import HEAD_ROWS, Form, Table
from tallymark.tallies import Coded
from tallymark.text import Message

# Up to this many labels, a search through their list is quicker than hashing.
_FEW_SPELLINGS = 32


class DuckTable(Table):
    def __init__(self, path: Path, title: Message, scratch: Path) -> None:
        self.title = title
        self._path = path
        self._scratch = scratch
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": str(scratch / "spill"),
            }
        )
        self._connection.execute("SET enable_progress_bar = false")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._connection.close()
        # This is how DuckDB reports Ctrl-C.
        if isinstance(error, RuntimeError) and str(error) == "Query interrupted":
            raise KeyboardInterrupt from None

    @abstractmethod
    def _source(self) -> str:
        """SQL for the rows of the file $path, with columns c0, c1, …"""

    @abstractmethod
    def _text(self, place: int) -> str:
        """SQL for a cell as text, '' if empty."""

    @abstractmethod
    def _number(self, place: int) -> str:
        """SQL for a cell as a float, NaN if it holds no number."""

    @abstractmethod
    def _failure(self, error: Exception) -> TallymarkError:
        """What to tell the user when DuckDB cannot read the file."""

    def read(self, wanted: Sequence[tuple[int, Form]]) -> list[Column]:
        """One pass, where the labels are few and the first rows show them all; otherwise they are listed first."""
        guesses = [self._guess_spellings(place, form) for place, form in wanted]
        fetched = self._fetch([(place, guess) for (place, _), guess in zip(wanted, guesses, strict=True)])
        columns = []
        for (place, form), spellings, values in zip(wanted, guesses, fetched, strict=True):
            if spellings is None:
                columns.append(Column(self.names[place], values, _Original(self, place)))
            elif not len(values) or values.max() < len(spellings):
                columns.append(Column(self.names[place], Coded(values, spellings)))
            elif (coded := self.coded(place)) is not None:
                columns.append(Column(self.names[place], coded))
            else:
                columns.append(self._many_numbers(place, form))
        return columns

    def head(self, place: int) -> Column:
        return Column(self.names[place], code_text(self._first_rows[place].tolist()))

    def coded(self, place: int) -> Coded | None:
        """None if there are too many distinct values for labels."""
        spellings = self._all_spellings(place)
        return None if spellings is None else Coded(self._fetch([(place, spellings)])[0], spellings)

    def cell(self, place: int, position: int) -> str:
        return str(self._select([self._text(place)], f"LIMIT 1 OFFSET {position}")[0][0])

    def _many_numbers(self, place: int, form: Form) -> Column:
        """A column with too many distinct values for labels must be one of numbers."""
        if form == "either":
            (column,) = self.read([(place, "numbers")])
            if np.count_nonzero(~np.isnan(column.numbers)) > MOST_CLASSES / 2:
                return column
        raise self.too_many_classes(self.names[place])

    @cached_property
    def _first_rows(self) -> list[NDArray[Any]]:
        return self._select([self._text(place) for place in range(len(self.names))], f"LIMIT {HEAD_ROWS}")

    def _guess_spellings(self, place: int, form: Form) -> tuple[str, ...] | None:
        """The labels to expect; None to read the column as numbers."""
        if form == "numbers":
            return None
        head = self.head(place)
        if form == "either" and (seen := profile(head, MissingWords())).fractions and seen.many:
            return None
        first = tuple(dict.fromkeys(("", *head.coded.spellings)))
        return first if len(first) <= _FEW_SPELLINGS else self._all_spellings(place) or first[:_FEW_SPELLINGS]

    def _all_spellings(self, place: int) -> tuple[str, ...] | None:
        found = self._select([f"DISTINCT {self._text(place)}"], f"LIMIT {MOST_CLASSES + 2}")[0]
        return None if sum(map(bool, found)) > MOST_CLASSES else tuple(sorted(found))

    def _fetch(self, wanted: Sequence[tuple[int, tuple[str, ...] | None]]) -> list[NDArray[Any]]:
        """Numbers, or codes into the given spellings."""
        return self._select(
            [
                self._number(place) if spellings is None else self._code(place, spellings, f"labels{number}")
                for number, (place, spellings) in enumerate(wanted)
            ]
        )

    def _code(self, place: int, spellings: tuple[str, ...], name: str) -> str:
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
        return self._query(f"SELECT {selected} FROM {self._source()} {ending}")

    def _query(self, sql: str) -> list[NDArray[Any]]:
        try:
            # DuckDB takes every path for a pattern.
            result = self._connection.execute(sql, {"path": glob.escape(str(self._path))}).fetchnumpy()
        except (duckdb.Error, UnicodeDecodeError) as error:
            raise self._failure(error) from None
        return list(result.values())


@dataclass(frozen=True)
class _Original:
    table: DuckTable
    place: int

    def coded(self) -> Coded:
        if (coded := self.table.coded(self.place)) is None:
            raise self.table.too_many_classes(self.table.names[self.place])
        return coded

    def cell(self, position: int) -> str:
        return self.table.cell(self.place, position)


def number_from_text(text: str) -> str:
    """SQL that reads numbers as `number_in` does. DuckDB's own cast would take 18_24 for 1824, and it stops at a
    no-break space, which `trim` removes."""
    number = f"coalesce(TRY_CAST({text} AS DOUBLE), TRY_CAST(trim({text}) AS DOUBLE))"
    return f"coalesce(CASE WHEN NOT contains({text}, '_') THEN {number} END, 'nan'::DOUBLE)"
