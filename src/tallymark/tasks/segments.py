"""Which segments and periods the whole data has, and what each is called. It is settled here for every route."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from tallymark.core.batch import Batch
from tallymark.core.errors import DataError
from tallymark.core.labels import natural_order
from tallymark.core.periods import rolled_up, usual_unit
from tallymark.core.text import Message, Notice
from tallymark.data import Reading
from tallymark.data.parts.summary import MOST_SEGMENTS
from tallymark.data.reading import Gap, Gaps
from tallymark.data.rows.dating import check_unit

_JOINT = " / "
# A whole number as a column of floats writes it.
_PADDED = re.compile(r"(-?[0-9]+)[.,]0+")


@dataclass(frozen=True)
class Segments:
    # Each segment's name and its values, in the order of the groups, which start from 1.
    names: list[str]
    values: list[tuple[str, ...]]
    # The group of each combination of raw spellings.
    groups: dict[tuple[str, ...], int]


def settle_segments(counts: Batch, reading: Reading) -> tuple[Segments, Reading]:
    """Also gives the account of the rows in the settled spellings, with a warning on segments that lost every row."""
    columns = [counts.coded(role) for role in counts.roles("by")][: len(reading.segment_columns)]
    if not columns:
        return Segments([], [], {}), reading
    raw = _combinations(counts)
    read = [
        reading.segments_read.get(name, set()) | column.present().keys()
        for name, column in zip(reading.segment_columns, columns, strict=True)
    ]
    respellings = list(map(_respelling, read))

    def respelt(values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(own.get(value, value) for own, value in zip(respellings, values, strict=False))

    by_name = {_name(respelt(values)): respelt(values) for values in raw}
    names = natural_order(by_name)
    groups = {by_name[name]: group for group, name in enumerate(names, 1)}
    segments = Segments(names, list(groups), {values: groups[respelt(values)] for values in raw})

    lost = [
        value
        for index, (values, respelling) in enumerate(zip(read, respellings, strict=True))
        for value in sorted({respelling.get(value, value) for value in values} - {own[index] for own in groups})
    ]
    notices = (
        [Notice.of("segment_left_out", segments=[value or Message("segments.blank") for value in lost])] if lost else []
    )
    gaps = Gaps(
        *(
            _merged(amounts, {gap: respelt(gap.segment) for gap in amounts})
            for amounts in (reading.gaps.cases, reading.gaps.weights)
        )
    )
    return segments, replace(reading, lost_segments=lost, notices=[*reading.notices, *notices], gaps=gaps)


def settle_periods(counts: Batch, reading: Reading, unit: str | None) -> Segments:
    """The periods as the groups, in order of time. The rows that have no date come first, under an empty name."""
    assert reading.time_column is not None
    raw = _combinations(counts)
    dates = {values[-1] for values in raw}
    check_unit(unit, dates, reading.time_column)
    unit = unit or usual_unit(dates)
    periods = {name: rolled_up(name, unit) for name in dates}
    # The names of one unit sort as time runs.
    if len(names := sorted(set(periods.values()))) > MOST_SEGMENTS:
        error = DataError("too_many_periods", column=reading.time_column, periods=len(names), limit=MOST_SEGMENTS)
        error.retry = {"every": usual_unit(dates)}
        raise error
    groups = {name: group for group, name in enumerate(names, 1)}
    return Segments(names, [(name,) for name in names], {values: groups[periods[values[-1]]] for values in raw})


def _combinations(counts: Batch) -> set[tuple[str, ...]]:
    """Of the raw spellings in the columns of segments and, last, in that of the periods."""
    columns = [counts.coded(role) for role in counts.roles("by")]
    return set(zip(*([column.spellings[code] for code in column.codes.tolist()] for column in columns), strict=True))


def _respelling(spellings: Iterable[str]) -> dict[str, str]:
    """One file may write 1 where another writes 1.0. A column that has both ways is read in the first throughout."""
    texts = set(spellings)
    plain = {text: found[1] for text in texts if (found := _PADDED.fullmatch(text))}
    is_mixed = any(re.fullmatch("-?[0-9]+", text) for text in texts) or len(set(plain.values())) < len(plain)
    return plain if is_mixed else {}


def _merged(amounts: Counter[Gap], segments: Mapping[Gap, tuple[str, ...]]) -> Counter[Gap]:
    merged = Counter[Gap]()
    for gap, amount in amounts.items():
        merged[gap._replace(segment=segments[gap])] += amount
    return merged


def _name(values: tuple[str, ...]) -> str:
    """Of several values, one that holds a slash or a quote is quoted, so that no two segments share a name."""
    quoted = ('"{}"'.format(value.replace('"', '""')) if {*value} & {*'/"'} else value for value in values)
    return _JOINT.join(values if len(values) == 1 else quoted)
