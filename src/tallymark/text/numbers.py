"""Numbers as people read them: rounded last, half up, and marked with ≈ where rounding changed them."""

import math
from decimal import ROUND_HALF_UP, Decimal

_RUSSIAN_MARKS = str.maketrans({",": "\N{NO-BREAK SPACE}", ".": ","})
# Digits past these are the noise of float arithmetic: 0.1 + 0.2 is shown as 0.3, with no ≈.
_TRUSTED_DIGITS = 14
_SIGNIFICANT_DIGITS = 4
_PLAIN_EXPONENTS = range(-5, 16)


def exact(value: float, lang: str) -> str:
    """Every digit, for numbers that the user gave."""
    return _spell(Decimal(repr(value)).normalize(), lang) if math.isfinite(value) else _infinity(value)


def amount(value: float, lang: str) -> str:
    """A count in full, or any other quantity to four significant digits and at least to units."""
    if not math.isfinite(value):
        return _infinity(value)
    number = Decimal(int(value)) if value == int(value) and abs(value) <= 2**53 else _trusted(value)
    places = _SIGNIFICANT_DIGITS - 1 - number.adjusted()
    if number.adjusted() in _PLAIN_EXPONENTS:
        places = max(places, 0)
    return _show(number, _round(number, places), lang)


def decimal(value: float, lang: str) -> str:
    """A score on a fixed scale, such as F1, to three places."""
    return _on_scale(value, lang, top=1, places=3)


def percent(value: float, lang: str) -> str:
    return _on_scale(value, lang, top=100, places=1) + "%"


def plural_form(value: float, lang: str) -> int:
    """Which form a noun takes after this number: row, rows; строка, строки, строк."""
    if lang == "en":
        return 0 if value == 1 else 1
    shown = _round(Decimal(value), 0) if value >= 10 ** (_SIGNIFICANT_DIGITS - 1) else value
    if shown != int(shown):
        return 1
    last, last_two = int(shown) % 10, int(shown) % 100
    if 11 <= last_two <= 14:
        return 2
    return 0 if last == 1 else 1 if 2 <= last <= 4 else 2


def _on_scale(value: float, lang: str, top: int, places: int) -> str:
    if abs(value) * top >= 1000:
        return amount(value * top, lang)
    number = _trusted(value) * top
    # A near miss must not look like a perfect or an empty result: 99.996% is not shown as 100.0%.
    while (rounded := _round(number, places)) != number and abs(rounded) in (0, top) and places < 9:
        places += 1
    return _show(number, rounded, lang)


def _trusted(value: float) -> Decimal:
    return Decimal(f"{value:.{_TRUSTED_DIGITS}g}")


def _round(number: Decimal, places: int) -> Decimal:
    return number.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)


def _show(number: Decimal, rounded: Decimal, lang: str) -> str:
    return _spell(number.normalize(), lang) if rounded == number else "≈" + _spell(rounded, lang)


def _spell(number: Decimal, lang: str) -> str:
    if not number:
        return "0"
    text = f"{number:,f}" if number.adjusted() in _PLAIN_EXPONENTS else f"{number.normalize():e}"
    return text.translate(_RUSSIAN_MARKS) if lang == "ru" else text


def _infinity(value: float) -> str:
    return "∞" if value > 0 else "-∞"
