"""Several models on the same rows, each measured by the usual route."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from operator import add, itemgetter
from typing import Any

from tallymark.analysis.differences import PairedModels
from tallymark.analysis.evaluation import task_for
from tallymark.analysis.models import read_models
from tallymark.core.batch import Batch
from tallymark.core.errors import DataError
from tallymark.core.options import Options
from tallymark.data import Reading, Workspace
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.engines import dask_cluster
from tallymark.data.parts.summary import Summary, summary_of
from tallymark.data.parts.survey import Input
from tallymark.tasks.results import Classification


def measure_models(data: Any, options: Options, column: str | None, cleanup: ExitStack) -> PairedModels:
    """`column` tells which model each row is from, where they are stacked. The input stays open until `cleanup`."""
    workspace = cleanup.enter_context(Workspace())
    cleanup.enter_context(dask_cluster(options.scheduler))
    names, each, shapes, readings, batches = read_models(data, options, column, workspace)
    start = partial(_summaries, shapes, readings, options, batches.is_in_memory)
    summaries = batches.fold(start, lambda first, second: list(map(add, first, second)))
    models = []
    for index, (own, shape, reading, summary) in enumerate(zip(each, shapes, readings, summaries, strict=True)):
        given = Input(shape, reading, summary, batches.map(itemgetter(index)))
        # Only the last model's own intervals are ever shown.
        own = replace(own, intervals=options.intervals and index == len(names) - 1)
        models.append(task_for(given, own, cleanup).measure(is_compared=True))
    if len({model.result.positive_label for model in models if isinstance(model.result, Classification)}) > 1:
        raise DataError("models_differ_in_positive")
    return PairedModels(names, models, batches)


def _summaries(
    shapes: Sequence[Shape], readings: Sequence[Reading], options: Options, is_whole: bool, batches: tuple[Batch, ...]
) -> list[Summary]:
    return [
        summary_of(*each, options=options, is_whole=is_whole) for each in zip(batches, shapes, readings, strict=True)
    ]
