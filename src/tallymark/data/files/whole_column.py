"""A column of a whole file, which may be too long for memory and so is looked at a block of rows at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import Coded
from tallymark.core.kernels.parallel import blocks
from tallymark.data.numbers.numerals import PLAIN, NumberStyle
from tallymark.data.tables.column import Column, Original

# Four row groups of a Parquet file that DuckDB wrote.
BLOCK_ROWS = 4 * 122_880


class Values(Protocol):
    """One value for each row of a file: an array, or something that gives any slice of one."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> NDArray[Any]: ...


@dataclass(frozen=True, eq=False)
class Computed:
    """Values that are read or worked out only when a slice of them is asked for."""

    length: int
    of_rows: Callable[[slice], NDArray[Any]]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        start, stop, _ = rows.indices(self.length)
        return self.of_rows(slice(start, stop))


def spans(length: int) -> list[slice]:
    return blocks(length, BLOCK_ROWS)


def blocks_of(values: Values) -> Iterator[NDArray[Any]]:
    return (values[rows] for rows in spans(len(values)))


def on_disk(values: Values, path: Path) -> Values:
    """Writes numbers to a file as they lie in memory, so that reading a slice of them is no more than a copy."""
    dtype = values[:0].dtype
    with path.open("wb") as file:
        for block in blocks_of(values):
            file.write(np.ascontiguousarray(block).data)

    def read(rows: slice) -> NDArray[Any]:
        return np.fromfile(path, dtype, rows.stop - rows.start, offset=rows.start * dtype.itemsize)

    return Computed(len(values), read)


def rows_where(mask: Values) -> Integers:
    found = [np.flatnonzero(mask[rows]) + rows.start for rows in spans(len(mask))]
    return np.concatenate([np.empty(0, np.int64), *found])


def rows_within(indices: Integers, rows: slice) -> Integers:
    """Those of the ascending indices that lie in the slice, counted from its start."""
    first, last = indices.searchsorted([rows.start, rows.stop])
    return np.asarray(indices[first:last] - rows.start)


def values_at(values: Values, indices: Integers) -> NDArray[Any]:
    """The indices must ascend. Only the blocks that hold one are read."""
    found = [values[rows][own] for rows in spans(len(values)) if len(own := rows_within(indices, rows))]
    return np.concatenate(found) if found else values[:0]


@dataclass(frozen=True, eq=False)
class WholeColumn:
    name: str
    # Indices into `spellings`, or else numbers.
    values: Values
    # None if the column was read as numbers.
    spellings: Sequence[str] | None = None
    style: NumberStyle = PLAIN
    # For a column of numbers, this gives the text of a slice of its rows.
    original: Callable[[slice], Original] | None = None
    # The number of rows with each spelling.
    rows_by_code: Integers | None = None

    @classmethod
    def of(cls, column: Column) -> WholeColumn:
        """A column that is in memory."""
        if isinstance(data := column.data, Coded):
            return cls(column.name, data.codes, data.spellings, column.style, rows_by_code=data.rows_by_code)
        return cls(column.name, column.numbers, style=column.style)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> Column:
        if self.spellings is not None:
            return Column(self.name, Coded(self.values[rows], self.spellings), style=self.style)
        return Column(self.name, self.values[rows], self.original(rows) if self.original else None, style=self.style)

    @cached_property
    def distinct(self) -> Column:
        """A column with one row for each spelling."""
        assert self.spellings is not None
        return Column(self.name, Coded(np.arange(len(self.spellings)), self.spellings), style=self.style)

    @cached_property
    def counts(self) -> Integers:
        """The number of rows with each spelling."""
        if self.rows_by_code is not None:
            return self.rows_by_code
        counts = (self[rows].coded.rows_by_code for rows in spans(len(self)))
        return sum(counts, np.zeros(len(self.distinct), np.int64))

    def present(self) -> dict[str, int]:
        """The spellings that occur, with their numbers of rows."""
        counts = zip(self.distinct.coded.spellings, self.counts.tolist(), strict=True)
        return {text: rows for text, rows in counts if rows}

    def numbers(self, rows: slice) -> Floats:
        values = self.values[rows]
        return values if self.spellings is None else self.distinct.numbers[values]

    def respelled(self, distinct: Column) -> WholeColumn:
        """`distinct` is what has become of `self.distinct`, in which some spellings may now be one."""
        recoding, spellings = distinct.coded.codes, distinct.coded.spellings
        if len(spellings) == len(recoding):
            return replace(self, spellings=spellings, style=distinct.style, rows_by_code=self.counts)
        codes = Computed(len(self), lambda rows: recoding[self.values[rows]])
        counts = np.bincount(recoding, self.counts, len(spellings)).astype(np.int64)
        return WholeColumn(self.name, codes, spellings, distinct.style, rows_by_code=counts)
