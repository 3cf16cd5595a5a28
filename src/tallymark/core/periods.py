"""Days, weeks, months, quarters and years of the calendar, and their names."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

# From the finest to the coarsest.
UNITS = ("day", "week", "month", "quarter", "year")
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_NAME = re.compile(r"([0-9]{4})(?:-W([0-9]{2})|-Q([1-4])|-([0-9]{2})(?:-([0-9]{2}))?)?")
# Where no unit was asked for, it is the finest that gives at most so many periods.
_MOST_BY_DEFAULT = {"day": 31, "week": 20, "month": 36, "quarter": 31, "year": 31}
_FEWEST_IN_A_RHYTHM = 3


@dataclass(frozen=True, order=True)
class Period:
    start: date
    unit: str

    @classmethod
    def around(cls, day: date, unit: str) -> Period:
        """Weeks are ISO weeks, which start on Monday."""
        if unit in _MONTHS_IN:
            return cls(date(day.year, day.month - (day.month - 1) % _MONTHS_IN[unit], 1), unit)
        return cls(day - timedelta(day.weekday() if unit == "week" else 0), unit)

    @property
    def end(self) -> date:
        """Its last day."""
        if self.unit not in _MONTHS_IN:
            return self.start + timedelta(6 if self.unit == "week" else 0)
        years, month = divmod(self.start.month - 1 + _MONTHS_IN[self.unit], 12)
        return date(self.start.year + years, month + 1, 1) - timedelta(1)

    @property
    def name(self) -> str:
        """Such as 2026-01-31, 2026-W05, 2026-01, 2026-Q1 or 2026."""
        if self.unit == "week":
            year, week, _ = self.start.isocalendar()
            return f"{year}-W{week:02}"
        if self.unit == "quarter":
            return f"{self.start.year}-Q{(self.start.month + 2) // 3}"
        return self.start.isoformat()[: {"day": 10, "month": 7, "year": 4}[self.unit]]


def fits_in(unit: str, larger: str) -> bool:
    """Whether every period of this unit lies within one of the other. A week may span two months."""
    return unit == larger or (unit != "week" and UNITS.index(unit) < UNITS.index(larger))


@lru_cache(maxsize=1 << 16)
def period_named(name: str) -> Period:
    """Raises a ValueError if it is not the name of a period."""
    if not (found := _NAME.fullmatch(name)):
        raise ValueError(name)
    year, week, quarter, month, day = (None if part is None else int(part) for part in found.groups())
    assert year is not None
    if week is not None:
        return Period(date.fromisocalendar(year, week, 1), "week")
    if quarter is not None:
        return Period(date(year, 3 * quarter - 2, 1), "quarter")
    if month is None:
        return Period(date(year, 1, 1), "year")
    return Period(date(year, month, 1), "month") if day is None else Period(date(year, month, day), "day")


def rolled_up(name: str, unit: str) -> str:
    """The name of the larger period that holds this one. An empty name stands for no date, and stays empty."""
    return name and Period.around(period_named(name).start, unit).name


def units_for(names: Collection[str]) -> list[str]:
    """Those in which all these periods fit."""
    own = {period_named(name).unit for name in names if name}
    return [unit for unit in UNITS if all(fits_in(each, unit) for each in own)]


def usual_unit(names: Collection[str]) -> str:
    """Dates that are all the first of a month, say, are taken by month and not by day."""
    counts = {unit: len({rolled_up(name, unit) for name in names if name}) for unit in units_for(names)}
    finest = next((unit for unit, count in counts.items() if count <= _MOST_BY_DEFAULT[unit]), list(counts)[-1])
    if counts[finest] < _FEWEST_IN_A_RHYTHM:
        return finest
    return [unit for unit, count in counts.items() if count == counts[finest]][-1]
