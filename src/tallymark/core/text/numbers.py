"""Numbers as people read them: rounded last, half up, and marked with ≈ where rounding changed them."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal

_RUSSIAN_MARKS = str.maketrans({",": "\N{NO-BREAK SPACE}", ".": ","})
# Digits past these are the noise of float arithmetic: 0.1 + 0.2 is shown as 0.3, with no ≈.
_TRUSTED_DIGITS = 14
_SIGNIFICANT_DIGITS = 4
_PLAIN_EXPONENTS = range(-5, 16)
_ROOMY = Context(prec=100)


def exact(value: float, lang: str) -> str:
    """Every digit, for numbers that the user gave."""
    return _spell(Decimal(repr(value)).normalize(), lang) if math.isfinite(value) else _infinity(value)


def amount(value: float, lang: str) -> str:
    """A count in full, or any other quantity to four significant digits and at least to units."""
    if not math.isfinite(value):
        return _infinity(value)
    number = Decimal(int(value)) if value == int(value) and abs(value) <= 2**53 else trusted(value)
    return _show(number, to_amount(number), lang)


def decimal(value: float, lang: str) -> str:
    """A score on a fixed scale, such as F1, to three places."""
    return _on_scale(value, lang, top=1)


def percent(value: float, lang: str) -> str:
    return _on_scale(value, lang, top=100) + "%"


def plural_form(value: float, lang: str) -> int:
    """Which form a noun takes after this number: row, rows; строка, строки, строк."""
    if lang == "en":
        return 0 if value == 1 else 1
    shown = to_places(Decimal(value), 0) if value >= 10 ** (_SIGNIFICANT_DIGITS - 1) else value
    if shown != int(shown):
        return 1
    last, last_two = int(shown) % 10, int(shown) % 100
    if 11 <= last_two <= 14:
        return 2
    return 0 if last == 1 else 1 if 2 <= last <= 4 else 2


def in_formula(number: Decimal, lang: str) -> str:
    """Digit for digit, and with no marks between thousands, so that a calculator takes it."""
    if number.is_infinite():
        return _infinity(float(number))
    # Zeros that only fill places would pass for digits.
    is_plain = number.adjusted() in _PLAIN_EXPONENTS or (number.adjusted() > 0 and int(number.as_tuple().exponent) <= 0)
    text = format(number.copy_abs(), "f" if is_plain or not number else "e")
    return "−" * (number < 0) + (text.replace(".", ",") if lang == "ru" else text)


def trusted(value: float | Decimal) -> Decimal:
    return Decimal(f"{value:.{_TRUSTED_DIGITS}g}")


def trimmed(number: Decimal) -> Decimal:
    return number.normalize(_ROOMY)


def to_places(number: Decimal, places: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    whole = int(number.scaleb(places, _ROOMY).to_integral_value(rounding))
    return Decimal(whole).scaleb(-places, _ROOMY)


def to_digits(number: Decimal, digits: int) -> Decimal:
    """To that many significant digits, and at least to units."""
    places = digits - 1 - (number.adjusted() if number else 0)
    return to_places(number, max(places, 0) if number.adjusted() in _PLAIN_EXPONENTS else places)


def to_amount(number: Decimal) -> Decimal:
    return to_digits(number, _SIGNIFICANT_DIGITS)


def to_scale(number: Decimal, top: int = 1) -> Decimal:
    """To a thousandth of `top`."""
    if abs(number) >= 1000:
        return to_amount(number)
    places = 3 if top == 1 else 1
    # A near miss must not look like a perfect or an empty result: 99.996% is not shown as 100.0%.
    while (rounded := to_places(number, places)) != number and abs(rounded) in (0, top) and places < 9:
        places += 1
    return rounded


def _on_scale(value: float, lang: str, top: int) -> str:
    if abs(value) * top >= 1000:
        return amount(value * top, lang)
    number = trusted(value) * top
    return _show(number, to_scale(number, top), lang)


def _show(number: Decimal, rounded: Decimal, lang: str) -> str:
    return _spell(number.normalize(), lang) if rounded == number else "≈" + _spell(rounded, lang)


def _spell(number: Decimal, lang: str) -> str:
    if not number:
        return "0"
    text = f"{number:,f}" if number.adjusted() in _PLAIN_EXPONENTS else f"{number.normalize():e}"
    return text.translate(_RUSSIAN_MARKS) if lang == "ru" else text


def _infinity(value: float) -> str:
    return "∞" if value > 0 else "-∞"
