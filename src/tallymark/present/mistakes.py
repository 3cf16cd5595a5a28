"""Where a model goes wrong, as a document and as JSON."""

import math
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from tallymark.analysis import Classification, Evaluation, Multilabel
from tallymark.analysis.mistakes import SLICES, MistakesFound
from tallymark.analysis.slices.conditions import Bands, Condition, Values
from tallymark.analysis.slices.finding import WeakSlice
from tallymark.core.arrays import Floats
from tallymark.core.text import Message
from tallymark.present.document import Block, Heading, Paragraph, Text, number
from tallymark.present.units import quantity
from tallymark.present.wrong_rows import about_numbering, record_of, row_table

_ROWS_OF_A_SLICE = 5


def mistake_blocks(found: MistakesFound, top: int, confidence: float) -> Iterator[Block]:
    result, slices = found.result, found.search.slices
    lead = [_about_count(found)]
    if slices:
        lead.append(Message("mistakes.weakest", slice=_slice_sentence(found, 0)))
    elif found.search.searched:
        lead.append(Message("mistakes.none_found"))
    yield Paragraph(lead, "lead")
    if not found.worst.count:
        return
    yield Heading(Message("mistakes.slices"), 2)
    for index, each in enumerate(slices):
        sentences = [numbered_slice(found, index)]
        sentences += [Message("mistakes.of_mix")] if each.is_of_mix else []
        if rows := _worst_of(found, index):
            sentences.append(Message("mistakes.its_worst", rows=rows))
        yield Paragraph(sentences)
    yield Paragraph(list(search_notes(found, confidence)), "note" if slices else "plain")
    if records := list(mistake_records(found, top)):
        yield Heading(Message(f"mistakes.worst.{_order(found)}"), 2)
        yield row_table(records, result, ("truth", "predicted", "score", "error", SLICES))
        notes = [Message(f"mistakes.order.{found.sureness.by}"), about_numbering(result)]
        notes += [] if result.reading.carried.shown else [Message("mistakes.to_show")]
        yield Paragraph([*notes, Message("mistakes.all_in_a_file")], "note", on_page=notes[:2])


def _order(found: MistakesFound) -> str:
    return {"error": "largest", "labels": "largest", "none": "first"}.get(found.sureness.by, "surest")


def _about_count(found: MistakesFound) -> Message:
    result = found.result
    if isinstance(result, Multilabel) and found.worst.count:
        _, added, missed, _ = (float(each.sum()) for each in result.counts.outcomes)
        return Message(
            "mistakes.count.sets", wrong=found.worst.count, rows=result.size.rows, missed=missed, added=added
        )
    if not isinstance(result, Classification):
        largest = next(found.worst.first(1), None)
        if largest is None:
            return Message("mistakes.count.none")
        mean, most = result.measured.overall["mae"].number or 0, abs(largest.predicted - largest.truth)
        return Message("mistakes.count.values", mean=quantity(result, mean), most=quantity(result, most))
    if not found.worst.count:
        return Message("mistakes.count.none")
    rows, share = result.size.rows, 1 - (result.measured.overall["accuracy"].number or 0)
    is_plain = math.isclose(share, found.worst.count / rows)
    return Message(
        f"mistakes.count.{'rows' if is_plain else 'weighted'}", wrong=found.worst.count, rows=rows, share=share
    )


def _worst_of(found: MistakesFound, index: int) -> list[Text]:
    rows = found.worst.first(_ROWS_OF_A_SLICE, (SLICES, index))
    return [str(row.row) if row.source is None else f"{row.row} ({row.source})" for row in rows]


def search_notes(found: MistakesFound, confidence: float) -> Iterator[Message]:
    search = found.search
    if search.searched:
        yield Message("mistakes.searched", columns=search.searched)
        yield Message("mistakes.allows_for_search" if search.slices else "mistakes.may_be_hidden", level=1 - confidence)
        yield from (
            Message(f"mistakes.judged_by.{each.name}")
            for each in search.yardsticks
            if each.name in ("mae", "wape", "label_error_rate")
        )
    else:
        yield Message("mistakes.nothing_to_search")
    by_reason: dict[str, list[str]] = {}
    for name, reason in search.passed_over:
        by_reason.setdefault(reason, []).append(name)
    yield from (Message(f"mistakes.passed_over.{reason}", columns=names) for reason, names in by_reason.items())
    if by_reason.keys() & {"truth", "prediction", "mistakes"}:
        yield Message("mistakes.to_search")


