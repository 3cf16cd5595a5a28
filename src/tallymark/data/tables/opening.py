"""From what the user passed (paths, standard input or an object) to a table."""

import os
from collections.abc import Sequence
from typing import Any

from tallymark.core.errors import DataError, FileError, OptionError
from tallymark.core.options import Options, flag
from tallymark.data.files import Identity, Request, files_named, identities, open_file, refuse_versioned_tables
from tallymark.data.files.fillers import HandMadeTable
from tallymark.data.numbers.styling import NumberRules
from tallymark.data.reading import FileAccount
from tallymark.data.roles.names import sought_names
from tallymark.data.tables.memory import MemoryTable, as_table
from tallymark.data.tables.periods import by_periods
from tallymark.data.tables.stack import Stack
from tallymark.data.tables.table import Table
from tallymark.data.tables.workspace import Workspace

Tables = tuple[Table, Table | None]


def open_tables(data: Any, options: Options, workspace: Workspace) -> Tables:
    """The table of predictions, and that of the truth if it is apart. Both can be read while the workspace lasts."""
    table = open_table(data, "data", options, workspace)
    truth = None if options.truth_file is None else open_table(options.truth_file, "truth_file", options, workspace)
    refuse_unused(options, [*table.accounts(), *(truth.accounts() if truth else ())])
    return table, truth


def paths_in(data: Any) -> list[str]:
    """Empty unless `data` is a path or a list of paths. A folder or a pattern gives the files in it."""
    items = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return []
    return [path for item in items for path in files_named(os.fspath(item))]


def refuse_unused(options: Options, files: Sequence[FileAccount]) -> None:
    """An option that would be ignored is refused, lest the user believe that it took effect."""
    uses = {
        "sheet": [file.sheet for file in files if file.option != "truth_file"],
        "truth_sheet": [file.sheet for file in files if file.option == "truth_file"],
        "encoding": [file.encoding for file in files],
        "delimiter": [file.delimiter for file in files],
        "no_header": [file.delimiter or file.sheet for file in files],
    }
    for name, values in uses.items():
        if getattr(options, name) is not None and not any(values):
            raise OptionError("no_workbook_for_option" if "sheet" in name else "no_text_for_option", option=flag(name))


def open_table(data: Any, option: str, options: Options, workspace: Workspace) -> Table:
    """`option` is the one that gave the table: "data" or "truth_file"."""
    request = Request.of(options, option, sought_names(options, option), workspace)
    parts: list[Table]
    if paths := paths_in(data):
        # A list of labels, given where the table belongs.
        if not isinstance(data, str | os.PathLike) and not any(identities(path) or "." in path for path in paths):
            raise DataError("not_a_table", kind=type(data).__name__)
        refuse_repeats(paths)
        # One file that is named outright is read wherever it lies.
        if len(paths) > 1 or os.fspath(data[0] if isinstance(data, list | tuple) else data) != paths[0]:
            refuse_versioned_tables(paths)
        parts = [open_file(path, request) for path in paths]
    elif table := MemoryTable({}, []) if data is None else as_table(data):
        parts = [table]
    else:
        raise DataError("not_a_table", kind=type(data).__name__)
    rules = NumberRules.of(options)
    for part in parts:
        part.rules = rules
    parts = [by_periods(part, request.sought, options) if isinstance(part, HandMadeTable) else part for part in parts]
    whole = parts[0] if len(parts) == 1 else Stack(parts)
    whole.rules = rules
    return whole


def refuse_repeats(paths: Sequence[str]) -> None:
    seen: set[Identity] = set()
    for path in paths:
        if identities(path) & seen:
            raise FileError("file_given_twice", file=path)
        seen |= identities(path)
