"""A claim as typed: "f1[cat] = 0,958"."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from fractions import Fraction

from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.names import find_metric
from tallymark.core.errors import OptionError
from tallymark.core.formula import Number
from tallymark.core.formula.exact import as_decimal
from tallymark.core.text import numbers
from tallymark.data.numbers.numerals import NumberStyle, numeral_pattern

_QUOTED = re.compile(r"""\s*(?:"(.+)"|'(.+)'|«(.+)»)\s*""")
# A label may hold any character, so it runs to the last bracket.
_CLAIM = re.compile(r"(?P<name>[^\[=≈:]+)(?:\[(?P<label>.+)\])?\s*[=≈:][\s≈~]*(?P<number>[^=\]]+)", re.DOTALL)
_UNDEFINED = re.compile(
    r"undefined|nan|null|none|n/?a|0 ?/ ?0|#DIV/0!|#ДЕЛ/0!|—|нет значения|не определен[ао]?|не определён", re.IGNORECASE
)
_INFINITE = re.compile(r"\+?(?:inf|infinite|infinity|∞|бесконечность)", re.IGNORECASE)
_LONGEST_NUMBER, _LARGEST_EXPONENT = 80, 400
# Floats hold no more than this for sure, so digits pasted from another program are not judged past it.
_FLOAT_DIGITS, _FLOAT_NOISE = 12, Fraction(1, 10**12)


@dataclass(frozen=True)
class Stated:
    """A number, good to `places` decimal places. A fraction has no places: it is exactly so, or it is not."""

    value: Fraction
    places: int | None
    percent: bool = False

    @property
    def digits(self) -> float:
        """How many are significant."""
        return math.inf if self.places is None else len(str(abs(int(self.value * Fraction(10) ** self.places))))

    def is_rounded(self, number: Number, noise: Fraction = Fraction(0)) -> bool:
        """`noise` is how far floats may have strayed, in a number that is not exact or in a claim of many digits."""
        if self.places is None and number.exact:
            return number.value == self.value
        gap, is_long = abs(number.value - self.value), self.digits > _FLOAT_DIGITS
        if is_long and gap <= max(abs(number.value) * _FLOAT_NOISE, noise):
            return True
        if self.places is None:
            return False
        is_in_doubt = noise > 0 and not number.exact and gap <= Fraction(10) ** -self.places / 2 + noise
        return is_in_doubt or self.at_places(number) == self.value

    def is_cut_off(self, number: Number) -> bool:
        return self.places is not None and self.at_places(number, ROUND_DOWN) == self.value

    def at_places(self, number: Number, rounding: str = ROUND_HALF_UP) -> Decimal:
        decimal = as_decimal(number.value)
        return numbers.to_places(decimal if number.exact else numbers.trusted(decimal), self.places or 0, rounding)


@dataclass(frozen=True)
class TypedClaim:
    text: str
    metric: Definition
    label: str | None
    number_text: str
    # Two for 1,234, which may have a decimal comma or not. None for a word: see `is_infinite`.
    readings: tuple[Stated, ...]
    is_infinite: bool = False

    @property
    def unquoted_label(self) -> str | None:
        quoted = _QUOTED.fullmatch(self.label or "")
        return next(filter(None, quoted.groups())) if quoted else self.label

    def readings_from_nearest(self, value: float | None) -> list[Stated]:
        if len(self.readings) < 2 or not value or math.isinf(value):
            return list(self.readings)
        return sorted(self.readings, key=lambda reading: abs(math.log(abs(reading.value)) - math.log(abs(value))))


def read_claim(text: str) -> TypedClaim:
    if not (found := _CLAIM.fullmatch(text.strip())):
        raise OptionError("bad_claim", claim=text)
    metric, label = _metric_and_label(found["name"].strip(), found["label"])
    number = found["number"].strip(" ;\t\n")
    number = re.sub(r"(?<=[0-9%])[.,]$", "", number)
    if _UNDEFINED.fullmatch(number) or _INFINITE.fullmatch(number):
        return TypedClaim(text, metric, label, number, (), bool(_INFINITE.fullmatch(number)))
    sides = [_readings(side) for side in number.split("/")] if len(number) <= _LONGEST_NUMBER else [[]]
    if len(sides) > 2 or not all(sides) or (len(sides) == 2 and not sides[1][0].value):
        raise OptionError("bad_claim_number", claim=text, value=number)
    readings = (
        sides[0] if len(sides) == 1 else [Stated(top.value / low.value, None) for top in sides[0] for low in sides[1]]
    )
    # Only a quantity in the data's own units runs to thousands.
    in_doubt = len(sides) == 2 or metric.shown_as == "amount"
    return TypedClaim(text, metric, label, number, tuple(dict.fromkeys(readings if in_doubt else readings[:1])))


def _readings(text: str) -> list[Stated]:
    """The smallest first. A lone point is always a decimal point."""
    found = set()
    for mark in ".,":
        if re.fullmatch(numeral_pattern(mark, other_mark_groups=mark == "." or "," in text), text):
            digits = NumberStyle(mark).digits(text)
            if abs(int(digits.lower().partition("e")[2] or 0)) <= _LARGEST_EXPONENT:
                decimal, shift = Decimal(digits), 2 * ("%" in text)
                found.add(Stated(Fraction(decimal) / 10**shift, shift - int(decimal.as_tuple().exponent), bool(shift)))
    return sorted(found, key=lambda reading: abs(reading.value))


def _metric_and_label(name: str, label: str | None) -> tuple[Definition, str | None]:
    """Round brackets hold a class too, unless they are part of the name, as in fbeta(2) or "точность (precision)"."""
    try:
        return find_metric(name), label
    except OptionError:
        if label is not None or not name.endswith(")") or "(" not in name[1:]:
            raise
    # Both the name and the class may have brackets of their own, so the longest name that is a metric's is taken.
    first, *later = (index for index in range(1, len(name)) if name[index] == "(")
    for index in reversed(later):
        if name[:index].count("(") == name[:index].count(")"):
            with suppress(OptionError):
                return find_metric(name[:index].strip()), name[index + 1 : -1]
    return find_metric(name[:first].strip()), name[first + 1 : -1] or None
