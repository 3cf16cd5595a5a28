"""Whether the values of a column have an order of their own, as ages, bands, months and grades do."""

import re
from collections.abc import Callable, Collection
from itertools import islice

from tallymark.core.bands import MOST_BANDS
from tallymark.data.dates import OrderEvidence, month_named, read_date, weekday_named, without_time
from tallymark.data.roles.names import is_id_name, names_classes

Rank = tuple[float, ...]
_NUMBER = r"-?[0-9]+(?:[ ,\xa0][0-9]{3})*(?:[.,][0-9]+)?(?:e[+-][0-9]+)?"
_UNDER = r"<=?|≤|under|below|up to|less than|до|менее|младше|меньше"
_OVER = r">=?|≥|over|above|from|more than|от|более|старше|больше|свыше"
# A number or a band of numbers, such as 18-25, 65+, <30, (0, 10] or до 18 лет.
_BAND = re.compile(rf"(?:(?P<under>{_UNDER})|(?P<over>{_OVER})|[\[(])?\s*[$€£]?(?P<low>{_NUMBER}|-inf)(?P<rest>.*)")
_TIMES = {"k": 1e3, "тыс": 1e3, "m": 1e6, "млн": 1e6}
_NUMBERED = re.compile(r"([^\W\d]+)[ _-]?([0-9]{1,2})")
_SCALES = (
    "very low|low|medium|mid|high|very high",
    "micro|small|medium|large",
    "xs|s|m|l|xl|xxl",
    "very easy|easy|medium|hard|very hard",
    "morning|afternoon|evening|night",
    "очень низк..|низк..|средн..|высок..|очень высок..",
    "микро|мал..|средн..|крупн..|больш..",
    "утро|день|вечер|ночь",
)
_VALUES_TRIED = 100


def ranks_of(column: str, values: Collection[str]) -> dict[str, Rank] | None:
    """What sorts each value into its place, with a blank last. None if they have no such order."""
    filled = [value for value in values if value]
    if len(filled) < 2 or is_id_name(column) or names_classes(column):
        return None
    readers: list[Callable[[str], Rank | float | None]] = [_dates_among(filled), _band, month_named, weekday_named]
    readers += [_numbered_like(filled[0]), *map(_on_scale, _SCALES)]
    for read in readers:
        if all(read(value) is not None for value in filled):
            ranks = zip(filled, map(read, filled), strict=True)
            found = {value: (0, *rank) if isinstance(rank, tuple) else (0, rank or 0) for value, rank in ranks}
            return {"": (1,), **found}
    return None


def are_quantities(column: str, values: Collection[str]) -> bool:
    """Whether they are numbers, and so many that they are better cut into bands."""
    tried = islice(filter(None, values), _VALUES_TRIED)
    return len(values) > MOST_BANDS and not is_id_name(column) and all(re.fullmatch(_NUMBER, text) for text in tried)


def _dates_among(values: Collection[str]) -> Callable[[str], Rank | None]:
    order = OrderEvidence.of(map(without_time, values)).order

    def read(value: str) -> Rank | None:
        dated = read_date(without_time(value))
        period = dated.day_first if order == "dmy" else dated.month_first
        return (period.start.toordinal(),) if order and period and not dated.counted_as else None

    return read


def _band(value: str) -> Rank | None:
    if not (found := _BAND.fullmatch(value.lower())) or re.match(r"[./-][0-9]+[./-][0-9]", found["rest"]):
        return None
    # A comma before three digits parts thousands, unless it follows a lone 0.
    digits = re.sub(r"(?<!\b0)[ ,\xa0](?=[0-9]{3}\b)", "", found["low"]).replace(",", ".")
    unit = re.match(rf"\s*({'|'.join(_TIMES)})\b", found["rest"])
    return float(digits) * (_TIMES[unit[1]] if unit else 1), -1 if found["under"] else 1 if found["over"] else 0


def _numbered_like(first: str) -> Callable[[str], int | None]:
    """Such as Q1, Q2 and Q3, or week 9 and week 10."""
    word = found[1] if (found := _NUMBERED.fullmatch(first)) and _is_ordinal(found[1]) else None
    return lambda value: int(own[2]) if (own := _NUMBERED.fullmatch(value)) and own[1] == word else None


def _is_ordinal(word: str) -> bool:
    return bool(
        re.fullmatch("(?i)[qwh]|day|week|month|quarter|level|tier|stage|день|неделя|месяц|квартал|уровень", word)
    )


def _on_scale(scale: str) -> Callable[[str], int | None]:
    steps = scale.split("|")
    return lambda value: next((at for at, step in enumerate(steps) if re.fullmatch(step, value.lower())), None)
