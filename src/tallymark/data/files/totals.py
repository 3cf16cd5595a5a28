"""Which rows of a hand-made table are totals. A word only raises the question: a product may be called Total too.

A row is a total if it adds up, or if it could not be data. The word alone is enough only in the last row.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Mask
from tallymark.data.files.whole_column import Values, WholeColumn, spans
from tallymark.data.numbers.numerals import is_numeral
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
    # The code of its cell in each used column of classes, by that column's index.
    codes: Mapping[int, int]
    # The sum of each used column over the rows above it, and then the number of those rows.
    sums_above: Floats

    @property
    def with_count(self) -> Floats:
        """What it adds to the running sums."""
        return np.append(_finite(self.stated), 1)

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
        self, used: Sequence[WholeColumn], marked: Values, is_data: Values, cells_at: Mapping[int, Sequence[str]]
    ) -> None:
        """`marked` are the rows with a marker, `is_data` all but the blank rows and headers, and `cells_at` has the
        first and the last rows whole."""
        self._used, self._marked, self._is_data = used, marked, is_data
        self._markers = {row: frozenset(filter(is_marker, cells)) for row, cells in cells_at.items()}
        # For each column of classes, which of its spellings some unmarked row has. The truth comes first.
        self._usual = {
            index: self._usual_spellings(column)
            for index, column in enumerate(used)
            if holds_classes(used[0]) and holds_classes(column)
        }
        self._totals = Totals()
        self._kept: set[frozenset[str]] = set()
        # The sum of each used column over the blocks that have been read, and then their number of rows.
        self._sums = np.zeros(len(used) + 1)
        self._misses = 0

    def find(self, closing: Sequence[int]) -> Totals:
        """`closing` are the rows at the table's end that are marked."""
        # The running sums of the rows that are data, at the top and at each total.
        starts = [np.zeros(len(self._sums))]
        taken, missed = starts[0], []
        for marked in self._marked_rows(closing):
            above = marked.sums_above - taken
            if self._is_total(marked, above - np.array([starts[0], *starts[-_MOST_GROUPS:]]), closing):
                self._totals.rows.append(marked.row)
                taken, self._misses = taken + marked.with_count, 0
                starts.append(above)
            else:
                missed.append(marked)
                self._misses += 1
        if missed and self._opens_table(missed[0], self._sums - taken):
            self._totals.rows.append(missed.pop(0).row)
        # In a table that has totals, North Total is likelier a subtotal than a name.
        self._totals.doubtful = [
            marked.row
            for marked in missed
            if marked.closes or marked.is_plain or (self._totals.rows and not marked.is_summary)
        ]
        return self._totals

    def _usual_spellings(self, column: WholeColumn) -> Mask:
        is_usual = np.zeros(len(column.distinct), bool)
        for rows in spans(len(column)):
            is_usual[column.values[rows][self._is_data[rows] & ~self._marked[rows]]] = True
        return is_usual

    def _marked_rows(self, closing: Sequence[int]) -> Iterator[_Marked]:
        """Those that are worth a look, from the top. The running sums are carried from block to block."""
        for rows in spans(len(self._is_data)):
            is_data = self._is_data[rows]
            found = np.flatnonzero(self._marked[rows] & is_data)
            numbers = np.array([*(column.numbers(rows) for column in self._used), is_data], np.float64)
            codes = {index: self._used[index].values[rows] for index in self._usual}
            running = np.cumsum(np.column_stack([self._sums, _finite(numbers) * is_data]), axis=1)
            self._sums = running[:, -1].copy()
            for offset in found.tolist():
                row = rows.start + offset
                if self._misses <= _MOST_MISSES or row in closing:
                    yield _Marked(
                        row,
                        self._markers.get(row, frozenset()),
                        closes=row in closing,
                        stated=numbers[:-1, offset].copy(),
                        codes={index: int(own[offset]) for index, own in codes.items()},
                        sums_above=running[:, offset].copy(),
                    )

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
        is_first, below = marked.sums_above[-1] == 0, table - marked.with_count
        return is_first and not self._usual and marked.adds_up(below[np.newaxis])

    def _cannot_be_data(self, marked: _Marked) -> bool:
        """A cell is empty, or a number stands where a class should, or a word where a number should."""
        for index, column in enumerate(self._used):
            if index not in self._usual:
                if np.isnan(marked.stated[index]):
                    return True
                continue
            code = marked.codes[index]
            text = column.distinct.cell(code)
            if not text or not (self._usual[index][code] or is_word(text)):
                return True
        return False


def holds_classes(column: WholeColumn) -> bool:
    """Words, or a few whole numbers that repeat."""
    if column.spellings is None:
        return False
    rows, counts, numbers = len(column), column.counts, column.distinct.numbers
    is_few = len(column.spellings) <= min(FEW_VALUES, rows / 2 + 2)
    # A row of means may have the column's one fraction.
    words, fractions = counts[np.isnan(numbers)].sum(), counts[np.floor(numbers) < numbers].sum()
    return bool(2 * words > rows or (is_few and 4 * fractions < rows))


def _finite(values: NDArray[Any]) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)
