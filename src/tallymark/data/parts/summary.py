"""What the first pass finds out about any number of batches. Its size does not grow with their rows."""

from __future__ import annotations

import operator
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.bands import USUAL_BANDS
from tallymark.core.batch import SCORE, Batch, distinct
from tallymark.core.dataset import merge_by_key
from tallymark.core.errors import DataError, OptionError
from tallymark.core.kernels import Coded
from tallymark.core.kernels.parallel import BLOCK, in_blocks
from tallymark.core.kernels.sets import sets_of_rows
from tallymark.core.options import Options
from tallymark.data import Reading
from tallymark.data.parts.bins import bands_of, edges_of
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.limits import Size, refuse_too_large
from tallymark.data.parts.sums import Group, ScoreSums, Sums, sums_of
from tallymark.data.tables.column import MOST_CLASSES
from tallymark.data.value_order import are_quantities

MOST_SEGMENTS = 2000
_MOST_PERIODS_IN_SEGMENTS = 100_000
# Up to this many numbers, the distinct rows are kept, and the report has all that it would have in memory.
MOST_POOLED = 50_000
# The worked steps of a long table show its first rows.
FEW_ROWS = 20
_NUMBERS_SAMPLED = 100_000


@dataclass(frozen=True, eq=False)
class Sampled:
    """The rows that drew the lowest random numbers, which are a fair sample of any union of parts."""

    draws: Floats
    # A row for each score column, or for a regression's truth and predictions.
    numbers: Floats

    @classmethod
    def of(cls, columns: list[Floats]) -> Sampled:
        size, random = len(columns[0]), np.random.default_rng(zlib.crc32(columns[-1][:100].tobytes()))
        kept = min(size, _most_rows(_NUMBERS_SAMPLED, len(columns)))
        # These are the lowest of so many uniform draws, found without making the others.
        gaps = np.cumsum(random.exponential(size=kept))
        rows = random.choice(size, kept, replace=False)
        draws = gaps / (gaps[-1] + random.gamma(size - kept + 1))
        return cls(draws, np.array([column[rows] for column in columns], np.float64))

    def __add__(self, other: Sampled) -> Sampled:
        draws = np.concatenate([self.draws, other.draws])
        kept = np.argsort(draws, kind="stable")[: _most_rows(_NUMBERS_SAMPLED, len(self.numbers))]
        return Sampled(draws[kept], np.concatenate([self.numbers, other.numbers], axis=1)[:, kept])


@dataclass(frozen=True)
class ScoreFacts:
    lowest: float
    highest: float
    # The distinct scores, if there is none but -1, 0 and 1.
    hard_values: frozenset[float] | None = None
    # The rows in which several classes share the highest probability.
    tied_rows: float = 0

    @classmethod
    def of(cls, columns: list[Floats]) -> ScoreFacts:
        lowest, highest = min(float(each.min()) for each in columns), max(float(each.max()) for each in columns)
        is_hard = {lowest, highest} <= {-1, 0, 1}
        is_hard = is_hard and all(
            (np.rint(each[rows]) == each[rows]).all() for rows in (slice(100), ...) for each in columns
        )
        if not is_hard:
            return cls(lowest, highest)
        has_zero = not all(column.all() for column in columns)
        return cls(lowest, highest, frozenset({lowest, highest, 0.0} if has_zero else {lowest, highest}))

    def __add__(self, other: ScoreFacts) -> ScoreFacts:
        hard = self.hard_values and other.hard_values and self.hard_values | other.hard_values
        lowest, highest = min(self.lowest, other.lowest), max(self.highest, other.highest)
        return ScoreFacts(lowest, highest, hard or None, self.tied_rows + other.tied_rows)


