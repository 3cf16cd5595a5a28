"""The first pass over parts, repeated until every part has gone on with the answers that the whole gives.

Each pass gets at least one more question right, and data whose parts are alike needs only one. A part's error is
held until then, since it may come of a wrong guess.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from operator import add
from typing import Any, NamedTuple

from tallymark.core.batch import Batch
from tallymark.core.dataset import Dataset, merge_any, merge_by_key
from tallymark.core.errors import DataError, TallymarkError
from tallymark.core.text import Message
from tallymark.data.parts.checksums import Verified, checksum_of
from tallymark.data.parts.chunks import Chunk, added, added_files
from tallymark.data.parts.local import LocalDataset
from tallymark.data.parts.nested import Flattened
from tallymark.data.parts.questions import Answers, Pending, Question, WholeOfPart
from tallymark.data.reading import Reading
from tallymark.data.whole import KeepsWords, Whole

# Only data that changes between passes can need more.
_MOST_PASSES = 12
_AFTER_READING = sys.maxsize
# A part as it was read: a chunk for each model.
Chunks = tuple[Chunk, ...]


@dataclass(frozen=True, eq=False)
class Reader:
    """How to read the parts of one input. It is sent to wherever they are."""

    # The part has a `number`, which orders it among the others.
    read: Callable[[Any, Whole], Chunks]
    # Whether a pass may find other rows, with no other sign of it.
    may_change: bool = False
    keeps_words: KeepsWords = "never"


class Settled(NamedTuple):
    # For each model, the shape and the finished account of all its rows.
    chunks: Chunks
    state: Any
    answers: Answers
    checksum: int


class _Held(NamedTuple):
    """An error, with the step of the reading and the row or the part that it came from."""

    step: int
    order: tuple[int, ...]
    error: TallymarkError


@dataclass(frozen=True, eq=False)
class _Found:
    """What a pass found in some of the parts."""

    questions: Mapping[str, Question]
    # These have no batches.
    chunks: Chunks = ()
    state: Any = None
    checksum: int = 0
    # The earliest error.
    refusal: _Held | None = None
    # For each model, why a part had no rows. The part that came furthest tells why none has.
    why_empty: Mapping[int, _Held] = field(default_factory=dict)

    def __add__(self, other: _Found) -> _Found:
        questions = merge_by_key(add, self.questions, other.questions)
        why_empty = merge_by_key(partial(max, key=_order), self.why_empty, other.why_empty)
        refusal = _earliest([self.refusal, other.refusal])
        if refusal is None:
            try:
                chunks, state = _added_chunks(self.chunks, other.chunks), merge_any(add, self.state, other.state)
                return _Found(questions, chunks, state, self.checksum + other.checksum, None, why_empty)
            except TallymarkError as error:
                refusal = _Held(_AFTER_READING, (), error.with_traceback(None))
        return _Found(questions, refusal=refusal)


def settle(
    parts: Dataset[Iterable[Any]], reader: Reader, start: Callable[[Chunks], Any] | None, title: Message
) -> Settled:
    """Each item of `parts` gives some parts. `start` makes a state of one that has rows, and states add."""
    answers: dict[str, Any] = {}
    is_local = isinstance(parts, LocalDataset)
    for _ in range(_MOST_PASSES):
        found: _Found | None = Flattened[Any](parts).fold(partial(_look_at, reader, answers, start, is_local), add)
        if found is None:
            raise DataError("empty_table", source=title)
        answers = {name: question.answer() for name, question in found.questions.items()}
        if all(question.was_guessed(answers[name]) for name, question in found.questions.items()):
            return _concluded(found, answers)
    raise DataError("input_changed")


def batches_of(
    parts: Dataset[Iterable[Any]], reader: Reader, settled: Settled, pick: Callable[[tuple[Batch, ...]], Any]
) -> Dataset[Any]:
    """The parts that have rows, read with the settled answers. `pick` is given each one's batches."""
    batches = Flattened(parts, partial(_read_again, reader, settled.answers, pick))
    return Verified(batches, settled.checksum) if reader.may_change else batches


