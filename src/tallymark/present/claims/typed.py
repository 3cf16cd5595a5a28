"""A claim as typed: "f1[cat] = 0,958", "TP=35", or a chain such as "recall = TP/(TP+FN) = 35/40"."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from tallymark.catalogue.definitions import ACCURACY
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.names import find_metric
from tallymark.core.errors import OptionError
from tallymark.core.formula.exact import as_decimal
from tallymark.present.claims.counts import Count, find_count
from tallymark.present.claims.sides import Side, read_side
from tallymark.present.claims.stated import Stated

_LONGEST_CLAIM, _LONGEST_NAME, _MOST_SIDES = 2000, 300, 12
_QUOTED = re.compile(r"""\s*(?:"(.+)"|'(.+)'|«(.+)»)\s*""")
# A name may have a sign inside round brackets. A label may hold any character, so it runs to the last square one.
_CLAIM = re.compile(r"(?P<name>(?:\([^()]*\)|[^\[=≈:~])++)(?:\[(?P<label>.+)\])?\s*(?P<chain>[=≈:~][^\]]+)", re.DOTALL)
# Only the first sign may be a colon. Later ones divide.
_LINK = re.compile(r"((?:^:|[=≈~])[\s=≈~]*)([^=≈~]*)")
_CLASS_IN_WORDS = re.compile(r"(?i)(.+?),?\s+(?:(?:(?:for|of|для)\s+)?(?:class|класса?)|for|of|для)\s+(.+)")
# In "TP=35, FP=10", the words before the second sign start another claim.
_ANOTHER_CLAIM = re.compile(r"(?:[,;]\s*|[0-9%)]\s+)[^\W\d]")


@dataclass(frozen=True)
class TypedClaim:
    text: str
    metric: Definition
    label: str | None
    # The last one is the answer.
    sides: tuple[Side, ...]
    # The fewest decimal places at which the answer is judged.
    digits: int | None

    @property
    def answer(self) -> Side:
        return self.sides[-1]

    @property
    def needed_metric(self) -> Definition:
        """What must be measured to judge it. Counts come with any metric of the matrix."""
        return ACCURACY if isinstance(self.metric, Count) else self.metric

    @property
    def bare_label(self) -> str | None:
        """Without quotation marks, or the word "class" before it."""
        label = self.label and re.sub(r"(?i)^\s*(?:class|класс)\s+", "", self.label)
        quoted = _QUOTED.fullmatch(label or "")
        return next(filter(None, quoted.groups())) if quoted else label

    def readings_from_nearest(self, value: float | None) -> list[Stated]:
        readings = self.answer.readings
        if not value or math.isinf(value):
            return list(readings)
        return sorted(readings, key=lambda reading: abs((abs(as_decimal(reading.value) / Decimal(value))).ln()))


@dataclass(frozen=True)
class Unchecked:
    """A claim that cannot be read, or that this input cannot settle."""

    text: str
    error: OptionError


def read_claim(text: str, digits: int | None) -> TypedClaim | Unchecked:
    try:
        return _read(text, digits)
    except OptionError as error:
        return Unchecked(text, error)


def require_some(claims: Sequence[object]) -> None:
    """With nothing left to check, the first claim's fault is an error."""
    errors = [claim.error for claim in claims if isinstance(claim, Unchecked)]
    if len(errors) == len(claims):
        raise errors[0] if errors else OptionError("no_claims")


def _read(text: str, digits: int | None) -> TypedClaim:
    found = _CLAIM.fullmatch(text.strip()) if len(text) <= _LONGEST_CLAIM else None
    if not found or len(found["name"]) > _LONGEST_NAME:
        raise OptionError("bad_claim", claim=text)
    if not any(map(str.isalpha, found["name"])):
        raise OptionError("unknown_metric", wording="bad_claim", claim=text)
    links = _LINK.findall(re.sub(r"(?<=[0-9%)])[.,]$", "", found["chain"].rstrip(" ;\t\n")))
    if len(links) > _MOST_SIDES:
        raise OptionError("bad_claim", claim=text)
    *work, answer = (read_side(side.strip(), "≈" in sign or "~" in sign, digits) for sign, side in links)
    # A part that is not understood may be the start of another claim, whose number must not be taken for this one's.
    if not answer.text or not all(side.is_answer or side.expressions or _is_formula(side.text) for side in work):
        raise OptionError("bad_claim", claim=text)
    metric, label = _metric_and_label(found["name"].strip(), found["label"], answer.text.isdecimal())
    if not answer.is_answer:
        raise OptionError("bad_claim_number", claim=text, value=answer.text)
    # Only a quantity in the data's own units runs to thousands.
    if metric.shown_as != "amount" and not answer.expressions and answer.readings and answer.readings[0].places:
        answer = replace(answer, readings=answer.readings[:1])
    return TypedClaim(text, metric, label, (*work, answer), digits)


def _is_formula(text: str) -> bool:
    """Whether it is one in words or signs that cannot be worked out, such as Σ|y − ŷ| / n."""
    return any(map(str.isalpha, text)) and any(sign in text for sign in "/:÷(") and not _ANOTHER_CLAIM.search(text)


def _metric_and_label(name: str, label: str | None, is_whole: bool) -> tuple[Definition, str | None]:
    """The class may also follow in round brackets or in words, unless those are part of the name, as in fbeta(2)."""
    try:
        return _find(name, is_whole), label
    except OptionError:
        if label is not None:
            raise
        if in_words := _CLASS_IN_WORDS.fullmatch(name):
            with suppress(OptionError):
                return _find(in_words[1], is_whole), in_words[2]
        if not name.endswith(")") or "(" not in name[1:]:
            raise
    # Both the name and the class may have brackets of their own, so the longest name that is a metric's is taken.
    first, *later = (index for index in range(1, len(name)) if name[index] == "(")
    for index in reversed(later):
        if name[:index].count("(") == name[:index].count(")"):
            with suppress(OptionError):
                return _find(name[:index].strip(), is_whole), name[index + 1 : -1]
    return _find(name[:first].strip(), is_whole), name[first + 1 : -1] or None


def _find(name: str, is_whole: bool) -> Definition:
    """A name such as «ложные тревоги» is that of a count and of a share, and a whole number tells which is meant."""
    if not (count := find_count(name)):
        return find_metric(name)
    with suppress(OptionError):
        return count if is_whole else find_metric(name)
    return count
