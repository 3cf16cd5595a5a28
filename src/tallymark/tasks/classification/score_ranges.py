"""Each score column dealt into ranges."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.scores import ScoreColumns
from tallymark.core.arrays import Floats
from tallymark.core.dataset import Dataset
from tallymark.core.ranges import WHOLE, Column, Ranges, Sides, Values, in_ranges
from tallymark.data.parts.summary import Summary


class ScoreRanges:
    """Deals a class's column into ranges, with its own rows on one side and all the others on the other."""

    def __init__(
        self, rows: Dataset[Rows], columns: ScoreColumns, support: Floats, summary: Summary, parts: int
    ) -> None:
        self.rows, self.columns, self.support = rows, columns, support
        self._sample, self._parts = summary.sampled, parts
        self._kept: dict[int, Ranges] = {}

    @property
    def has_third_side(self) -> bool:
        """For the mean area over pairs of classes, the others come once more with every class given equal weight."""
        return self.columns.has_probabilities and int(np.count_nonzero(self.support[WHOLE])) > 2

    @contextmanager
    def of_classes(self, indices: Sequence[int]) -> Iterator[Callable[[int], Ranges]]:
        """It gives the ranges of any of these classes. Those that are being kept are not dealt again."""
        new = {index: at for at, index in enumerate(index for index in indices if index not in self._kept)}
        columns = [Column(partial(_sides, index, self.has_third_side), self._sample_of(index)) for index in new]
        arrange = partial(_with_evened, self.support) if self.has_third_side else None
        with in_ranges(self.rows, columns, self._parts, len(self.support), True, arrange) as ranges_of:
            yield lambda index: ranges_of(new[index]) if index in new else self._kept[index]

    @contextmanager
    def kept_for(self, index: int) -> Iterator[Ranges]:
        """One class's ranges, which are shared with whatever else needs them meanwhile."""
        with self.of_classes([index]) as ranges_of:
            self._kept[index] = ranges_of(index)
            try:
                yield self._kept[index]
            finally:
                del self._kept[index]

    def _sample_of(self, index: int) -> Floats | None:
        if self._sample is None:
            return None
        return np.asarray(self.columns.oriented(self._sample.numbers[self.columns.columns[index]]))


def _sides(index: int, with_classes: bool, rows: Rows) -> Sides:
    classes = rows.truth if with_classes else None
    values = Values(rows.scores_of(index), rows.weights, rows.batch.equal_cases, rows.segments, classes)
    return values.sorted_by_side(rows.is_of_class(index))


def _with_evened(support: Floats, group: int, sides: Sides) -> Sides:
    others = sides[1]
    weights = (1 if others.weights is None else others.weights) / support[group][others.classes]
    return *sides, Values(others.numbers, weights, is_sorted=others.is_sorted)
