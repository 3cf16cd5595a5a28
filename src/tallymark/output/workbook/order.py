"""Rows in the order of a column, highest first, without the sorting functions that Excel 2016 lacks.

SMALL sorts the values. A binary search then gives each row its rank, and a second SMALL, of that rank joined with the
row's own number, tells which row stands at each place. These two are the only formulas of a row that pass over all the
others. They depend on the values alone, so that a new threshold does not make them run again.
"""

import numpy as np

from tallymark.output.workbook.book import LARGEST, Book, words
from tallymark.output.workbook.formulas import (
    Formula,
    Operand,
    call,
    choose,
    if_error,
    index,
    is_number,
    last_up_to,
    lifted,
    of_each,
)
from tallymark.output.workbook.sheets import Block

# More than the rows, so that one whole number holds a group, a rank and a row.
_SHIFT = 100_000
# An empty row weighs nothing, and this puts it after every value.
_AFTER_ALL = 2 * LARGEST


class Order:
    """A table on the workings. A row's rank is how many rows have its value or more."""

    def __init__(self, book: Book, title: str, values: Block, groups: Block | None = None) -> None:
        """With `groups`, the rows of each stand together."""
        self.table = table = book.working_table(words(f"table.{title}"), len(values.value))
        places = table.add(words("column.number"), np.arange(1, table.size + 1), width=7).each
        gap = _AFTER_ALL if book.has_room else 0
        # Only in ascending order is MATCH sure to search by halves.
        negated = table.add(words("column.negated"), choose(is_number(values.each), -values.each, gap), width=14)
        self._negated = table.add(words("column.sorted"), _smallest(negated, places), width=14)
        ranks = last_up_to(negated.each, self._negated.all)
        keys = (groups.each * _SHIFT + ranks if groups else ranks) * _SHIFT + places
        keys = _smallest(table.add(words("column.key"), keys, {"num_format": "0"}, 16), places)
        self._keys = table.add(words("column.sorted"), keys, {"num_format": "0"}, 16)
        # The row of the data that stands at each place, and its value.
        rows = call("MOD", self._keys.value % _SHIFT, self._keys.each, _SHIFT)
        self.row = table.add(words("column.data_row"), rows).each
        self.value, self.has_value = -self._negated.each, self._negated.each < _AFTER_ALL

    def through_ties(self, running_sums: Block) -> Formula:
        """For each place, the sum over all rows with that value or more. There must be no groups."""
        return index(running_sums.all, of_each("INT", self._keys.each / _SHIFT))

    def rank_of(self, value: Formula) -> Formula:
        return if_error(last_up_to(-value, self._negated.all), 0)

    def is_tied(self, value: Formula, rank: Formula) -> Formula:
        return choose(rank > 0, index(self._negated.all, rank).equals(-value), 0)

    def through_rank(self, running_sums: Block, group: int, rank: Operand) -> Formula:
        """The sum over the earlier groups, and over this one down to the rank."""
        limit = (rank + (group * _SHIFT + 1)) * _SHIFT
        return if_error(index(running_sums.all, last_up_to(lifted(limit), self._keys.all)), 0)


def _smallest(column: Block, places: Formula) -> Formula:
    return call("SMALL", np.sort(column.value), column.all, places)
