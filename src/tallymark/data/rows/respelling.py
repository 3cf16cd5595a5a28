"""Labels under other spellings: as --map asks, and without the numbers that Weka puts before them."""

import re
from collections import Counter
from dataclasses import replace

from tallymark.core.labels import label_key
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.roles.tools import Tool
from tallymark.data.tables.column import Column, coded_as
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tables.profile import Profile, profile
from tallymark.data.whole import Texts, Whole

_NUMBERED = re.compile(r"\s*[0-9]+:'?(.+?)'?\s*")


class Respelling:
    def __init__(self, options: Options, tool: Tool | None, whole: Whole) -> None:
        self._whole = whole
        # Of the ways to split a=b=c, only those whose first part is a label have any effect.
        pairs = [split for splits in options.map or () for split in splits]
        self._targets = {label_key(old): new.strip() for old, new in pairs}
        named = [*(options.labels or ()), options.positive or "", *(old for old, _ in pairs)]
        self._drops_numbers = bool(tool and tool.numbers_labels and not any(map(_NUMBERED.fullmatch, named)))
        self._done: dict[str, str] = {}

    def notes(self) -> list[Message]:
        return self._whole.notes("mapped labels", Counter(self._done.items()), _notes) if self._targets else []

    def of_label(self, label: str) -> str:
        if self._drops_numbers:
            label = _without_number(label)
        if (new := self._targets.get(label_key(label))) is None:
            return label
        self._done[label.strip()] = new
        return new

    def of_column(self, role: str, column: Column) -> Column:
        """One of fractions is a score, and stays as it is."""
        if not (self._targets or self._drops_numbers):
            return column
        if self._whole.ask(f"{role} has fractions", profile(column, MissingWords()), _has_fractions):
            return column
        coded = column.coded
        if self._drops_numbers:
            numbered = Texts.of(text.strip() for text in coded.spellings if _NUMBERED.fullmatch(text))
            self._drops_numbers = self._whole.ask(f"{role} needs no numbers", numbered, _differ_without_numbers)
        spellings = tuple(
            self.of_label(text) if rows else text
            for text, rows in zip(coded.spellings, coded.rows_by_code, strict=True)
        )
        if spellings == coded.spellings:
            return column
        return replace(column, data=coded_as(coded.codes, spellings), original=None)


def _has_fractions(values: Profile) -> bool:
    return values.fractions


def _differ_without_numbers(numbered: Texts) -> bool:
    """Weka's plain text may cut labels short, and two are then told apart by their numbers alone."""
    return len(set(map(_without_number, numbered.texts))) == len(numbered.texts)


def _without_number(label: str) -> str:
    return found[1] if (found := _NUMBERED.fullmatch(label)) else label


def _notes(done: Counter[tuple[str, str]]) -> list[Message]:
    pairs = [Message("report.note.map_pair", old=old, new=new) for old, new in sorted(done)]
    return [Message("report.note.mapped", pairs=pairs)] if pairs else []
