"""The first pass, with a summary for its state."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tallymark.core.batch import Batch
from tallymark.core.dataset import Dataset
from tallymark.core.options import Options
from tallymark.data import Reading
from tallymark.data.parts.chunks import Chunk, Shape
from tallymark.data.parts.source import Source, first_pass
from tallymark.data.parts.summary import Summary, survey_of


class Surveyed(NamedTuple):
    shape: Shape
    summary: Summary
    parts: Dataset[Batch]


def survey(source: Source, options: Options, judges_words: bool = True) -> Surveyed:
    """Without `judges_words`, NA and the like stay labels, for a later whole to judge."""
    found = first_pass(
        source, options, partial(_summary, options), "never" if judges_words else "beside predicted labels"
    )
    summaries: Sequence[Summary] = [*filter(None, [found.state]), *source.summaries]
    return Surveyed(found.shape, replace(sum(summaries[1:], summaries[0]), reading=found.reading), found.parts)


def _summary(options: Options, batch: Batch, shape: Shape, reading: Reading) -> Summary:
    return survey_of(Chunk(batch.number, reading, shape, batch), options)[shape]
