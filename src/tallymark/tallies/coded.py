"""A column of labels as the kernels take it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallymark.arrays import Integers
from tallymark.tallies.parallel import BLOCK, in_blocks


@dataclass(frozen=True, eq=False)
class Coded:
    """Each row holds the place of its raw spelling. The spellings are distinct; some may have no row."""

    codes: Integers
    spellings: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Integers) -> "Coded":
        return Coded(self.codes[rows], self.spellings)

    @cached_property
    def rows_by_code(self) -> Integers:
        size = len(self.spellings)
        parts = in_blocks(lambda rows: np.bincount(self.codes[rows], minlength=size), len(self), max(BLOCK, 4 * size))
        return sum(parts, np.zeros(size, np.int64))

    def present(self) -> dict[str, int]:
        """The spellings that occur, with their numbers of rows."""
        return {text: rows for text, rows in zip(self.spellings, self.rows_by_code.tolist(), strict=True) if rows}
