"""Tallies as a source of parts. Their rows were checked when they were counted, but what depends on all the rows
is judged again, by the reader's own rules, for the tallies together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tallymark.core.batch import Batch
from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.options import Options, checked_language
from tallymark.core.text import Message
from tallymark.data import Reading, Workspace
from tallymark.data.parts.chunks import Chunk, Shape
from tallymark.data.parts.local import LocalDataset
from tallymark.data.parts.progress import Progress
from tallymark.data.parts.source import InParts
from tallymark.data.roles.probabilities import in_order_of_ties
from tallymark.data.rows.gaps import count_gaps
from tallymark.data.rows.precision import in_common_width
from tallymark.data.rows.task import check_tallied_labels
from tallymark.data.rows.words import word_labels, word_notices, words_seen
from tallymark.data.tables.column import Column
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tallies.stored import Stored, chunks_of, title_of
from tallymark.data.whole import Whole

_SIDES = ("truth", "predicted")


def source_of_tallies(tallies: Sequence[Stored], options: Options, workspace: Workspace) -> InParts:
    count = sum(len(tally.blocks) for tally in tallies)
    progress = Progress(sum(tally.reading.rows_used or 0 for tally in tallies), checked_language(options.lang))
    summed = {index: tally for index, tally in enumerate(tallies) if tally.summary}

    def each() -> Iterator[tuple[list[Chunk], float]]:
        yield [_without_rows(index, tally, options) for index, tally in summed.items()], 0
        for done, chunk in enumerate(chunks_of(tallies), 1):
            yield [chunk], done / count

    summaries = [tally.summary for tally in summed.values()]
    return InParts(title_of(tallies), LocalDataset(each, progress, workspace), _read_block, summaries=summaries)


def _without_rows(index: int, tally: Stored, options: Options) -> Chunk:
    reading = tally.reading
    if tally.summary:
        reading = _with_words(reading, tally.summary.counts, tally.shape, MissingWords(options.missing))
    return Chunk((index,), reading, tally.shape, None)


def _with_words(reading: Reading, batch: Batch, shape: Shape, missing: MissingWords) -> Reading:
    """The account of an older tally lacks the words, but its rows show them."""
    texts = {role: key for role, key in batch.keys.items() if isinstance(key, Coded)}
    return replace(reading, words_seen=reading.words_seen + words_seen(texts, shape.column_labels, missing))


def _read_block(chunk: Chunk, options: Options, whole: Whole) -> Chunk:
    shape, batch, missing = chunk.shape, chunk.batch, MissingWords(options.missing, options.invalid is not None)
    assert shape
    if shape.is_regression or shape.has_sets:
        return chunk
    reading = _with_words(chunk.reading, batch, shape, missing) if batch else chunk.reading
    seen = reading.words_seen
    labels = word_labels(seen, seen.truth | seen.model, shape.column_labels, options, whole)
    chunk = replace(chunk, reading=replace(reading, notices=[*reading.notices, *word_notices(seen, missing, whole)]))
    if batch is None:
        return chunk
    scores = {role: Column(role, batch.keys[role]) for role in batch.roles("score")}
    widened = {role: in_common_width(role, column, whole).data for role, column in scores.items()}
    chunk = _in_order_of_ties(replace(chunk, batch=replace(batch, keys={**batch.keys, **widened})), options)
    chunk = _without_gaps(chunk, labels, missing, options.drop_missing, whole)
    if chunk.batch and not shape.has_scores and whole.wants_remarks:
        _check_task(chunk.batch, reading, options, missing, whole)
    return chunk


def _check_task(batch: Batch, reading: Reading, options: Options, missing: MissingWords, whole: Whole) -> None:
    if "task" in reading.inferred:
        truth, predicted = (Column(reading.columns.get(role) or role, batch.coded(role)) for role in _SIDES)
        check_tallied_labels(truth, predicted, batch.amount("rows"), options, missing, whole)


def _in_order_of_ties(chunk: Chunk, options: Options) -> Chunk:
    """The positive class may have been chosen only now, and its column of probabilities comes first."""
    shape, batch = chunk.shape, chunk.batch
    assert shape
    assert batch
    labels = tuple(in_order_of_ties(shape.column_labels, options))
    if labels == shape.column_labels:
        return chunk
    columns = {
        f"score:{index}": batch.keys[f"score:{shape.column_labels.index(label)}"] for index, label in enumerate(labels)
    }
    names = chunk.reading.probability_columns
    reading = replace(chunk.reading, probability_columns={label: names[label] for label in labels if label in names})
    return Chunk(
        chunk.number, reading, shape._replace(column_labels=labels), replace(batch, keys={**batch.keys, **columns})
    )


def _without_gaps(chunk: Chunk, labels: set[str], missing: MissingWords, drop: bool, whole: Whole) -> Chunk:
    """Leaves out the rows whose word has turned out to mean a gap."""
    batch, reading = chunk.batch, chunk.reading
    assert batch
    for role, lacks in (("truth", "other"), ("predicted", "answer")):
        whole.next_step()
        if role not in batch.keys or (gaps := missing.among_labels(batch.coded(role), labels, role)) is None:
            continue
        lost = batch.take(np.flatnonzero(gaps))
        if not drop:
            word, advice = next(iter(lost.coded(role).present())), Message("errors.advice.drop")
            raise DataError("missing_label", cell=reading.source, value=word, such="", advice=advice)
        left_out = Counter(reading.left_out) + Counter(missing=int(lost.amount("rows").sum()))
        by = [lost.coded(each) for each in lost.roles("by")]
        dropped = count_gaps(by, lost.coded("truth"), lost.amount("cases"), lost.amount("mass"), lacks)
        reading = replace(reading, left_out=dict(left_out), gaps=reading.gaps + dropped)
        batch = batch.take(np.flatnonzero(~gaps))
    if not len(batch):
        why = DataError("nothing_left", wording="no_usable_rows", source=reading.source)
        return Chunk(chunk.number, reading, None, None, why)
    return replace(chunk, reading=reading, batch=batch)
