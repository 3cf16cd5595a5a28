"""The report's part on the reference: how the metrics have changed, and how far the predictions have shifted."""

import math
from collections.abc import Iterator, Sequence

from tallymark.analysis import Classification, Evaluation
from tallymark.analysis.changes import judged_changes
from tallymark.analysis.reference import ShiftAlone
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.present.classes import shown_value
from tallymark.present.document import (
    Block,
    Document,
    Heading,
    Paragraph,
    Text,
    TextTable,
    number,
    segment_name,
    told_apart,
)
from tallymark.present.frame import warning_blocks, without_folders
from tallymark.present.intervals import interval_header, shown_interval
from tallymark.present.provenance import about_reading
from tallymark.present.units import metric_title
from tallymark.tasks.findings import Against, Band, Change, Drift

# By the usual rule of thumb, a PSI under the first is a small shift, and one from the second on a large one.
_SMALL_SHIFT, _LARGE_SHIFT, _CHANCE = 0.1, 0.25, 0.05
_MOST_BANDS_LISTED, _MOST_SEGMENTS_NAMED = 12, 5
# The share of a class is said to have moved if it has changed by this factor, and by so many standard errors.
_MIX_MOVED, _ERRORS_OF_MIX = 1.2, 3


def reference_conclusion(result: Evaluation) -> list[Message]:
    if (against := result.against) is None:
        return []
    if against.result is None:
        return [Message("reference.has_no_truth"), *drift_sentences(against.drift)]
    judged = judged_changes(result).get(None, [])
    sentences: list[Message] = []
    for verdict in ("worse", "better"):
        if own := [_from_to(change) for change, found in judged if found == verdict]:
            sentences.append(Message("reference.also_better" if sentences else f"reference.{verdict}", changes=own))
    if not judged:
        sentences.append(Message("reference.not_tested"))
    elif not sentences:
        sentences.append(Message("reference.same", metrics=[change.metric.quoted_title for change, _ in judged]))
    if isinstance(result, Classification) and isinstance(against.result, Classification):
        sentences += _about_mix(result, against.result)
    return [*sentences, *drift_sentences(against.drift)]


def _from_to(change: Change) -> Message:
    before, now = told_apart(change.metric.shown_as, change.reference or 0, change.value or 0)
    return Message("reference.from_to", metric=change.metric.title_in_sentence, before=before, now=now)


def drift_sentences(drift: Drift | Message) -> list[Message]:
    if isinstance(drift, Message):
        return [drift]
    # Small samples have a large index by chance alone, so the size is judged by what is left over.
    beyond_chance = drift.psi - drift.by_chance
    size = "small" if beyond_chance < _SMALL_SHIFT else "moderate" if beyond_chance < _LARGE_SHIFT else "large"
    if drift.p_value >= _CHANCE:
        size = "none" if drift.psi < _SMALL_SHIFT else "chance"
    overall = Message(f"reference.shift.{size}", subject=Message(f"reference.subject.{drift.subject}"), psi=drift.psi)
    if drift.moved is None or size == "large":
        return [overall]
    kind, name, *shares = drift.moved
    before, now = told_apart("percent", *shares)
    group = Message(f"reference.group.{kind}" + ("" if kind == "class" else f".{drift.subject}"), name=name)
    moved = Message("reference.moved", group=group, before=before, now=now)
    return [moved, overall if size == "moderate" else Message("reference.shift.unseen", psi=drift.psi)]


def reference_opening(against: Against) -> Message:
    return Message(
        "reference.opening", source=without_folders(against.reading.source), rows=against.reading.rows_used or 0
    )


def reference_blocks(result: Evaluation, metrics: Sequence[Definition], everything: bool) -> Iterator[Block]:
    if (against := result.against) is None:
        return
    yield Paragraph([reference_opening(against)], "lead")
    if changes := shown_changes(against, metrics):
        yield _change_table(result, changes)
        yield Paragraph(list(change_notes(result)))
    yield from drift_blocks(against.drift, everything)


