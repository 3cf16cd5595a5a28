"""Checked rows without their ids, in which equal rows can be pooled into one with a count."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Integers
from tallymark.core.floats import concatenated
from tallymark.core.kernels import Coded
from tallymark.core.kernels.coded import compacted, joined
from tallymark.core.kernels.parallel import BLOCK, in_blocks
from tallymark.core.text import Message

Key = Coded | NDArray[Any]
# Gives a row's position in its source, and its name for a message.
Place = Callable[[int], tuple[int, Message]]
WEIGHT, SCORE, CLUSTER = "weight", "score:0", "cluster"
# Where rows of unequal weight are pooled, the sums of these powers of their weights are kept.
POWERS = {"mass": 1, "squares": 2, "fourths": 4}


@dataclass(frozen=True, eq=False)
class Batch:
    # The columns, under "truth", "predicted", "score:N", "by:N", "cluster" and "weight".
    keys: Mapping[str, Key]
    # How many "rows" of the source and how many "cases" each row stands for, which is 1 where they are absent.
    # The `POWERS` are here too, where the weight is not a key.
    amounts: Mapping[str, Floats] = field(default_factory=dict)
    # Batches sort by this as they came in the input.
    number: tuple[int, ...] = ()
    place: Place | None = None

    @classmethod
    def joining(cls, batches: Sequence[Batch]) -> Batch:
        if any("mass" in batch.amounts for batch in batches):
            batches = [batch.without_weights() for batch in batches]
        keys: dict[str, Key] = {}
        for role, first in batches[0].keys.items():
            parts: list[Any] = [batch.keys[role] for batch in batches]
            keys[role] = joined(list(map(compacted, parts))) if isinstance(first, Coded) else concatenated(parts)
        names = sorted({name for batch in batches for name in batch.amounts})
        amounts = {name: np.concatenate([batch.amount(name) for batch in batches]) for name in names}
        return cls(keys, amounts, min(batch.number for batch in batches))

    def __len__(self) -> int:
        return len(next(iter(self.keys.values())))

    def __add__(self, other: Batch) -> Batch:
        return Batch.joining([self, other]).pooled()

    def __getstate__(self) -> dict[str, Any]:
        # Naming a row needs the open input, which stays in this process.
        return vars(self) | {"place": None}

    def amount(self, name: str) -> Floats:
        if name in self.amounts:
            return self.amounts[name]
        if name not in POWERS:
            return np.ones(len(self))
        if WEIGHT not in self.keys:
            return self.amount("cases")
        weights = self.numbers(WEIGHT)
        with np.errstate(over="ignore"):
            for _ in range(POWERS[name] // 2):
                weights = weights * weights
            return weights * self.amounts["cases"] if "cases" in self.amounts else weights

    @property
    def mass(self) -> Floats | None:
        """Each row's count times its weight; None where that is 1 throughout."""
        return self.amount("mass") if WEIGHT in self.keys or self.amounts.keys() - {"rows"} else None

    @property
    def equal_cases(self) -> Floats | None:
        """How many cases of one weight would vary as much as each row does; None where that is 1 throughout."""
        if "mass" not in self.amounts:
            return self.amounts.get("cases")
        mass, squares = self.amounts["mass"], self.amounts["squares"]
        with np.errstate(all="ignore"):
            return np.fmin(np.fmax(mass / squares * mass, 1), self.amount("cases"))

    @property
    def scores(self) -> Floats:
        """A matrix with a row for each score column."""
        columns = [self.numbers(role) for role in self.roles("score")]
        return columns[0][np.newaxis] if len(columns) == 1 else np.stack(columns)

    def numbers(self, role: str) -> Floats:
        key = self.keys[role]
        assert not isinstance(key, Coded)
        return key

    def codes(self, role: str) -> Integers:
        """A key of whole numbers."""
        key = self.keys[role]
        assert not isinstance(key, Coded)
        return key

    def coded(self, role: str) -> Coded:
        key = self.keys[role]
        assert isinstance(key, Coded)
        return key

    def roles(self, kind: str) -> list[str]:
        return [role for role in self.keys if role.startswith(f"{kind}:")]

    def take(self, rows: Integers | slice) -> Batch:
        keys = {role: key.take(rows) if isinstance(key, Coded) else key[rows] for role, key in self.keys.items()}
        return Batch(keys, {name: amounts[rows] for name, amounts in self.amounts.items()}, self.number)

    def without_weights(self) -> Batch:
        if WEIGHT not in self.keys:
            return self
        keys = {role: key for role, key in self.keys.items() if role != WEIGHT}
        return replace(self, keys=keys, amounts={**self.amounts, **{name: self.amount(name) for name in POWERS}})

    def pooled(self) -> Batch:
        """Each distinct row once."""
        firsts, indices = distinct(list(self.keys.values()), len(self))
        amounts = {
            name: np.bincount(indices, self.amounts.get(name), len(firsts)).astype(np.float64)
            for name in dict.fromkeys(("rows", "cases", *self.amounts))
        }
        return Batch(Batch(self.keys).take(firsts).keys, amounts, self.number)

    def counted(self, columns: Mapping[str, Coded]) -> Batch:
        """A row for each combination of these columns' values that occurs, with its amounts."""
        shape = [len(column.spellings) for column in columns.values()]
        size = math.prod(shape)
        source = Batch({role: key for role, key in self.keys.items() if role == WEIGHT} | dict(columns), self.amounts)
        if size > max(len(self), BLOCK):
            return source.without_weights().pooled()

        def count_block(rows: slice) -> dict[str, Any]:
            block = source.take(rows).without_weights()
            if size == 1:
                return {"rows": len(block), "cases": len(block)} | {
                    name: each.sum() for name, each in block.amounts.items()
                }
            cells = _cells([block.coded(role) for role in columns])
            plain = np.bincount(cells, minlength=size)
            sums = {name: np.bincount(cells, amounts, size) for name, amounts in block.amounts.items()}
            return {"rows": plain, "cases": plain} | sums

        counts = in_blocks(count_block, len(self), max(BLOCK, 4 * size))
        totals = {name: sum((each[name] for each in counts), np.zeros(size)) for name in counts[0]}
        filled = np.flatnonzero(totals["cases"])
        codes = np.unravel_index(filled, shape)
        keys = {role: Coded(own, column.spellings) for (role, column), own in zip(columns.items(), codes, strict=True)}
        return Batch(keys, {name: total[filled] for name, total in totals.items()}, self.number)


