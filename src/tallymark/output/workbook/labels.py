"""From a label in a cell to the number of its class. All counting is done on those numbers.

COUNTIF and MATCH would ignore letter case and read `a*` or `>5` as patterns, so labels meet only in EXACT.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tallymark.core.labels import Classes, label_key, number_in
from tallymark.core.labels.spelling import PAIRS
from tallymark.core.text import printable
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.formulas import NOTHING, Formula, Operand, if_error
from tallymark.output.workbook.sheets import Block
from tallymark.present.document import Text

_LONGEST_LABEL = 250
_LONGEST_SHORT_NAME = 24
# Each further spelling is one more comparison in every row.
_MOST_CLASSES_WITH_VARIANTS = 12


def shown_names(classes: Classes) -> list[str]:
    """A cell cannot hold just any text. Names that had to change, and so became alike, get their numbers."""
    names = [_shortened(printable(name), _LONGEST_LABEL) for name in classes.names]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name} #{number}"
        for number, name in zip(class_numbers(classes), names, strict=True)
    ]


def class_numbers(classes: Classes) -> list[int]:
    """From 0 if that is the first label, as a class 1 with the number 2 would mislead."""
    first = int(classes.names[0] != "0")
    return list(range(first, first + len(classes.names)))


def short_names(classes: Classes) -> list[str]:
    """For charts and narrow headers. Cut short, names may look alike, and so they get their numbers."""
    names = shown_names(classes)
    if max(map(len, names)) <= _LONGEST_SHORT_NAME:
        return names
    numbered = zip(class_numbers(classes), names, strict=True)
    return [f"{number}. {_shortened(name, _LONGEST_SHORT_NAME - 4)}" for number, name in numbered]


def _shortened(name: str, length: int) -> str:
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def label_width(names: list[str], widest: int = 60) -> float:
    return min(max(14, *(len(name) * 1.1 + 2 for name in names)), widest)


class Labels:
    """The classes as the sheets show them. These are the report's own; `ClassList` has those that the reader types."""

    def __init__(self, book: Book, classes: Classes) -> None:
        self.book, self.classes = book, classes
        # The names as the workbook is written, and what to put in a cell for each.
        self.texts = shown_names(classes)
        self.names: Sequence[Formula | str] = self.texts
        self.short_names: Sequence[Formula | str] = short_names(classes)
        self.numbers, self.invalid = class_numbers(classes), classes.invalid
        self.positive_name: Formula | str | None = None if classes.positive is None else classes.names[classes.positive]

    def if_listed(self, value: Formula, *places: int, otherwise: Operand = NOTHING) -> Formula:
        """For a cell about the classes at these places or, with no places, for a column with a row for each class."""
        return value

    def caption(self, key: str, place: int) -> Formula | Text:
        """A header that names one class."""
        return words(key, label=self.short_names[place])

    def offer(self, cells: Block) -> None:
        # Only a list to pick from: the row's own check judges what is typed.
        cells.allow(validate="list", source=f"={self._listed.all.text}", show_error=False)

    def number_of(self, cells: Block) -> Formula:
        """A number under the first for a label that is no class's. The number 1 is read as the text 1."""
        spellings, numbers = self._spellings
        may_trim = not any("  " in name for name in self.texts)
        typed = f"TRIM({cells.each.text})" if may_trim else f'{cells.each.text}&""'
        return self._number_where(f"EXACT({spellings.all.text},{typed})", numbers, cells)

    def _number_where(self, is_same: str, numbers: Block, cells: Block) -> Formula:
        first, listed = self.numbers[0], numbers.all.text
        text = f"SUMPRODUCT({is_same}*{listed})" if first else f"SUMPRODUCT({is_same}*({listed}+1))-1"
        known = {name: number for name, number in zip(self.texts, self.numbers, strict=True) if name}
        return if_error(Formula(text, np.array([known.get(name, first - 1) for name in cells.word], float)), first - 1)

    @property
    def _listed(self) -> Block:
        return self._spellings[0].first(len(self.texts))

    @cached_property
    def _spellings(self) -> tuple[Block, Block]:
        """The table of what may be typed for each class, and that class's number."""
        classes, known = self.classes, {name: index for index, name in enumerate(self.texts)}
        if len(known) <= _MOST_CLASSES_WITH_VARIANTS:
            # Excel may turn a typed true into TRUE, or into ИСТИНА.
            words_of_pairs = [word for pair in PAIRS for word in pair]
            for word in (*self.texts, *words_of_pairs):
                for variant in (word.lower(), word.upper(), word.capitalize()):
                    index = classes.find(variant)
                    if index is not None and label_key(variant).lower() == label_key(classes.names[index]).lower():
                        known.setdefault(variant, index)
        # A number becomes text with the decimal mark of the reader's computer.
        for index, name in enumerate(self.texts):
            if number_in(name) is not None:
                known.setdefault(name.replace(".", ","), index)
        table = self.book.working_table(words("table.spellings"), len(known))
        spellings = table.add(words("column.spelling"), list(known), styles.LABEL, label_width(self.texts))
        return spellings, table.add(words("column.class_number"), np.take(self.numbers, list(known.values())))
