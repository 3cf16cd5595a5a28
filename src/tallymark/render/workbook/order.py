"""Rows in the order of a column, highest first, by formulas that take n log n steps and not n².

One array formula sorts the values. A binary search then tells each row where its ties end, and a second sort, of that
place joined with the row's own number, tells which row stands at each place.
"""

from dataclasses import dataclass

import numpy as np

from tallymark.render.workbook.book import Book, words
from tallymark.render.workbook.formulas import Formula, call, choose, if_error, index, last_up_to, of_each
from tallymark.render.workbook.sheets import Block, Table

# More than the rows, so that one whole number holds a place and a row.
_PLACE = 100_000


@dataclass(frozen=True, eq=False)
class Order:
    # For each row of the data, and the same in ascending order.
    keys: Block
    sorted_keys: Block

    @classmethod
    def of(cls, book: Book, table: Table, places: Block, values: Formula) -> "Order":
        """`values` is a range of numbers, and `places` counts the table's rows."""
        # Only in ascending order is MATCH sure to search by halves.
        negated = choose(book.is_sound, call("SMALL", np.sort(-values.value), -values, places.all), 0)
        ascending = table.add(words("column.sorted"), negated, width=14, at_once=True)
        ties_end = choose(book.is_sound, last_up_to(-index(values, places.each), ascending.all), places.each)
        keys = table.add(words("column.key"), ties_end * _PLACE + places.each, width=14)
        in_order = call("SMALL", np.sort(keys.value), keys.all, places.all)
        return cls(keys, table.add(words("column.sorted_key"), in_order, width=14, at_once=True))

    @property
    def row(self) -> Formula:
        """The row of the data that stands at each place."""
        return call("MOD", self.sorted_keys.value % _PLACE, self.sorted_keys.each, _PLACE)

    def through_ties(self, running_sums: Block) -> Formula:
        """For each place, the sum over all rows with that value or more."""
        return index(running_sums.all, of_each("INT", self.sorted_keys.each / _PLACE))

    def ahead_of_row(self, running_sums: Block) -> Formula:
        """For each row of the data, the sum over the rows with more, and half that over those with the same."""
        ties_end = of_each("INT", self.keys.each / _PLACE)
        before = last_up_to(ties_end * _PLACE, self.sorted_keys.all)
        return (index(running_sums.all, ties_end) + if_error(index(running_sums.all, before), 0)) / 2


def ordering_table(book: Book, title: str, size: int) -> tuple[Table, Block]:
    table = book.working_table(words(f"table.{title}"), size)
    return table, table.add(words("column.number"), np.arange(1, size + 1), width=7)
