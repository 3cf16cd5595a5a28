"""The report's parts on segments, calibration and cost."""

from collections.abc import Callable, Iterator

from tallymark.analysis import Classification, Evaluation
from tallymark.analysis.segments import leading_metrics
from tallymark.catalogue.calibration import Calibration
from tallymark.catalogue.cost import cost_of
from tallymark.catalogue.definitions import ACCURACY, MACRO_F1, PRECISION, RMSE
from tallymark.catalogue.kinds import Definition
from tallymark.core.formula import Expr
from tallymark.core.text import Message
from tallymark.present.classes import asked_metrics, shown_value
from tallymark.present.document import Block, Paragraph, Text, TextTable, number
from tallymark.present.intervals import shown_interval
from tallymark.tasks.results import Segment

_MOST_SEGMENTS_LISTED = 12
ShowValue = Callable[[Segment, Definition], Text]


def segment_name(name: str) -> Text:
    return name or Message("segments.blank")


def _plain_value(segment: Segment, metric: Definition) -> Text:
    return shown_value(metric, segment.measured.overall[metric.name])


def segment_blocks(
    result: Evaluation, everything: bool, show: ShowValue = _plain_value, metrics_in_a_table: int = 2
) -> Iterator[Block]:
    if not result.segments:
        return
    leading, measured = leading_metrics(result), result.measured.overall
    usual: list[Definition] = [metric for metric in (PRECISION, MACRO_F1, RMSE) if metric.name in measured][:1]
    if everything:
        usual = [metric for metric in result.metrics.values() if metric.headline]
    metrics = [
        metric for metric in dict.fromkeys([*leading, *usual, *asked_metrics(result)]) if metric.name in measured
    ]
    listed = [
        segment
        for index, segment in enumerate(result.segments)
        if everything or index < _MOST_SEGMENTS_LISTED or segment.shortfalls
    ]
    opening = Message("segments.opening", columns=result.reading.segment_columns, metric=leading[0].words("title"))
    cut = (
        [Message("segments.cut", listed=len(listed), segments=len(result.segments))]
        if len(listed) < len(result.segments)
        else []
    )
    yield Paragraph([opening, *cut], "lead")
    for start in range(0, len(metrics), metrics_in_a_table):
        yield _segment_table(result, listed, metrics[start : start + metrics_in_a_table], show)
    findings = [
        Message(
            "segments.shortfall",
            segment=segment_name(segment.name),
            metric=result.metrics[found.metric].words("title"),
            value=shown_value(result.metrics[found.metric], segment.measured.overall[found.metric]),
            others=number(found.others, result.metrics[found.metric].shown_as),
        )
        for segment in listed
        for found in segment.shortfalls
    ]
    if result.intervals and len(result.segments) > 1:
        yield Paragraph(
            [
                *(findings or [Message("segments.none_flagged", metrics=[each.words("title") for each in leading])]),
                Message("segments.tested", segments=len(result.segments)),
            ]
        )


def _segment_table(
    result: Evaluation, segments: list[Segment], metrics: list[Definition], show: ShowValue
) -> TextTable:
    def cells(segment: Segment, metric: Definition) -> list[Text]:
        value = segment.measured.overall[metric.name]
        spans = (
            [shown_interval(metric, segment.intervals.beside(metric.name, None, value))] if segment.intervals else []
        )
        return [show(segment, metric), *spans]

    spans = [Message("intervals.short_header")] if result.intervals else []
    headers = [text for metric in metrics for text in (_short_title(metric), *spans)]
    rows: list[list[Text]] = [
        [
            Message("segments.flagged", segment=segment_name(segment.name))
            if segment.shortfalls
            else segment_name(segment.name),
            number(segment.rows),
            *(text for metric in metrics for text in cells(segment, metric)),
        ]
        for segment in segments
    ]
    headers = [Message("segments.segment"), Message("segments.rows"), *headers]
    return TextTable(
        headers, rows, range(1, len(headers)), wraps_headers=any(metric.name in result.asked for metric in metrics)
    )


def _short_title(metric: Definition) -> Message:
    return metric.words("short" if metric.group == "classes" or metric is ACCURACY else "title")


def calibration_blocks(calibration: Calibration | None, everything: bool) -> Iterator[Block]:
    if calibration is None or not (everything or calibration.is_poor):
        return
    key = "likeliest" if calibration.label is None else "of_class"
    yield Paragraph(
        [Message(f"calibration.{key}", label=calibration.label), Message("calibration.error", error=calibration.error)]
    )
    rows: list[list[Text]] = [
        [
            Message("calibration.band", low=band.low, high=band.high),
            number(band.amount),
            number(band.mean_score, "percent"),
            number(band.share, "percent"),
        ]
        for band in calibration.bands
    ]
    yield TextTable(
        [Message(f"calibration.column.{name}") for name in ("band", "cases", "promised", "came_true")], rows, (1, 2, 3)
    )


def cost_sentence(result: Classification, cost: Expr | None = None) -> Message | None:
    """`cost` stands for the result's own, where that changes on the page."""
    if result.cost is None:
        return None
    nobody, everybody = plain_costs(result)
    details = {"nobody": nobody, "everybody": everybody, "label": result.positive_label}
    return Message("report.verdict.cost", cost=cost or result.cost, **details)


def plain_costs(result: Classification) -> tuple[float, float]:
    """Of flagging nobody, and of flagging everybody."""
    assert result.prices
    positives = result.support[result.classes.positive]
    negatives = result.support.sum() - positives
    return float(cost_of(result.prices, 0, 0, positives, negatives)), float(
        cost_of(result.prices, positives, negatives, 0, 0)
    )
