"""A gate's verdict, as a document and as JUnit XML."""

from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from tallymark.analysis.gate import Ruling, worst_of
from tallymark.analysis.requirements import Requirement
from tallymark.catalogue.cost import Cost
from tallymark.core.text import Message, Notice
from tallymark.present.classes import shown_value
from tallymark.present.document import Block, Paragraph, Text, TextTable, in_words, number, segment_name
from tallymark.present.intervals import interval_header, methods_note, shown_interval

# XML cannot hold these two, and `printable` leaves them.
_NOT_IN_XML = str.maketrans({"\ufffe": "\\ufffe", "\uffff": "\\uffff"})


def gate_blocks(rulings: Sequence[Ruling], confidence: float | None, models: Sequence[str]) -> Iterator[Block]:
    counts = {
        verdict: sum(ruling.verdict == verdict for ruling in rulings) for verdict in ("pass", "fail", "inconclusive")
    }
    yield Paragraph(
        [
            _headline(rulings),
            Message("gate.counts", passed=counts["pass"], failed=counts["fail"], unclear=counts["inconclusive"]),
        ],
        "lead",
    )
    if len(models) > 1:
        yield Paragraph([Message("gate.models", a=models[0], b=models[1])], attached=True)
    has_segments = any(ruling.segment is not None for ruling in rulings)
    rows: list[list[Text]] = [
        [
            ruling.requirement.text,
            *([_where(ruling)] if has_segments else []),
            shown_value(ruling.requirement.metric, ruling.value),
            *([shown_interval(ruling.requirement.metric, ruling.interval)] if confidence else []),
            Message(f"gate.verdict.{ruling.verdict}"),
        ]
        for ruling in rulings
    ]
    headers = [
        Message("gate.requirement"),
        *([Message("segments.segment")] if has_segments else []),
        Message("gate.value"),
        *([interval_header(confidence)] if confidence else []),
        Message("claims.column.verdict"),
    ]
    yield TextTable(headers, rows, range(1 + has_segments, len(headers) - 1), wraps_headers=True)
    by_reason: dict[str, list[Ruling]] = {}
    for ruling in rulings:
        if ruling.reason:
            words = " ".join(each.text("en") for each in (ruling.reason, *_advice(ruling)))
            by_reason.setdefault(words, []).append(ruling)
    for index, alike in enumerate(by_reason.values()):
        because = Message("gate.because", requirements=list(map(_name, alike)), reason=alike[0].reason)
        yield Paragraph([because, *_advice(alike[0])], attached=index > 0)
    shown = (
        (ruling.requirement.metric.words("short"), ruling.interval)
        for ruling in rulings
        if ruling.interval and ruling.interval.bounds
    )
    yield Paragraph([Message("gate.by_intervals" if confidence else "gate.by_values"), *methods_note(shown)], "note")


def _headline(rulings: Sequence[Ruling]) -> Message:
    verdict = worst_of(rulings)
    by_text: dict[str, list[Ruling]] = {}
    for ruling in rulings:
        if ruling.verdict == verdict:
            by_text.setdefault(ruling.requirement.text, []).append(ruling)
    return Message(f"gate.whole.{verdict}", requirements=list(map(_with_places, by_text.values())))


def _with_places(alike: Sequence[Ruling]) -> Text:
    """A requirement, with its segments unless the verdict is that of all the rows too."""
    requirement = _in_words(alike[0].requirement)
    if alike[0].segment is None:
        return requirement
    if len(alike) == 1:
        return Message("gate.in_segment", requirement=requirement, segment=_where(alike[0]))
    return Message("gate.in_segments", requirement=requirement, segments=list(map(_where, alike)))


def _in_words(requirement: Requirement) -> Message:
    metric, limit = requirement.metric, requirement.limit
    subject = metric.quoted_title
    if requirement.label is not None:
        subject = Message("lessons.for_class", title=subject, label=requirement.label)
    if requirement.form != "value":
        subject = Message(f"gate.asks.{requirement.form}", subject=subject)
    # A limit is never rounded, as the verdict may hang on its last digit.
    is_share = metric.shown_as == "percent"
    shown = Message("gate.asks.percent", limit=float(f"{limit * 100:.12g}")) if is_share else number(limit, "exact")
    sides = ("above", "below") if requirement.is_strict else ("at_least", "at_most")
    return Message(f"gate.asks.{sides[not requirement.at_least]}", subject=subject, limit=shown)


def _advice(ruling: Ruling) -> list[Message]:
    """What would settle an inconclusive requirement."""
    if ruling.rows_needed is None:
        return [Message("gate.advice.point")] if ruling.needs_point else []
    outcome = "pass" if ruling.requirement.is_met(ruling.value.number) else "fail"
    sentences = [Message(f"gate.advice.{outcome}", rows=ruling.rows_needed)]
    return [*sentences, Message("gate.advice.cost")] if isinstance(ruling.requirement.metric, Cost) else sentences


def to_junit(rulings: Sequence[Ruling], notices: Sequence[Notice], lang: str) -> str:
    """An inconclusive requirement is an error, since a skipped test would look like a pass."""
    tags = {"fail": "failure", "inconclusive": "error"}
    counts = {f"{tag}s": str(sum(ruling.verdict == verdict for ruling in rulings)) for verdict, tag in tags.items()}
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="tallymark gate", tests=str(len(rulings)))
    warnings = [f"{notice.message.text(lang)} [{notice.code}]" for notice in notices]
    for ruling in rulings:
        metric = ruling.requirement.metric
        case = ElementTree.SubElement(suite, "testcase", classname="tallymark.gate", name=in_words(_name(ruling), lang))
        parts = [shown_value(metric, ruling.value), shown_interval(metric, ruling.interval), ruling.reason or ""]
        parts += _advice(ruling)
        message = "; ".join(filter(None, (in_words(part, lang) for part in parts)))
        if tag := tags.get(ruling.verdict):
            # GitLab and others show this text, and not the attribute.
            about = f"{case.get('name')}: {Message(f'gate.verdict.{ruling.verdict}').text(lang)}"
            ElementTree.SubElement(case, tag, message=message, type=ruling.verdict).text = "\n".join(
                [about, message, *warnings]
            )
        ElementTree.SubElement(case, "system-out").text = message
        if warnings:
            ElementTree.SubElement(case, "system-err").text = "\n".join(warnings)
    ElementTree.indent(suites)
    text = ElementTree.tostring(suites, encoding="unicode").translate(_NOT_IN_XML)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _where(ruling: Ruling) -> Text:
    return Message("gate.all_rows") if ruling.segment is None else segment_name(ruling.segment)


def _name(ruling: Ruling) -> Text:
    text = ruling.requirement.text
    return text if ruling.segment is None else Message("gate.in_segment", requirement=text, segment=_where(ruling))
