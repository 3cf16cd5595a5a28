"""Whether the last row of a regression is the sum of the others, with no word to show it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.text import Message, Notice
from tallymark.data.rows.screening import Screen

# The cells of a spreadsheet are rounded.
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class _Ending:
    """Each array has an item for the truth and one for the predictions."""

    # The last row's order in the input.
    order: int
    last: Floats
    row: Message
    # Of the rows before the last: their sum, and how many are not zero.
    sums: Floats
    filled: Floats

    def __add__(self, other: _Ending) -> _Ending:
        earlier, later = sorted([self, other], key=lambda ending: ending.order)
        with np.errstate(all="ignore"):
            sums = earlier.sums + earlier.last + later.sums
        return _Ending(later.order, later.last, later.row, sums, earlier.filled + (earlier.last != 0) + later.filled)


def last_row_notices(columns: Sequence[Floats], screen: Screen) -> list[Notice]:
    whole, index = screen.whole, len(columns[0]) - 1
    if not whole.wants_remarks:
        return []
    last = np.array([values[-1] for values in columns], np.float64)
    with np.errstate(all="ignore"):
        sums = np.array([values[:-1].sum(dtype=np.float64) for values in columns])
    # Naming a row may take a pass over its file, so only one that is large enough for a total is named.
    may_be_total = (np.abs(last) >= np.abs(sums) * (1 - 2 * _TOLERANCE)).all()
    row = screen.row_name(index) if may_be_total else Message("places.some_row")
    filled = np.array([np.count_nonzero(values[:-1]) if may_be_total or whole.is_part else 0 for values in columns])
    order = int(screen.order_of(np.array([index]))[0])
    return whole.notices("last row", _Ending(order, last, row, sums, filled), _notices)


def _notices(ending: _Ending) -> list[Notice]:
    is_total = all(
        total and filled > 1 and math.isclose(total, last, rel_tol=_TOLERANCE)
        for total, last, filled in zip(ending.sums, ending.last, ending.filled, strict=True)
    )
    return [Notice.of("last_row_may_be_total", row=ending.row)] if is_total else []
