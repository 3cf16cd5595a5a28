"""The tally of any number of chunks. Its size does not grow with their rows."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tallymark.analysis.kept_rows import FEW_ROWS
from tallymark.analysis.segments import MOST_SEGMENTS
from tallymark.core.arrays import Floats
from tallymark.core.batch import SCORE, Batch, Key, distinct
from tallymark.core.errors import DataError, OptionError
from tallymark.core.kernels import Coded
from tallymark.core.options import Options
from tallymark.data import Reading
from tallymark.data.parts.bins import bands_of, edges_of
from tallymark.data.parts.chunks import Chunk, Shape, added
from tallymark.data.parts.limits import Size, refuse_too_large
from tallymark.data.parts.sums import Group, Sums, sums_of
from tallymark.data.tables.column import MOST_CLASSES

# Up to this many numbers, the distinct rows are themselves the tally, and give everything that the rows would.
MOST_POOLED = 50_000
_NUMBERS_SAMPLED = 100_000
# The bands that the page's slider and charts get, where --bins was not given.
_BINS, _BINS_WITH_SEGMENTS = 1000, 100


@dataclass(frozen=True, eq=False)
class Sampled:
    """The rows that drew the lowest random numbers, which are a fair sample of any union of parts."""

    draws: Floats
    lines: Floats

    @classmethod
    def of(cls, lines: list[Floats]) -> Sampled:
        size = len(lines[0])
        random, kept = (
            np.random.default_rng(zlib.crc32(lines[-1][:100].tobytes())),
            min(size, _most(_NUMBERS_SAMPLED, lines)),
        )
        # The lowest of so many uniform draws, without making the others.
        gaps = np.cumsum(random.exponential(size=kept))
        rows = random.choice(size, kept, replace=False)
        return cls(
            gaps / (gaps[-1] + random.gamma(size - kept + 1)), np.array([line[rows] for line in lines], np.float64)
        )

    def __add__(self, other: Sampled) -> Sampled:
        draws = np.concatenate([self.draws, other.draws])
        kept = np.argsort(draws, kind="stable")[: _most(_NUMBERS_SAMPLED, list(self.lines))]
        return Sampled(draws[kept], np.concatenate([self.lines, other.lines], axis=1)[:, kept])


def _most(numbers: int, lines: list[Floats]) -> int:
    return numbers // min(max(len(lines), 1), 50)


@dataclass(frozen=True, eq=False)
class Summary:
    number: tuple[int, ...]
    reading: Reading
    # The labels and segments, with one score cut into bands and with nothing of a regression's values.
    coarse: Batch | None = None
    sums: Mapping[Group, Sums] | None = None
    # None where there are too many distinct rows.
    exact: Batch | None = None
    # Of the scores, or of a regression's two values; and its first rows. A saved tally has neither.
    sampled: Sampled | None = None
    head: Batch | None = None

    def __add__(self, other: Summary) -> Summary:
        first, second = sorted([self, other], key=lambda each: (each.coarse is None, each.number))
        reading = added(first.reading, second.reading)
        if first.coarse is None or second.coarse is None:
            return replace(first, reading=reading)
        coarse, sums = _checked(first.coarse + second.coarse, reading), dict(first.sums or {})
        for group, each in (second.sums or {}).items():
            sums[group] = sums[group] + each if group in sums else each
        exact = _if_small(first.exact + second.exact) if first.exact and second.exact else None
        sampled = first.sampled and second.sampled and first.sampled + second.sampled
        head = first.head if first.head and (len(first.head) == FEW_ROWS or not second.head) else None
        if first.head and second.head and not head:
            head = _head(Batch.joining([first.head, second.head]))
        return Summary(first.number, reading, coarse, sums, exact, sampled, head)


# Parts that were read in different ways are kept apart, and those with no rows come under None.
Survey = dict[Shape | None, Summary]


def survey_of(chunk: Chunk, options: Options) -> Survey:
    batch, shape = chunk.batch, chunk.shape
    if batch is None or shape is None:
        return {None: Summary(chunk.number, chunk.reading)}
    if options.bins and not shape.has_score:
        raise OptionError("bins_need_a_score")
    summary = Summary(chunk.number, chunk.reading, _checked(_coarse(batch, shape, options), chunk.reading))
    lines = _lines(batch, shape)
    if lines:
        summary = replace(summary, sums=sums_of(batch))
    if options.bins:
        return {shape: summary}
    is_varied = len(batch) > 2 * MOST_POOLED and not _if_small(batch.take(np.arange(2 * MOST_POOLED)).pooled())
    exact = None if is_varied else _if_small(batch.pooled())
    head = _head(batch) if shape.is_regression else None
    return {shape: replace(summary, exact=exact, sampled=Sampled.of(lines) if lines else None, head=head)}


def add_surveys(first: Survey, second: Survey) -> Survey:
    return first | {shape: first[shape] + each if shape in first else each for shape, each in second.items()}


def _lines(batch: Batch, shape: Shape) -> list[Floats]:
    return [batch.numbers(role) for role in (("truth", "predicted") if shape.is_regression else batch.roles("score"))]


def _head(batch: Batch) -> Batch:
    return batch.take(np.arange(min(len(batch), FEW_ROWS)))


def _if_small(batch: Batch) -> Batch | None:
    return batch if len(batch) <= _most(MOST_POOLED, [batch.numbers(role) for role in batch.roles("score")]) else None


def _coarse(batch: Batch, shape: Shape, options: Options) -> Batch:
    batch = batch.without_weights()
    keys: dict[str, Key] = {role: key for role, key in batch.keys.items() if isinstance(key, Coded)}
    stand_ins: dict[str, Key] = {}
    if shape.is_regression:
        keys |= dict.fromkeys(("truth", "predicted"), np.zeros(len(batch)))
        stand_ins = dict.fromkeys(("truth", "predicted"), Coded(np.zeros(len(batch), np.uint8), ("",)))
    elif shape.has_score:
        bins = options.bins or (_BINS_WITH_SEGMENTS if shape.segment_columns else _BINS)
        edges = edges_of(bins, options.threshold, options.label_rules.reverses_scores)
        bands = bands_of(batch.numbers(SCORE), edges, options.label_rules.reverses_scores)
        keys[SCORE], stand_ins[SCORE] = edges[bands], Coded(bands, ("",) * len(edges))
    elif not shape.has_predicted:
        lines = _lines(batch, shape)
        # Of two columns, the positive class's is the first.
        with np.errstate(over="ignore"):
            best = (
                np.argmax(lines, axis=0)
                if options.threshold is None
                else lines[0] < lines[0].dtype.type(options.threshold)
            )
        keys["predicted"] = Coded(best.astype(np.int64), shape.column_labels)
    return Batch(keys, batch.amounts).pooled(stand_ins)


def _checked(coarse: Batch, reading: Reading) -> Batch:
    """The limits that keep it small hold for the parts together."""
    refuse_too_large([Size.of(coarse)], reading)
    if (
        len(coarse) > MOST_SEGMENTS
        and len(distinct([coarse.keys[role] for role in coarse.roles("by")], len(coarse))[0]) > MOST_SEGMENTS
    ):
        raise DataError("too_many_segments", columns=reading.segment_columns, limit=MOST_SEGMENTS)
    for role in ("truth", "predicted"):
        if isinstance(key := coarse.keys.get(role), Coded) and np.count_nonzero(key.rows_by_code) > MOST_CLASSES:
            raise DataError(
                "too_many_classes", source=reading.source, column=reading.columns.get(role) or role, limit=MOST_CLASSES
            )
    return coarse
