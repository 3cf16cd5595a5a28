"""A part of the data, checked as any table is, with its share of the account of what was read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tallymark.core.batch import CLUSTER, WEIGHT, Batch, Key
from tallymark.core.errors import DataError, TallymarkError
from tallymark.core.kernels.sets import LabelSets
from tallymark.core.options import Options, flag
from tallymark.core.text import Message, Notice
from tallymark.data import LabelRows, Reading, Rows, Workspace
from tallymark.data.parts.questions import Pending
from tallymark.data.reading import FileAccount
from tallymark.data.roles.names import folded
from tallymark.data.rows.rows import rows_if_any
from tallymark.data.tables.opening import Tables
from tallymark.data.whole import Whole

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
    has_time: bool = False
    has_sets: bool = False

    @property
    def task(self) -> str:
        return "regression" if self.is_regression else "multilabel" if self.has_sets else "classification"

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
    # The error to raise if no other chunk has a row either.
    why_empty: TallymarkError | None = None


def read_chunk(number: tuple[int, ...], tables: Tables, options: Options, whole: Whole, workspace: Workspace) -> Chunk:
    try:
        return chunk_of(number, *rows_if_any(tables, options, workspace, whole))
    finally:
        tables[0].forget()


def chunk_of(number: tuple[int, ...], rows: Rows | TallymarkError, reading: Reading) -> Chunk:
    if isinstance(rows, TallymarkError):
        return Chunk(number, reading, None, None, rows)
    labels = rows.column_labels if isinstance(rows, LabelRows) else ()
    by = tuple(map(folded, reading.segment_columns))
    shape = Shape(
        not isinstance(rows, LabelRows),
        rows.predicted is not None,
        "score" in reading.columns,
        labels,
        by,
        reading.weighted,
        reading.time_column is not None,
        isinstance(rows, LabelRows) and isinstance(rows.truth.spellings, LabelSets),
    )
    if isinstance(rows, LabelRows) and rows.scores is not None and not shape.has_sets:
        reading.score_sizes = frozenset({rows.scores.itemsize})
    return Chunk(number, reading, shape, _batch_of(rows, number))


def _batch_of(rows: Rows, number: tuple[int, ...]) -> Batch:
    grouping, scores = rows.grouping, rows.scores if isinstance(rows, LabelRows) else None
    keys: dict[str, Key | None] = {"truth": rows.truth, "predicted": rows.predicted}
    if scores is not None:
        keys |= {f"score:{index}": column for index, column in enumerate(scores)}
    keys |= {f"by:{index}": coded for index, (_, coded) in enumerate(grouping.by)}
    keys |= {**rows.further, **grouping.carried}
    keys[CLUSTER] = grouping.clusters
    keys[WEIGHT] = None if grouping.weights is None else grouping.weights.astype(np.float64)
    amounts = {} if grouping.counts is None else {"cases": grouping.counts.astype(np.float64)}
    return Batch({role: key for role, key in keys.items() if key is not None}, amounts, number, rows.place)


def added(first: Reading, second: Reading) -> Reading:
    for role in ("truth", "predicted", "score", "weight"):
        one, other = first.columns.get(role), second.columns.get(role)
        if one is not None and other is not None and folded(one) != folded(other):
            how = Message("large.differs.column", option=flag(role), first=one, second=other)
            raise DataError("tallies_differ", first=first.source, second=second.source, how=how)
    sizes = first.score_sizes | second.score_sizes
    mixed = [Notice.of("mixed_precision")] if len(sizes) > 1 else []
    notices = {notice.message.text("en"): notice for notice in (*mixed, *_notices_of_both(first, second))}
    notes: dict[object, Message] = {}
    for note in (*first.notes, *second.notes):
        notes.setdefault((note.key, note.details.get("column")), note)
    segments = [first.segments_read, second.segments_read]
    return replace(
        first,
        rows_read=(first.rows_read or 0) + (second.rows_read or 0),
        left_out=dict(Counter(first.left_out) + Counter(second.left_out)),
        gaps=first.gaps + second.gaps,
        files=added_files(first.files, second.files),
        columns=first.columns | ({"count": second.columns["count"]} if "count" in second.columns else {}),
        segments_read={
            name: {value for each in segments for value in each.get(name, ())} for each in segments for name in each
        },
        rows_by_date=first.rows_by_date + second.rows_by_date,
        inferred=set(first.inferred),
        score_sizes=sizes,
        words_seen=first.words_seen + second.words_seen,
        notes=list(notes.values()),
        notices=_first_few(notices.values()),
    )


def added_files(first: Iterable[FileAccount], second: Iterable[FileAccount]) -> list[FileAccount]:
    files = {(file.option, file.name): file for file in first}
    for file in second:
        known = files.get((file.option, file.name))
        files[file.option, file.name] = replace(file, rows=(known.rows or 0) + (file.rows or 0)) if known else file
    return list(files.values())


def _notices_of_both(first: Reading, second: Reading) -> list[Notice]:
    """A warning about all the rows stands only if every part that has rows gives it."""
    notices = [*first.notices, *second.notices]
    for part in (first, second):
        if part.rows_used and all(notice.code != MAY_BE_SCORE for notice in part.notices):
            return [notice for notice in notices if notice.code != MAY_BE_SCORE]
    return notices


def _first_few(notices: Iterable[Notice]) -> list[Notice]:
    """Each part may name rows of its own, so there are only so many warnings of a kind."""
    kept, seen = [], Counter[str]()
    for notice in notices:
        seen[notice.code] += 1
        if seen[notice.code] <= _MOST_NOTICES or isinstance(notice.message, Pending):
            kept.append(notice)
    return kept