@dataclass(frozen=True, eq=False)
class Summary:
    """Labels are still under their raw spellings, as only the whole data can settle them."""

    # The account of any one of the batches, which names their columns.
    reading: Reading
    # The rows counted by segment, true label and predicted label. With --bins, by band of the score too.
    counts: Batch
    # A regression's sums; or with --bins, those of the scores.
    sums: Mapping[Group, Sums] | None = None
    score_facts: ScoreFacts | None = None
    # The rest is only for data in parts: its distinct rows if they are few, a sample, and a regression's first rows.
    exact: Batch | None = None
    sampled: Sampled | None = None
    head: Batch | None = None
    # For sets: how many rows have each label, in the truth and in the predictions.
    labels: tuple[Mapping[str, float], ...] = ()

    def __add__(self, other: Summary) -> Summary:
        sums = merge_by_key(operator.add, self.sums or {}, other.sums or {})
        heads = sorted(filter(None, [self.head, other.head]), key=lambda head: head.number)
        return Summary(
            self.reading,
            _within_limits(self.counts + other.counts, self.reading),
            sums or None,
            self.score_facts and other.score_facts and self.score_facts + other.score_facts,
            _if_few(self.exact + other.exact) if self.exact and other.exact else None,
            self.sampled and other.sampled and self.sampled + other.sampled,
            Batch.joining(heads).take(slice(FEW_ROWS)) if heads else None,
            _few_labels(tuple(map(partial(merge_by_key, operator.add), self.labels, other.labels)), self.reading),
        )

    @classmethod
    def of_saved(cls, reading: Reading, counts: Batch, sums: Mapping[Group, Sums]) -> Summary:
        of_scores = [each for each in sums.values() if isinstance(each, ScoreSums)]
        if not of_scores:
            return cls(reading, counts, sums)
        lowest, highest = min(float(each.lowest) for each in of_scores), max(float(each.highest) for each in of_scores)
        # Of the scores between these two, only the bands are left.
        facts = ScoreFacts.of([counts.numbers(SCORE), np.array([lowest, highest])])
        return cls(reading, counts, sums, replace(facts, lowest=lowest, highest=highest))


def summary_of(
    batch: Batch, shape: Shape, reading: Reading, *, options: Options, is_whole: bool = False, is_saved: bool = False
) -> Summary:
    """A batch that `is_whole` stays in memory. One that `is_saved` may never be read again, so more is summed now."""
    if options.bins and not shape.has_score:
        raise OptionError("bins_need_a_score")
    counts, tied_rows = count_rows(batch, shape, options)
    summary = Summary(reading, _within_limits(counts, reading))
    if options.bins:
        return Summary.of_saved(reading, counts, sums_of(batch, with_powers=True))
    if shape.has_sets:
        return replace(
            summary, labels=_few_labels(tuple(_rows_by_label(batch, role) for role in ("truth", "predicted")), reading)
        )
    if shape.is_regression:
        summary = replace(summary, sums=sums_of(batch, with_powers=is_saved))
    columns = [
        batch.numbers(role) for role in (("truth", "predicted") if shape.is_regression else batch.roles("score"))
    ]
    if shape.has_scores:
        summary = replace(summary, score_facts=replace(ScoreFacts.of(columns), tied_rows=tied_rows))
    if is_whole or (is_saved and shape.is_regression):
        return summary
    return replace(
        summary,
        exact=None if options.carry or _is_varied(batch) else _if_few(batch.pooled()),
        sampled=Sampled.of(columns) if columns else None,
        head=batch.take(np.arange(min(len(batch), FEW_ROWS))) if shape.is_regression else None,
    )


def count_rows(batch: Batch, shape: Shape, options: Options) -> tuple[Batch, float]:
    """The batch counted by its labels and segments, and how many rows had a tie for the likeliest class."""
    segments = {role: batch.coded(role) for role in batch.roles("by")}
    if shape.is_regression or shape.has_sets:
        counts = batch.counted({"truth": Coded(np.broadcast_to(np.uint8(0), len(batch)), ("",)), **segments})
        nothing = np.zeros(len(counts))
        return replace(counts, keys={**counts.keys, "truth": nothing, "predicted": nothing}), 0
    columns, tied_rows = {role: batch.coded(role) for role in ("truth", "predicted") if role in batch.keys}, 0.0
    if shape.column_labels and not shape.has_predicted:
        columns["predicted"], tied_rows = _likeliest(batch, shape.column_labels)
    if not options.bins:
        return batch.counted(columns | segments), tied_rows
    is_reversed = options.label_rules.reverses_scores
    edges = edges_of(options.bins, options.threshold, is_reversed)
    bands = Coded(bands_of(batch.numbers(SCORE), edges, is_reversed), ("",) * len(edges))
    counts = batch.counted(columns | {SCORE: bands} | segments)
    return replace(counts, keys={**counts.keys, SCORE: edges[counts.coded(SCORE).codes]}), 0


