"""From the first pass to the whole report on one model."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from tallymark.analysis.dropped import dropped_notice
from tallymark.analysis.segments import segments_of
from tallymark.core.options import Options
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Message, Notice
from tallymark.data.parts.survey import Input
from tallymark.tasks.classification.task import ClassificationTask
from tallymark.tasks.regression.task import RegressionTask
from tallymark.tasks.results import Evaluation, Segment
from tallymark.tasks.task import Model, Task


def task_for(given: Input, options: Options, cleanup: ExitStack) -> Task:
    return (RegressionTask if given.shape.is_regression else ClassificationTask)(given, options, cleanup)


def in_full(model: Model) -> Evaluation:
    """With its intervals, segments and warnings."""
    results = model.results
    if model.task.options.intervals:
        intervals = model.task.intervals(model)
        results = [replace(result, intervals=own) for result, own in zip(results, intervals, strict=True)]
    result = replace(results[WHOLE], segments=segments_of(model, results))
    return replace(result, notices=tuple(_warnings(model.task, result)))


def with_rows(model: Model, result: Evaluation, lasting: bool) -> Evaluation:
    """A result that is `lasting` outlives its input."""
    return replace(result, rows=model.task.kept_rows(model, lasting))


def _weakness(result: Evaluation, segment: Segment) -> Message:
    """Two segments can each be worse than the other, by different metrics."""
    metrics = [result.metrics[found.metric].quoted_title for found in segment.shortfalls]
    return Message("segments.worse_by", segment=segment.name or Message("segments.blank"), metrics=metrics)


def _warnings(task: Task, result: Evaluation) -> Iterator[Notice]:
    """Where a right number would mislead. Each warning has a code, and says what to do."""
    yield from result.reading.notices
    if dropped := dropped_notice(result):
        yield dropped
    yield from task.warnings(result)
    if worse := [_weakness(result, segment) for segment in result.segments if segment.shortfalls]:
        yield Notice.of("segment_is_worse", segments=worse)
    if intervals := result.intervals:
        defined = [name for name, value in result.measured.overall.items() if value.finite is not None]
        if any(intervals.of(name, None).falls_short for name in defined):
            yield Notice.of("small_sample")
