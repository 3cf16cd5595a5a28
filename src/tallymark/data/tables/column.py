"""One column, which can be seen as labels or as numbers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Integers
from tallymark.core.floats import is_narrow
from tallymark.core.kernels import Coded
from tallymark.core.labels import label_key, spelling_of
from tallymark.data.numbers.numerals import PLAIN, NumberStyle

MOST_CLASSES = 50_000
# Whole numbers that lie this close together serve as their own codes, with no search for distinct values.
_NARROW_RANGE = 1024


class Original(Protocol):
    """The text of a column that was read as numbers."""

    def coded(self) -> Coded: ...

    def cell(self, position: int) -> str: ...


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    # Text, where "" is an empty cell; or booleans, integers or floats, where NaN is empty or unreadable.
    data: Coded | NDArray[Any]
    original: Original | None = None
    # Where each row stands in the source, once some have been left out.
    positions: Integers | None = None
    # The index, if it came as a pandas series.
    index: Any = None
    style: NumberStyle = PLAIN
    # The sizes in bytes in which its numbers were stored, where they have since been widened.
    widened_from: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def coded(self) -> Coded:
        if isinstance(self.data, Coded):
            return self.data
        if self.original is None:
            return _code_numbers(self.data)
        whole = self.original.coded()
        return whole if self.positions is None else Coded(whole.codes[self.positions], whole.spellings)

    @cached_property
    def numbers(self) -> Floats:
        """NaN where there is no number. Narrow floats keep their precision; all else becomes float64."""
        if isinstance(self.data, Coded):
            spellings = map(label_key, self.data.spellings) if self.is_boolean else self.data.spellings
            return np.array(list(map(self.style.value, spellings)), np.float64)[self.data.codes]
        return self.data.astype(self.data.dtype.type if is_narrow(self.data) else np.float64, copy=False)

    @property
    def stored_widths(self) -> frozenset[int]:
        """The sizes in bytes of its numbers in the source. Text has none."""
        if self.widened_from or isinstance(self.data, Coded) or not len(self):
            return self.widened_from
        return frozenset({self.data.itemsize if is_narrow(self.data) else 8})

    @property
    def is_boolean(self) -> bool:
        """Whether its text is TRUE and FALSE, in either language, with or without gaps."""
        words = (text.strip() for text in self.data.present()) if isinstance(self.data, Coded) else ()
        return all(not word or (word.isalpha() and label_key(word) in ("0", "1")) for word in words)

    def position(self, row: int) -> int:
        return row if self.positions is None else int(self.positions[row])

    def cell(self, row: int) -> str:
        if isinstance(self.data, Coded):
            return self.data.spellings[int(self.data.codes[row])].strip()
        return self.original.cell(self.position(row)).strip() if self.original else spelling_of(self.data[row])

    def take(self, rows: Integers) -> Column:
        data = self.data.take(rows) if isinstance(self.data, Coded) else self.data[rows]
        return replace(self, data=data, positions=rows if self.positions is None else self.positions[rows])


def coded_as(codes: Integers, values: Iterable[object]) -> Coded:
    """Codes that point into `values`, of which several may have one spelling."""
    indices: dict[str, int] = {}
    recoding = [indices.setdefault(spelling_of(value), len(indices)) for value in values]
    return Coded(codes if len(indices) == len(recoding) else np.array(recoding)[codes], tuple(indices))


def coded_days(moments: NDArray[np.datetime64]) -> Coded:
    """The day of each, as in 2026-01-31."""
    days, codes = np.unique(moments.astype("datetime64[D]").view(np.int64), return_inverse=True)
    return Coded(codes, tuple(text.replace("NaT", "") for text in days.view("datetime64[D]").astype(str).tolist()))


def as_names(column: Column) -> Column:
    """As trimmed text."""
    coded, trimmed = column.coded, tuple(map(str.strip, column.coded.spellings))
    return replace(column, data=coded if trimmed == coded.spellings else coded_as(coded.codes, trimmed))


def code_text(cells: list[str]) -> Coded:
    indices = {text: index for index, text in enumerate(dict.fromkeys(cells))}
    return Coded(np.fromiter(map(indices.__getitem__, cells), np.int32, len(cells)), tuple(indices))


def _code_numbers(values: NDArray[Any]) -> Coded:
    if values.dtype.kind == "b":
        return Coded(values.astype(np.uint8), ("False", "True"))
    low, high = (values.min().item(), values.max().item()) if len(values) else (0, 0)
    if high - low < _NARROW_RANGE and abs(low) < 2**31:
        integers = values if np.can_cast(values.dtype, np.int64) else values.astype(np.int64)
        if values.dtype.kind != "f" or np.array_equal(integers, values):
            first = 0 if low in (0, 1) else int(low)
            codes = np.subtract(integers, first, dtype=np.int64) if first else integers
            return Coded(codes, tuple(map(str, range(first, int(high) + 1))))
    distinct = np.unique(values)
    return coded_as(distinct.searchsorted(values), distinct)
