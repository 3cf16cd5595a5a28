"""Deal the rows of several large tables into buckets, so that rows which belong together meet in a small one.

A row's bucket follows from a hash of its id or, where rows are paired by position, from how many come before it.
Nothing is paired here: each bucket is then read by the same rules as tables in memory.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.dataset import Dataset
from tallymark.core.errors import TallymarkError
from tallymark.core.kernels import Coded
from tallymark.core.kernels.coded import compacted, joined, rows_of_each
from tallymark.data.joins.buckets import Bucket, Fragment
from tallymark.data.rows.needs import Needs
from tallymark.data.tables.column import Column
from tallymark.data.tables.piece import Piece
from tallymark.data.tables.table import Fillers, Form, Table
from tallymark.data.tables.workspace import Workspace

# Each item is the index of a table, and some of its pieces.
Pieces = Dataset[tuple[int, Iterable[Piece]]]


class Dealt(NamedTuple):
    """What is known of a table that is dealt."""

    head: Table
    needs: Needs
    # Gives a table that can name the rows of one of its files or partitions.
    origin: Callable[[int], Table]


@dataclass(frozen=True, eq=False)
class Buckets:
    """The buckets of one number, one for each table."""

    number: tuple[int, ...]
    # Spark would bury an error that was raised in the dealing, so it travels in place of a fragment.
    fragments: Sequence[tuple[int, Fragment | TallymarkError]]
    dealt: Sequence[Dealt]

    def tables(self) -> list[Table]:
        by_table: list[list[Fragment]] = [[] for _ in self.dealt]
        for index, fragment in self.fragments:
            if isinstance(fragment, TallymarkError):
                raise fragment
            by_table[index].append(fragment)
        return [Bucket(own, each.head, each.origin) for own, each in zip(by_table, self.dealt, strict=True)]


def deal(
    pieces: Pieces, dealt: Sequence[Dealt], count: int, by_position: Callable[[int, Piece], Integers] | None
) -> Dataset[Iterable[Buckets]]:
    """`by_position` gives the bucket of each row of a table's piece. Without it, the ids do."""
    needs = [each.needs for each in dealt]
    return pieces.regroup(partial(_split, needs, count, by_position), partial(_join, dealt), count)


def _join(dealt: Sequence[Dealt], number: int, fragments: list[Any]) -> list[Buckets]:
    return [Buckets((number,), fragments, dealt)]


def _split(
    needs: Sequence[Needs],
    count: int,
    by_position: Callable[[int, Piece], Integers] | None,
    item: tuple[int, Iterable[Piece]],
) -> Iterator[tuple[int, tuple[int, Fragment | TallymarkError]]]:
    index, pieces = item
    try:
        for piece in pieces:
            columns = dict(zip(needs[index].columns, piece.read(needs[index].columns), strict=True))
            ids = [] if by_position else _ids_in(piece, needs[index].ids)
            numbers = by_position(index, piece) if by_position else _by_hash(ids, count)
            for number, fragment in _fragments(piece, columns, ids, numbers, needs[index]):
                yield number, (index, fragment)
            piece.forget()
    except TallymarkError as error:
        yield 0, (index, error)


def _ids_in(piece: Piece, indices: Sequence[int]) -> list[str]:
    with Workspace() as spare:
        store = piece.id_store(piece.workspace or spare)
        piece.store_ids(indices, store)
        return store.take_texts()


def _by_hash(ids: Sequence[str], count: int) -> Integers:
    """Python's own hash of a text differs from process to process."""
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, ids)), np.int64, len(ids))
    # Rows without an id, whose hash is 0, have no partner. They are spread out, lest they overfill one bucket.
    without_id = [row for row in np.flatnonzero(hashes == 0).tolist() if not ids[row]]
    hashes[without_id] = without_id
    return hashes % count


def _fragments(
    piece: Piece, columns: Mapping[tuple[int, Form], Column], ids: Sequence[str], numbers: Integers, needs: Needs
) -> Iterator[tuple[int, Fragment]]:
    fillers, every_id = piece.fillers(needs.scored), np.array(ids, object)
    words = {key: _words_among_numbers(piece, key[0], column, needs) for key, column in columns.items()}
    # The first bucket gets a fragment even if it gets no row, as that one carries the piece's account.
    for number, rows in enumerate(rows_of_each(numbers, np.bincount(numbers, minlength=1))):
        if number and not len(rows):
            continue
        among_rows: dict[str, Integers] = {
            reason: np.flatnonzero(np.isin(rows, own)) for reason, own in fillers.among_rows.items()
        }
        yield (
            number,
            Fragment(
                piece.number,
                piece.order_of(rows),
                {key: _detached(column, rows, words[key]) for key, column in columns.items()},
                every_id[rows].tolist() if ids else (),
                Fillers(among_rows) if number else replace(fillers, among_rows=among_rows),
                0 if number else sum(account.rows or 0 for account in piece.accounts()),
            ),
        )


def _words_among_numbers(piece: Piece, index: int, column: Column, needs: Needs) -> Coded | None:
    """The text of a column that has cells which are no numbers. A refusal quotes such a cell."""
    if needs.drops_gaps or column.original is None or isinstance(column.data, Coded):
        return None
    return piece.read([(index, "names")])[0].coded if np.isnan(column.numbers).any() else None


def _detached(column: Column, rows: Integers, text: Coded | None) -> Column:
    """Some rows of a column, with no tie to its file."""
    if isinstance(column.data, Coded):
        return Column(column.name, compacted(column.data.take(rows)), style=column.style)
    numbers = column.data[rows]
    original = None
    if column.original is not None:
        original = _Spelled(numbers, None if text is None else compacted(text.take(rows[np.isnan(numbers)])))
    return Column(column.name, numbers, original, style=column.style, widened_from=column.widened_from)


@dataclass(frozen=True, eq=False)
class _Spelled:
    """Stands for the text of numbers whose file is out of reach."""

    numbers: Floats
    # The text of each cell that is no number, in turn.
    words: Coded | None

    def coded(self) -> Coded:
        plain = Column("", self.numbers).coded
        if self.words is None:
            return plain
        both, rows = joined([plain, self.words]), np.arange(len(plain))
        rows[np.isnan(self.numbers)] = np.arange(len(plain), len(both))
        return both.take(rows)

    def cell(self, position: int) -> str:
        if self.words is None or not np.isnan(self.numbers[position]):
            return Column("", self.numbers).cell(position)
        return Column("", self.words).cell(int(np.isnan(self.numbers[:position]).sum()))
