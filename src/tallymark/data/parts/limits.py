"""The limits on one table's counts and weights hold for parts and tallies together too."""

from collections.abc import Iterable
from typing import NamedTuple

from tallymark.core.batch import Batch
from tallymark.core.errors import DataError
from tallymark.data import Reading
from tallymark.data.rows.screening import LARGEST_COUNT, LARGEST_TOTAL_WEIGHT


class Size(NamedTuple):
    """The sum of some rows' counts, and the sum of count times weight."""

    cases: float
    weight: float

    @classmethod
    def of(cls, batch: Batch) -> "Size":
        return cls(float(batch.amount("cases").sum()), float(batch.amount("mass").sum()))


def refuse_too_large(sizes: Iterable[Size], reading: Reading) -> None:
    cases, weight = 0.0, 0.0
    for size in sizes:
        cases += size.cases
        weight += size.weight
    for role, total, limit in (("count", cases, LARGEST_COUNT), ("weight", weight, LARGEST_TOTAL_WEIGHT)):
        if total >= limit:
            raise DataError("total_too_large", column=reading.columns.get(role) or role, limit=limit)
