"""From what the user passed (a path, standard input or an object) to a table."""

import difflib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tallymark.errors import DataError, FileError, OptionError
from tallymark.sources.memory import MemoryTable, as_table
from tallymark.sources.table import Table
from tallymark.text import Message

STANDARD_INPUT = "-"
_PARQUET_MARK = b"PAR1"


@contextmanager
def open_table(data: Any) -> Iterator[Table]:
    """The table can be read again and again until the block ends."""
    if data is None:
        yield MemoryTable({}, [])
    elif isinstance(data, str | os.PathLike):
        with tempfile.TemporaryDirectory(prefix="tallymark-") as scratch:
            yield from _open_file(os.fspath(data), Path(scratch))
    elif table := as_table(data):
        yield table
    else:
        raise DataError("not_a_table", kind=type(data).__name__)


def expanded(name: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises on a name such as "~draft.csv"


def _open_file(name: str, scratch: Path) -> Iterator[Table]:
    # These load DuckDB, which arrays and matrices do without.
    from tallymark.sources.csv_file import CsvFile
    from tallymark.sources.parquet_file import ParquetFile

    if not name or (name == STANDARD_INPUT and sys.stdin is None):
        raise OptionError("no_input")
    title = Message("places.standard_input") if name == STANDARD_INPUT else Message("places.file", name=name)
    try:
        path = _rereadable(name, scratch)
        with path.open("rb") as file:
            start = file.read(len(_PARQUET_MARK))
    except FileNotFoundError:
        raise _no_such_file(name) from None
    except IsADirectoryError:
        raise FileError("folder_for_file", file=title) from None
    except OSError as error:
        raise FileError("unreadable_file", file=title, cause=error.strerror or str(error)) from None
    is_parquet = start == _PARQUET_MARK or name.lower().endswith(".parquet")
    with (ParquetFile if is_parquet else CsvFile)(path, title, scratch) as table:
        yield table


def _rereadable(name: str, scratch: Path) -> Path:
    """A pipe gives its bytes only once, so they are kept in a file."""
    path, spool = expanded(name), scratch / "input"
    if name != STANDARD_INPUT and path.is_file():
        return path.resolve()
    with spool.open("wb") as kept:
        if name == STANDARD_INPUT:
            shutil.copyfileobj(sys.stdin.buffer, kept)
        else:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, kept)
    return spool


def _no_such_file(name: str) -> FileError:
    path = Path(name)
    neighbours = [entry.name for entry in path.parent.glob("*")]
    if nearest := difflib.get_close_matches(path.name, neighbours, n=1):
        return FileError("no_such_file_near", file=name, nearest=str(path.with_name(nearest[0])))
    return FileError("no_such_file", file=name)
