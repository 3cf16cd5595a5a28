"""A part of the data, checked as any table is, with its share of the account of what was read."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from tallymark.core.batch import Batch
from tallymark.core.errors import DataError, TallymarkError
from tallymark.core.options import Options, flag
from tallymark.core.text import Message, Notice
from tallymark.data import LabelRows, Reading, Workspace
from tallymark.data.reading import FileAccount
from tallymark.data.roles.names import folded
from tallymark.data.rows.gaps import count_gaps
from tallymark.data.rows.rows import PartWords, rows_of
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tables.opening import Tables

_MOST_NOTICES = 20
# The warning of a `Tally` that took a truth of only 0 and 1 for a quantity.
MAY_BE_SCORE = "predicted_may_be_score"


class Shape(NamedTuple):
    """What two parts must share to be added."""

    is_regression: bool
    has_predicted: bool
    has_score: bool
    column_labels: tuple[str, ...]
    segment_columns: tuple[str, ...]
    weighted: bool

    @property
    def has_scores(self) -> bool:
        return self.has_score or bool(self.column_labels)


@dataclass(frozen=True, eq=False)
class Chunk:
    # Orders the chunks.
    number: tuple[int, ...]
    reading: Reading
    # None where no row is left.
    shape: Shape | None
    batch: Batch | None


def read_chunk(
    number: tuple[int, ...], tables: Tables, options: Options, words: PartWords, workspace: Workspace
) -> Chunk:
    part = Reading(tables[0].title, 0)
    try:
        rows, reading = rows_of(tables, options, workspace, words, part)
    except TallymarkError as error:
        # One part may well have no row to use. Its account is in `part` all the same.
        if error.code in ("empty_table", "nothing_left", "all_weights_zero"):
            return Chunk(number, part, None, None)
        # A count of such rows would be that of this part alone.
        error.message.details["such"] = ""
        raise
    finally:
        tables[0].forget()
    labels = rows.column_labels if isinstance(rows, LabelRows) else ()
    by = tuple(map(folded, reading.segment_columns))
    shape = Shape(
        not isinstance(rows, LabelRows),
        rows.predicted is not None,
        "score" in reading.columns,
        labels,
        by,
        reading.weighted,
    )
    if isinstance(rows, LabelRows) and rows.scores is not None:
        reading.score_sizes = frozenset({rows.scores.itemsize})
    return Chunk(number, reading, shape, Batch.of(rows))


def added(first: Reading, second: Reading) -> Reading:
    for role in ("truth", "predicted", "score", "weight"):
        one, other = first.columns.get(role), second.columns.get(role)
        if one is not None and other is not None and folded(one) != folded(other):
            how = Message("large.differs.column", option=flag(role), first=one, second=other)
            raise DataError("tallies_differ", first=first.source, second=second.source, how=how)
    sizes = first.score_sizes | second.score_sizes
    mixed = [Notice.of("mixed_precision")] if len(sizes) > 1 else []
    files: dict[str, FileAccount] = {file.name: file for file in first.files}
    for file in second.files:
        known = files.get(file.name)
        files[file.name] = replace(file, rows=(known.rows or 0) + (file.rows or 0)) if known else file
    notices = {notice.message.text("en"): notice for notice in (*mixed, *_notices_of_both(first, second))}
    segments = [first.segments_read, second.segments_read]
    return replace(
        first,
        rows_read=(first.rows_read or 0) + (second.rows_read or 0),
        left_out=dict(Counter(first.left_out) + Counter(second.left_out)),
        gaps=first.gaps + second.gaps,
        files=list(files.values()),
        columns=first.columns | ({"count": second.columns["count"]} if "count" in second.columns else {}),
        segments_read={
            name: {value for each in segments for value in each.get(name, ())} for each in segments for name in each
        },
        inferred=set(first.inferred),
        score_sizes=sizes,
        notes=list({(note.key, note.details.get("column")): note for note in (*second.notes, *first.notes)}.values()),
        notices=list(notices.values())[:_MOST_NOTICES],
    )


def _notices_of_both(first: Reading, second: Reading) -> list[Notice]:
    """A warning about all the rows stands only if every part that has rows gives it."""
    notices = [*first.notices, *second.notices]
    for part in (first, second):
        if part.rows_used and all(notice.code != MAY_BE_SCORE for notice in part.notices):
            return [notice for notice in notices if notice.code != MAY_BE_SCORE]
    return notices


def doubtful_words(batch: Batch, shape: Shape, options: Options) -> tuple[list[str], list[str]]:
    """Of NA, None and the like: those that the truth and the model both have, and those that mean a missing value."""
    if shape.is_regression:
        return [], []
    truth = {text.strip() for text in batch.coded("truth").present()}
    model = {
        text.strip()
        for text in (*(batch.coded("predicted").present() if shape.has_predicted else ()), *shape.column_labels)
    }
    shared = {text.lower() for text in truth} & {text.lower() for text in model}
    named = {text.lower() for text in (*(options.labels or ()), options.positive or "", *shape.column_labels)}
    found = sorted((truth | model) & MissingWords(options.missing).doubtful)
    return [word for word in found if word.lower() in shared], [
        word for word in found if word.lower() not in shared | named
    ]


def without_words(chunk: Chunk, options: Options, words: PartWords) -> Chunk:
    """For rows that cannot be read again: leave out those whose doubtful word is not among `words`."""
    batch, missing = chunk.batch, MissingWords(options.missing, options.invalid is not None)
    if batch is None or words is True:
        return chunk
    for role, lacks in (("truth", "other"), ("predicted", "answer")):
        if role in batch.keys and (gaps := missing.among_labels(batch.coded(role), {*words}, role)) is not None:
            if not options.drop_missing:
                word = batch.coded(role).spellings[batch.coded(role).codes[gaps.argmax()]]
                raise DataError(
                    "missing_label",
                    cell=chunk.reading.source,
                    value=word,
                    such="",
                    advice=Message("errors.advice.drop"),
                )
            left_out = Counter(chunk.reading.left_out) + Counter(missing=int(batch.amount("rows")[gaps].sum()))
            lost = batch.take(gaps.nonzero()[0])
            by, cases = [lost.coded(each) for each in lost.roles("by")], lost.amount("cases")
            dropped = chunk.reading.gaps + count_gaps(by, lost.coded("truth"), cases, lost.amount("mass"), lacks)
            batch = batch.take((~gaps).nonzero()[0])
            chunk = replace(chunk, reading=replace(chunk.reading, left_out=dict(left_out), gaps=dropped), batch=batch)
    return chunk if len(batch) else replace(chunk, shape=None, batch=None)