def _cells(columns: Sequence[Coded]) -> Integers:
    """One number for each combination of codes."""
    cells = columns[0].codes
    for column in columns[1:]:
        cells = np.multiply(cells, len(column.spellings), dtype=np.int64)
        cells += column.codes
    return cells


def distinct(keys: Sequence[Key], length: int) -> tuple[Integers, Integers]:
    """A row of each distinct combination, in ascending order, and each row's index among those."""
    codes, size = np.zeros(length, np.int64), 1
    for key in keys:
        if isinstance(key, Coded):
            own, kinds = key.codes, len(key.spellings)
        elif key.dtype.kind in "iu" and length and key.min() >= 0 and key.max() < max(length, BLOCK):
            own, kinds = key.astype(np.int64, copy=False), int(key.max()) + 1
        else:
            values, own = np.unique(key, return_inverse=True)
            kinds = len(values)
        if size * kinds >= 2**62:
            codes, size = np.unique(codes, return_inverse=True)[1], length
        codes, size = codes * kinds + own, size * kinds
    if size > max(4 * length, BLOCK):
        return np.unique(codes, return_index=True, return_inverse=True)[1:]
    rows = np.full(size, -1)
    rows[codes] = np.arange(length)
    return rows[rows >= 0], (np.cumsum(rows >= 0) - 1)[codes]
