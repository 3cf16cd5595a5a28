"""The report's part on segments."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tallymark.analysis import Classification, Evaluation, Multilabel, Regression
from tallymark.analysis.segments import has_no_scale
from tallymark.analysis.standings import leading_metrics
from tallymark.catalogue.definitions import (
    ACCURACY,
    BIAS,
    FPR,
    MACRO_F1,
    MAE,
    PRECISION,
    RECALL,
    RELATIVE_MAE,
    SELECTION_RATE,
    WAPE,
)
from tallymark.catalogue.kinds import Definition
from tallymark.core.labels import natural_order
from tallymark.core.text import Message
from tallymark.data.value_order import ranks_of
from tallymark.present.classes import asked_metrics, shown_value
from tallymark.present.document import Block, Paragraph, Text, TextTable, number, segment_name
from tallymark.present.fairness import fairness_blocks
from tallymark.present.intervals import shown_interval
from tallymark.present.sets import USUAL_METRICS
from tallymark.present.units import metric_title, with_unit
from tallymark.tasks.results import Segment, Shortfall

_MOST_SEGMENTS_LISTED, _MOST_IN_OWN_ORDER, _METRICS_IN_A_TABLE = 12, 31, 2
_OF_SETS_IN_BRIEF = 3


class Fact(NamedTuple):
    """A column that describes the segments, and does not judge the model."""

    header: Message
    values: Sequence[float]
    shown_as: str = "amount"


def marked_name(segment: Segment) -> Text:
    name = segment_name(segment.name)
    return Message("segments.flagged", segment=name) if segment.shortfalls else name


def segment_opening(result: Evaluation) -> list[Message]:
    """Which segments these are, and how they are ordered."""
    metric, segments = leading_metrics(result)[0], result.segments
    if in_own_order(result):
        return [Message("segments.opening_in_order", columns=result.reading.segment_columns)]
    sentences = [Message("segments.opening", columns=result.reading.segment_columns, metric=metric.title_in_sentence)]
    sentences += [Message("segments.flagged_first")] if any(each.shortfalls for each in segments) else []
    small = [each for each in segments if each.is_small and not each.shortfalls]
    if 0 < len(small) < len(segments):
        key = "small_or_one_sided_last" if metric.is_of_one_class else "small_last"
        sentences.append(Message(f"segments.{key}", segments=_names(small)))
    if metric is WAPE and (without_scale := list(filter(has_no_scale, segments))):
        sentences.append(Message("segments.no_scale", segments=_names(without_scale)))
    return sentences


def _names(segments: Sequence[Segment]) -> list[Text]:
    return [segment_name(segment.name) for segment in segments]


def in_own_order(result: Evaluation) -> list[Segment] | None:
    """Ages, months and the like keep their order, unless they are too many to list them all."""
    segments = result.segments
    if len(segments) > _MOST_IN_OWN_ORDER:
        return None
    values = [{segment.values[place] for segment in segments} for place in range(len(result.reading.segment_columns))]
    ranks = list(map(ranks_of, result.reading.segment_columns, values))
    if not any(ranks):
        return None
    # Beside a column that has an order, the others go by the alphabet.
    orders = [
        own or {value: (at,) for at, value in enumerate(natural_order(each))}
        for own, each in zip(ranks, values, strict=True)
    ]
    return sorted(segments, key=lambda segment: [own[value] for own, value in zip(orders, segment.values, strict=True)])


def listed_segments(result: Evaluation, everything: bool = False) -> list[Segment]:
    return in_own_order(result) or [
        segment
        for index, segment in enumerate(result.segments)
        if everything or index < _MOST_SEGMENTS_LISTED or segment.shortfalls
    ]


def segment_sizes(result: Evaluation, segments: Sequence[Segment]) -> Iterator[Fact]:
    """The facts that do not depend on the model."""
    parts = [segment.result for segment in segments]
    yield Fact(Message("segments.cases"), [part.cases for part in parts])
    if isinstance(result, Regression):
        means = [part.mean_truth for part in parts if isinstance(part, Regression)]
        yield Fact(with_unit(result, Message("segments.mean_truth")), means)
    elif (positive := result.classes.positive) is not None:
        yield Fact(Message("segments.positives"), [float(part.size.class_cases[positive]) for part in parts])


def segment_facts(result: Evaluation, segments: Sequence[Segment]) -> Iterator[Fact]:
    yield from segment_sizes(result, segments)
    if SELECTION_RATE.name in result.measured.overall:
        rates = [segment.measured.overall[SELECTION_RATE.name].number or 0 for segment in segments]
        yield Fact(Message("segments.selected"), rates, "percent")


def _plain_value(segment: Segment, metric: Definition) -> Text:
    return shown_value(metric, segment.measured.overall[metric.name])


def segment_blocks(result: Evaluation, everything: bool) -> Iterator[Block]:
    if not (listed := listed_segments(result, everything)):
        return
    cut = Message("segments.cut", listed=len(listed), segments=len(result.segments))
    yield Paragraph([*segment_opening(result), *([cut] if len(listed) < len(result.segments) else [])], "lead")
    names = [Message("segments.segment"), *map(marked_name, listed)]
    yield from group_tables(result, listed, names, segment_metrics(result, result.measured.overall, everything))
    if findings := segment_findings(result, listed):
        yield Paragraph(findings)
    yield from fairness_blocks(result)


def group_tables(
    result: Evaluation,
    groups: Sequence[Segment],
    names: Sequence[Text],
    metrics: Sequence[Definition],
    width: int = _METRICS_IN_A_TABLE,
) -> Iterator[TextTable]:
    """For segments or periods. `names` is the first column with its header, and `width` the metrics in one table."""
    # The facts take the room of one metric in the first table.
    facts = list(segment_facts(result, groups))
    first = width - (len(facts) > 1)
    yield _segment_table(result, groups, names, facts, metrics[:first])
    for start in range(first, len(metrics), width):
        yield _segment_table(result, groups, names, [], metrics[start : start + width])


def segment_findings(result: Evaluation, listed: Sequence[Segment]) -> list[Message]:
    if not result.intervals or len(result.segments) < 2:
        return []
    findings = [_finding(result, segment, found) for segment in listed for found in segment.shortfalls]
    return [*findings, *_about_tests(result, bool(findings))]


def _about_tests(result: Evaluation, has_findings: bool) -> Iterator[Message]:
    untested, metrics = [each for each in result.segments if not each.is_tested], leading_metrics(result)
    if len(untested) == len(result.segments):
        yield Message("segments.none_tested")
        return
    if not has_findings:
        yield Message("segments.none_flagged", metrics=[metric.quoted_title for metric in metrics])
        yield from [Message("segments.at_own_mix")] if ACCURACY in metrics else []
    yield Message("segments.tested", segments=len(result.segments))
    if untested:
        yield Message("segments.untested", segments=_names(untested))


def segment_metrics(result: Evaluation, names: Collection[str], everything: bool) -> list[Definition]:
    """Of the metrics with these names, those that the tables show."""
    usual: list[Definition] = [BIAS, MAE]
    usual[:0] = [each for each in result.metrics.values() if each.name == RELATIVE_MAE.name]
    if isinstance(result, Classification):
        of_positive = [RECALL, FPR] if result.task == "binary" else []
        usual = [*of_positive, PRECISION if PRECISION.name in names else MACRO_F1, ACCURACY]
    if isinstance(result, Multilabel):
        usual = [result.metrics[name] for name in USUAL_METRICS[: None if everything else _OF_SETS_IN_BRIEF]]
    elif everything:
        usual = [metric for metric in result.metrics.values() if metric.headline]
    wanted = dict.fromkeys([*leading_metrics(result), *usual, *asked_metrics(result)])
    return [metric for metric in wanted if metric.name in names]


def _finding(result: Evaluation, segment: Segment, found: Shortfall) -> Message:
    metric = result.metrics[found.metric]
    return Message(
        "segments.shortfall_at_own_mix" if metric is ACCURACY else "segments.shortfall",
        segment=segment_name(segment.name),
        metric=metric.title_in_sentence,
        value=_plain_value(segment, metric),
        others=number(found.others, metric.shown_as),
    )


def _segment_table(
    result: Evaluation,
    segments: Sequence[Segment],
    names: Sequence[Text],
    facts: Sequence[Fact],
    metrics: Sequence[Definition],
) -> TextTable:
    def cells(segment: Segment, metric: Definition) -> list[Text]:
        spans = [shown_interval(metric, segment.result.interval(metric))] if segment.intervals else []
        return [_plain_value(segment, metric), *spans]

    spans = [Message("intervals.short_header")] if result.intervals else []
    headers = [
        names[0],
        *(fact.header for fact in facts),
        *(text for metric in metrics for text in (metric_title(result, metric, "short"), *spans)),
    ]
    rows: list[list[Text]] = [
        [
            names[index + 1],
            *(number(fact.values[index], fact.shown_as) for fact in facts),
            *(text for metric in metrics for text in cells(segment, metric)),
        ]
        for index, segment in enumerate(segments)
    ]
    return TextTable(headers, rows, range(1, len(headers)), wraps_headers=True)
