"""Making the content of a tally: from an input, from a batch, and from other tallies."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from tallymark.errors import DataError, OptionError, TallymarkError
from tallymark.labels import settle
from tallymark.large.chunks import Chunk, Shape, added
from tallymark.large.engines import dask_cluster
from tallymark.large.parts import LocalParts
from tallymark.large.pool import Pool
from tallymark.large.routes import source_for, stored_in
from tallymark.large.source import survey
from tallymark.large.stored import Block, Stored, agreed, chunks_of, settings_in, title_of
from tallymark.large.summary import MOST_POOLED, Summary, survey_of
from tallymark.large.tally_file import read_tally, write_tally
from tallymark.options import Options
from tallymark.sources import Workspace

_MOST_LOOSE_BLOCKS = 64


def store_input(data: Any, options: Options) -> Stored:
    if tallies := stored_in(data):
        return together(tallies, options)
    with Workspace() as workspace, dask_cluster(options.scheduler):
        source = source_for(data, options, workspace, may_be_whole=False)
        # Once scores are in bands, the rows of a word that turns out to mean a gap cannot be taken out of the sums.
        shape, summary, parts = survey(source, options, judges_words=options.bins is not None)
        assert summary.coarse
        stored = _stored(shape, summary, options)
        if stored.summary or stored.blocks:
            return stored
        if not isinstance(parts, LocalParts):
            raise OptionError("tally_needs_bins")
        # Too many distinct scores to hold, so they wait in a file that goes with the tally.
        folder, chunks = tempfile.TemporaryDirectory(prefix="tallymark-"), (each.pool for each in parts if each.pool)
        with (path := Path(folder.name) / "scores.tally").open("wb") as file:
            write_tally(replace(stored, blocks=(Block.of(pool.pooled()) for pool in chunks)), file)  # type: ignore[arg-type]
        return replace(stored, blocks=read_tally(str(path), folder).blocks)


def store_chunk(chunk: Chunk, options: Options) -> Stored:
    assert chunk.shape
    assert chunk.pool
    if chunk.shape.is_regression or options.bins:
        return _stored(chunk.shape, survey_of(chunk, options)[chunk.shape], options)
    pool = chunk.pool.pooled()
    return _stored(chunk.shape, Summary((), chunk.reading, pool, exact=pool), options)


def _stored(shape: Shape, summary: Summary, options: Options) -> Stored:
    assert summary.coarse
    settings = settings_in(options)
    stored = Stored(
        shape,
        summary.reading,
        settings,
        positive=options.positive or _inferred_positive(shape, summary.coarse, options),
    )
    if shape.is_regression or options.bins:
        return replace(stored, summary=replace(summary, exact=None, sampled=None, head=None))
    pool = summary.exact or (None if shape.has_scores else summary.coarse)
    return replace(stored, blocks=[Block.of(pool)] if pool else [])


def _inferred_positive(shape: Shape, pool: Pool, options: Options) -> str | None:
    """It matters only to a score, which is that class's."""
    if shape.has_score:
        with suppress(TallymarkError):
            classes = settle(pool.coded("truth").present(), {}, options.label_rules)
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
        return replace(stored, blocks=_tidied([block for each in tallies for block in each.blocks], shape))
    binned = [survey_of(chunk, options)[shape] for chunk in chunks_of(tallies, options, True)]
    summaries = [*(each.summary for each in tallies if each.summary), *binned]
    if not summaries:
        raise DataError("empty_table", source=reading.source)
    return replace(stored, summary=sum(summaries[1:], summaries[0]))


def _tidied(blocks: list[Block], shape: Shape) -> list[Block]:
    """Small blocks are pooled once they are many, so that labels take no more room as batches come."""
    small = [block for block in blocks if block.size <= MOST_POOLED or not shape.has_scores]
    if len(small) <= _MOST_LOOSE_BLOCKS:
        return blocks
    pool = Pool.joining([block.load() for block in small]).pooled()
    if len(pool) > MOST_POOLED and not shape.has_scores:
        pool = pool.without_weights().pooled()
    return [*(block for block in blocks if block not in small), Block.of(pool)]
