"""Where each row of a series stands in time, and how far apart the rows usually are."""

import re
from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.coded import Coded
from tallymark.core.labels.spelling import whole_number
from tallymark.data.dates import read_date, without_time

DAY = 86_400
_CLOCK = re.compile(
    r"(?i)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,][0-9]+)?)?\s?(?:([ap])m)?(?:\s?([+-])([0-9]{2}):?([0-9]{2})?)?"
)
_SHORTEST_MONTH = 28 * DAY
_FIRST_DAY = np.datetime64("0001-01-01")
# By the unit of the grid and the size of a step: what a step is called, and how many make a season.
_STEPS: dict[tuple[str, int], tuple[str, int | None]] = {
    ("second", 900): ("step", 96),
    ("second", 1800): ("step", 48),
    ("second", 3600): ("hour", 24),
    ("second", DAY): ("day", 7),
    ("second", 7 * DAY): ("week", 52),
    ("working_day", 1): ("working_day", 5),
    ("month", 1): ("month", 12),
    ("month", 3): ("quarter", 4),
    ("month", 12): ("year", None),
}
# With fewer dates than this, it may be by chance that none is on a weekend.
_FEWEST_WORKING_DAYS = 8


def are_numbered(texts: list[str]) -> bool:
    """Whether the steps are simply counted, as in 1, 2, 3."""
    are_whole = all(whole_number(text) is not None and len(text) < 16 for text in texts)
    return are_whole and not all(any(read_date(text)[:2]) for text in texts)


def moments_of(column: Coded, order: str | None) -> Floats:
    """In seconds or, with no `order` of day and month, the numbers themselves. NaN where a cell has none."""
    if order is None:
        return np.array([float(whole_number(text) or "nan") for text in column.spellings])[column.codes]
    seconds, zones = np.array([_on_the_clock(text, order) for text in column.spellings]).T
    # Days begin at local midnight in summer and winter alike, while hours run on through a change of the clocks.
    has_hours = len(np.unique(seconds[np.isfinite(seconds)] % DAY)) > 1
    return np.asarray((seconds - zones * has_hours)[column.codes])


def _on_the_clock(text: str, order: str) -> tuple[float, float]:
    """With its zone's offset."""
    dated = read_date(without_time(text))
    if (period := dated.day_first if order == "dmy" else dated.month_first) is None:
        return np.nan, 0
    start = (period.start.toordinal() - 1) * DAY
    if dated.counted_as == "excel":
        return start + round(float(text.replace(",", ".")) % 1 * DAY), 0
    if dated.counted_as == "unix":
        return start + int(text[:10]) % DAY, 0
    if (clock := _CLOCK.search(text)) is None:
        return start, 0
    hour, minute, second, half, sign, zone_hour, zone_minute = clock.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "p")
    zone = (int(zone_hour) * 3600 + int(zone_minute) * 60) * (-1 if sign == "-" else 1)
    return start + hours * 3600 + int(minute) * 60 + int(second), zone


@dataclass(frozen=True)
class Grid:
    """A count of time in which the rows of a series are evenly spaced, as months are not in days."""

    # It is "number", "second", "working_day" or "month".
    unit: str
    step: int = 1

    @classmethod
    def of(cls, series: Integers, moments: Integers, are_dates: bool) -> "Grid":
        """The rows are distinct, and in the order of series and time."""
        is_same = series[1:] == series[:-1]
        gaps, unit = np.diff(moments)[is_same], "second" if are_dates else "number"
        if not len(gaps):
            return cls(unit)
        if are_dates and gaps.min() >= _SHORTEST_MONTH and np.median(gaps) > _SHORTEST_MONTH:
            unit = "month"
        elif are_dates and _commonest(gaps) == DAY:
            days = np.unique(_days(moments))
            unit = "working_day" if len(days) >= _FEWEST_WORKING_DAYS and np.is_busday(days).all() else unit
        return cls(unit, max(_commonest(np.diff(cls(unit).places(moments))[is_same]), 1))

    @property
    def name(self) -> str:
        return _STEPS.get((self.unit, self.step), ("step", None))[0]

    @property
    def season(self) -> int | None:
        return _STEPS.get((self.unit, self.step), ("step", None))[1]

    def places(self, moments: Integers) -> Integers:
        if self.unit == "month":
            return _days(moments).astype("datetime64[M]").astype(np.int64)
        if self.unit == "working_day":
            return np.asarray(np.busday_count(_FIRST_DAY, _days(moments) + 1), np.int64)
        return moments

    def steps_between(self, origins: Integers, moments: Integers) -> Integers:
        """How many steps ahead each forecast is. An origin need not lie on the grid."""
        if self.unit == "month":
            # An origin's own month is still ahead if the series is dated later in the month, as on its last day.
            is_ahead = _day_of_month(origins) < np.minimum(_day_of_month(moments), _SHORTEST_MONTH // DAY)
            months = self.places(moments) - self.places(origins) + is_ahead
            return np.asarray(np.maximum(-(-months // self.step), 1))
        return np.asarray(np.maximum(-((self.places(origins) - self.places(moments)) // self.step), 1))


def _days(moments: Integers) -> np.ndarray:
    return np.asarray(_FIRST_DAY + (moments // DAY).astype("timedelta64[D]"))


def _day_of_month(moments: Integers) -> Integers:
    days = _days(moments)
    return np.asarray((days - days.astype("datetime64[M]")).astype(np.int64) + 1)


def _commonest(gaps: Integers) -> int:
    values, counts = np.unique(gaps, return_counts=True)
    return int(values[counts.argmax()])
