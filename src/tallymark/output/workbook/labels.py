"""From a label in a cell to the number of its class. All counting is done on those numbers.

COUNTIF and MATCH would ignore letter case and read `a*` or `>5` as patterns, so labels meet only in EXACT.
"""

from collections import Counter

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.labels import Classes, label_key, number_in
from tallymark.core.labels.spelling import PAIRS
from tallymark.core.text import printable
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.formulas import Formula, if_error
from tallymark.output.workbook.sheets import Block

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


class Spellings:
    """The table of what may be typed for each class."""

    def __init__(self, book: Book, classes: Classes) -> None:
        self.names, self.numbers = shown_names(classes), class_numbers(classes)
        known = {name: index for index, name in enumerate(self.names)}
        if len(known) <= _MOST_CLASSES_WITH_VARIANTS:
            # Excel may turn a typed true into TRUE, or into ИСТИНА.
            words_of_pairs = [word for pair in PAIRS for word in pair]
            for word in (*self.names, *words_of_pairs):
                for variant in (word.lower(), word.upper(), word.capitalize()):
                    index = classes.find(variant)
                    if index is not None and label_key(variant).lower() == label_key(classes.names[index]).lower():
                        known.setdefault(variant, index)
        # A number becomes text with the decimal mark of the reader's computer.
        for index, name in enumerate(self.names):
            if number_in(name) is not None:
                known.setdefault(name.replace(".", ","), index)
        table = book.working_table(words("table.spellings"), len(known))
        self._spellings = table.add(words("column.spelling"), list(known), styles.LABEL, label_width(self.names))
        self._numbers = table.add(words("column.class_number"), np.take(self.numbers, list(known.values())))
        self._may_trim = not any("  " in name for name in known)

    def offer(self, cells: Block) -> None:
        first = self._spellings
        classes = Block(first.sheet, first.top, first.left, np.zeros(len(self.names)))
        # Only a list to pick from: the row's own check judges what is typed.
        cells.allow(validate="list", source=f"={classes.all.text}", show_error=False)

    def number_of(self, cells: Block, indices: Integers) -> Formula:
        """A number under the first for a label that is no class's. The number 1 is read as the text 1."""
        typed = f"TRIM({cells.each.text})" if self._may_trim else f'{cells.each.text}&""'
        is_same, numbers = f"EXACT({self._spellings.all.text},{typed})", self._numbers.all.text
        text = f"SUMPRODUCT({is_same}*{numbers})" if self.numbers[0] else f"SUMPRODUCT({is_same}*({numbers}+1))-1"
        return if_error(Formula(text, indices + float(self.numbers[0])), self.numbers[0] - 1)