def _rows_by_label(batch: Batch, role: str) -> dict[str, float]:
    """A label that is a column of indicators is here even if no row has it."""
    sets = sets_of_rows(batch.coded(role))
    return dict(zip(sets.labels, sets.by_label(batch.amounts.get("rows")).tolist(), strict=True))


def _few_labels(labels: tuple[Mapping[str, float], ...], reading: Reading) -> tuple[Mapping[str, float], ...]:
    for role, own in zip(("truth", "predicted"), labels, strict=False):
        if len(own) > MOST_CLASSES:
            column = reading.columns.get(role) or role
            raise DataError("too_many_classes", None, "too_many_labels", column=column, limit=MOST_CLASSES)
    return labels


def _likeliest(batch: Batch, labels: tuple[str, ...]) -> tuple[Coded, float]:
    """The columns are in the order in which they win ties."""

    def of_block(rows: slice) -> tuple[np.ndarray, float]:
        block = batch.take(rows)
        scores = block.scores
        is_tied = np.count_nonzero(scores == scores.max(axis=0), axis=0) > 1
        return scores.argmax(axis=0), float(block.amount("rows")[is_tied].sum())

    codes, ties = zip(*in_blocks(of_block, len(batch), BLOCK // 4), strict=True)
    return Coded(np.concatenate(codes), labels), sum(ties)


def _most_rows(numbers: int, columns: int) -> int:
    return numbers // min(max(columns, 1), 50)


def _is_varied(batch: Batch) -> bool:
    """A quick look at the start of each column of numbers, which spares pooling a batch that cannot be small."""
    starts = (key[: 2 * MOST_POOLED] for key in batch.keys.values() if not isinstance(key, Coded))
    return any(np.count_nonzero(np.diff(np.sort(start)) > 0) > MOST_POOLED for start in starts)


def _if_few(batch: Batch) -> Batch | None:
    return batch if len(batch) <= _most_rows(MOST_POOLED, len(batch.roles("score"))) else None


def _within_limits(counts: Batch, reading: Reading) -> Batch:
    """The limits that keep the counts small hold for the parts together."""
    refuse_too_large([Size.of(counts)], reading)
    groupings = [counts.coded(role) for role in counts.roles("by")]
    segments = groupings[: len(reading.segment_columns)]
    if len(counts) > MOST_SEGMENTS and len(distinct(segments, len(counts))[0]) > MOST_SEGMENTS:
        error = DataError("too_many_segments", columns=reading.segment_columns, limit=MOST_SEGMENTS)
        for name, values in zip(reading.segment_columns, segments, strict=True):
            if are_quantities(name, values.present()):
                error.retry = {"bands": [f"{name}={USUAL_BANDS}"]}
        raise error
    if len(counts) > _MOST_PERIODS_IN_SEGMENTS and len(distinct(groupings, len(counts))[0]) > _MOST_PERIODS_IN_SEGMENTS:
        raise DataError("too_many_periods", wording="too_many_periods_in_segments", limit=_MOST_PERIODS_IN_SEGMENTS)
    for role in ("truth", "predicted"):
        key = counts.keys.get(role)
        if len(counts) > MOST_CLASSES and isinstance(key, Coded) and np.count_nonzero(key.rows_by_code) > MOST_CLASSES:
            column = reading.columns.get(role) or role
            raise DataError("too_many_classes", source=reading.source, column=column, limit=MOST_CLASSES)
    return counts
