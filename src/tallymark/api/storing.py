"""Making the content of a tally: from an input, from a batch, and from other tallies."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

from tallymark.analysis.routes import source_for, stored_in
from tallymark.core.batch import Batch
from tallymark.core.errors import DataError, OptionError, TallymarkError
from tallymark.core.labels import settle
from tallymark.core.options import Options
from tallymark.data import Workspace
from tallymark.data.parts.chunks import Chunk, Shape, added
from tallymark.data.parts.engines import dask_cluster
from tallymark.data.parts.limits import refuse_too_large
from tallymark.data.parts.local import LocalDataset
from tallymark.data.parts.nested import Flattened
from tallymark.data.parts.summary import MOST_POOLED, Summary, summary_of
from tallymark.data.parts.survey import survey
from tallymark.data.tables.opening import paths_in
from tallymark.data.tallies.spool import own_blocks
from tallymark.data.tallies.stored import Block, Stored, agreed, chunks_of, settings_in, title_of

_MOST_LOOSE_BLOCKS = 64


def store_input(data: Any, options: Options) -> Stored:
    """What it gives does not depend on the input any longer, so the input may change or go."""
    if tallies := stored_in(data):
        if options.every is not None:
            raise OptionError("tally_cannot_change", option="--every", source=tallies[0].reading.source)
        stored = together(tallies, options)
        if not paths_in(data):
            return stored
        # The workspace turns a full disk into a message.
        with Workspace():
            return replace(stored, blocks=own_blocks(block.load() for block in stored.blocks))
    options.check_dates()
    if any(isinstance(cuts, int) for cuts in (options.bands or {}).values()):
        raise OptionError("tally_needs_edges")
    with Workspace() as workspace, dask_cluster(options.scheduler):
        source = source_for(data, options, workspace, for_tally=True)
        given = survey(source, options, is_saved=True)
        stored, parts = _stored(given.shape, given.summary, options), given.parts
        if stored.summary or stored.blocks:
            return stored
        if not isinstance(parts, Iterable) or (
            isinstance(parts, Flattened) and not isinstance(parts.items, LocalDataset)
        ):
            raise OptionError("tally_needs_bins")
        # The scores are too many for a summary, so they are read once more.
        return replace(stored, blocks=own_blocks(batch.pooled() for batch in parts))


def store_chunk(chunk: Chunk, options: Options) -> Stored:
    assert chunk.shape
    assert chunk.batch
    if chunk.shape.is_regression or options.bins:
        return _stored(chunk.shape, _summary(chunk, options), options)
    batch = chunk.batch.pooled()
    if chunk.shape.has_sets:
        # As text, equal sets are one row, and do not depend on the caller's arrays.
        batch = Batch.joining([batch]).pooled()
    return _stored(chunk.shape, Summary(chunk.reading, batch, exact=batch), options)


def _summary(chunk: Chunk, options: Options) -> Summary:
    assert chunk.shape
    assert chunk.batch
    return summary_of(chunk.batch, chunk.shape, chunk.reading, options=options, is_saved=True)


def _stored(shape: Shape, summary: Summary, options: Options) -> Stored:
    settings = settings_in(options)
    if summary.reading.set_threshold is not None:
        settings["threshold"] = summary.reading.set_threshold
    stored = Stored(
        shape,
        summary.reading,
        settings,
        positive=options.positive or _inferred_positive(shape, summary.counts, options),
    )
    if shape.is_regression or options.bins:
        return replace(stored, summary=summary)
    batch = summary.exact or (None if shape.has_scores or shape.has_sets else summary.counts)
    return replace(stored, blocks=[Block.of(batch)] if batch else [])


def _inferred_positive(shape: Shape, batch: Batch, options: Options) -> str | None:
    """It matters only to a score, which is that class's."""
    if shape.has_score:
        with suppress(TallymarkError):
            classes = settle(batch.coded("truth").present(), {}, options.label_rules)
            return None if classes.positive is None else classes.names[classes.positive]
    return None


def together(tallies: Sequence[Stored], options: Options) -> Stored:
    options, shape = agreed(tallies, options), tallies[0].shape
    reading = replace(reduce(added, (each.reading for each in tallies)), source=title_of(tallies))
    settings = settings_in(options)
    stored = Stored(
        shape, reading, settings, positive=next((each.positive for each in tallies if each.positive), options.positive)
    )
    if not (shape.is_regression or options.bins):
        blocks = [block for each in tallies for block in each.blocks]
        # Rows that each count once cannot come near a limit, so their blocks need not be read for this.
        if shape.weighted or "count" in reading.columns:
            refuse_too_large((block.totals for block in blocks), reading)
        return replace(stored, blocks=_tidied(blocks, shape))
    binned = [_summary(chunk, options) for chunk in chunks_of(tallies)]
    summaries = [*(each.summary for each in tallies if each.summary), *binned]
    if not summaries:
        raise DataError("empty_table", source=reading.source)
    return replace(stored, summary=sum(summaries[1:], summaries[0]))


def _tidied(blocks: list[Block], shape: Shape) -> list[Block]:
    """Small blocks are pooled once they are many, so that labels take no more room as batches come."""
    small = [block for block in blocks if block.size <= MOST_POOLED or not (shape.has_scores or shape.has_sets)]
    if len(small) <= _MOST_LOOSE_BLOCKS:
        return blocks
    batch = Batch.joining([block.load() for block in small]).pooled()
    if len(batch) > MOST_POOLED and not (shape.has_scores or shape.has_sets):
        batch = batch.without_weights().pooled()
    return [*(block for block in blocks if block not in small), Block.of(batch)]
