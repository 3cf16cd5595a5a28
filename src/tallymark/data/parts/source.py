"""An input as parts, and its first pass. Rows that are in memory are one part."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from tallymark.core.batch import Batch
from tallymark.core.dataset import Dataset, InMemory
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data import Reading, Workspace
from tallymark.data.parts.chunks import Chunk, Shape, read_chunk
from tallymark.data.parts.settling import Chunks, Reader, batches_of, settle
from tallymark.data.tables.opening import Tables
from tallymark.data.tables.piece import Piece
from tallymark.data.whole import KeepsWords, Whole

Start = Callable[[Batch, Shape, Reading], Any]


def portable(options: Options) -> Options:
    """Options that can be sent to a worker. The truth may be a whole table, and a part needs only to know of it."""
    options = replace(options, reference=None)
    return options if options.truth_file is None else replace(options, truth_file=True)


def read_piece(piece: Piece, options: Options, whole: Whole) -> Chunk:
    with Workspace() as workspace:
        return read_chunk(piece.number, (piece, None), options, whole, workspace)


@dataclass(frozen=True, eq=False)
class InParts:
    title: Message
    # Each item gives some parts, which `read` takes.
    parts: Dataset[Iterable[Any]]
    read: Callable[[Any, Options, Whole], Chunk] = read_piece
    # Whether a pass may find other rows, with no other sign of it.
    may_change: bool = False
    # What is left of the tallies that hold no rows: those of a regression, and those with bins.
    summaries: Sequence[Any] = ()


@dataclass(frozen=True, eq=False)
class InOnePart:
    """Tables that are read once, into memory."""

    tables: Tables
    workspace: Workspace
    summaries: Sequence[Any] = ()


Source = InParts | InOnePart


class FirstPass(NamedTuple):
    shape: Shape
    # The account of all the rows. It lacks only the warning about segments that lost every row.
    reading: Reading
    # None if the source has nothing but summaries.
    state: Any
    # The batches that have rows. They can be read any number of times, and always mean the same.
    parts: Dataset[Batch]


def first_pass(source: Source, options: Options, start: Start, keeps_words: KeepsWords = "never") -> FirstPass:
    """`start` makes a state of a batch that has rows, given the account of that batch. States add in any order."""
    if isinstance(source, InOnePart):
        chunk = read_chunk((), source.tables, options, Whole(keeps_words), source.workspace)
        if chunk.why_empty:
            raise chunk.why_empty
        assert chunk.shape
        assert chunk.batch
        return FirstPass(chunk.shape, chunk.reading, _start(start, (chunk,)), InMemory([chunk.batch]))
    reader = Reader(partial(_read, source.read, portable(options)), source.may_change, keeps_words)
    settled = settle(source.parts, reader, partial(_start, start), source.title)
    (chunk,) = settled.chunks
    assert chunk.shape
    batches = batches_of(source.parts, reader, settled, itemgetter(0))
    return FirstPass(chunk.shape, replace(chunk.reading, source=source.title), settled.state, batches)


def _read(read: Callable[[Any, Options, Whole], Chunk], options: Options, part: Any, whole: Whole) -> Chunks:
    return (read(part, options, whole),)


def _start(start: Start, chunks: Chunks) -> Any:
    (chunk,) = chunks
    assert chunk.shape
    assert chunk.batch
    return start(chunk.batch, chunk.shape, chunk.reading)
