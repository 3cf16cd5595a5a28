"""A ready confusion matrix: typed as text, saved in a file, or passed as rows of numbers or as a labelled table."""

import os
import re
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.batch import WEIGHT, Batch, Key
from tallymark.core.errors import DataError, OptionError
from tallymark.core.labels import number_in, spelling_of
from tallymark.core.options import Options
from tallymark.core.text import Message, Notice
from tallymark.data.files import STANDARD_INPUT, Request, identities, open_grid
from tallymark.data.files.streams import Spooled
from tallymark.data.matrix.grid import Grid, check_labels, check_size, ends_in_totals, is_total
from tallymark.data.reading import Reading
from tallymark.data.roles.names import ROLES, has_usual_name
from tallymark.data.rows.respelling import Respelling
from tallymark.data.tables.column import coded_as
from tallymark.data.tables.memory import as_table, has_default_names, is_numbered, library_of
from tallymark.data.tables.opening import refuse_unused
from tallymark.data.tables.workspace import Workspace
from tallymark.data.whole import Whole

_FILE_NAME = re.compile(r"[^;\n]*\.[^\W\d_]\w{1,7}")


def read_matrix(options: Options) -> tuple[Batch, tuple[str, ...] | None, Reading]:
    """The filled cells as counted rows, and the labels in their order if that is known."""
    options.refuse(
        *ROLES, "probability", "probabilities", "threshold", "missing", "truth_file", "by", "cluster", beside="--matrix"
    )
    options.refuse("where", "score_of", "no_header", beside="--matrix")
    if options.task == "regression":
        raise OptionError("options_conflict", option="--task regression", other="--matrix")
    reading = Reading(Message("places.matrix"), None)
    grid = _from_file(options, reading) if _names_file(options.matrix) else _grid(options.matrix)
    refuse_unused(options, reading.files)
    cells, labels = grid.cells, options.labels
    whole = bool((np.floor(cells) == cells).all())
    reading.rows_read, reading.weighted = int(cells.sum()) if whole else None, not whole
    if not whole:
        reading.notices.append(Notice.of("matrix_not_counts"))

    respelling = Respelling(options, None, Whole())
    rows, columns = (list(map(respelling.of_label, axis)) for axis in _axes(grid, options.labels))
    reading.notes += respelling.notes()
    if options.labels is None and rows == columns:
        labels = tuple(dict.fromkeys(rows))
    if options.labels is None and grid.row_labels is None:
        reading.inferred.add("labels")
        reading.notes.append(Message("report.note.matrix_labels", labels=rows))
    adds_up = len(cells) > 2 and ends_in_totals(cells) and ends_in_totals(cells.T)
    if adds_up or is_total(rows[-1]) or is_total(columns[-1]):
        reading.notices.append(Notice.of("matrix_may_have_totals"))

    rows_are = options.rows or grid.rows_are or "truth"
    if options.rows is None:
        reading.inferred.add("rows")
    elif reading.files and grid.rows_are not in (None, rows_are):
        reading.notices.append(Notice.of("matrix_captions_overruled"))
    by_captions = "_by_captions" if reading.files and grid.rows_are and options.rows is None else ""
    reading.notes.insert(0, Message(f"report.note.matrix_rows_{rows_are}{by_captions}"))
    if rows_are == "predicted":
        rows, columns, cells = columns, rows, cells.T
    truth, predicted = np.nonzero(cells)
    keys: dict[str, Key] = {"truth": coded_as(truth, rows), "predicted": coded_as(predicted, columns)}
    amounts = cells[truth, predicted].astype(np.float64)
    return Batch(keys, {"cases": amounts}) if whole else Batch(keys | {WEIGHT: amounts}), labels, reading


def _names_file(matrix: Any) -> bool:
    """Text that is all numbers is a typed matrix, even if a file has that name."""
    if isinstance(matrix, os.PathLike | Spooled):
        return True
    if not isinstance(matrix, str):
        return False
    if matrix != STANDARD_INPUT and all(number_in(cell) is not None for row in _typed_rows(matrix) for cell in row):
        return False
    return matrix == STANDARD_INPUT or bool(identities(matrix) or _FILE_NAME.fullmatch(matrix))


