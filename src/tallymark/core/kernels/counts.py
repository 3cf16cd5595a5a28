"""How much of the data has each pair of a true and a predicted class."""

from __future__ import annotations

from typing import Any

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.parallel import BLOCK, in_blocks

_MOST_DENSE_CELLS = 1 << 22


def count_cells(
    rows: Integers, columns: Integers, weights: Floats | None, shape: tuple[int, int]
) -> tuple[Integers, Integers, Floats]:
    """Add up equal (row, column) pairs, and give the non-empty cells as rows, columns and amounts."""
    height, width = shape
    # Narrow codes stay narrow until they are counted.
    kind = np.uint16 if height * width < 1 << 16 and rows.itemsize <= 2 else np.int64

    def cells_of(part: slice) -> Integers:
        cells: Integers = np.multiply(rows[part], width, dtype=kind, casting="unsafe")
        np.add(cells, columns[part], out=cells, casting="unsafe")
        return cells

    def count_block(part: slice) -> Floats | Integers:
        return np.bincount(cells_of(part), None if weights is None else weights[part], height * width)

    if height * width <= min(_MOST_DENSE_CELLS, max(len(rows), BLOCK)):
        parts = in_blocks(count_block, len(rows), max(BLOCK, 4 * height * width))
        dense = sum(parts, np.zeros(height * width))
        filled = np.flatnonzero(dense)
        amounts = dense[filled].astype(np.float64)
    elif weights is None:
        filled, counts = np.unique(cells_of(slice(None)), return_counts=True)
        amounts = counts.astype(np.float64)
    else:
        filled, indices = np.unique(cells_of(slice(None)), return_inverse=True)
        amounts = np.bincount(indices, weights).astype(np.float64)
    return filled // width, filled % width, amounts


def sums_by(indices: Any, terms: Any, size: int = 0) -> Floats:
    """The sum of the terms that have each index. With no terms, each counts as 1."""
    return np.bincount(indices, terms, size).astype(np.float64, copy=False)
