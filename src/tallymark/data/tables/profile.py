"""What kind of values a column holds, as far as it bears on the task."""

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
    # Most values are numbers. The others are then unreadable values, not grounds to read the column as labels.
    numeric: bool
    fractions: bool
    # The distinct values, if they are few; those of a numeric column without its stray words.
    values: frozenset[str] | None

    @property
    def many(self) -> bool:
        return self.values is None

    @property
    def two_valued(self) -> bool:
        """Two classes at most, in any spelling."""
        if self.values is None or self.fractions:
            return False
        return len({key.lower() if (side := polarity(key)) is None else side for key in self.values}) <= 2


def profile(column: Column, missing: MissingWords) -> Profile:
    if isinstance(column.data, Coded):
        return _profile_spellings(column.data.present(), missing, column.style)
    # NaN and the numbers that mean missing are not values.
    most = FEW_VALUES + 1 + len(missing.numbers)
    if len(np.unique(column.data[:HEAD_ROWS])) <= most:
        if column.data.dtype.kind != "f":
            return _profile_spellings(column.coded.present(), missing)
        if len(distinct := np.unique(column.data)) <= most:
            return _profile_spellings(dict.fromkeys(map(spelling_of, distinct), 1), missing)
    return Profile(numeric=True, fractions=_has_fractions(column, missing), values=None)


def _has_fractions(column: Column, missing: MissingWords) -> bool:
    if isinstance(column.data, Coded) or column.data.dtype.kind != "f":
        return False
    for rows in blocks(len(column)):
        values = column.numbers[rows]
        if (((np.floor(values) < values) | np.isinf(values)) & ~np.isin(values, missing.numbers)).any():
            return True
    return False


def _profile_spellings(rows_by_spelling: dict[str, int], missing: MissingWords, style: NumberStyle = PLAIN) -> Profile:
    cells = missing.without_gaps(rows_by_spelling)
    numbers = {text: number for text in cells if (number := style.value(text)) is not None}
    # A number that breaks its column's style is unreadable, but it is no word.
    numerals = [text for text in cells if text in numbers or (style.evidence == "sure" and is_numeral(text))]
    numeric = 2 * sum(cells[text] for text in numerals) > sum(cells.values())
    fractions = numeric and not all(number.is_integer() for number in numbers.values())
    keys = frozenset(map(label_key, numbers if numeric else cells))
    return Profile(numeric, fractions, keys if len(keys) <= FEW_VALUES else None)
