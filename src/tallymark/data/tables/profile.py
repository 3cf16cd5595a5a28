"""What kind of values a column holds, as far as it bears on the task."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tallymark.core.kernels import Coded
from tallymark.core.kernels.parallel import blocks
from tallymark.core.labels import label_key, polarity, spelling_of
from tallymark.data.numbers.numerals import PLAIN, NumberStyle, is_numeral
from tallymark.data.tables.column import Column
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tables.table import HEAD_ROWS

# Whole numbers are classes up to this many distinct values.
FEW_VALUES = 20


@dataclass(frozen=True)
class Profile:
    """The profiles of a column's parts add up to that of the column. Gaps count for nothing."""

    numeral_rows: int
    word_rows: int
    has_a_fraction: bool
    # The distinct numbers, and the other distinct values. Each is None if they are not few.
    numbers: frozenset[str] | None
    words: frozenset[str] | None

    def __add__(self, other: Profile) -> Profile:
        return Profile(
            self.numeral_rows + other.numeral_rows,
            self.word_rows + other.word_rows,
            self.has_a_fraction or other.has_a_fraction,
            few_of_both(self.numbers, other.numbers),
            few_of_both(self.words, other.words),
        )

    @property
    def numeric(self) -> bool:
        """Most values are numbers. The others are then unreadable values, not grounds to read the column as labels."""
        return self.numeral_rows > self.word_rows

    @property
    def fractions(self) -> bool:
        return self.numeric and self.has_a_fraction

    @property
    def values(self) -> frozenset[str] | None:
        """The distinct values, if they are few; those of a numeric column without its stray words."""
        return self.numbers if self.numeric else few_of_both(self.numbers, self.words)

    @property
    def many(self) -> bool:
        return self.values is None

    @property
    def two_valued(self) -> bool:
        """Two classes at most, in any spelling."""
        if self.values is None or self.fractions:
            return False
        return len({key.lower() if (side := polarity(key)) is None else side for key in self.values}) <= 2


def few_of_both(first: frozenset[str] | None, second: frozenset[str] | None) -> frozenset[str] | None:
    return None if first is None or second is None else _if_few(first | second)


def _if_few(values: frozenset[str]) -> frozenset[str] | None:
    return values if len(values) <= FEW_VALUES else None


def profile(column: Column, missing: MissingWords) -> Profile:
    if isinstance(column.data, Coded):
        return profile_of_spellings(column.data.present(), missing, column.style)
    # NaN and the numbers that mean missing are not values.
    most = FEW_VALUES + 1 + len(missing.numbers)
    if len(np.unique(column.data[:HEAD_ROWS])) <= most:
        if column.data.dtype.kind != "f":
            return profile_of_spellings(column.coded.present(), missing)
        distinct, rows = np.unique(column.data, return_counts=True)
        if len(distinct) <= most:
            return profile_of_spellings(dict(zip(map(spelling_of, distinct), rows.tolist(), strict=True)), missing)
    return Profile(len(column), 0, _has_fractions(column, missing), None, frozenset())


def _has_fractions(column: Column, missing: MissingWords) -> bool:
    if isinstance(column.data, Coded) or column.data.dtype.kind != "f":
        return False
    for rows in blocks(len(column)):
        values = column.numbers[rows]
        if (((np.floor(values) < values) | np.isinf(values)) & ~np.isin(values, missing.numbers)).any():
            return True
    return False


def profile_of_spellings(
    rows_by_spelling: Mapping[str, int], missing: MissingWords, style: NumberStyle = PLAIN
) -> Profile:
    cells = missing.without_gaps(rows_by_spelling)
    numbers = {text: number for text in cells if (number := style.value(text)) is not None}
    # A number that breaks its column's style is unreadable, but it is no word.
    numerals = [text for text in cells if text in numbers or (style.evidence == "sure" and is_numeral(text))]
    numeral_rows = sum(cells[text] for text in numerals)
    return Profile(
        numeral_rows,
        sum(cells.values()) - numeral_rows,
        not all(number.is_integer() for number in numbers.values()),
        _if_few(frozenset(map(label_key, numbers))),
        _if_few(frozenset(map(label_key, cells.keys() - numbers.keys()))),
    )
