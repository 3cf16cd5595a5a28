"""What one spelling means on its own: its number, its key, its place in the order."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

import numpy as np

# The pairs from which the positive class is inferred, as (negative, positive).
PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("ложь", "истина"), ("no", "yes"), ("нет", "да"))
_POLARITY = {word: bool(side) for pair in PAIRS for side, word in enumerate(pair)}
_BOOLEANS = {"false": "0", "true": "1", "ложь": "0", "истина": "1"}
# None, and the gaps of pandas and of NumPy's masked arrays.
_GAP_TYPES = {"NoneType", "NAType", "NaTType", "MaskedConstant"}

_NUMBER = re.compile(r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)", re.IGNORECASE)
# How programs write a whole number. A leading zero marks a code (007), and so does an unsigned exponent (12E4).
_WHOLE_FORM = re.compile(r"[+-]?(?:0|[1-9][0-9]*)(?:\.[0-9]*)?(?:[eE][+-][0-9]{1,2})?")
# As letters of their own these follow е and и, though Unicode takes them for the same letters with an accent.
_OWN_LETTERS = str.maketrans({"ё": "е\uffff", "й": "и\uffff"})


def spelling_of(value: object) -> str:
    """A Python value as the text of a cell; empty for None and NaN."""
    if isinstance(value, str):
        return str.__str__(value)
    if type(value).__name__ in _GAP_TYPES or (isinstance(value, float | np.floating | Decimal) and value != value):
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return str(value)


def number_in(spelling: str) -> float | None:
    text = spelling.strip()
    return float(text) if _NUMBER.fullmatch(text) else None


def whole_number(spelling: str) -> str | None:
    """The digits of a whole number however it is written (1.0, +1, 1e+00), with no float on the way."""
    text = spelling.strip().replace("\N{MINUS SIGN}", "-")
    if not _WHOLE_FORM.fullmatch(text):
        return None
    number = Decimal(text)
    whole = number.to_integral_value()
    return None if whole != number else f"{whole:f}" if whole else "0"


def trimmed(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling.strip())


@lru_cache(maxsize=1 << 17)
def label_key(spelling: str) -> str:
    """Equal for spellings that are one label in any data: 1, 1.0 and True; Yes and YES."""
    text = whole_number(spelling) or trimmed(spelling)
    word = text.lower()
    return _BOOLEANS.get(word, word) if word in _POLARITY else text


def polarity(spelling: str) -> bool | None:
    """True for the positive word of a pair, False for the negative one, None for any other label."""
    return _POLARITY.get(label_key(spelling))


def partner(name: str) -> str:
    """The other word of this one's pair, in the same letter case."""
    pair = next(pair for pair in PAIRS if name.lower() in pair)
    other = pair[1 - pair.index(name.lower())]
    return other.upper() if name.isupper() else other.title() if name.istitle() else other


def natural_order(names: Iterable[str]) -> list[str]:
    """Numbers by value, then text as in a dictionary; no before yes in either language."""
    ordered = sorted(names, key=_sort_key)
    words = [name.lower() for name in ordered]
    for negative, positive in PAIRS:
        if negative in words and positive in words:
            no, yes = words.index(negative), words.index(positive)
            if yes < no:
                ordered[no], ordered[yes] = ordered[yes], ordered[no]
    return ordered


def _sort_key(name: str) -> tuple[int, float, Decimal, str, str]:
    if (number := number_in(name)) is not None:
        return 0, number, Decimal(whole_number(name) or 0), "", name
    letters = unicodedata.normalize("NFD", name.lower().translate(_OWN_LETTERS))
    return 1, 0, Decimal(0), "".join(letter for letter in letters if not unicodedata.combining(letter)), name
