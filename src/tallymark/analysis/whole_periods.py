"""Which periods are not whole: the data covers only a part of them, or their truth has only partly arrived."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.periods import Period, period_named, rolled_up
from tallymark.core.text import Message
from tallymark.tasks.findings import Doubt
from tallymark.tasks.results import Segment

# The data's rhythm is the pause between its dates that this share of the pauses does not exceed.
_USUAL_PAUSES = 0.95
# A pause between periods is worth a warning if it is over this many times as long.
_LONG_PAUSE = 1.75
# The last day is taken to be cut short if it has under this share of the rows of the quietest day in the week before.
_SHORT_DAY, _WEEK = 0.5, 7
# A period lacks its truth if it loses this much more of its rows than periods usually do, by so many standard errors.
_MORE_LOST, _ERRORS_OF_LOST = 0.05, 3


def doubts_about(periods: Sequence[Segment], rows_by_date: Mapping[str, int], unit: str) -> dict[str, Doubt]:
    """`rows_by_date` counts the rows before any was dropped. The doubts are in order of time."""
    dated = {name: rows for name, rows in rows_by_date.items() if name}
    read = Counter[str]()
    for name, rows in dated.items():
        read[rolled_up(name, unit)] += rows
    used = {period.name: period.rows for period in periods}
    return dict(sorted({**dict(_cut_short(dated, read, unit)), **dict(_without_truth(read, used))}.items()))


def unusual_pause(names: Iterable[str]) -> tuple[str, str] | None:
    """The periods on each side of it. Some rows are missing there, or some dates are wrong."""
    ordered = sorted(set(names))
    pauses = _pauses(map(period_named, ordered))
    if len(pauses) < 2 or pauses.max() <= _LONG_PAUSE * _rhythm(pauses):
        return None
    return ordered[pauses.argmax()], ordered[pauses.argmax() + 1]


def _pauses(periods: Iterable[Period]) -> Integers:
    """The days from the start of each to that of the next."""
    return np.diff([period.start.toordinal() for period in periods])


def _rhythm(pauses: Integers) -> float:
    return float(np.quantile(pauses, _USUAL_PAUSES, method="lower"))


def _cut_short(dated: Mapping[str, int], read: Mapping[str, int], unit: str) -> Iterator[tuple[str, Doubt]]:
    """A month that ends on a Sunday is whole on Friday, if the data never has weekends."""
    dates, names = sorted(map(period_named, dated)), sorted(read)
    if len(names) < 2:
        return
    rhythm = _rhythm(_pauses(dates))
    first, last = period_named(names[0]), period_named(names[-1])
    if (dates[0].start - first.start).days >= rhythm:
        yield first.name, _doubt("starts_late", period=first.name, date=dates[0].name)
    if (last.end - dates[-1].start).days >= rhythm and dates[-1].end < last.end:
        yield last.name, _doubt("ends_early", period=last.name, date=dates[-1].name)
    if unit == "day" and len(names) > _WEEK:
        quietest, rows = min(read[name] for name in names[-_WEEK - 1 : -1]), read[last.name]
        if rows < _SHORT_DAY * quietest and quietest - rows > _ERRORS_OF_LOST * math.sqrt(quietest):
            yield last.name, Doubt("ends_early", Message("time.doubt.short_day", period=last.name, rows=rows))


def _doubt(kind: str, **details: object) -> Doubt:
    return Doubt(kind, Message(f"time.doubt.{kind}", **details))


def _without_truth(read: Mapping[str, int], used: Mapping[str, int]) -> Iterator[tuple[str, Doubt]]:
    """Where only a sample is ever labelled, every period lacks some truth, and is no less whole for that."""
    lost = {name: 1 - used.get(name, 0) / rows for name, rows in read.items()}
    # The truth comes late, so the earlier periods show what is usual.
    earlier = sorted(used)[: math.ceil(len(used) / 2)]
    usual = float(np.median([lost[name] for name in earlier]))
    for name, share in lost.items():
        error = math.sqrt(max(usual * (1 - usual), share * (1 - share)) / read[name])
        is_many = share - usual > max(_MORE_LOST, _ERRORS_OF_LOST * error if usual else 0)
        if is_many or name not in used:
            yield name, _doubt("lacks_truth", period=name, share=share)