def numbered_slice(found: MistakesFound, index: int) -> Message:
    return Message("mistakes.numbered", number=index + 1, slice=_slice_sentence(found, index))


def _slice_sentence(found: MistakesFound, index: int) -> Message:
    each, result = found.search.slices[index], found.result
    value, others = (
        quantity(result, rate) if each.yardstick.name == "mae" else number(rate, "percent")
        for rate in (each.value, each.others)
    )
    details = {"where": slice_in_words(found, index), "value": value, "others": others, "rows": each.rows}
    return Message(f"mistakes.slice.{each.yardstick.name}", label=_label_of(result, each), **details)


def slice_in_words(found: MistakesFound, index: int) -> Message:
    first, *second = map(_in_words, found.search.slices[index].conditions, found.extremes[index])
    return Message("mistakes.condition.both", first=first, second=second[0]) if second else first


def _in_words(condition: Condition, extremes: Floats) -> Message:
    column, start, stop, _ = condition

    def words(kind: str, **details: object) -> Message:
        return Message(f"mistakes.condition.{kind}", column=column.name, **details)

    if isinstance(column, Values):
        return words("is", value=column.values[start]) if column.values[start] else words("blank")
    assert isinstance(column, Bands)
    if start == column.blank:
        return words("blank")
    lowest, highest, low, high = (_shown(column, end) for end in (*extremes.tolist(), *column.ends(start, stop)))
    if extremes[0] == extremes[1]:
        # A single whole number is mostly a code, such as a postcode.
        is_code = not column.is_dates and extremes.item(0).is_integer()
        return words("is", value=f"{extremes.item(0):.0f}" if is_code else lowest)
    if low is None and high is None:
        return words("filled")
    if column.is_dates:
        return words(
            "between_dates" if low and high else "since" if low else "before", low=low, high=high, last=highest
        )
    return words("between" if low and high else "from" if low else "under", low=low, high=high)


def _shown(column: Bands, value: float | None) -> Text | None:
    if value is None:
        return None
    if column.is_dates:
        return date.fromordinal(int(value)).isoformat()
    # A year or a code would look odd with a mark between its thousands.
    return str(int(value)) if value.is_integer() and abs(value) < 10_000 else number(value, "exact")


def _label_of(result: Evaluation, weak: WeakSlice) -> str | None:
    index = weak.yardstick.index_of_class
    return result.classes.names[index] if index is not None and isinstance(result, Classification) else None


def mistake_records(found: MistakesFound, count: int | None) -> Iterator[dict[str, Any]]:
    """All that were kept, unless a count is given. Slices are numbered from 1."""
    places = range(len(found.search.slices))
    for row in found.worst.first(count):
        yield record_of(row, found.result) | {SLICES: [at + 1 for at in places if row.more[SLICES] >> at & 1]}


def slice_records(found: MistakesFound, lang: str) -> Iterator[dict[str, Any]]:
    for index, each in enumerate(found.search.slices):
        yield {
            "where": _where(each.conditions, found.extremes[index]),
            "text": slice_in_words(found, index).text(lang),
            "rows": each.rows,
            "metric": each.yardstick.name,
            "label": _label_of(found.result, each),
            "value": each.value,
            "others": each.others,
            "p_value": each.p_value,
            "is_of_class_mix": each.is_of_mix,
        }


def _where(conditions: Sequence[Condition], extremes: Floats) -> dict[str, Any]:
    """A band is given by the lowest and the highest value among the slice's rows, so both ends are in it."""
    found: dict[str, Any] = {}
    for (column, start, *_), ends in zip(conditions, extremes.tolist(), strict=False):
        if isinstance(column, Values):
            found[column.name] = column.values[start]
        elif math.isnan(ends[0]):
            found[column.name] = ""
        elif isinstance(column, Bands) and column.is_dates:
            found[column.name] = [date.fromordinal(int(end)).isoformat() for end in ends]
        else:
            found[column.name] = [end if math.isfinite(end) else None for end in ends]
    return found
