"""The page's section on segments."""

from collections.abc import Collection, Iterator, Sequence

from tallymark.catalogue.definitions import SELECTION_RATE
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.output.html.blocks import Part, in_html
from tallymark.output.html.markup import Html, joined, said, tag
from tallymark.output.html.ranges import range_figures
from tallymark.output.page.figures import Figures
from tallymark.present.document import Heading, Paragraph, Text, TextTable, number, segment_name
from tallymark.present.fairness import fairness_blocks
from tallymark.present.ranges import segment_ranges
from tallymark.present.segments import (
    listed_segments,
    marked_name,
    segment_findings,
    segment_metrics,
    segment_opening,
    segment_sizes,
)
from tallymark.present.units import metric_title
from tallymark.tasks.results import Segment

_METRICS_IN_A_TABLE = 5


def segment_section(figures: Figures) -> Iterator[Part]:
    result, followers = figures.result, figures.followers
    if not (listed := listed_segments(result)):
        return
    yield Heading(Message("page.segments"), 2)
    opening = segment_opening(result)
    if len(listed) < len(result.segments):
        opening.append(Message("page.some_segments", listed=len(listed), segments=len(result.segments)))
    yield Paragraph(opening)
    still = [segment_name(each.name) for each in listed if followers and followers.of(each) is None]
    follows = followers is not None and len(still) < len(listed)
    yield figures.unmoved("segments" if follows else "no_segments")
    if follows and still:
        yield tag("p", said(Message("page.still_segments", segments=still), figures.lang), class_="moved warning")
    yield figures.footnoted(*_before_and_after(figures, listed, follows))
    if result.intervals and not result.intervals.withheld:
        yield Paragraph([Message("page.intervals_under", level=result.intervals.confidence * 100)], "note")
    if findings := segment_findings(result, listed):
        yield figures.stale(Paragraph(findings))
    if drawings := [*_bars(figures, listed), *fairness_blocks(result)]:
        yield figures.unmoved("below", "note")
        yield figures.stale(*drawings)


def _bars(figures: Figures, segments: Sequence[Segment]) -> list[Part]:
    if len(segments) < 2 or not (bars := range_figures(segment_ranges(figures.result, segments), figures.lang)):
        return []
    return [Paragraph([Message("segments.bars")], "note"), *bars]


def _before_and_after(figures: Figures, segments: Sequence[Segment], follows: bool) -> Iterator[Part]:
    """Where there is no threshold yet, a fuller table takes the place of the first once one is chosen."""
    measured = figures.result.measured.overall
    first = in_html(_tables(figures, segments, measured), figures.lang)
    if follows and len(figures.names) > len(measured):
        yield tag("div", first, class_="fixed")
        yield tag("div", in_html(_tables(figures, segments, figures.names), figures.lang), class_="moved")
    else:
        yield first


def _tables(figures: Figures, segments: Sequence[Segment], names: Collection[str]) -> Iterator[TextTable]:
    def cell(metric: Definition, segment: Segment) -> Html:
        value, interval = (
            said(show(metric, None, segment), figures.lang) for show in (figures.value, figures.interval)
        )
        return joined([value, tag("small", interval)])

    columns: list[tuple[Text, Sequence[Text]]] = [
        (fact.header, [number(value, fact.shown_as) for value in fact.values])
        for fact in segment_sizes(figures.result, segments)
    ]
    if SELECTION_RATE.name in names:
        rates = [figures.bare_value(SELECTION_RATE, None, segment) for segment in segments]
        columns.append((Message("segments.selected"), rates))
    metrics = segment_metrics(figures.result, names, everything=False)
    for start in range(0, len(metrics) or 1, _METRICS_IN_A_TABLE):
        columns += [
            (metric_title(figures.result, metric, "short"), [cell(metric, segment) for segment in segments])
            for metric in metrics[start : start + _METRICS_IN_A_TABLE]
        ]
        headers = [Message("segments.segment"), *(header for header, _ in columns)]
        rows = list(zip(map(marked_name, segments), *(cells for _, cells in columns), strict=True))
        yield TextTable(headers, rows, range(1, len(headers)))
        columns = []
