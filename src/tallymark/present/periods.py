"""The report's part on time: whether and since when the model has got worse, and the metrics of each period."""

from collections.abc import Iterator, Sequence
from typing import Any

from tallymark.analysis import Evaluation
from tallymark.analysis.standings import leading_metrics, watched_metrics
from tallymark.catalogue.definitions import ROC_AUC
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.present.document import Block, Paragraph, Text, told_apart
from tallymark.present.segments import group_tables, segment_metrics
from tallymark.stats.change_point import FEWEST_FOR_WOBBLE
from tallymark.tasks.findings import Decline, Timeline
from tallymark.tasks.results import Segment

_MOST_LISTED, _MOST_TOLD, _USUAL_METRICS = 31, 4, 3


def time_conclusion(result: Evaluation) -> list[Message]:
    if (timeline := result.timeline) is None:
        return []
    sentences = list(_about_declines(timeline) if timeline.declines else [_without_decline(result, timeline)])
    if so_far := timeline.so_far:
        sentences.append(Message("time.so_far", periods=span_of(so_far.periods), **_values_of(so_far)))
    if timeline.late_positives:
        sentences.append(Message("time.late_positives", period=timeline.late_positives[0]))
    return sentences


def _without_decline(result: Evaluation, timeline: Timeline) -> Message:
    if not timeline.tested:
        return Message("time.not_tested" if result.intervals else "time.no_intervals")
    judged, metrics = timeline.judged, [metric.quoted_title for metric in timeline.tested]
    return Message("time.no_decline", first=judged[0].name, last=judged[-1].name, metrics=metrics)


def _about_declines(timeline: Timeline) -> Iterator[Message]:
    first, *others = timeline.declines
    yield _about(first, "first")
    if first.may_start[0] != first.may_start[1] and not first.gradual:
        yield Message("time.may_start", first=first.may_start[0], last=first.may_start[1])
    # The same stretch often shows in several metrics, and a dip is told only once.
    dips = {each.periods: each for each in reversed(timeline.declines) if each.after is not None}
    told = [each for each in others if each.after is None or dips[each.periods] is each]
    yield from (_about(each, "also") for each in told[:_MOST_TOLD])
    yield Message("time.whole_mixes")


def _about(decline: Decline, turn: str) -> Message:
    if decline.gradual:
        first, last = decline.gradual
        before, during = told_apart(decline.metric.shown_as, first.value, last.value)
        spans = {"first": span_of(first.periods), "last": span_of(last.periods)}
        return Message(
            f"time.gradual.{turn}", metric=decline.metric.title_in_sentence, before=before, during=during, **spans
        )
    if decline.after is None:
        return Message(f"time.decline.{turn}", period=decline.periods[0], **_values_of(decline))
    return Message(f"time.dip.{turn}", periods=span_of(decline.periods), **_values_of(decline))


def _values_of(decline: Decline) -> dict[str, Any]:
    after = decline.before if decline.after is None else decline.after
    values = told_apart(decline.metric.shown_as, decline.before, decline.during, after)
    return {"metric": decline.metric.title_in_sentence, **dict(zip(("before", "during", "after"), values, strict=True))}


def span_of(periods: Sequence[str]) -> Message:
    """Such as "in 2026-03", or "from 2026-03 to 2026-05"."""
    return Message("time.one_period" if len(periods) == 1 else "time.span", first=periods[0], last=periods[-1])


def marked_period(timeline: Timeline, period: Segment) -> Text:
    if period.name in timeline.doubts:
        return Message("time.not_judged", period=period.name)
    return Message("segments.flagged", segment=period.name) if period.shortfalls else period.name


def period_opening(result: Evaluation, timeline: Timeline) -> Message:
    return Message("time.opening", unit=Message(f"time.by.{timeline.unit}"), column=result.reading.time_column)


def period_notes(result: Evaluation, timeline: Timeline) -> Iterator[Message]:
    if timeline.declines:
        yield Message("time.marks.worse")
    if any(period.name in timeline.doubts for period in timeline.periods):
        yield Message("time.marks.not_judged")
    if timeline.tested and result.intervals:
        key = "tested" if len(timeline.judged) >= FEWEST_FOR_WOBBLE else "tested_among_few"
        yield Message(f"time.{key}", level=1 - result.intervals.confidence)
    if any(decline.metric is ROC_AUC for decline in timeline.declines):
        yield Message("time.means")
    if any(each.metric not in leading_metrics(result) and not each.metric.has_unit for each in timeline.declines):
        yield Message("time.means_of_others")
    if timeline.declines:
        yield Message("time.next")


def charted_metrics(result: Evaluation) -> list[Definition]:
    """Those that are tested, and those that were asked for."""
    asked = (result.metrics[name] for name in result.asked if name in result.measured.overall)
    return list(dict.fromkeys([*watched_metrics(result), *asked]))


def period_blocks(result: Evaluation, everything: bool, most: int = _MOST_LISTED, width: int = 2) -> Iterator[Block]:
    """It lists the latest periods. `width` is how many metrics fit in one table."""
    if (timeline := result.timeline) is None:
        return
    listed, opening = timeline.periods if everything else timeline.periods[-most:], [period_opening(result, timeline)]
    if len(listed) < len(timeline.periods):
        opening.append(Message("time.cut", listed=len(listed), periods=len(timeline.periods)))
    yield Paragraph(opening, "lead")
    names = [Message("time.period"), *(marked_period(timeline, period) for period in listed)]
    metrics = segment_metrics(result, result.measured.overall, everything)
    if not everything:
        # Periods are many, so they get only the first few metrics and those that are drawn.
        metrics = list(dict.fromkeys([*metrics[:_USUAL_METRICS], *charted_metrics(result)]))
    yield from group_tables(result, listed, names, metrics, width)
    if notes := list(period_notes(result, timeline)):
        yield Paragraph(notes, on_page=[note for note in notes if note.key != "time.next"])