def _look_at(
    reader: Reader, answers: Answers, start: Callable[[Chunks], Any] | None, is_local: bool, part: Any
) -> _Found:
    whole = WholeOfPart(answers, reader.keeps_words, wants_remarks=True, is_local=is_local)
    record = whole.record
    try:
        chunks = reader.read(part, whole)
        batches = _batches_in(chunks)
        last_step, record.step = record.step, _AFTER_READING
        state = start(chunks) if start and batches else None
    except TallymarkError as error:
        if not record.questions:
            # No guess was made, and no other part can have a fault that comes sooner.
            raise _in_words(error) from None
        if "such" in error.message.details:
            # A count of such rows would be that of this part alone.
            error.message.details["such"] = ""
        order = part.number if record.blamed is None else (record.blamed,)
        return _Found(record.questions, refusal=_Held(record.step, order, error.with_traceback(None)))
    why_empty = {
        model: _Held(last_step, part.number, chunk.why_empty) for model, chunk in enumerate(chunks) if chunk.why_empty
    }
    checksum = checksum_of(batches) if reader.may_change and batches else 0
    accounts = tuple(replace(chunk, batch=None, why_empty=None) for chunk in chunks)
    return _Found(record.questions, accounts, state, checksum, None, why_empty)


def _read_again(
    reader: Reader, answers: Answers, pick: Callable[[tuple[Batch, ...]], Any], parts: Iterable[Any]
) -> Iterator[Any]:
    for part in parts:
        whole = WholeOfPart(answers, reader.keeps_words, wants_remarks=False)
        try:
            batches = _batches_in(reader.read(part, whole))
        except TallymarkError:
            if not reader.may_change:
                raise
            # The first pass met no error. The checksum will tell that the rows have changed.
            continue
        if batches:
            yield pick(batches)


def _batches_in(chunks: Chunks) -> tuple[Batch, ...]:
    """Empty unless every model has rows."""
    batches = tuple(chunk.batch for chunk in chunks if chunk.batch)
    return batches if len(batches) == len(chunks) else ()


def _order(held: _Held) -> tuple[int, tuple[int, ...]]:
    return held.step, held.order


def _earliest(errors: Iterable[_Held | None]) -> _Held | None:
    return min((held for held in errors if held is not None), key=_order, default=None)


def _added_chunks(first: Chunks, second: Chunks) -> Chunks:
    return tuple(_added_chunk(*pair) for pair in zip(first, second, strict=True))


def _added_chunk(one: Chunk, other: Chunk) -> Chunk:
    first, second = sorted([one, other], key=lambda chunk: chunk.number)
    if first.shape and second.shape and first.shape != second.shape:
        raise DataError("parts_differ", source=first.reading.source)
    if first.shape or not second.shape:
        return replace(first, reading=added(first.reading, second.reading))
    # A part with no rows did not get as far as to say what the columns mean.
    reading = added(second.reading, first.reading)
    files = added_files(first.reading.files, second.reading.files)
    return replace(second, number=first.number, reading=replace(reading, files=files))


def _concluded(found: _Found, answers: Answers) -> Settled:
    refusals = [
        # A question comes after the check of its step, and lacks the facts of a part which failed that check.
        _Held(question.step, (_AFTER_READING,), answers[name])
        for name, question in found.questions.items()
        if isinstance(answers[name], TallymarkError)
    ]
    empty = [found.why_empty[model] for model, chunk in enumerate(found.chunks) if chunk.shape is None]
    if held := _earliest([*refusals, found.refusal]) or _earliest(empty):
        raise _in_words(held.error)
    chunks = tuple(replace(chunk, reading=_with_remarks(chunk.reading, answers)) for chunk in found.chunks)
    # The remarks are not wanted again, and need not travel with every task.
    needed = {name: answers[name] for name, question in found.questions.items() if question.guesses}
    return Settled(chunks, found.state, needed, found.checksum)


def _in_words(error: TallymarkError) -> TallymarkError:
    """A row whose naming was put off must be named while its file is still open."""
    error.message.text("en")
    return error


def _with_remarks(reading: Reading, answers: Answers) -> Reading:
    """Each pending remark gives way to what its rule said of the whole."""
    notes = [each for note in reading.notes for each in (answers[note.name] if isinstance(note, Pending) else [note])]
    notices = [
        each
        for notice in reading.notices
        for each in (answers[notice.message.name] if isinstance(notice.message, Pending) else [notice])
    ]
    finished = replace(reading, notes=[], notices=[], inferred=set(reading.inferred))
    finished.add_remarks(notes, notices)
    return finished
