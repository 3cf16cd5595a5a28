"""The rows behind the metrics, kept so that their work can be shown and a workbook can hold them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.kinds import Y_HAT, Y
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import Expr
from tallymark.core.further import is_further, variable_of
from tallymark.core.options import MOST_ROWS_IN_WORKBOOK
from tallymark.core.text import Message
from tallymark.data.parts.summary import FEW_ROWS

# A report that outlives its input copies all its rows up to this many numbers, and past that only the first few.
MOST_KEPT_NUMBERS = 2**21
# Finding a row's line in a text file means reading the file up to it.
_MOST_ROWS_LOOKED_UP = 10_000


@dataclass(frozen=True, eq=False)
class KeptRows:
    # Each row's true value, or the index of its true class.
    truth: NDArray[Any]
    # A line for the predicted value, or for each score column.
    model: Floats
    weights: Floats | None
    # How many rows were used, which may be more than are here.
    count: int
    name: Callable[[int], Message]
    # The index of each row's predicted class.
    predicted: Integers | None = None
    # The further columns of numbers, by their keys in a batch.
    further: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return len(self.truth) == self.count

    @cached_property
    def quantities(self) -> dict[Expr, Floats]:
        """A regression's columns, by their variables."""
        further = {variable: each for role, each in self.further.items() if (variable := variable_of(role))}
        columns = {Y: self.truth, Y_HAT: self.model[0], **further}
        return {variable: each.astype(np.float64, copy=False) for variable, each in columns.items()}


@dataclass(frozen=True)
class Numbering:
    key: str
    field: str
    first: int

    def __call__(self, row: int) -> Message:
        return Message(self.key, **{self.field: self.first + row})


IN_ORDER_OF_USE = Numbering("places.used_row", "row", 1)


def keep(rows: Rows, in_file: bool, lasting: bool) -> KeptRows:
    """Rows that are `lasting` depend neither on the open input nor on arrays that the caller may yet change."""
    count, place, score_columns = len(rows), rows.batch.place, len(rows.batch.roles("score"))
    is_regression = rows.coding.classes is None
    if lasting and count * (1 if is_regression else score_columns) > MOST_KEPT_NUMBERS:
        rows = rows.take(slice(FEW_ROWS))
    model: Floats = np.empty((0, len(rows)))
    predicted = None
    if is_regression:
        model = rows.predicted[np.newaxis]
    elif score_columns:
        model = rows.batch.scores
    # Only the workbook needs predicted labels row by row.
    if not is_regression and "predicted" in rows.batch.keys and count <= MOST_ROWS_IN_WORKBOOK:
        predicted = rows.predicted
    name: Callable[[int], Message] = IN_ORDER_OF_USE if place is None else lambda row: place(row)[1]
    further = {role: rows.batch.numbers(role) for role in rows.batch.keys if is_further(role)}
    if not lasting:
        return KeptRows(rows.truth, model, rows.weights, count, name, predicted, further)
    weights = None if rows.weights is None else rows.weights.copy()
    name, further = _lasting_names(name, len(rows), in_file), {role: each.copy() for role, each in further.items()}
    return KeptRows(rows.truth.copy(), model.copy(), weights, count, name, predicted, further)


def _lasting_names(name: Callable[[int], Message], count: int, in_file: bool) -> Callable[[int], Message]:
    if not in_file or count <= _MOST_ROWS_LOOKED_UP:
        first, last = name(0), name(count - 1)
        for detail, number in first.details.items():
            if isinstance(number, int) and last.details == {detail: number + count - 1}:
                return Numbering(first.key, detail, number)
    if count <= FEW_ROWS:
        return [name(row) for row in range(count)].__getitem__
    return IN_ORDER_OF_USE
