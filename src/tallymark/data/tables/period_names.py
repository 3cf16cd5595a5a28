"""Words that name a period: a month, a quarter, a year."""

import re

_MONTHS = (
    "jan feb mar apr may jun jul aug sep oct nov dec "
    "january february march april june july august sept september october november december "
    "янв фев февр мар апр май мая июн июл авг сен сент окт ноя нояб дек "
    "январь февраль март апрель июнь июль август сентябрь октябрь ноябрь декабрь"
)
_WORD = r"(?i)(?<![^\W\d_])(?:{})(?![^\W\d_])"
_MONTH = re.compile(_WORD.format("|".join(_MONTHS.split())))
YEAR = re.compile(r"(?<![0-9])(?:19|20)[0-9]{2}(?![0-9])")
# With their lengths in days.
_SPANS = {
    re.compile(_WORD.format("day|день") + r"|[0-9]{2}\.[0-9]{2}(?![0-9])"): 1,
    re.compile(_WORD.format("w[0-9]+|week|неделя|нед")): 7,
    _MONTH: 30,
    re.compile(r"[0-9]{2}\.[0-9]{4}"): 30,
    re.compile(_WORD.format("q[0-9]+|quarter|кв|квартал")): 90,
    re.compile(_WORD.format("h[0-9]+|полугодие|пол")): 180,
    YEAR: 365,
}
_RUNNING_TOTAL = re.compile(r"(?i)нараст|с начала|накоп|cumul|ytd|[0-9]+ мес")


def days_in(name: str) -> int | None:
    """About how long the period is that this text names. None if it names none."""
    days = next((days for pattern, days in _SPANS.items() if pattern.search(name)), None)
    if days and (len(_MONTH.findall(name)) > 1 or _RUNNING_TOTAL.search(name)):
        return max(days + 1, 60)
    return days


def periods_in(name: str) -> set[str]:
    """The years and the months among these words."""
    return {*YEAR.findall(name), *(month[:3].lower() for month in _MONTH.findall(name))}
