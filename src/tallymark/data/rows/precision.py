"""A column whose floats are narrow in some parts of the data and wide in others."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from tallymark.core.floats import is_narrow, widened
from tallymark.core.kernels import Coded
from tallymark.core.text import Notice
from tallymark.data.tables.column import Column
from tallymark.data.whole import Whole


def in_common_width(role: str, column: Column, whole: Whole) -> Column:
    """Narrow floats stay as they are unless another part has the column in another width."""
    if not whole.is_part:
        return column
    narrow = None if isinstance(column.data, Coded) or not is_narrow(column.data) else column.data
    width = 8 if narrow is None else narrow.itemsize
    to_widen = whole.which(f"widths of {role}", Counter([width]), _widths_to_widen, [width])
    if narrow is None or not to_widen:
        return column
    return replace(column, data=widened(narrow), widened_from=column.stored_widths)


def precision_notices(columns: Iterable[tuple[str, Column]], whole: Whole) -> list[Notice]:
    """The columns are those that are used as numbers, by role."""
    widths = Counter((role, width) for role, column in columns for width in column.stored_widths)
    return whole.notices("mixed precision", widths, _notices)


def _widths_to_widen(widths: Counter[int]) -> set[int]:
    return widths.keys() - {8} if len(widths) > 1 else set()


def _notices(widths: Counter[tuple[str, int]]) -> list[Notice]:
    roles = [role for role, _ in widths]
    return [Notice.of("mixed_precision")] if len(roles) > len(set(roles)) else []
