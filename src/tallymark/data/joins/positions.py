"""Where rows that are paired by position go. A piece cannot know how many rows come before it, so they are counted
in a pass of their own. Stacked models are counted each apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import or_
from typing import Literal

import numpy as np

from tallymark.core.arrays import Integers, Mask
from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.kernels.coded import rows_of_each
from tallymark.data.joins.dealing import Pieces
from tallymark.data.parts.nested import Flattened
from tallymark.data.rows.needs import Needs
from tallymark.data.rows.share import has_value
from tallymark.data.tables.piece import Piece
from tallymark.data.whole import Whole

# Which rows have a position: all of them, those that are data, or those of the data that --where asks for.
Counted = Literal["all", "data", "chosen"]
_KINDS: tuple[Counted, ...] = ("all", "data", "chosen")
# A piece, by its table's index and its own number.
PieceKey = tuple[int, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Census:
    """How many rows of each kind each piece has, by model. Where they are not stacked, the model is ""."""

    counts: Mapping[PieceKey, Mapping[Counted, Counter[str]]]

    def total(self, table: int, kind: Counted) -> Counter[str]:
        return sum((own[kind] for (index, _), own in self.counts.items() if index == table), Counter())


def take_census(pieces: Pieces, needs: Sequence[Needs]) -> Census:
    return Census(Flattened(pieces, _each_piece).fold(partial(_count, needs), or_) or {})


def _each_piece(item: tuple[int, Iterable[Piece]]) -> Iterator[tuple[int, Piece]]:
    return ((item[0], piece) for piece in item[1])


def _count(needs: Sequence[Needs], item: tuple[int, Piece]) -> dict[PieceKey, dict[Counted, Counter[str]]]:
    index, piece = item
    owners, masks = _kinds_of_rows(piece, needs[index])
    piece.forget()
    return {
        (index, piece.number): {kind: Counter(owners.take(np.flatnonzero(masks[kind])).present()) for kind in _KINDS}
    }


def _kinds_of_rows(piece: Piece, needs: Needs) -> tuple[Coded, dict[Counted, Mask]]:
    size = len(piece.read(needs.scored or needs.columns)[0])
    is_data = np.ones(size, bool)
    for rows in piece.fillers(needs.scored).among_rows.values():
        is_data[rows] = False
    is_chosen = is_data.copy()
    for index, values in needs.conditions.items():
        if index != needs.owner:
            is_chosen &= has_value(piece.read([(index, "names")])[0].coded, values, Whole())
    owners = Coded(np.zeros(size, np.uint8), ("",))
    if needs.owner is not None:
        owners = piece.read([(needs.owner, "names")])[0].coded
    return owners, {"all": np.ones(size, bool), "data": is_data, "chosen": is_chosen}


class ByPosition:
    """Gives the bucket of each row of a piece."""

    def __init__(self, census: Census, needs: Sequence[Needs], kind: Counted, rows_in_a_bucket: int) -> None:
        self._needs, self._kind, self._size = needs, kind, rows_in_a_bucket
        self._counts = {key: own[kind] for key, own in census.counts.items()}
        self._before: dict[PieceKey, Counter[str]] = {}
        totals = [Counter[str]() for _ in needs]
        for key in sorted(self._counts):
            self._before[key] = totals[key[0]]
            totals[key[0]] = totals[key[0]] + self._counts[key]
        self.count = max(max(own.values(), default=0) for own in totals) // rows_in_a_bucket + 1

    def __call__(self, index: int, piece: Piece) -> Integers:
        owners, masks = _kinds_of_rows(piece, self._needs[index])
        is_counted, key = masks[self._kind], (index, piece.number)
        if owners.take(np.flatnonzero(is_counted)).present() != self._counts.get(key):
            raise DataError("input_changed")
        positions = np.zeros(len(owners), np.int64)
        for name, rows in zip(owners.spellings, rows_of_each(owners.codes, owners.rows_by_code), strict=False):
            # A row that is not counted goes with the next one that is.
            positions[rows] = self._before[key][name] + np.cumsum(is_counted[rows]) - is_counted[rows]
        return positions // self._size
