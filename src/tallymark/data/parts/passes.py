"""The parts of an input that can be read again, for what one pass cannot give."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from tallymark.core.arrays import Floats
from tallymark.core.dataset import Dataset
from tallymark.core.options import Options
from tallymark.data.parts.ranges import Column, Layout, Ranges, ranges_of

DEFAULT_MEMORY = 2 * 10**9
# Working on a chunk or a range takes about this much for each number in it.
_BYTES_A_NUMBER = 250
_FEWEST_ROWS, _MOST_NUMBERS = 1000, 2_000_000


def rows_at_once(options: Options, columns: int = 2) -> int:
    numbers = min((options.memory or DEFAULT_MEMORY) // _BYTES_A_NUMBER // 2, _MOST_NUMBERS)
    return max(numbers // max(columns, 2), _FEWEST_ROWS)


@dataclass(frozen=True, eq=False)
class Passes:
    parts: Dataset[Any]
    # A sample of each line of numbers.
    sample: Floats
    rows: int
    mass: float
    options: Options

    def ranges(self, column: Column, sample: Floats, layout: Layout) -> AbstractContextManager[Ranges]:
        return ranges_of(
            self.parts, column, sample, math.ceil(self.rows / rows_at_once(self.options)), layout, self.mass
        )
