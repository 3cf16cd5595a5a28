"""A ready confusion matrix: typed as text, or passed as rows of numbers or as a labelled table."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallymark.arrays import Floats
from tallymark.errors import DataError, OptionError
from tallymark.labels import LabelRules, label_key, number_in, spelling_of
from tallymark.options import Options
from tallymark.sources.memory import as_table, has_default_names, is_numbered, library_of
from tallymark.sources.reading import Reading
from tallymark.sources.roles import ROLES, has_usual_name
from tallymark.sources.screening import LARGEST_COUNT
from tallymark.tallies import LabelCounts
from tallymark.text import Message, Notice

_TOTAL_NAMES = {"all", "total", "sum", "σ", "итого", "всего"}


@dataclass(frozen=True, eq=False)
class _Grid:
    cells: Floats
    # A labelled table names the classes of its rows and columns, and may say which side is which.
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None
    rows_are: str | None = None


def read_matrix(options: Options) -> tuple[LabelCounts, LabelRules, Reading]:
    options.refuse(*ROLES, "probability", "probabilities", "threshold", "missing", beside="--matrix")
    if options.task == "regression":
        raise OptionError("options_conflict", option="--task regression", other="--matrix")
    grid = _grid(options.matrix)
    cells, rules = grid.cells, options.label_rules
    whole = bool((np.floor(cells) == cells).all())
    reading = Reading(Message("places.matrix"), int(cells.sum()) if whole else None, weighted=not whole)
    if not whole:
        reading.notices.append(Notice.of("matrix_not_counts"))

    rows, columns = _axes(grid, options.labels)
    if options.labels is None and rows == columns:
        rules = replace(rules, labels=tuple(rows))
    if options.labels is None and grid.row_labels is None:
        reading.inferred.add("labels")
        reading.notes.append(Message("report.note.matrix_labels", labels=rows))
    adds_up = len(cells) > 2 and _ends_in_totals(cells) and _ends_in_totals(cells.T)
    if adds_up or _is_total(rows[-1]) or _is_total(columns[-1]):
        reading.notices.append(Notice.of("matrix_may_have_totals"))

    rows_are = options.rows or grid.rows_are or "truth"
    if options.rows is None:
        reading.inferred.add("rows")
    reading.notes.insert(0, Message(f"report.note.matrix_rows_{rows_are}"))
    if rows_are == "predicted":
        rows, columns, cells = columns, rows, cells.T
    return LabelCounts.of_matrix(rows, columns, cells), rules, reading


def _axes(grid: _Grid, labels: tuple[str, ...] | None) -> tuple[list[str], list[str]]:
    """The classes of the rows and of the columns. `labels` names those of a matrix that has no names of its own."""
    height, width = grid.cells.shape
    given = list(labels or map(str, range(height)))
    rows, columns = grid.row_labels or given, grid.column_labels or given
    if rows == columns and height != width:
        raise DataError("matrix_not_square", rows=height, columns=width)
    if len(rows) != height:
        raise OptionError("matrix_label_count", labels=len(rows), classes=height)
    return rows, columns


def _grid(matrix: Any) -> _Grid:
    if isinstance(matrix, str):
        return _Grid(_cells(_typed_rows(matrix)))
    if library_of(matrix) == "pandas" and matrix.ndim == 2:
        return _labelled_grid(matrix)
    if table := as_table(matrix):
        columns = [column.numbers for column in table.read([(place, "numbers") for place in range(len(table.names))])]
        names = None if has_default_names(matrix) else list(table.names)
        return _Grid(_cells(columns).T, names, names)
    return _Grid(_cells(matrix))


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
    if not cells.any():
        raise DataError("matrix_empty")
    if cells.max() >= LARGEST_COUNT or cells.sum() >= LARGEST_COUNT:
        raise DataError("matrix_too_large", limit=LARGEST_COUNT)
    return cells


def _labelled_grid(frame: Any) -> _Grid:
    """A pandas table such as `crosstab` gives: matched by name, with or without margins of totals."""
    cells = _cells(frame.to_numpy())
    rows, columns = (list(map(spelling_of, axis)) for axis in (frame.index, frame.columns))
    rows_are = None
    if has_usual_name(frame.index.name, "predicted") or has_usual_name(frame.columns.name, "truth"):
        rows_are = "predicted"
    if is_numbered(frame.index) or is_numbered(frame.columns):
        names = rows if not is_numbered(frame.index) else None if is_numbered(frame.columns) else columns
        return _Grid(cells, names, names, rows_are)
    if _is_total(rows[-1]) and _ends_in_totals(cells):
        rows, cells = rows[:-1], cells[:-1]
    if _is_total(columns[-1]) and _ends_in_totals(cells.T):
        columns, cells = columns[:-1], cells[:, :-1]
    for labels in (rows, columns):
        if "" in labels or len(set(map(label_key, labels))) < len(labels):
            raise DataError("matrix_labels_repeat", labels=labels)
    return _Grid(cells, rows, columns, rows_are)


def _is_total(label: str) -> bool:
    return label.strip().lower() in _TOTAL_NAMES


def _ends_in_totals(cells: Floats) -> bool:
    return bool(np.allclose(cells[:-1].sum(axis=0), cells[-1], rtol=1e-9, atol=0))
