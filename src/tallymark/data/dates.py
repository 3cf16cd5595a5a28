"""Dates as people and programs write them. A timestamp counts on the day that it names, in its own time zone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from tallymark.core.periods import Period, period_named

_MONTHS = (
    "jan|january|янв|январ[ья]",
    "feb|february|февр?|феврал[ья]",
    "mar|march|мар|марта?",
    "apr|april|апр|апрел[ья]",
    "may|ма[йя]",
    "jun|june|июн[ья]?",
    "jul|july|июл[ья]?",
    "aug|august|авг|августа?",
    "sept?|september|сент?|сентябр[ья]",
    "oct|october|окт|октябр[ья]",
    "nov|november|нояб?|ноябр[ья]",
    "dec|december|дек|декабр[ья]",
)
_WEEKDAYS = (
    "mon|monday|пн|понедельник",
    "tues?|tuesday|вт|вторник",
    "wed|wednesday|ср|среда",
    "thu|thurs?|thursday|чт|четверг",
    "fri|friday|пт|пятница",
    "sat|saturday|сб|суббота",
    "sun|sunday|вс|воскресенье",
)
_ZONE = r"(?: ?(?:z|[a-z]{3,4}|мск))?(?: ?[+-][0-9]{1,2}(?::?[0-9]{2})?)?(?: ?[\[(].*[\])]| [a-z]+/[a-z_/]+)?"
_TIME = re.compile(r"(?i)(?:t|,?\s+(?:at |в )?)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?:\s?[ap]m)?" + _ZONE)
_FILLER = re.compile(
    rf"^(?:{'|'.join(_WEEKDAYS)})\b[.,]*|(?<=[0-9])(?:st|nd|rd|th)\b|\bof\b|(?<=[0-9 ])г(?:ода?|\.)?$|[«»\"]"
)
# After a point, a month with no day has two digits, as 2026.1 may be what a number has made of October.
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/.])(?!(?<=\.)[0-9]$)([0-9]{1,2})(?:\2([0-9]{1,2}))?")
_MONTH_AND_YEAR = re.compile(r"([0-9]{1,2})[-/.]([0-9]{4})")
# With hyphens, a year of two digits could stand at either end.
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|(?<!-)[0-9]{2})")
_PACKED = re.compile(r"((?:19|20)[0-9]{2})(?:([0-9]{2})(?:([0-9]{2})(?:t?[0-9]{6}z?)?)?)?(?:\.0+)?")
_WEEK = re.compile(r"([0-9]{4})-?w([0-9]{1,2})")
_QUARTERS = (
    re.compile(r"(?P<year>[0-9]{4})[- ]?q(?P<number>[1-4])"),
    re.compile(r"q(?P<number>[1-4])[- ]?(?P<year>[0-9]{4})"),
    re.compile(r"(?P<number>[1-4]|i{1,3}|iv) ?кв(?:артал|\.)? ?(?P<year>[0-9]{4})"),
)
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_NUMBER = re.compile(r"([0-9]{5,19})(?:[.,][0-9]+)?")
# Excel counts days from here. Its numbers are taken for dates from 1954 to 2099.
_EXCEL_START, _EXCEL_DAYS = date(1899, 12, 30), range(20_000, 73_051)
# By its number of digits, how many of a Unix time's units make a second.
_UNIX_UNITS = {10: 1, 13: 10**3, 16: 10**6, 19: 10**9}
_UNIX_START = date(1970, 1, 1)
IN_UTC = " utc"
_YEARS = range(1000, 9999)


class Dated(NamedTuple):
    """The period that a text names if its day comes first, and if its month does. Mostly the two are one."""

    day_first: Period | None
    month_first: Period | None
    # For a bare number, whether it is "excel" or "unix" time. It is "utc" for a day that is said to be in UTC.
    counted_as: str | None = None

    def name_in(self, order: str) -> str | None:
        period = self.day_first if order == "dmy" else self.month_first
        return period.name if period else None


_NO_DATE = Dated(None, None)


@dataclass(frozen=True)
class OrderEvidence:
    """A date that must have its day first, one that must have its month first, and one that may have either."""

    day_first: str = ""
    month_first: str = ""
    either: str = ""

    @classmethod
    def of(cls, texts: Iterable[str]) -> OrderEvidence:
        found = cls()
        for text in texts:
            day_first, month_first, _ = read_date(text)
            if day_first != month_first:
                kind = "either" if day_first and month_first else "day_first" if day_first else "month_first"
                found += cls(**{kind: text})
        return found

    def __add__(self, other: OrderEvidence) -> OrderEvidence:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return OrderEvidence(*(min(filter(None, pair), default="") for pair in pairs))

    @property
    def order(self) -> str | None:
        """None where the dates leave it open, or contradict each other."""
        if bool(self.day_first) == bool(self.month_first):
            return None if self.day_first or self.either else "dmy"
        return "dmy" if self.day_first else "mdy"


def without_time(text: str) -> str:
    """A million timestamps have only a few hundred days, and each of those need be read only once."""
    return _TIME.sub("", text) if ":" in text else text


@lru_cache(maxsize=1 << 16)
def read_date(text: str) -> Dated:
    """The text must be `without_time`."""
    words = _FILLER.sub("", " ".join(text.lower().split())).strip()
    if words.endswith(IN_UTC):
        return read_date(words.removesuffix(IN_UTC))._replace(counted_as="utc")
    if found := _YEAR_LAST.fullmatch(words):
        first, mark, second, year = found.groups()
        day_first = _period(year, second, first)
        return Dated(day_first, day_first if mark == "." else _period(year, first, second))
    if period := _in_digits(words) or _in_words(words):
        return Dated(period, period)
    return _counted(found[1]) if (found := _NUMBER.fullmatch(words)) else _NO_DATE


def month_named(word: str) -> int | None:
    """From 1."""
    return _place_among(_MONTHS, word)


def weekday_named(word: str) -> int | None:
    """From 1, which is Monday."""
    return _place_among(_WEEKDAYS, word)


def _place_among(patterns: Iterable[str], word: str) -> int | None:
    plain = word.lower().rstrip(".")
    return next((number for number, names in enumerate(patterns, 1) if re.fullmatch(names, plain)), None)


def _in_digits(words: str) -> Period | None:
    if found := _PACKED.fullmatch(words):
        return _period(*found.groups())
    if found := _YEAR_FIRST.fullmatch(words):
        return _period(found[1], found[3], found[4])
    if found := _MONTH_AND_YEAR.fullmatch(words):
        return _period(found[2], found[1])
    if found := _WEEK.fullmatch(words):
        return _named(f"{found[1]}-W{int(found[2]):02}")
    if found := next(filter(None, (pattern.fullmatch(words) for pattern in _QUARTERS)), None):
        return _named(f"{found['year']}-Q{_ROMAN.get(found['number'], found['number'])}")
    return None


def _in_words(words: str) -> Period | None:
    """Such as 31 January 2026, Jan 31, 2026 and январь 2026."""
    names, numbers = re.findall(r"[^\W\d_]+", words), re.findall("[0-9]+", words)
    if len(names) != 1 or (month := month_named(names[0])) is None:
        return None
    if len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        return _period(year, str(month), day)
    # Excel shows a month as Jan-26 or янв.26, while Jan 26 and 26-Jan are days with no year.
    is_month = len(numbers) == 1 and (len(numbers[0]) == 4 or re.fullmatch(r"[^\W\d_]+[-.'’][0-9]{2}", words))
    return _period(numbers[0], str(month)) if is_month else None


def _counted(digits: str) -> Dated:
    if int(digits) in _EXCEL_DAYS:
        period, kind = Period(_EXCEL_START + timedelta(int(digits)), "day"), "excel"
    elif len(digits) in _UNIX_UNITS and digits[0] in "12":
        period, kind = Period(_UNIX_START + timedelta(seconds=int(digits) // _UNIX_UNITS[len(digits)]), "day"), "unix"
    else:
        return _NO_DATE
    return Dated(period, period, kind)


def _period(year: str, month: str | None = None, day: str | None = None) -> Period | None:
    if len(year) == 2:
        # This is the rule of POSIX.
        year = f"{19 if year >= '69' else 20}{year}"
    return _named("-".join([year, *(part.zfill(2) for part in (month, day) if part is not None)]))


def _named(name: str) -> Period | None:
    try:
        period = period_named(name)
    except ValueError:
        return None
    return period if period.start.year in _YEARS else None
