"""A comparison of models, as a document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from tallymark.analysis.comparison import Finding
from tallymark.analysis.differences import Difference
from tallymark.core.text import Message
from tallymark.present.classes import shown_value
from tallymark.present.document import Block, Heading, Paragraph, Range, Text, TextTable, number
from tallymark.present.intervals import Span, interval_header, methods_note

_SMALLEST_P = 0.001
# Whether a positive difference is the good one. For some metrics its sign does not tell.
_WANTS_MORE = {"higher": True, "lower": False, "zero": None, "neither": None}


@dataclass(frozen=True)
class Signed:
    value: float
    shown_as: str

    def text(self, lang: str) -> str:
        digits = number(self.value, self.shown_as).text(lang)
        return ("≈+" + digits[1:] if digits.startswith("≈") else "+" + digits) if self.value > 0 else digits


def comparison_blocks(names: Sequence[str], findings: Sequence[Finding], confidence: float) -> Iterator[Block]:
    by_model = sorted(findings, key=lambda finding: finding.model)
    for model, group in groupby(by_model, lambda finding: finding.model):
        own, pair = list(group), {"a": names[0], "b": names[model]}
        yield Heading(Message("compare.heading", **pair), 2)
        yield TextTable(
            [
                Message("report.column.metric"),
                names[0],
                names[model],
                Message("compare.difference"),
                interval_header(confidence),
                "p",
            ],
            list(map(_row, own)),
            (3, 4, 5),
        )
        for index, finding in enumerate(own):
            yield Paragraph(
                list(_sentences(finding, pair)),
                "lead" if finding.verdict != "cannot_tell" else "plain",
                attached=index > 0,
            )
    notes = methods_note((_title(finding.difference), finding.difference.interval) for finding in findings)
    yield Paragraph(
        [Message("compare.how_to_read"), *notes, *([Message("compare.holm")] if len(names) > 2 else [])], "note"
    )


def _title(difference: Difference) -> Message:
    title = difference.metric.words("title")
    return title if difference.label is None else Message("lessons.for_class", title=title, label=difference.label)


def _row(finding: Finding) -> list[Text]:
    difference, p_value = finding.difference, finding.p_value
    metric = difference.metric
    p: Text = (
        "—"
        if p_value is None
        else Message("compare.p_under", p=_SMALLEST_P)
        if p_value < _SMALLEST_P
        else number(p_value, "decimal")
    )
    return [
        _title(difference),
        shown_value(metric, difference.first),
        shown_value(metric, difference.second),
        "—" if difference.value is None else Signed(difference.value, metric.shown_as),
        Span(difference.interval, metric.shown_as),
        p,
    ]


def _sentences(finding: Finding, pair: dict[str, str]) -> Iterator[Message]:
    difference = finding.difference
    has_no_direction = finding.verdict == "cannot_tell" and difference.metric.better == "neither"
    yield Message(
        "compare.cannot_tell_apart" if has_no_direction else f"compare.{finding.verdict}",
        metric=_title(difference),
        **pair,
    )
    if finding.rows_needed:
        yield Message("compare.rows_needed", rows=finding.rows_needed)
    elif difference.value is None:
        yield Message("compare.no_value", reason=difference.interval.reason)
    elif finding.verdict == "cannot_tell" and not difference.value:
        yield Message("compare.level")
    elif finding.verdict == "cannot_tell" and difference.metric.better == "zero" and finding.p_value is not None:
        yield Message("compare.opposite")


def comparison_ranges(names: Sequence[str], findings: Sequence[Finding]) -> Iterator[Range]:
    for finding in findings:
        found = finding.difference
        name = (
            Message("page.of_model", metric=_title(found), model=names[finding.model])
            if len(names) > 2
            else _title(found)
        )
        wants_more = _WANTS_MORE[found.metric.better]
        yield Range(name, found.value, found.interval.bounds, 0, wants_more, Message(f"page.verdict.{finding.verdict}"))
