"""A column of labels as the kernels take it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.kernels.parallel import BLOCK, in_blocks

# Up to this many spellings, a pass over one-byte codes for each is quicker than `bincount`, which widens them first.
_FEW_SPELLINGS = 8
_NOT_WORTH_COMPACTING = 32


@dataclass(frozen=True, eq=False)
class Coded:
    """Each row holds the index of its raw spelling. The spellings are distinct, unless they are `LabelSets`.

    Some may have no row.
    """

    codes: Integers
    spellings: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Integers | slice) -> "Coded":
        return Coded(self.codes[rows], self.spellings)

    @cached_property
    def rows_by_code(self) -> Integers:
        size = len(self.spellings)
        if size <= _FEW_SPELLINGS and self.codes.itemsize == 1:
            return np.array([np.count_nonzero(self.codes == code) for code in range(size)], np.int64)
        parts = in_blocks(lambda rows: np.bincount(self.codes[rows], minlength=size), len(self), max(BLOCK, 4 * size))
        return sum(parts, np.zeros(size, np.int64))

    def present(self) -> dict[str, int]:
        """The spellings that occur, with their numbers of rows."""
        return {text: rows for text, rows in zip(self.spellings, self.rows_by_code.tolist(), strict=True) if rows}


def rows_of_each(codes: Integers, sizes: Integers | None = None) -> list[Integers]:
    """The rows of each code in turn. `sizes` are their numbers, if those are known."""
    sizes = np.bincount(codes) if sizes is None else sizes
    # On integers of 16 bits or fewer, NumPy's stable sort is a radix sort.
    narrow = codes.astype(np.min_scalar_type(len(sizes)))
    return np.split(np.argsort(narrow, kind="stable"), np.cumsum(sizes)[:-1])


def joined(parts: Sequence[Coded]) -> Coded:
    """The columns one after another."""
    indices: dict[str, int] = {}
    codes = [
        np.array([indices.setdefault(text, len(indices)) for text in part.spellings], np.int32)[part.codes]
        for part in parts
    ]
    return Coded(np.concatenate(codes), tuple(indices))


def compacted(column: Coded) -> Coded:
    """Without the spellings that no row has, where those may be many."""
    if len(column.spellings) <= _NOT_WORTH_COMPACTING:
        return column
    used, codes = np.unique(column.codes, return_inverse=True)
    return Coded(codes.astype(np.int32), tuple(column.spellings[code] for code in used.tolist()))
