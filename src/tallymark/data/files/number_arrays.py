"""Many cells as numbers at once, in Python, with the results that `number_sql` gives in DuckDB."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress, filterfalse, repeat

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.labels import number_in
from tallymark.data.files.conversion import ODD_CELL
from tallymark.data.numbers.numerals import BETWEEN_NUMERALS, NumberStyle

_DIGIT = re.compile("[0-9]")
_BARE_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_ONE_DIGIT = bytes.maketrans(b"23456789", b"11111111")
_SWAPPED_MARKS = str.maketrans(".,", ",.")


def quick_numbers(cells: list[str], mark: str) -> Floats:
    """For a column whose first rows have plain numbers with this mark."""
    together = "".join(cells)
    if mark == "," and "." in together:
        cells = [cell.translate(_SWAPPED_MARKS) for cell in cells]
    elif mark == ",":
        cells = list(map(str.replace, cells, repeat(","), repeat(".")))
    # Python would take 18_24 for 1824, and it reads the digits of every script.
    if together.isascii() and "_" not in together:
        with suppress(ValueError):
            return _floats(cells, len(cells))
    others = {text: _number_or_odd(text) for text in set(filterfalse(_BARE_NUMBER.fullmatch, cells))}
    return _floats(map(others.get, cells, cells), len(cells))


def styled_numbers(cells: list[str], style: NumberStyle) -> Floats:
    """As `style.value` reads each. One cell of each shape tells whether all of that shape can be read."""
    if not style.example:
        numbers = quick_numbers(cells, ".")
        return np.where(numbers == ODD_CELL, np.nan, numbers)
    shapes = list(_shapes(cells))
    values = {shape: style.value(text) for shape, text in dict(zip(shapes, cells, strict=True)).items()}
    # A word such as "inf" is its own shape, so it has its number already.
    numbers = np.array(list(map(values.__getitem__, shapes)), np.float64)
    numerals = {shape for shape, value in values.items() if value is not None and (b"0" in shape or b"1" in shape)}
    if numerals:
        is_numeral = list(map(numerals.__contains__, shapes))
        digits = style.digits(BETWEEN_NUMERALS.join(compress(cells, is_numeral))).split(BETWEEN_NUMERALS)
        numbers[is_numeral] = _floats(map(str.__add__, digits, repeat(style.exponent)), len(digits))
    return numbers


def kinds_of_cells(cells: list[str]) -> dict[str, int]:
    """The least cell of each shape and the number of such cells, in ascending order."""
    descending = sorted(cells, reverse=True)
    shapes = list(_shapes(descending))
    least = dict(zip(shapes, descending, strict=True))
    return dict(sorted((least[shape], rows) for shape, rows in Counter(shapes).items()))


def _shapes(cells: list[str]) -> Iterator[bytes]:
    """No rule of a style tells the digits from 1 to 9 apart, so a long column has few shapes."""
    return map(bytes.translate, map(str.encode, cells), repeat(_ONE_DIGIT))


def _number_or_odd(text: str) -> float:
    if (number := number_in(text)) is not None:
        return number
    return ODD_CELL if _DIGIT.search(text) else np.nan


def _floats(values: Iterable[str | float], size: int) -> Floats:
    return np.fromiter(map(float, values), np.float64, size)
