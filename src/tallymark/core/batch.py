"""Checked rows without their ids and order, in which equal rows can stand as one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Integers
from tallymark.core.floats import concatenated
from tallymark.core.kernels import Coded
from tallymark.core.kernels.parallel import BLOCK
from tallymark.core.text import Message
from tallymark.data import LabelRows, Rows, ValueRows
from tallymark.data.rows.checked import Place
from tallymark.data.rows.grouping import Grouping
from tallymark.data.tables.column import joined

Key = Coded | NDArray[Any]
WEIGHT, SCORE = "weight", "score:0"
# The sums over a pooled row's cases of these powers of their weights.
POWERS = {"mass": 1, "squares": 2, "fourths": 4}


@dataclass(frozen=True, eq=False)
class Batch:
    # Under "truth", "predicted", "score:N", "by:N", "cluster" and "weight".
    keys: Mapping[str, Key]
    # "rows" and "cases", which are 1 where absent; and the `POWERS`, where the weight is not a key.
    amounts: Mapping[str, Floats] = field(default_factory=dict)
    # Orders the batches of an input as the input does.
    number: tuple[int, ...] = ()
    # Names a row, for as long as the input is open. It is None once rows are pooled, or sent to another process.
    place: Place | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "place": None}

    @classmethod
    def of(cls, rows: Rows, number: tuple[int, ...] = ()) -> Batch:
        grouping, lines = rows.grouping, rows.scores if isinstance(rows, LabelRows) else None
        keys: dict[str, Key | None] = {"truth": rows.truth, "predicted": rows.predicted}
        keys |= {f"score:{place}": line for place, line in enumerate(() if lines is None else lines)}
        keys |= {f"by:{place}": coded for place, (_, coded) in enumerate(grouping.by)}
        keys["cluster"] = grouping.clusters
        keys[WEIGHT] = None if grouping.weights is None else grouping.weights.astype(np.float64)
        amounts = {} if grouping.counts is None else {"cases": grouping.counts.astype(np.float64)}
        return cls({role: key for role, key in keys.items() if key is not None}, amounts, number, rows.place)

    @classmethod
    def joining(cls, batches: Sequence[Batch]) -> Batch:
        if any("mass" in batch.amounts for batch in batches):
            batches = [batch.without_weights() for batch in batches]
        keys: dict[str, Key] = {}
        for role, first in batches[0].keys.items():
            parts: list[Any] = [batch.keys[role] for batch in batches]
            keys[role] = joined(parts) if isinstance(first, Coded) else concatenated(parts)
        names = {name for batch in batches for name in batch.amounts}
        return cls(keys, {name: np.concatenate([batch.amount(name) for batch in batches]) for name in sorted(names)})

    def __len__(self) -> int:
        return len(self.keys["truth"])

    def __add__(self, other: Batch) -> Batch:
        return Batch.joining([self, other]).pooled()

    def amount(self, name: str) -> Floats:
        if name in self.amounts:
            return self.amounts[name]
        if name not in POWERS:
            return np.ones(len(self))
        with np.errstate(over="ignore"):
            return self.amount("cases") * (self.numbers(WEIGHT) ** POWERS[name] if WEIGHT in self.keys else 1)

    @property
    def mass(self) -> Floats | None:
        """Count times weight; None where it is 1 throughout."""
        return self.amount("mass") if WEIGHT in self.keys or self.amounts.keys() - {"rows"} else None

    def numbers(self, role: str) -> Floats:
        key = self.keys[role]
        assert not isinstance(key, Coded)
        return key

    def coded(self, role: str) -> Coded:
        key = self.keys[role]
        assert isinstance(key, Coded)
        return key

    def roles(self, kind: str) -> list[str]:
        return [role for role in self.keys if role.startswith(f"{kind}:")]

    def take(self, rows: Integers) -> Batch:
        keys = {role: key.take(rows) for role, key in self.keys.items()}
        amounts, place = {name: each[rows] for name, each in self.amounts.items()}, self.place
        return Batch(keys, amounts, self.number, None if place is None else lambda row: place(int(rows[row])))

    def without_weights(self) -> Batch:
        if WEIGHT not in self.keys:
            return self
        keys = {role: key for role, key in self.keys.items() if role != WEIGHT}
        return Batch(keys, {**self.amounts, **{name: self.amount(name) for name in POWERS}})

    def pooled(self, stand_ins: Mapping[str, Key] | None = None) -> Batch:
        """`stand_ins` are quicker to tell apart than the keys of their roles, and part the rows alike."""
        firsts, places = distinct(list({**self.keys, **(stand_ins or {})}.values()), len(self))
        amounts = {
            name: np.bincount(places, self.amounts.get(name), len(firsts)).astype(np.float64)
            for name in dict.fromkeys(("rows", "cases", *self.amounts))
        }
        return Batch({role: key.take(firsts) for role, key in self.keys.items()}, amounts)

    def as_rows(self, segment_columns: Sequence[str], column_labels: tuple[str, ...]) -> Rows:
        batch = self._with_two_weights() if "mass" in self.amounts else self
        by = tuple((name, batch.coded(role)) for name, role in zip(segment_columns, batch.roles("by"), strict=True))
        weights = batch.numbers(WEIGHT) if WEIGHT in batch.keys else None
        clusters = batch.coded("cluster") if "cluster" in batch.keys else None
        grouping = Grouping(batch.amounts.get("cases"), weights, clusters, by, None, batch.amounts.get("rows"))
        if not isinstance(batch.keys["truth"], Coded):
            return ValueRows(batch.numbers("truth"), batch.numbers("predicted"), batch.mass, _no_place, grouping)
        scores = np.stack([batch.numbers(role) for role in batch.roles("score")]) if SCORE in batch.keys else None
        predicted = batch.coded("predicted") if "predicted" in batch.keys else None
        return LabelRows(batch.coded("truth"), predicted, scores, batch.mass, column_labels, _no_place, grouping)

    def _with_two_weights(self) -> Batch:
        """Each row as heavy cases and light ones with the same sums of weights and of their squares, which are all
        that the values and their variances depend on. There are as many heavy ones as decided the variance."""
        cases, (mass, squares, fourths) = self.amount("cases"), (self.amounts[name] for name in POWERS)
        with np.errstate(all="ignore"):
            heavy = np.maximum(np.floor(np.fmin(squares / fourths * squares * (1 - 1e-9), cases / 2)), 1)
            light, mean = cases - heavy, mass / cases
            spread = np.maximum(squares / cases - mean * mean, 0) * (squares / cases > mean * mean * (1 + 1e-13))
            lighter = np.where(light > 0, np.maximum(mean - np.sqrt(spread * heavy / light), mean * 1e-30), 0)
        is_split = np.flatnonzero(light)
        keys = Batch(self.keys).take(np.concatenate([np.arange(len(self)), is_split])).keys
        weights = np.concatenate([(mass - lighter * light) / heavy, lighter[is_split]])
        amounts = {"rows": np.pad(self.amount("rows"), (0, len(is_split))), "cases": np.append(heavy, light[is_split])}
        return Batch({**keys, WEIGHT: weights}, amounts)


def distinct(keys: Sequence[Key], length: int) -> tuple[Integers, Integers]:
    """A row of each distinct combination, and each row's place among those."""
    codes, size = np.zeros(length, np.int64), 1
    for key in keys:
        if isinstance(key, Coded):
            own, kinds = key.codes, len(key.spellings)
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


def _no_place(row: int) -> tuple[int, Message]:
    return row, Message("places.some_row")
