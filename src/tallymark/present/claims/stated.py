"""A number as it was written, and what its digits claim."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from fractions import Fraction

from tallymark.catalogue.kinds import Definition
from tallymark.core.errors import OptionError
from tallymark.core.formula import Number
from tallymark.core.formula.exact import as_decimal
from tallymark.core.text import numbers
from tallymark.data.numbers.numerals import NumberStyle, numeral_pattern
from tallymark.present.claims.counts import Count

_LONGEST_NUMBER, _LARGEST_EXPONENT = 80, 400
# Floats hold no more than this for sure, so digits pasted from another program are not judged past it.
_FLOAT_DIGITS, _FLOAT_NOISE = 12, Fraction(1, 10**12)
PERCENT_PLACES = 2


@dataclass(frozen=True)
class Stated:
    """A number, good to `places` decimal places. A fraction has no places: it is exactly so, or it is not."""

    value: Fraction
    places: int | None
    percent: bool = False
    # Whether it follows a ≈.
    is_approximate: bool = False

    @property
    def digits(self) -> float:
        """How many are significant."""
        return math.inf if self.places is None else len(str(abs(int(self.value * Fraction(10) ** self.places))))

    def is_bare(self, metric: Definition) -> bool:
        """Whether it is a whole number that nobody means as a rounding: a count, or a share of 0, 1 or 100%."""
        if self.places is None:
            return False
        if isinstance(metric, Count):
            return self.places <= 0 and not self.is_approximate
        # 1.0 is how programs print an exact 1, whereas 1.00 is a usual rounding.
        is_short = self.places <= (PERCENT_PLACES if self.percent else 1)
        return is_short and metric.shown_as != "amount" and self.value in (-1, 0, 1)

    def as_meant(self, metric: Definition) -> Stated:
        """A bare number is exact as far as floats are. After a ≈, a bare share is good to a whole percent."""
        if not self.is_bare(metric):
            return self
        return self.to_at_least(PERCENT_PLACES if self.is_approximate else _FLOAT_DIGITS)

    def to_at_least(self, places: int | None) -> Stated:
        """As if zeros were written after it."""
        return self if self.places is None or places is None else replace(self, places=max(self.places, places))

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


def read_numeral(text: str) -> list[Stated]:
    """The smallest first. A lone point is always a decimal point."""
    found = set()
    for mark in ".," if len(text) <= _LONGEST_NUMBER else "":
        if re.fullmatch(numeral_pattern(mark, other_mark_groups=mark == "." or "," in text), text):
            digits = NumberStyle(mark).digits(text)
            if abs(int(digits.lower().partition("e")[2] or 0)) <= _LARGEST_EXPONENT:
                decimal, shift = Decimal(digits), PERCENT_PLACES * ("%" in text)
                found.add(Stated(Fraction(decimal) / 10**shift, shift - int(decimal.as_tuple().exponent), bool(shift)))
    return sorted(found, key=lambda reading: abs(reading.value))


def read_digits(value: object) -> int | None:
    """The value of --digits."""
    if value is None:
        return None
    if not re.fullmatch(r"[0-9]{1,2}", text := str(value).strip()) or int(text) > _FLOAT_DIGITS:
        raise OptionError("bad_digits", value=text, limit=_FLOAT_DIGITS)
    return int(text)
