"""Numbers as people type them: 1 234,5 and 1,234.5, 85%, $12. One style is settled for a whole column.

The patterns are written so that Python and DuckDB read them alike.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from tallymark.core.labels import number_in

MINUS = "\N{MINUS SIGN}"
SPACES = " \xa0\u2009\u202f"
# A number without one of these means the same as with it. One without a percent sign or a scale may not.
_MEASURES = ("шт", "штук", "ед", "чел", "уп", "кг", "км", "мин", "дн", "т", "л", "м", "ч", "pcs", "units", "kg", "km")
_MONEY = r"[$€£¥₽₸₴]|рублей|руб\.?|р\.|USD|EUR|RUB"
_MEASURE = f"(?:{'|'.join(sorted(_MEASURES, key=len, reverse=True))})\\.?"
UNIT = rf"%|(?:тыс|млн|млрд)\.?(?:[{SPACES}]?(?:{_MONEY}|{_MEASURE}))?|{_MONEY}|{_MEASURE}"
# One unit may be written with and without these.
NOT_OF_UNIT = f"[.{SPACES}]"
_BLANKS = rf"[{SPACES}\t\r\n]*"
_SIGN = f"[-+{MINUS}]"
_CURRENCY_FIRST = f"(?:{_SIGN}?[$€£¥₽₸₴]{_BLANKS}|[$€£¥₽₸₴]{_BLANKS}{_SIGN}|{_SIGN})?"
# Whatever shows that a column may hold more than plain numbers.
_FORMAT_SIGN = re.compile(rf"[,{MINUS}$€£¥₽₸₴]|[0-9](?:\.?{_BLANKS}(?:{UNIT}|\))|[{SPACES}'’][0-9])|\.[0-9]{{3}}\.")


def numeral_pattern(mark: str, other_mark_groups: bool = True) -> str:
    """A whole cell that holds one number with this decimal mark."""
    point = re.escape(mark)
    separators = [f"[{SPACES}'’]", *([r"\." if mark == "," else ","] if other_mark_groups else [])]
    bodies = [
        f"(?:[0-9]+(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE]{_SIGN}?[0-9]+)?",
        *(f"[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+(?:{point}[0-9]*)?" for separator in separators),
    ]
    body, unit = f"(?:{'|'.join(bodies)}){_BLANKS}", f"(?:{UNIT})?{_BLANKS}"
    # Accountants put a loss in brackets, with its unit inside them or after.
    in_brackets = rf"[$€£¥₽₸₴]?\([$€£¥₽₸₴]?{body}(?:{unit}\){_BLANKS}|\){_BLANKS}{unit})"
    return f"{_BLANKS}(?:{_CURRENCY_FIRST}{body}{unit}|{in_brackets})"


@cache
def _numeral(mark: str, other_mark_groups: bool) -> re.Pattern[str]:
    """These are slow to compile, and a file of plain numbers needs none of them."""
    return re.compile(numeral_pattern(mark, other_mark_groups))


_PLAIN_NUMERAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
# A numeral has no letter before its first digit.
_START_OF_NUMERAL = re.compile(r"\W*[0-9]")
_UNIT = re.compile(UNIT)
_NOT_ZERO = re.compile("[1-9]")
# No numeral has this mark, so `digits` can take many at once with it between them.
BETWEEN_NUMERALS = "\0"
_DECORATION = {mark: re.compile(f"[^-+0-9eE{mark}{BETWEEN_NUMERALS}]") for mark in ".,"}


@dataclass(frozen=True)
class NumberStyle:
    mark: str = "."
    # Whether the other of point and comma may part thousands.
    other_mark_groups: bool = True
    unit: str = ""
    # A cell that is not a plain number, to show how such cells were read.
    example: str = ""
    # "sure" if some cell can be read with this mark alone, or the user chose it; "whole" if no cell has a mark;
    # "doubtful" if every cell with a mark reads both ways, as 1,234 does.
    evidence: Literal["sure", "whole", "doubtful"] = "whole"
    doubtful_cell: str = ""
    # Spellings that a sheet holds as real numbers, whatever its text cells look like.
    stored: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def must_ask(self) -> bool:
        """A lone point is a decimal point wherever programs write; a lone comma has no such custom."""
        return self.evidence == "doubtful" and self.mark == ","

    @property
    def units(self) -> tuple[str, ...]:
        """Those that a cell may have."""
        return (self.unit, "") if self.unit in _MEASURES else (self.unit,)

    @property
    def exponent(self) -> str:
        """What follows the digits. As an exponent it makes 8.3% the very float that 0.083 is."""
        return "e-2" if self.unit == "%" else ""

    def value(self, text: str) -> float | None:
        if not self.example or text in self.stored:
            return number_in(text)
        if not _numeral(self.mark, self.other_mark_groups).fullmatch(text):
            return None if re.search("[0-9]", text) else number_in(text)
        if _unit_of(text) not in self.units and _NOT_ZERO.search(text):
            return None
        return number_in(self.digits(text) + self.exponent)

    def digits(self, text: str) -> str:
        bare = _UNIT.sub("", text).replace(MINUS, "-").replace("(", "-")
        return _DECORATION[self.mark].sub("", bare).replace(",", ".")


PLAIN = NumberStyle()


def is_numeral(text: str) -> bool:
    """In any style."""
    return bool(_PLAIN_NUMERAL.fullmatch(text) or (_START_OF_NUMERAL.match(text) and _marks_of(text)))


def settle_style(rows_by_spelling: Mapping[str, int], decimal: str | None = None) -> NumberStyle:
    """`decimal` is the user's answer, "point" or "comma". It counts where the cells leave doubt or disagree."""
    if not _FORMAT_SIGN.search("\n".join(rows_by_spelling)):
        marked = (text for text in rows_by_spelling if "." in text and number_in(text) is not None)
        if (first := next(marked, None)) is None:
            return PLAIN
        if not _marks_of(first)[1:] or any(not _marks_of(text)[1:] for text in marked):
            return NumberStyle(evidence="sure")

    votes: Counter[str] = Counter()
    units: Counter[str] = Counter()
    numerals = {text: marks for text in rows_by_spelling if (marks := _marks_of(text))}
    for text, marks in numerals.items():
        votes[marks] += rows_by_spelling[text]
        units[_unit_of(text)] += rows_by_spelling[text] * bool(_unit_of(text) or _NOT_ZERO.search(text))
    doubtful = [text for text, marks in numerals.items() if len(marks) == 2 and _has_mark(text)]
    chosen = {"point": ".", "comma": ",", None: None}[decimal]
    evidence: Literal["sure", "whole", "doubtful"] = "sure"
    if bool(votes["."]) != bool(votes[","]):
        mark = "." if votes["."] else ","
    elif votes["."]:
        mark = chosen or max(".,", key=votes.__getitem__)
    elif doubtful and not chosen:
        doubtful.sort(key=lambda text: "," not in text)
        mark, evidence = "," if "," in doubtful[0] else ".", "doubtful"
    else:
        mark, evidence = (chosen or ".", "sure") if doubtful else (".", "whole")

    # Among 0,5 and 0,7 a stray 1.234 is a slip sooner than a thousand.
    groups = mark == "." or chosen == "," or any(marks == "," and "." in text for text, marks in numerals.items())
    if units.keys() & {*_MEASURES}:
        del units[""]
    unit = max(units, key=lambda unit: (units[unit], bool(unit)), default="")
    fitting = [text for text in numerals if _numeral(mark, groups).fullmatch(text) and _unit_of(text) == unit]
    unusual = (text for text in fitting if number_in(text) is None or (mark == "," and "." in text))
    return NumberStyle(mark, groups, unit, next(unusual, "").strip(), evidence, doubtful[0].strip() if doubtful else "")


def _marks_of(text: str) -> str:
    """The decimal marks with which the cell can be read."""
    # A point can part thousands only before three digits.
    if "." in text and _PLAIN_NUMERAL.fullmatch(text) and len(text.partition(".")[2]) != 3:
        return "."
    return "".join(mark for mark in ".," if _numeral(mark, True).fullmatch(text))


def _has_mark(text: str) -> bool:
    return bool(re.search("[0-9][.,]", text))


def _unit_of(text: str) -> str:
    return re.sub(NOT_OF_UNIT, "", match[0]) if (match := _UNIT.search(text)) else ""


def unit_in_name(name: str) -> str:
    """The unit after a column's name, as in "Факт, тыс. руб.", if it has one."""
    return found[1] if (found := re.search(rf"[,(\[]\s*({UNIT})\s*[)\]]?\s*$", name)) else ""
