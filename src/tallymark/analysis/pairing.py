"""Several models on the same rows, each measured by the usual route."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from operator import add, itemgetter
from typing import Any

from tallymark.analysis.differences import PairedModels
from tallymark.analysis.evaluation import task_for
from tallymark.analysis.models import read_models
from tallymark.catalogue.kinds import Definition
from tallymark.core.batch import Batch
from tallymark.core.errors import DataError, OptionError
from tallymark.core.options import Options
from tallymark.data import Reading, Workspace
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.engines import dask_cluster
from tallymark.data.parts.summary import Summary, summary_of
from tallymark.data.parts.survey import Input
from tallymark.tasks.classification.task import ClassificationTask
from tallymark.tasks.results import Classification
from tallymark.tasks.task import Task


def measure_models(
    data: Any, options: Options, column: str | None, cleanup: ExitStack, capacity: Definition | None = None
) -> PairedModels:
    """`column` tells which model each row is from, where they are stacked. The input stays open until `cleanup`.

    With a `capacity`, which is a metric of the highest scores, each model's threshold is where its own top ends.
    """
    if capacity:
        # Any threshold will do to have the scores read, and not a column of predictions beside them.
        options = replace(options, threshold=0.0)
    workspace = cleanup.enter_context(Workspace())
    cleanup.enter_context(dask_cluster(options.scheduler))
    names, each, shapes, readings, batches = read_models(data, options, column, workspace)
    start = partial(_summaries, shapes, readings, options, batches.is_in_memory)
    summaries = batches.fold(start, lambda first, second: list(map(add, first, second)))
    if shapes[0].has_sets:
        summaries = _with_same_labels(summaries, options)
    models, thresholds = [], _thresholds(options, names, shapes)
    for index, (own, shape, reading, summary) in enumerate(zip(each, shapes, readings, summaries, strict=True)):
        given = Input(shape, reading, summary, batches.map(itemgetter(index)))
        # Only the last model's own intervals are ever shown.
        own = replace(own, intervals=options.intervals and index == len(names) - 1, threshold=thresholds[index])
        task = _at_capacity(given, own, capacity, cleanup) if capacity else task_for(given, own, cleanup)
        models.append(task.measure(is_compared=True))
    if len({model.result.positive_label for model in models if isinstance(model.result, Classification)}) > 1:
        raise DataError("models_differ_in_positive")
    return PairedModels(names, models, batches)


def _with_same_labels(summaries: Sequence[Summary], options: Options) -> list[Summary]:
    """The Hamming loss is a share of all the labels, so a model must not gain by making some up."""
    if options.thresholds is not None:
        raise OptionError("threshold_for_one_model", wording="sets_have_one_threshold")
    every = dict.fromkeys((label for each in summaries for label in each.labels[1]), 0.0)
    return [replace(each, labels=(each.labels[0], {**every, **each.labels[1]})) for each in summaries]


def _thresholds(options: Options, names: Sequence[str], shapes: Sequence[Shape]) -> Sequence[float | None]:
    given = options.thresholds
    if given is None:
        # Beside a model that has scores, one that gives only classes has no use for the threshold.
        is_used = any(shape.has_scores for shape in shapes)
        return [None if is_used and not shape.has_scores else options.threshold for shape in shapes]
    if len(given) != len(names) or (isinstance(given, Mapping) and given.keys() != {*names}):
        raise OptionError("thresholds_uneven", models=list(names))
    return [given[name] for name in names] if isinstance(given, Mapping) else given


def _at_capacity(given: Input, options: Options, capacity: Definition, cleanup: ExitStack) -> Task:
    if given.shape.has_predicted or not given.shape.has_scores or len(given.shape.column_labels) > 2:
        raise OptionError("top_needs_scores")
    task = ClassificationTask(given, options, cleanup)
    result = task.measure().result
    assert isinstance(result, Classification)
    if capacity.name not in result.cuts:
        raise OptionError("bad_top", wording="top_over_all", total=result.total)
    task.threshold, task.options = result.cuts[capacity.name].score, replace(options, threshold=None)
    return task


def _summaries(
    shapes: Sequence[Shape], readings: Sequence[Reading], options: Options, is_whole: bool, batches: tuple[Batch, ...]
) -> list[Summary]:
    return [
        summary_of(*each, options=options, is_whole=is_whole) for each in zip(batches, shapes, readings, strict=True)
    ]
