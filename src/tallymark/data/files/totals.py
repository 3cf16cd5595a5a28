"""Which rows of a hand-made table are totals. A word only raises the question: a product may be called Total too.

A row is a total if it adds up, or if it could not be data. The word alone is enough only in the last row.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Mask
from tallymark.core.kernels import Coded
from tallymark.data.numbers.numerals import is_numeral
from tallymark.data.tables.column import Column
from tallymark.data.tables.profile import FEW_VALUES

_TOTAL = "(?:grand |sub-?)?totals?|(?:общий |промежуточный )?итоги?|итого|всего"
_SUMMARY = "sum|all|overall|average|avg|mean|σ|сумма|среднее|в среднем"
_GAP, _SIGN = r"[\s\xa0]", r"[\s\xa0:.,(-]"
# A cell that may mark a total. DuckDB reads this pattern too.
MARKER = (
    f"(?is){_GAP}*(?:(?:{_TOTAL})(?:{_SIGN}.*)?|(?:{_SUMMARY})(?:{_SIGN}.{{0,20}})?"
    f"|.+{_GAP}(?:total|итог|итого){_SIGN}*)"
)
_MARKER = re.compile(MARKER)
# One that is hardly ever a name: the bare word, perhaps with a unit or a scope.
_PLAIN_MARKER = re.compile(rf"(?is)\s*(?:(?:{_TOTAL})\s*(?:[:.,(].*|\s(?:for|of|по)\s.*)?|итого\s.*)")
_SUMMARY_MARKER = re.compile(rf"(?is)\s*(?:{_SUMMARY})(?:\W.*)?")
# A subtotal sums the rows since one of this many latest totals, as groups may lie within groups.
_MOST_GROUPS = 64
# When so many marked rows on end have not added up, the word is an ordinary value of its column.
_MOST_MISSES = 200
# Shown values are rounded. A closing total may also predate an edit, and is still far above any one row.
_ROUNDING, _STALE = 1e-3, 0.05


def is_marker(text: str) -> bool:
    return _MARKER.fullmatch(text) is not None


def is_word(text: str) -> bool:
    return any(map(str.isalpha, text)) and not is_numeral(text)


@dataclass
class Totals:
    rows: list[int] = field(default_factory=list)
    # Left out on the strength of the word alone.
    unproven: list[int] = field(default_factory=list)
    # Scored, though they may be totals.
    doubtful: list[int] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Marked:
    row: int
    # Known only for the first and the last rows of the table.
    markers: frozenset[str]
    closes: bool
    # Its number in each used column, NaN where it has none.
    stated: Floats

    @property
    def is_plain(self) -> bool:
        return any(map(_PLAIN_MARKER.fullmatch, self.markers))

    @property
    def is_summary(self) -> bool:
        return any(map(_SUMMARY_MARKER.fullmatch, self.markers))

    def equals(self, expected: Floats, tolerance: Floats | float) -> bool:
        """Whether it is near one of the lines of `expected` in all its numbers."""
        known = np.isfinite(self.stated)
        near = np.abs(expected - _finite(self.stated)) <= tolerance * np.abs(expected)
        return bool(self.stated[known].any() and near[:, known].all(axis=1).any())

    def adds_up(self, groups: Floats) -> bool:
        """A group is its sum in each used column, then its count of rows."""
        # A row may be close to its one neighbour by chance.
        return self.equals(groups[:, :-1], np.where(groups[:, -1:] > 1, _ROUNDING, 1e-9))

    def sums_up(self, table: Floats) -> bool:
        sums, rows = table[np.newaxis, :-1], table[-1]
        if rows > 2 and self.equals(sums, _STALE):
            return True
        return (self.is_plain or self.is_summary) and rows > 1 and self.equals(sums / rows, 10 * _ROUNDING)


class TotalSearch:
    def __init__(
        self, used: Sequence[Column], marked: Mask, is_data: Mask, cells_at: Mapping[int, Sequence[str]]
    ) -> None:
        """`marked` are the rows with a marker, `is_data` all but the blank rows and headers, and `cells_at` has the
        first and the last rows whole."""
        self._used, self._is_data = used, is_data
        self._rows = np.flatnonzero(marked & is_data)
        self._markers = {row: frozenset(filter(is_marker, cells)) for row, cells in cells_at.items()}
        # For each column of classes, which of its spellings some unmarked row has. The truth comes first.
        self._usual = {
            line: np.bincount(column.coded.codes[is_data & ~marked], minlength=len(column.coded.spellings)) > 0
            for line, column in enumerate(used)
            if holds_classes(used[0]) and holds_classes(column)
        }
        self._totals = Totals()
        self._kept: set[frozenset[str]] = set()

    def find(self, closing: Sequence[int]) -> Totals:
        """`closing` are the rows at the table's end that are marked."""
        ends = np.append(self._rows, len(self._is_data) - 1)
        lines = [*(column.numbers for column in self._used), self._is_data]
        running = np.array([np.cumsum(_finite(line) * self._is_data, dtype=np.float64)[ends] for line in lines]).T
        # The running sums of the rows that are data, at the top and at each total.
        starts = [np.zeros(len(lines))]
        taken, missed, misses = starts[0], [], 0
        for row, sums in zip(self._rows.tolist(), running, strict=False):
            if misses > _MOST_MISSES and row not in closing:
                continue
            stated = np.array([line[row] for line in lines], np.float64)
            marked = _Marked(row, self._markers.get(row, frozenset()), row in closing, stated[:-1])
            above = sums - taken - _finite(stated)
            if self._is_total(marked, above - np.array([starts[0], *starts[-_MOST_GROUPS:]]), closing):
                self._totals.rows.append(row)
                taken, misses = taken + _finite(stated), 0
                starts.append(above)
            else:
                missed.append(marked)
                misses += 1
        if missed and self._opens_table(missed[0], running[-1] - taken):
            self._totals.rows.append(missed.pop(0).row)
        # In a table that has totals, North Total is likelier a subtotal than a name.
        self._totals.doubtful = [
            marked.row
            for marked in missed
            if marked.closes or marked.is_plain or (self._totals.rows and not marked.is_summary)
        ]
        return self._totals

    def _is_total(self, marked: _Marked, groups: Floats, closing: Sequence[int]) -> bool:
        """`groups` are the runs of rows that end here, the whole table first."""
        if self._cannot_be_data(marked):
            return marked.closes or marked.is_plain or marked.adds_up(groups)
        # Among classes, a row of zeros and ones adds up by chance.
        if (self._totals.rows or not self._usual) and marked.adds_up(groups):
            return True
        if marked.closes and not self._usual and marked.sums_up(groups[0]):
            return True
        comes_again = any(self._markers[row] == marked.markers for row in closing if row > marked.row)
        if marked.closes and marked.is_plain and not (comes_again or marked.markers in self._kept):
            if not marked.adds_up(groups):
                self._totals.unproven.append(marked.row)
            return True
        self._kept.add(marked.markers)
        return False

    def _opens_table(self, marked: _Marked, table: Floats) -> bool:
        below = table - np.append(_finite(marked.stated), 1)
        return marked.row == self._is_data.argmax() and not self._usual and marked.adds_up(below[np.newaxis])

    def _cannot_be_data(self, marked: _Marked) -> bool:
        """A cell is empty, or a number stands where a class should, or a word where a number should."""
        for line, column in enumerate(self._used):
            if line not in self._usual:
                if np.isnan(marked.stated[line]):
                    return True
            elif not (text := column.cell(marked.row)) or (
                not self._usual[line][column.coded.codes[marked.row]] and not is_word(text)
            ):
                return True
        return False


def holds_classes(column: Column) -> bool:
    """Words, or a few whole numbers that repeat."""
    if not isinstance(column.data, Coded):
        return False
    rows, spellings, counts = len(column), column.data.spellings, column.data.rows_by_code
    numbers = replace(column, data=Coded(np.arange(len(spellings)), spellings)).numbers
    is_few = len(spellings) <= min(FEW_VALUES, rows / 2 + 2)
    # A row of means may have the column's one fraction.
    words, fractions = counts[np.isnan(numbers)].sum(), counts[np.floor(numbers) < numbers].sum()
    return bool(2 * words > rows or (is_few and 4 * fractions < rows))


def _finite(values: NDArray[Any]) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)
