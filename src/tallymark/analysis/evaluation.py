"""From the first pass to the whole report on one model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from tallymark.analysis.dropped import dropped_notice
from tallymark.analysis.fairness import disparities_in
from tallymark.analysis.periods import time_notices, timeline_of
from tallymark.analysis.segments import segments_of
from tallymark.core.bands import USUAL_BANDS
from tallymark.core.options import Options
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Message, Notice
from tallymark.data.parts.survey import Input
from tallymark.data.value_order import are_quantities
from tallymark.tasks.classification.task import ClassificationTask
from tallymark.tasks.multilabel.task import MultilabelTask
from tallymark.tasks.regression.task import RegressionTask
from tallymark.tasks.results import Evaluation, Segment
from tallymark.tasks.task import Model, Task

_TASKS: dict[str, Callable[[Input, Options, ExitStack], Task]] = {
    "classification": ClassificationTask,
    "regression": RegressionTask,
    "multilabel": MultilabelTask,
}


def task_for(given: Input, options: Options, cleanup: ExitStack) -> Task:
    return _TASKS[given.shape.task](given, options, cleanup)


def in_full(model: Model, for_report: bool = False) -> Evaluation:
    """With its intervals, segments and warnings. Only a report shows periods and the gaps between segments."""
    results = _with_intervals(model)
    result = replace(results[WHOLE], segments=segments_of(model, results))
    if for_report:
        result = replace(result, disparities=disparities_in(result))
    about_time: list[Notice] = []
    if for_report and model.task.given.shape.has_time:
        by_period = model.task.by_period().measure()
        result = replace(result, timeline=timeline_of(by_period, _with_intervals(by_period)))
        about_time += time_notices(result)
    return replace(result, notices=(*_warnings(model.task, result), *about_time))


def _with_intervals(model: Model) -> Sequence[Evaluation]:
    """For each group."""
    if not model.task.options.intervals:
        return model.results
    intervals = model.task.intervals(model)
    return [replace(result, intervals=own) for result, own in zip(model.results, intervals, strict=True)]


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
    for place, name in enumerate(result.reading.segment_columns):
        if are_quantities(name, {segment.values[place] for segment in result.segments}):
            notice = Notice.of("segments_are_numbers", column=name, bands=USUAL_BANDS)
            yield notice.offering({"bands": [f"{name}={USUAL_BANDS}"]})
    if intervals := result.intervals:
        defined = [name for name, value in result.measured.overall.items() if value.finite is not None]
        if any(intervals.of(name, None).falls_short for name in defined):
            yield Notice.of("small_sample")
