"""A comparison of models, as a document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tallymark.analysis import Evaluation
from tallymark.analysis.comparison import Finding, Lead, Standings, values_of
from tallymark.analysis.differences import Difference
from tallymark.catalogue.cost import Cost
from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.present.classes import shown_value
from tallymark.present.conclusion import no_model_sentence
from tallymark.present.document import Block, Heading, Paragraph, Text, TextTable, in_words, number, segment_name
from tallymark.present.intervals import Span, interval_header, methods_note, withheld_note
from tallymark.present.units import metric_title, quantity

_SMALLEST_P = 0.001
_MOST_SEGMENTS_LISTED = 12


@dataclass(frozen=True)
class Signed:
    value: float
    shown_as: str

    def text(self, lang: str) -> str:
        digits = number(self.value, self.shown_as).text(lang)
        return ("≈+" + digits[1:] if digits.startswith("≈") else "+" + digits) if self.value > 0 else digits


def comparison_blocks(result: Evaluation, standings: Standings, confidence: float, everything: bool) -> Iterator[Block]:
    names, findings = standings.names, [finding for own in standings.findings for finding in own]
    # Of two models and one metric, the verdict on their difference says it all.
    is_single = len(findings) == 1
    opening = list(_about_lead(result, standings.lead, names)) if standings.lead and not is_single else []
    opening += _sentences(findings[0], {"a": names[0], "b": names[1]}) if is_single else []
    costs = [value.number or 0 for own in standings.findings if _is_of_cost(own) for value in values_of(own)]
    if costs and (no_model := no_model_sentence(result, costs)):
        opening.append(no_model)
    if opening:
        yield Paragraph(opening, "lead")
    if len(names) == 2:
        yield from _two_models(result, names, findings, confidence)
    else:
        yield _all_models(result, standings)
        yield from _against_baseline(result, names, findings, confidence)
    if standings.segments:
        yield from _segments(result, standings, everything)
    differences = [finding.difference for finding in findings]
    intervals = [(_for_class(each, each.metric.words("short")), each.interval) for each in differences]
    in_percent = any(each.metric.shown_as == "percent" for each in differences)
    notes = [Message("compare.in_points")] if in_percent else []
    notes += [*withheld_note(intervals), *methods_note(intervals)]
    notes += [Message("compare.holm"), Message("compare.how_picked")] if len(names) > 2 else []
    yield Paragraph([Message("compare.how_to_read", first=names[0]), *notes], "note")


def _is_of_cost(findings: Sequence[Finding]) -> bool:
    return isinstance(findings[0].difference.metric, Cost)


def _has_no_test(difference: Difference) -> bool:
    return difference.value is not None and difference.p_value is None


def _about_lead(result: Evaluation, lead: Lead, names: Sequence[str]) -> Iterator[Message]:
    gap, metric = lead.difference, lead.difference.metric

    def shown(value: Value) -> Text:
        return quantity(result, value.number) if metric.has_unit and value.number else shown_value(metric, value)

    details: dict[str, Text] = {
        "metric": _in_sentence(gap),
        "best": names[lead.best],
        "value": shown(gap.second),
        "next": names[lead.next_best],
        "next_value": shown(gap.first),
    }
    if gap.value == 0:
        yield Message("compare.lead.level", **details)
        return
    sureness = "unsure" if lead.rivals else "likely" if gap.interval.falls_short else "sure"
    yield Message(f"compare.lead.{sureness}", **details)
    if gap.value and in_words(details["value"], "en") == in_words(details["next_value"], "en"):
        yield Message("compare.lead.gap", gap=float(f"{abs(gap.value):.2g}"))
    if _has_no_test(gap):
        yield Message("compare.no_test")
    elif lead.rivals:
        yield Message("compare.lead.rivals", best=names[lead.best], models=[names[index] for index in lead.rivals])
        # With two models, the verdict under the table gives the rows.
        if lead.rows_needed and len(names) > 2:
            yield Message("compare.rows_needed", rows=lead.rows_needed)


def _two_models(
    result: Evaluation, names: Sequence[str], findings: Sequence[Finding], confidence: float
) -> Iterator[Block]:
    pair = {"a": names[0], "b": names[1]}
    yield Heading(Message("compare.heading", **pair), 2)
    rows: list[list[Text]] = [
        [_title(result, each.difference), *_values([each]), *_test_cells(each)] for each in findings
    ]
    yield TextTable(
        [Message("report.column.metric"), *names, *_test_headers(confidence)], rows, range(1, 6), wraps_headers=True
    )
    for index, finding in enumerate(findings if len(findings) > 1 else []):
        style: Literal["lead", "plain"] = "lead" if finding.verdict != "cannot_tell" else "plain"
        yield Paragraph(list(_sentences(finding, pair)), style, attached=index > 0)


def _all_models(result: Evaluation, standings: Standings) -> TextTable:
    """The best comes first, and is marked."""
    names, lead = standings.names, standings.lead
    headers: list[Text] = [
        Message("compare.model"),
        *(_title(result, own[0].difference, "short") for own in standings.findings),
    ]
    columns = list(map(_values, standings.findings))
    if None not in standings.selection_rates:
        headers.append(Message("segments.selected"))
        columns.append([number(rate or 0, "percent") for rate in standings.selection_rates])
    rows: list[list[Text]] = [
        [
            Message("compare.best", model=names[index]) if lead and index == lead.best else names[index],
            *(column[index] for column in columns),
        ]
        for index in (lead.order if lead else range(len(names)))
    ]
    strong = [(0, 0), (0, standings.deciding + 1)] if lead else []
    return TextTable(headers, rows, range(1, len(headers)), strong, wraps_headers=True)


def _against_baseline(
    result: Evaluation, names: Sequence[str], findings: Sequence[Finding], confidence: float
) -> Iterator[Block]:
    yield Heading(Message("compare.against_baseline", a=names[0]), 2)
    rows: list[list[Text]] = [
        [
            _title(result, each.difference, "short") if each.model == 1 else "",
            names[each.model],
            *_test_cells(each),
            _verdict(each),
        ]
        for each in findings
    ]
    headers = [Message("report.column.metric"), Message("compare.model"), *_test_headers(confidence)]
    yield TextTable([*headers, Message("claims.column.verdict")], rows, (2, 3, 4), wraps_headers=True)
    untested = [finding for finding in findings if finding.difference.p_value is None]
    for index, finding in enumerate(untested):
        yield Paragraph(list(_sentences(finding, {"a": names[0], "b": names[finding.model]})), attached=index > 0)


def _segments(result: Evaluation, standings: Standings, everything: bool) -> Iterator[Block]:
    """By the metric that decides. The segments in which some model is worse come first."""
    names, found = standings.names, {name: own[standings.deciding] for name, own in standings.segments.items()}
    verdicts = {name: {finding.verdict for finding in own} for name, own in found.items()}
    order = sorted(found, key=lambda name: "worse" not in verdicts[name])
    listed = [
        name for at, name in enumerate(order) if everything or at < _MOST_SEGMENTS_LISTED or "worse" in verdicts[name]
    ]
    yield Heading(Message("compare.by_segment", metric=_title(result, found[order[0]][0].difference), a=names[0]), 2)
    rows: list[list[Text]] = [
        [
            segment_name(name) if each.model == 1 else "",
            *([names[each.model]] if len(names) > 2 else []),
            *_values([each]),
            Span(each.difference.interval, each.difference.metric.shown_as),
            _verdict(each),
        ]
        for name in listed
        for each in found[name]
    ]
    models: list[Text] = [Message("compare.model"), names[0], Message("gate.value")] if len(names) > 2 else [*names]
    headers = [Message("segments.segment"), *models, Message("compare.difference"), Message("claims.column.verdict")]
    yield TextTable(headers, rows, [len(headers) - 2])
    cut = [Message("segments.cut", listed=len(listed), segments=len(order))] if len(listed) < len(order) else []
    yield Paragraph([Message("compare.segments_tested", segments=len(order)), *cut])


def _title(result: Evaluation, difference: Difference, part: str = "title") -> Text:
    return _for_class(difference, metric_title(result, difference.metric, part))


def _in_sentence(difference: Difference) -> Text:
    return _for_class(difference, difference.metric.title_in_sentence)


def _for_class(difference: Difference, title: Text) -> Text:
    return title if difference.label is None else Message("lessons.for_class", title=title, label=difference.label)


def _values(findings: Sequence[Finding]) -> list[Text]:
    return [shown_value(findings[0].difference.metric, value) for value in values_of(findings)]


def _verdict(finding: Finding) -> Message:
    return Message(f"page.verdict.{finding.verdict}")


def _test_headers(confidence: float) -> list[Text]:
    return [Message("compare.difference"), interval_header(confidence), Message("compare.p_value")]


def _test_cells(finding: Finding) -> list[Text]:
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
        "—" if difference.value is None else Signed(difference.value, metric.shown_as),
        Span(difference.interval, metric.shown_as),
        p,
    ]


def _sentences(finding: Finding, pair: dict[str, str]) -> Iterator[Message]:
    difference = finding.difference
    if _has_no_test(difference) and difference.value:
        yield Message("compare.not_judged", metric=_in_sentence(difference))
        yield Message("compare.no_test")
        return
    has_no_direction = finding.verdict == "cannot_tell" and difference.metric.better == "neither"
    yield Message(
        "compare.cannot_tell_apart" if has_no_direction else f"compare.{finding.verdict}",
        metric=_in_sentence(difference),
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
