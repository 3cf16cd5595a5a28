"""The report's part on how far apart the segments are."""

from collections.abc import Iterator
from typing import Any

from tallymark.analysis import Evaluation
from tallymark.core.text import Message
from tallymark.present.document import Block, Paragraph, Text, TextTable, number, segment_name, told_apart
from tallymark.present.intervals import Span
from tallymark.stats.results import Interval
from tallymark.tasks.findings import Disparity, Standing


def fairness_blocks(result: Evaluation) -> Iterator[Block]:
    if not result.disparities:
        return
    yield Paragraph([Message("fairness.opening")], "lead")
    spans = [Message("intervals.short_header")] if result.intervals else []
    headers = [Message("report.column.metric"), Message("fairness.gap"), *spans, Message("fairness.ratio"), *spans]

    def cells(value: float | None, interval: Interval | None, shown_as: str) -> list[Text]:
        span: list[Text] = [Span(interval, shown_as) if interval else ""] if spans else []
        return ["—" if value is None else number(value, shown_as), *span]

    rows: list[list[Text]] = [
        [
            each.metric.words("short"),
            *cells(each.gap, each.of_gap, "percent"),
            *cells(each.ratio, each.of_ratio, "decimal"),
        ]
        for each in result.disparities
    ]
    yield TextTable(headers, rows, range(1, len(headers)), wraps_headers=True)
    yield Paragraph(fairness_findings(result))


def fairness_findings(result: Evaluation) -> list[Message]:
    sentences = [sentence for each in result.disparities for sentence in _about(each)]
    return [*sentences, Message("fairness.meaning")]


def _ends(lowest: Standing, highest: Standing) -> dict[str, Any]:
    low, high = told_apart("percent", lowest.value, highest.value)
    return {"low": low, "lowest": segment_name(lowest.segment), "high": high, "highest": segment_name(highest.segment)}


def _about(disparity: Disparity) -> Iterator[Message]:
    lowest, highest, bounds = disparity.lowest, disparity.highest, disparity.of_gap and disparity.of_gap.bounds
    metric = disparity.metric.title_in_sentence
    if not disparity.gap:
        yield Message("fairness.level", metric=metric)
    else:
        key = "fairness.may_be_chance" if bounds and not bounds[0] else "fairness.range"
        yield Message(key, metric=metric, **_ends(lowest, highest))
    if disparity.without_small:
        yield Message("fairness.without_small", **_ends(*disparity.without_small))
    if disparity.left_out:
        yield Message("fairness.left_out", segments=list(map(segment_name, disparity.left_out)))
