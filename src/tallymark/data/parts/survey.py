"""The first pass over one model's data, which every route takes."""

from dataclasses import dataclass, replace
from functools import partial

from tallymark.core.batch import Batch
from tallymark.core.dataset import Dataset, InMemory
from tallymark.core.options import Options
from tallymark.data import Reading
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.source import InOnePart, Source, first_pass
from tallymark.data.parts.summary import Summary, summary_of


@dataclass(frozen=True, eq=False)
class Input:
    """One model's data after the first pass."""

    shape: Shape
    reading: Reading
    summary: Summary
    # None for tallies that hold no rows.
    parts: Dataset[Batch] | None

    @classmethod
    def in_memory(cls, batch: Batch, shape: Shape, reading: Reading, options: Options) -> "Input":
        return cls(shape, reading, summary_of(batch, shape, reading, options=options, is_whole=True), InMemory([batch]))


def survey(source: Source, options: Options, is_saved: bool = False) -> Input:
    """For a tally that `is_saved`, NA and the like stay labels, so that a later whole can judge them."""
    # Once scores are in bands, the rows of a word that turns out to mean a gap cannot be taken out of the sums.
    keeps_words = is_saved and options.bins is None
    is_whole = isinstance(source, InOnePart) and not is_saved
    start = partial(summary_of, options=options, is_whole=is_whole, is_saved=is_saved)
    found = first_pass(source, options, start, "beside predicted labels" if keeps_words else "never")
    first, *rest = filter(None, [found.state, *source.summaries])
    summary = replace(sum(rest, first), reading=found.reading)
    return Input(found.shape, found.reading, summary, None if source.summaries else found.parts)
