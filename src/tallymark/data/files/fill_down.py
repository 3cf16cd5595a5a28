"""A group's name in its first row alone is how a merged cell is saved as CSV, and how a pivot table looks."""

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.text import Message
from tallymark.data.files.totals import is_marker
from tallymark.data.files.whole_column import Computed, WholeColumn, rows_where, values_at


def filled_down(column: WholeColumn) -> WholeColumn | None:
    """The column with each name carried down to the blank cells under it; None unless it is such a column."""
    spellings = column.spellings
    if spellings is None or "" not in spellings or not len(column):
        return None
    blank = spellings.index("")
    if not column.counts[blank] or column.values[:1][0] == blank:
        return None
    rows_by_name = {name: rows for name, rows in column.present().items() if not is_marker(name)}
    blanks = rows_by_name.pop("")
    if not 1 < len(rows_by_name) == sum(rows_by_name.values()) <= blanks:
        return None
    named_rows = rows_where(Computed(len(column), lambda rows: column.values[rows] != blank))
    names = values_at(column.values, named_rows)

    def codes(rows: slice) -> Integers:
        return np.asarray(names[named_rows.searchsorted(np.arange(rows.start, rows.stop), "right") - 1])

    return WholeColumn(column.name, Computed(len(column), codes), spellings)


def note_on_filling(column: str) -> Message:
    return Message("report.note.filled_down", column=column)
