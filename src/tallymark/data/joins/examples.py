"""The rows that have some fault, as a fact about the whole: how many they are, and the first few."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from tallymark.core.arrays import Integers
from tallymark.data.tables.table import Table

MOST_EXAMPLES = 5


@dataclass(frozen=True, eq=False)
class Examples:
    count: int
    # Each with its row's order in the input.
    first: Sequence[tuple[int, Any]] = ()

    @classmethod
    def of(cls, table: Table, positions: Integers, shown: Sequence[Any]) -> Examples:
        """`shown` is what a message says of the first of these rows."""
        return cls(len(positions), list(zip(table.order_of(positions[: len(shown)]).tolist(), shown, strict=True)))

    def __add__(self, other: Examples) -> Examples:
        first = sorted([*self.first, *other.first], key=itemgetter(0))
        return Examples(self.count + other.count, first[:MOST_EXAMPLES])

    @property
    def shown(self) -> list[Any]:
        return [shown for _, shown in self.first]
