"""Rows that add up their neighbours and have no word for it: a quarter under its months, a group over its items.

One such row may be chance. They are sure only where they part most of the table into groups.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.data.files.whole_column import Values, WholeColumn, blocks_of

# The search gives up after so many rows with no subtotal, so a long table without any costs next to nothing.
_LONGEST_GROUP, _USUAL_GROUP = 2000, 32
# Groups may lie within groups, so a sum may start after any of this many latest subtotals.
_MOST_STARTS = 64
# Small whole numbers add up by chance. A sum counts from this many units of its last digit.
_LEAST_TELLING, _SMALL = 20, 100
_MOST_ROUNDING, _FLOAT_NOISE = 5e-3, 1e-9
_LEAST_COVERED = 0.6
# In a table up to this long, sums of a few neighbours are also looked for wherever they start.
_SHORT_TABLE, _SHORT_GROUP = 500, 12


class _Subtotal(NamedTuple):
    row: int
    # How many rows of data it adds up.
    size: int


class _Chain(NamedTuple):
    subtotals: list[_Subtotal]
    # The search looked at no row from this one on.
    end: int


def find_subtotals(columns: Sequence[WholeColumn], is_data: Values) -> tuple[list[int], bool]:
    """The rows that are sums in all these columns, and whether they are surely no data.

    The numbers are held in memory for as far as subtotals keep coming, so a table that is full of them is held whole.
    """
    doubtful: list[int] = []
    # Read from the bottom, a total over its group comes after it.
    for from_bottom in (False, True):
        length = _LONGEST_GROUP
        table, rows = _end_of_table(columns, is_data, length, from_bottom)
        if not (_closing_groups(table, 1).subtotals or _loose_sums(table)):
            continue
        while True:
            length *= 4
            table, rows = _end_of_table(columns, is_data, length, from_bottom)
            # A group of one row is two equal rows, and so is allowed only if nothing else explains the table.
            chains = [_closing_groups(table, fewest) for fewest in (2, 1)]
            if length >= len(is_data) or all(chain.end <= len(table) for chain in chains):
                break
        data_rows = sum(map(np.count_nonzero, blocks_of(is_data)))
        if sure := [chain.subtotals for chain in chains if _explains(chain.subtotals, table, int(data_rows))]:
            return sorted(rows[[each.row for each in max(sure, key=len)]].tolist()), True
        doubtful += rows[[each.row for each in chains[0].subtotals] or _loose_sums(table)].tolist()
    return sorted(doubtful), False


def _end_of_table(
    columns: Sequence[WholeColumn], is_data: Values, length: int, from_bottom: bool
) -> tuple[Floats, Integers]:
    """The numbers of the data among the first or the last rows, from that end inwards, and the index of each row."""
    start = max(len(is_data) - length, 0) if from_bottom else 0
    rows, step = slice(start, start + length), -1 if from_bottom else 1
    kept = np.flatnonzero(is_data[rows])[::step]
    table = np.column_stack([column.numbers(rows) for column in columns])[kept].astype(np.float64)
    return np.nan_to_num(table, posinf=0, neginf=0), kept + start


def _last_digit(table: Floats) -> Floats:
    """The unit to which each column is rounded."""
    units = 10.0 ** -np.arange(7)
    with np.errstate(all="ignore"):
        scaled = table[:_LONGEST_GROUP, :, np.newaxis] / units
        fits = (np.abs(scaled - scaled.round()) < 1e-3).all(axis=0)
    return np.where(fits.any(axis=1), units[fits.argmax(axis=1)], 0)


def _is_telling(rows: Floats, unit: Floats) -> Mask:
    return np.asarray((np.abs(rows) > _LEAST_TELLING * unit).any(axis=-1))


@np.errstate(all="ignore")
def _closing_groups(table: Floats, fewest: int) -> _Chain:
    """The rows that equal the sum of the data since the top, or since an earlier such row."""
    unit = _last_digit(table)
    # The last column counts the rows.
    counted = np.column_stack([table, np.ones(len(table))])
    before = np.cumsum(counted, axis=0) - counted
    taken = np.zeros(counted.shape[1])
    starts, found, row = [taken], list[_Subtotal](), 1
    # In a long table some item is a sum by chance, and no subtotal then follows. It is taken back, once.
    longest, earlier = found, None
    while row < len(table):
        for reach in (_USUAL_GROUP, _LONGEST_GROUP):
            stated = table[row : row + reach, np.newaxis]
            groups = before[row : row + reach, np.newaxis] - taken - np.array([starts[0], *starts[-_MOST_STARTS:]])
            sums, sizes = groups[..., :-1], groups[..., -1:]
            rounding = np.minimum(unit * (sizes + 1) / 2, _MOST_ROUNDING * np.abs(stated)) * (sizes > 1)
            is_near = np.abs(sums - stated) <= rounding + _FLOAT_NOISE * np.abs(stated)
            # Once the table has shown a subtotal, a small one is believed too.
            is_sum = is_near.all(axis=-1) & (sizes[..., 0] >= fewest) & _is_telling(stated, unit * (not found))
            if is_sum.any():
                break
        else:
            if earlier is None:
                break
            longest = max(longest, found, key=len)
            found, starts, (taken, earlier) = found[:-1], starts[:-1], (earlier, None)
            continue
        offset, start = np.argwhere(is_sum)[0].tolist()
        row += offset
        found.append(_Subtotal(row, int(sizes[offset, start, 0])))
        starts.append(before[row] - taken)
        earlier, taken, row = taken, taken + counted[row], row + 1
    return _Chain(max(longest, found, key=len), row + _LONGEST_GROUP)


def _explains(found: Sequence[_Subtotal], table: Floats, rows: int) -> bool:
    """Whether the groups reach over the table, but for a last one that is not yet complete."""
    if sum(each.size > 1 for each in found) < 2:
        return False
    # Small numbers that were typed by hand, such as 10, 20 and 30, may well add up in pairs twice.
    is_small = (np.abs(table[[each.row for each in found]]) < _SMALL * _last_digit(table)).all()
    if [each.size for each in found] == [2, 2] and is_small:
        return False
    rest = rows - 1 - found[-1].row
    return rest <= min(max(each.size for each in found), (1 - _LEAST_COVERED) * rows)


@np.errstate(all="ignore")
def _loose_sums(table: Floats) -> list[int]:
    """Rows that are exactly the sum of a few just above, if there are several: one stale total breaks a chain."""
    if len(table) > _SHORT_TABLE:
        return []
    before, is_sum = np.cumsum(table, axis=0) - table, np.zeros(len(table), bool)
    for size in range(2, min(_SHORT_GROUP + 1, len(table))):
        miss = np.abs(before[size:] - before[:-size] - table[size:])
        is_sum[size:] |= (miss <= _FLOAT_NOISE * np.abs(table[size:])).all(axis=1)
    rows = np.flatnonzero(is_sum & _is_telling(table, 10 * _last_digit(table))).tolist()
    return rows if len(rows) > 1 else []
