"""A confusion matrix with whatever its source says about its sides, and the checks that every source shares."""

import re
from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError
from tallymark.core.labels import label_key
from tallymark.data.rows.screening import LARGEST_COUNT

_TOTAL_NAMES = {"all", "total", "totals", "grand total", "sum", "σ", "итого", "всего", "общий итог", "сумма"}
_TOTAL_PHRASE = re.compile(
    r"(?i)(row|column|col\.?) (totals?|sums?)|total result|итог|итог результат|(итого|всего) по .*"
)


@dataclass(frozen=True, eq=False)
class Grid:
    cells: Floats
    # A labelled table names the classes of its rows and columns, and may say which side is which.
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None
    rows_are: str | None = None


def check_size(cells: Floats) -> None:
    if not cells.any():
        raise DataError("matrix_empty")
    if cells.max() >= LARGEST_COUNT or cells.sum() >= LARGEST_COUNT:
        raise DataError("matrix_too_large", limit=LARGEST_COUNT)


def check_labels(labels: list[str]) -> None:
    if "" in labels or len(set(map(label_key, labels))) < len(labels):
        raise DataError("matrix_labels_repeat", labels=labels)


def is_total(label: str) -> bool:
    return label.strip().lower().rstrip(":") in _TOTAL_NAMES or bool(_TOTAL_PHRASE.fullmatch(label.strip()))


def ends_in_totals(cells: Floats) -> bool:
    return bool(np.allclose(cells[:-1].sum(axis=0), cells[-1], rtol=1e-9, atol=0))