def _from_file(options: Options, reading: Reading) -> Grid:
    from tallymark.data.matrix.matrix_file import saved_grid

    with Workspace() as workspace:
        records, account = open_grid(os.fspath(options.matrix), Request.of(options, "matrix", (), workspace))
    reading.source = account.title
    if account.matrices > 1:
        reading.notices.append(Notice.of("several_matrices", count=account.matrices, row=records[0].row))
    grid, header_row = saved_grid(records, account.delimiter == " ", options, reading)
    reading.files = [replace(account, header_row=header_row)]
    return grid


def _axes(grid: Grid, labels: tuple[str, ...] | None) -> tuple[list[str], list[str]]:
    """The classes of the rows and of the columns. `labels` names those of a matrix that has no names of its own."""
    height, width = grid.cells.shape
    given = list(labels or map(str, range(height)))
    rows, columns = grid.row_labels or given, grid.column_labels or given
    if rows == columns and height != width:
        raise DataError("matrix_not_square", rows=height, columns=width)
    if len(rows) != height:
        raise OptionError("matrix_label_count", labels=len(rows), classes=height)
    return rows, columns


def _grid(matrix: Any) -> Grid:
    if isinstance(matrix, str):
        return Grid(_cells(_typed_rows(matrix)))
    if library_of(matrix) == "pandas" and matrix.ndim == 2:
        return _labelled_grid(matrix)
    if table := as_table(matrix):
        columns = [column.numbers for column in table.read([(index, "numbers") for index in range(len(table.names))])]
        names = None if has_default_names(matrix) else list(table.names)
        return Grid(_cells(columns).T, names, names)
    return Grid(_cells(matrix))


def _typed_rows(text: str) -> list[list[str]]:
    """Rows end at a semicolon, a line end or a closing bracket, so a matrix printed by Python can be pasted."""
    lines = [line.strip(" \t\r,[") for line in re.split(r"[;\n\]]", text)]
    # Where spaces part the cells, a comma inside one (1,5 or 1,000) parts nothing.
    separator = r"\s*,\s+|\s+" if any(re.search(r"\d\s+[-\d]", line) for line in lines) else r"\s*,\s*|\s+"
    return [re.split(separator, line) for line in lines if line]


def _cells(rows: Any) -> Floats:
    cells: Floats
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "iuf":
        rows = np.asarray(rows)
        cells = rows.astype(np.float64)
    else:
        rows = list(rows) if np.iterable(rows) else [rows]
        if not all(np.iterable(row) and not isinstance(row, str | Mapping | Set) for row in rows):
            raise DataError("not_a_matrix")
        rows = [list(row) for row in rows]
        for number, row in enumerate(rows, 1):
            if len(row) != len(rows[0]):
                raise DataError("matrix_ragged", row=number, found=len(row), expected=len(rows[0]))
        cells = np.array([[number_in(spelling_of(cell)) for cell in row] for row in rows], np.float64)
    for wrong, code in ((~np.isfinite(cells), "matrix_not_a_number"), (cells < 0, "matrix_negative")):
        if wrong.any():
            row, column = np.argwhere(wrong)[0].tolist()
            raise DataError(code, row=row + 1, column=column + 1, value=str(rows[row][column]))
    check_size(cells)
    return cells


def _labelled_grid(frame: Any) -> Grid:
    """A pandas table such as `crosstab` gives: matched by name, with or without margins of totals."""
    cells = _cells(frame.to_numpy())
    rows, columns = (list(map(spelling_of, axis)) for axis in (frame.index, frame.columns))
    rows_are = None
    if has_usual_name(frame.index.name, "predicted") or has_usual_name(frame.columns.name, "truth"):
        rows_are = "predicted"
    if is_numbered(frame.index) or is_numbered(frame.columns):
        names = rows if not is_numbered(frame.index) else None if is_numbered(frame.columns) else columns
        return Grid(cells, names, names, rows_are)
    if is_total(rows[-1]) and ends_in_totals(cells):
        rows, cells = rows[:-1], cells[:-1]
    if is_total(columns[-1]) and ends_in_totals(cells.T):
        columns, cells = columns[:-1], cells[:, :-1]
    for labels in (rows, columns):
        check_labels(labels)
    return Grid(cells, rows, columns, rows_are)
