"""The line on which each row of a text file starts, kept small as most rows simply follow the one before."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Integers


@dataclass(frozen=True, eq=False)
class LineNumbers:
    # From each of these positions on, a row's line is its position plus the shift.
    starts: Integers
    shifts: Integers

    @classmethod
    def of(cls, lines: Iterable[int]) -> LineNumbers:
        """`lines` has each row's in turn. The rows after its last follow one another."""
        starts, shifts = array("q"), array("q")
        for position, line in enumerate(lines):
            if not shifts or line - position != shifts[-1]:
                starts.append(position)
                shifts.append(line - position)
        return cls(np.array(starts, np.int64), np.array(shifts, np.int64))

    def at(self, positions: Integers) -> Integers:
        return positions + self.shifts[self.starts.searchsorted(positions, "right") - 1]