def shown_changes(against: Against, metrics: Sequence[Definition]) -> list[Change]:
    own = against.changes.get(None, {})
    return [own[metric.name] for metric in metrics if metric.name in own]


def _change_table(result: Evaluation, changes: Sequence[Change]) -> TextTable:
    spans = [interval_header(result.intervals.confidence)] if result.intervals else []
    names = (Message(f"reference.column.{name}") for name in ("reference", "now", "change"))
    rows: list[list[Text]] = [
        [
            metric_title(result, each.metric),
            *(shown_value(each.metric, Value(value)) for value in (each.reference, each.value, each.difference)),
            *([shown_interval(each.metric, each.interval)] if spans else []),
        ]
        for each in changes
    ]
    headers = [Message("report.column.metric"), *names, *spans]
    return TextTable(headers, rows, range(1, len(headers)), wraps_headers=True)


def change_notes(result: Evaluation) -> Iterator[Message]:
    assert result.against
    yield Message("reference.unpaired")
    worse = [
        Message("reference.in_segment", segment=segment_name(name), changes=list(map(_from_to, changes)))
        for name, own in judged_changes(result).items()
        if name is not None and (changes := [change for change, verdict in own if verdict == "worse"])
    ]
    yield from worse[:_MOST_SEGMENTS_NAMED]
    if len(worse) > _MOST_SEGMENTS_NAMED:
        yield Message("reference.more_segments", segments=len(worse) - _MOST_SEGMENTS_NAMED)


def _about_mix(result: Classification, reference: Classification) -> Iterator[Message]:
    """Precision and accuracy move with the share of positives, even if the model is as good as ever."""
    sides = [(each, each.classes.positive) for each in (reference, result)]
    shares = [float(each.support[index]) / each.total for each, index in sides if index is not None]
    if len(shares) < 2:
        return
    error = math.sqrt(
        sum(share * (1 - share) / each.size.effective_units for share, (each, _) in zip(shares, sides, strict=True))
    )
    if max(shares) > _MIX_MOVED * min(shares) and max(shares) - min(shares) > _ERRORS_OF_MIX * error:
        before, now = told_apart("percent", *shares)
        yield Message("reference.mix", label=result.positive_label, before=before, now=now)
        if shares[1] < shares[0]:
            yield Message("reference.may_be_late")


def band_name(band: Band) -> Text:
    return Message("reference.other_classes") if band.name is None else band.name


def drift_blocks(drift: Drift | Message, everything: bool) -> Iterator[Block]:
    if isinstance(drift, Message):
        return
    bands, notes = list(drift.bands), [Message("reference.psi_how", psi=drift.psi)]
    if drift.subject == "classes" and len(bands) > _MOST_BANDS_LISTED and not everything:
        bands = sorted(bands, key=lambda band: -band.term)[:_MOST_BANDS_LISTED]
        notes.append(Message("reference.cut", listed=len(bands)))
    names = (drift.subject, "reference", "now", "term")
    rows: list[list[Text]] = [
        [
            band_name(band),
            number(band.reference, "percent"),
            number(band.share, "percent"),
            number(round(band.term, 3), "exact"),
        ]
        for band in bands
    ]
    yield TextTable([Message(f"reference.column.{name}") for name in names], rows, range(1, 4), wraps_headers=True)
    yield Paragraph(notes)


def shift_document(found: ShiftAlone, title: str | None, everything: bool) -> Document:
    reading, against = found.reading, found.against
    subtitle = Message("reference.subtitle", source=without_folders(reading.source), rows=reading.rows_used)
    return [
        Heading(title or Message("reference.heading")),
        Paragraph([subtitle], "note", attached=True),
        Paragraph([*drift_sentences(against.drift), Message("reference.no_truth")], "lead"),
        *warning_blocks(found.notices, everything),
        Paragraph([reference_opening(against)]),
        *drift_blocks(against.drift, everything),
        Paragraph([*about_reading(reading), Message("reference.name_the_truth")], "footer"),
    ]
