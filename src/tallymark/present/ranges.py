"""The intervals of segments, of a comparison or of a gate, to draw as bars. Those of one metric share a scale."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.analysis import Evaluation
from tallymark.analysis.comparison import Standings
from tallymark.analysis.gate import Ruling
from tallymark.analysis.standings import leading_metrics
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.present.classes import shown_value
from tallymark.present.document import Text, segment_name
from tallymark.present.segments import marked_name
from tallymark.present.units import with_unit
from tallymark.stats.caution import Bounds
from tallymark.tasks.results import Segment

# Whether a positive difference is the good one. For some metrics its sign does not tell.
_WANTS_MORE = {"higher": True, "lower": False, "zero": None, "neither": None}
_TITLES = {"delta": "page.difference_in", "change": "reference.change_in", "ratio": "fairness.ratio_of"}


class Range(NamedTuple):
    """An interval to draw as a bar beside a limit."""

    name: Text
    value: float | None
    bounds: Bounds | None
    limit: float
    # Whether the wanted side is above the limit; None if neither is.
    wants_more: bool | None
    verdict: Text


class RangeGroup(NamedTuple):
    title: Message
    in_percent: bool
    ranges: Sequence[Range]


def segment_ranges(result: Evaluation, segments: Sequence[Segment]) -> Iterator[RangeGroup]:
    """By the metrics that segments are tested on. The value of all the rows stands for the limit."""
    for metric in leading_metrics(result):
        if (whole := result.value(metric).finite) is None:
            continue
        ranges = []
        for segment in segments:
            value, interval = segment.result.value(metric), segment.result.interval(metric)
            bounds, shown = interval.bounds if interval else None, shown_value(metric, value)
            is_worse = any(each.metric == metric.name for each in segment.shortfalls)
            name = marked_name(segment) if is_worse else segment_name(segment.name)
            ranges.append(Range(name, value.number, bounds, whole, None, shown))
        yield _group(result, metric, None, ranges, "value")


def comparison_ranges(result: Evaluation, standings: Standings) -> Iterator[RangeGroup]:
    for findings in standings.findings:
        metric, label = findings[0].difference.metric, findings[0].difference.label
        ranges = [
            Range(
                standings.names[each.model],
                each.difference.value,
                each.difference.interval.bounds,
                0,
                _WANTS_MORE[metric.better],
                Message(f"page.verdict.{each.verdict}"),
            )
            for each in findings
        ]
        yield _group(result, metric, label, ranges, "delta")


def gate_ranges(result: Evaluation, rulings: Sequence[Ruling]) -> Iterator[RangeGroup]:
    alike: dict[tuple[str, str | None, str], list[Ruling]] = {}
    for ruling in rulings:
        required = ruling.requirement
        alike.setdefault((required.metric.name, required.label, required.form), []).append(ruling)
    for (_, label, form), own in alike.items():
        yield _group(result, own[0].requirement.metric, label, list(map(_of_ruling, own)), form)


def _of_ruling(ruling: Ruling) -> Range:
    required, bounds = ruling.requirement, ruling.interval.bounds if ruling.interval else None
    name: Text = required.text
    if ruling.segment is not None:
        name = Message("page.with_segment", requirement=name, segment=segment_name(ruling.segment))
    verdict = Message(f"gate.verdict.{ruling.verdict}")
    return Range(name, ruling.value.number, bounds, required.limit, required.at_least, verdict)


def _group(result: Evaluation, metric: Definition, label: str | None, ranges: Sequence[Range], form: str) -> RangeGroup:
    title = metric.words("title")
    if label is not None:
        title = Message("page.of_class", title=title, label=label)
    if form != "value":
        title = Message(_TITLES[form], title=title)
    has_unit = metric.has_unit and form != "ratio"
    return RangeGroup(with_unit(result, title) if has_unit else title, metric.shown_as == "percent", ranges)
