"""The warning on averages over classes, which any task with classes gives."""

from collections.abc import Iterator

from tallymark.core.text import Message, Notice
from tallymark.tasks.results import Labelled


def about_averages(result: Labelled) -> Iterator[Notice]:
    names = result.classes.names
    gaps = [
        Message("warnings.gap", metric=result.metrics[name].words("short"), labels=[names[at] for at in indices])
        for name, indices in result.measured.gaps_in_averages.items()
    ]
    if gaps:
        yield Notice.of(f"undefined_in_average.{'skip' if result.skip_undefined else 'zero'}", gaps=gaps)
