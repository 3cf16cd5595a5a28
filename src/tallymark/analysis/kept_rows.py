"""The rows behind the metrics, kept so that their work can be shown and a workbook can hold them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import Coded
from tallymark.core.labels import Classes
from tallymark.core.text import Message
from tallymark.data import LabelRows, Reading, ValueRows

# A report that outlives its input copies all its rows up to this many numbers, and past that only the first few.
MOST_KEPT_NUMBERS = 2**21
FEW_ROWS = 20
# A workbook holds no more rows than this, and nothing else needs predicted labels row by row.
MOST_ROWS_IN_WORKBOOK = 10_000
# Finding a row's line in a text file means reading the file up to it.
_MOST_ROWS_LOOKED_UP = 10_000


@dataclass(frozen=True, eq=False)
class KeptRows:
    # Each row's true value, or the place of its true class.
    truth: NDArray[Any]
    # A line for the predicted value, or for each score column.
    model: Floats
    weights: Floats | None
    # How many rows were used, which may be more than are here.
    count: int
    name: Callable[[int], Message]
    # The place of each row's predicted class.
    predicted: Integers | None = None

    @property
    def is_whole(self) -> bool:
        return len(self.truth) == self.count


@dataclass(frozen=True)
class Numbering:
    key: str
    field: str
    first: int

    def __call__(self, row: int) -> Message:
        return Message(self.key, **{self.field: self.first + row})


def keep_values(rows: ValueRows, reading: Reading, lasting: bool) -> KeptRows:
    return _keep(rows, rows.truth.__getitem__, rows.predicted[np.newaxis], reading, lasting)


def keep_classes(rows: LabelRows, classes: Classes, reading: Reading, lasting: bool) -> KeptRows | None:
    def places(labels: Coded, part: slice) -> Integers:
        found = classes.places(labels.spellings)
        return np.array(found, np.min_scalar_type(max(found)))[labels.codes[part]]

    fits_workbook = len(rows.truth) <= MOST_ROWS_IN_WORKBOOK
    if rows.scores is None and not fits_workbook:
        return None
    scores = np.empty((0, len(rows.truth))) if rows.scores is None else rows.scores
    kept = _keep(rows, lambda part: places(rows.truth, part), scores, reading, lasting)
    if rows.predicted is None or not fits_workbook:
        return kept
    return replace(kept, predicted=places(rows.predicted, slice(len(kept.truth))))


def _keep(
    rows: LabelRows | ValueRows,
    truth_of: Callable[[slice], NDArray[Any]],
    model: Floats,
    reading: Reading,
    lasting: bool,
) -> KeptRows:
    """Rows that are `lasting` depend neither on the open input nor on arrays that the caller may yet change."""
    count = len(rows.truth)
    kept = slice(FEW_ROWS if lasting and model.size > MOST_KEPT_NUMBERS else count)
    truth = truth_of(kept)
    weights = None if rows.weights is None else rows.weights[kept]

    def name(row: int) -> Message:
        return rows.place(row)[1]

    if not lasting:
        return KeptRows(truth, model, weights, count, name)
    names = _lasting_names(name, len(truth), bool(reading.files))
    return KeptRows(truth.copy(), model[:, kept].copy(), None if weights is None else weights.copy(), count, names)


def _lasting_names(name: Callable[[int], Message], count: int, in_file: bool) -> Callable[[int], Message]:
    if not in_file or count <= _MOST_ROWS_LOOKED_UP:
        first, last = name(0), name(count - 1)
        for field, number in first.details.items():
            if isinstance(number, int) and last.details == {field: number + count - 1}:
                return Numbering(first.key, field, number)
    if count <= FEW_ROWS:
        return [name(row) for row in range(count)].__getitem__
    return Numbering("places.used_row", "row", 1)
