"""Records as a data frame, and as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Sequence
from importlib import import_module
from itertools import chain
from typing import IO, Any

from tallymark.core.errors import OptionError
from tallymark.core.labels import number_in
from tallymark.output.files import Streamed
from tallymark.output.tidy import COLUMNS, Record, Tables

_LIBRARIES = ("pandas", "polars")
# A spreadsheet would run a cell that starts with one of these.
_STARTS_OF_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")
# These hold numbers, even where every one of them is missing.
_NUMBERS = ("value", "low", "high", "difference", "p_value")


def to_frame(tables: Tables, table: str | None, library: str) -> Any:
    name = next(iter(tables)) if table is None else str(table)
    if name not in tables:
        raise OptionError("unknown_table", name=name, names=list(tables))
    if library not in _LIBRARIES:
        raise OptionError("unknown_library", name=str(library), names=_LIBRARIES)
    try:
        module = import_module(library)
    except ImportError:
        raise OptionError("library_not_installed", name=library) from None
    records = list(tables[name]())
    columns = {key: [record.get(key) for record in records] for key in columns_of(records) or COLUMNS.get(name, ())}
    empty = [key for key in _NUMBERS if key in columns and all(cell is None for cell in columns[key])]
    if library == "polars":
        return module.DataFrame(columns, schema_overrides=dict.fromkeys(empty, module.Float64), strict=False)
    return module.DataFrame(columns).astype(dict.fromkeys(empty, float))


def columns_of(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def to_csv(records: Iterable[Record], usual: Sequence[str] = ()) -> Streamed:
    """Unless the records are a list, the first must have every column. `usual` are the columns if there is none."""

    def write(file: IO[bytes]) -> None:
        rest = iter(records)
        first = records if isinstance(records, list) else [each for each in [next(rest, None)] if each]
        columns = columns_of(first) or usual
        # The byte-order mark is how Excel knows that the file is in UTF-8.
        with io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="") as text:
            writer = csv.writer(text)
            writer.writerow(map(_as_text, columns))
            rows = first if first is records else chain(first, rest)
            writer.writerows([_as_text(record.get(key)) for key in columns] for record in rows)

    return Streamed(write)


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.startswith(_STARTS_OF_A_FORMULA) and number_in(cell) is None
    return f"'{cell}" if is_formula else cell
