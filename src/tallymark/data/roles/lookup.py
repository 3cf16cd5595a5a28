"""Find a table's columns by name, by number or by letter."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tallymark.core.errors import ColumnError
from tallymark.core.options import flag
from tallymark.core.text.message import LONGEST_LIST
from tallymark.data.roles.names import folded, has_usual_name, names_rows, place_named, plain
from tallymark.data.tables.column import Column
from tallymark.data.tables.memory import column_of
from tallymark.data.tables.table import Table

# An index in the table, or values that were passed directly.
Pick = int | Column


def is_name(table: Table, given: Any) -> bool:
    # A pandas table may have numbers or tuples for names.
    return isinstance(given, str | int | np.integer) or (isinstance(given, tuple) and str(given) in table.names)


def pick(table: Table, role: str, given: Any, name: str | None = None) -> Pick:
    return find_column(table, str(given), role) if is_name(table, given) else column_of(name or role, given)


def find_column(table: Table, name: str, role: str) -> int:
    if not table.names:
        raise ColumnError("name_without_table", option=role, name=name)
    indices = columns_meant(table, name)
    if len(indices) > 1:
        raise repeated_column(table, indices, "repeated_column")
    if indices:
        return indices[0]
    by_plain_name = {plain(other): index for index, other in enumerate(table.names)}
    alike = [by_plain_name[each] for each in difflib.get_close_matches(plain(name), by_plain_name, LONGEST_LIST, 0)]
    nearest = [table.names[by_plain_name[each]] for each in difflib.get_close_matches(plain(name), by_plain_name, 1)]
    code = "no_such_column_near" if nearest else "no_such_column"
    columns = listed(table, alike)
    raise ColumnError(code, source=table.title, name=name, option=flag(role), nearest=nearest, columns=columns)


def repeated_column(
    table: Table, indices: Sequence[int], code: str, answer: Mapping[str, str] | None = None
) -> ColumnError:
    """In a file, columns that share a name can still be told apart by their numbers."""
    numbers = [table.first_column + index + 1 for index in indices]
    details = {
        "source": table.title,
        "name": table.names[indices[0]].strip(),
        "times": len(indices),
        "numbers": numbers,
    }
    if table.accounts():
        return ColumnError(code, answer, "repeated_column_in_file", **details)
    return ColumnError(code, None, "repeated_column", **details)


def columns_named(table: Table, name: str) -> list[int]:
    """By their exact name, or else ignoring letter case and stray spaces."""
    exact = [index for index, other in enumerate(table.names) if other.strip() == name.strip()]
    return exact or [index for index, other in enumerate(table.names) if folded(other) == folded(name)]


def columns_meant(table: Table, name: str) -> list[int]:
    """Those of this name. In a file that has none, a number or an Excel letter means the column at that place."""
    if (named := columns_named(table, name)) or not table.accounts() or (index := place_named(name.strip())) is None:
        return named
    index -= table.first_column
    return [index] if 0 <= index < len(table.names) else []


def name_for(table: Table, index: int) -> str:
    """What to type for a column: its name or, where that is empty or shared, its number."""
    name = table.names[index].strip()
    is_clear = name and columns_named(table, name) == [index]
    return name if is_clear or not table.accounts() else str(table.first_column + index + 1)


def usual_columns(table: Table, role: str, taken: Collection[int]) -> list[int]:
    return [index for index, name in enumerate(table.names) if has_usual_name(name, role) and index not in taken]


def other_columns(table: Table, taken: Collection[int]) -> list[int]:
    return [index for index, name in enumerate(table.names) if not names_rows(name) and index not in taken]


def listed(table: Table, likeliest: Iterable[int]) -> list[str]:
    """The columns for a message. Where it has no room for all, the likeliest come first."""
    indices = [index for index, name in enumerate(table.names) if name.strip()]
    if len(indices) > LONGEST_LIST:
        indices = [index for index in dict.fromkeys([*likeliest, *indices]) if table.names[index].strip()]
    return [table.names[index] for index in indices]
