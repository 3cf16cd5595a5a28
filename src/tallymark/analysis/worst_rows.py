"""The rows that a model got wrong, from the worst. They are gathered by a fold, which keeps only so many."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tallymark.analysis.grading import Sureness
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import Batch, Key
from tallymark.core.floats import widened
from tallymark.core.kernels import Coded
from tallymark.core.options import Options
from tallymark.data.rows.carrying import ORDER, ROW, SOURCE

# With more memory than usual, more are kept, at about this many bytes a cell.
_USUALLY_KEPT, _BYTES_A_CELL, _OWN_CELLS = 1_000_000, 100, 8
_SEVERITY = "severity"


class WrongRow(NamedTuple):
    row: int
    # The file or the partition, where there are several.
    source: str | None
    # Labels, or quantities.
    truth: Any
    predicted: Any
    score: float | None
    shown: tuple[str, ...]
    # What its batch had besides, by key.
    more: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class WorstRows:
    batches: Sequence[Batch]
    # How many such rows there are, and how many of them may be kept.
    count: int
    limit: int

    @classmethod
    def of(
        cls, rows: Rows, sureness: Sureness, limit: int, more: Mapping[str, Key], severity: Floats | None = None
    ) -> WorstRows:
        """All these rows are listed. `severity` orders them, if the model's sureness is not to."""
        own, scores = sureness.of_rows(rows)
        keys = {role: key for role, key in rows.batch.keys.items() if role in (ORDER, ROW, SOURCE) or "shown:" in role}
        keys |= {side: labelled(rows, side) for side in ("truth", "predicted")}
        keys |= {_SEVERITY: own if severity is None else severity, **({} if scores is None else {"score": scores})}
        keys |= {f"more:{name}": key for name, key in more.items()}
        return cls([Batch(keys)], len(rows), limit)._within(2 * limit)

    def __add__(self, other: WorstRows) -> WorstRows:
        return WorstRows([*self.batches, *other.batches], self.count + other.count, self.limit)._within(2 * self.limit)

    @property
    def kept(self) -> int:
        return min(self.count, self.limit)

    @property
    def has_sources(self) -> bool:
        return any(SOURCE in batch.keys for batch in self.batches)

    def first(self, count: int | None = None, among: tuple[str, int] | None = None) -> Iterator[WrongRow]:
        """All that were kept, unless a count is given. `among` is a key of bits, and the bit that must be set."""
        batch = self._joined()
        if among is not None:
            batch = batch.take(np.flatnonzero(batch.codes(f"more:{among[0]}") >> among[1] & 1))
        batch = batch.take(_worst_in(batch, self.limit if count is None else min(count, self.limit)))
        cells = {role: _plain(key) for role, key in batch.keys.items()}
        shown, more = ([role for role in cells if role.startswith(kind)] for kind in ("shown:", "more:"))
        for index in range(len(batch)):
            own = (cells[role][index] if role in cells else None for role in (SOURCE, "truth", "predicted", "score"))
            source, truth, predicted, score = own
            others = {role.removeprefix("more:"): cells[role][index] for role in more}
            yield WrongRow(
                cells[ROW][index], source, truth, predicted, score, tuple(cells[role][index] for role in shown), others
            )

    def settled(self) -> WorstRows:
        """In one batch, so that listing them need not join the parts again."""
        return WorstRows([self._joined()], self.count, self.limit)._within(self.limit)

    def _joined(self) -> Batch:
        filled = [batch for batch in self.batches if len(batch)] or self.batches[:1]
        return Batch.joining(filled) if len(filled) > 1 else filled[0]

    def _within(self, size: int) -> WorstRows:
        if sum(map(len, self.batches)) <= size:
            return self
        batch = self._joined()
        return WorstRows([batch.take(_worst_in(batch, self.limit))], self.count, self.limit)


def rows_to_keep(options: Options) -> int:
    cells = _OWN_CELLS + len(options.carry.shown if options.carry else ())
    return max(_USUALLY_KEPT, (options.memory or 0) // (_BYTES_A_CELL * cells))


def labelled(rows: Rows, side: str) -> Key:
    """Classes by their names, or sets and quantities as they are."""
    if rows.coding.labels:
        return rows.batch.keys[side]
    column = rows.truth if side == "truth" else rows.predicted
    return column if rows.coding.classes is None else Coded(column.astype(np.int32), tuple(rows.coding.classes.names))


def _worst_in(batch: Batch, count: int) -> Integers:
    """Equal ones stay in the order of the input."""
    severity = batch.numbers(_SEVERITY)
    rows = np.arange(len(batch))
    if 0 < count < len(batch):
        rows = np.flatnonzero(severity >= np.partition(severity, -count)[-count])
    return rows[np.lexsort([batch.codes(ORDER)[rows], -severity[rows]])[:count]]


def _plain(key: Key) -> list[Any]:
    if isinstance(key, Coded):
        return [key.spellings[code] for code in key.codes.tolist()]
    return list(widened(key).tolist())
