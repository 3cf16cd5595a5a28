"""A metric over time, with its intervals and with the levels before and since a decline."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from tallymark.analysis import Evaluation
from tallymark.catalogue.kinds import Definition
from tallymark.core.periods import period_named
from tallymark.core.text import Message
from tallymark.output.charts.axes import Axis
from tallymark.output.charts.shapes import Chart, Charts, Series
from tallymark.present.periods import charted_metrics
from tallymark.present.units import metric_title
from tallymark.tasks.findings import Timeline
from tallymark.tasks.results import Segment

_MOST_TICKS, _MOST_POINTS = 12, 60
# The places of these among `COLOURS`.
_OF_WORSE, _OF_NOT_JUDGED = 1, 3


def period_charts(result: Evaluation) -> Charts:
    """Each is under a name such as "periods_recall"."""
    if result.timeline is None:
        return {}
    return {
        f"periods_{metric.name}": partial(_chart, result, result.timeline, metric) for metric in charted_metrics(result)
    }


def _chart(result: Evaluation, timeline: Timeline, metric: Definition) -> Chart:
    # Periods stand by the calendar, so one with no rows leaves its room empty.
    places = {period.name: float(period_named(period.name).start.toordinal()) for period in timeline.periods}
    declines = [each for each in timeline.declines if each.metric.name == metric.name]

    def series(name: Message | None, periods: Sequence[Segment], **look: Any) -> Iterator[Series]:
        points = [
            (places[each.name], value) for each in periods if (value := each.result.value(metric).finite) is not None
        ]
        if points:
            across, up = np.array(points).T
            yield Series(name, across, up, **look)

    judged, worse = timeline.judged, {name for each in declines for name in each.periods}
    drawn = [*_band(result, judged, metric, places), *series(metric.words("short"), judged)]
    if len(judged) <= _MOST_POINTS:
        drawn += series(None, [each for each in judged if each.name not in worse], kind="points")
        drawn += series(
            _words("worse"), [each for each in judged if each.name in worse], kind="points", colour=_OF_WORSE
        )
    others = [each for each in timeline.periods if each.name in timeline.doubts]
    drawn += series(_words("not_judged"), others, kind="points", colour=_OF_NOT_JUDGED)
    for each in declines:
        before = [places[period.name] for period in judged if period.name < each.periods[0]]
        drawn.append(Series.guide(_words("levels"), (before[0], each.before), (before[-1], each.before)))
        drawn.append(Series.guide(None, *((places[each.periods[at]], each.during) for at in (0, -1))))

    y = Axis.spanning(
        metric_title(result, metric, "short"),
        np.concatenate([[], *(each.y for each in drawn)]),
        metric.shown_as == "percent",
    )
    title = _words("title", metric=metric.words("short"), unit=Message(f"time.by.{timeline.unit}"))
    return Chart(
        title, [_words(metric.better if metric.better in ("higher", "lower") else "neither")], _axis(places), y, drawn
    )


def _band(
    result: Evaluation, periods: Sequence[Segment], metric: Definition, places: dict[str, float]
) -> Iterator[Series]:
    intervals = ((period.name, period.result.interval(metric)) for period in periods)
    if result.intervals and (
        ends := [(places[name], *each.bounds) for name, each in intervals if each and each.bounds]
    ):
        across, lows, highs = np.array(ends).T
        name = Message("intervals.header", level=result.intervals.confidence * 100)
        yield Series(name, np.append(across, across[::-1]), np.append(lows, highs[::-1]), "band")


def _axis(places: dict[str, float]) -> Axis:
    first, last = min(places.values()), max(places.values())
    margin, stride = max((last - first) / 40, 0.5), math.ceil(len(places) / _MOST_TICKS)
    labels = tuple((place, name) for name, place in places.items())[::stride]
    return Axis(Message("time.period"), first - margin, last + margin, in_percent=False, labels=labels)


def _words(key: str, **details: object) -> Message:
    return Message(f"time.chart.{key}", **details)
