"""How a file's cells become labels or numbers. The first rows give a guess, and all the rows confirm or correct it.

These decisions are the same whichever reader parses the file. A reader supplies only the passes over a column.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tallymark.core.errors import TallymarkError
from tallymark.core.kernels import Coded
from tallymark.data.files.request import Saved
from tallymark.data.files.whole_column import Values, WholeColumn, blocks_of
from tallymark.data.numbers.numerals import PLAIN, NumberStyle, settle_style
from tallymark.data.numbers.styling import respelled
from tallymark.data.tables.column import MOST_CLASSES, Column, code_text
from tallymark.data.tables.ids import IdStore
from tallymark.data.tables.profile import profile
from tallymark.data.tables.table import Form, Table, Wanted

# Stands for a cell that has digits and is not a plain number in the expected style.
ODD_CELL = -1.2345678987654321e308
# Up to this many labels may be a guess. A longer list of them is always complete.
FEW_SPELLINGS = 32
# A column of ids shows itself within this many rows, so it is refused before the rest is read.
_ROWS_TO_SHOW_IDS = 4 * MOST_CLASSES
# A column's index and the labels to expect in it, or None to expect numbers.
Guess = tuple[int, tuple[str, ...] | None]


class FileTable(Table):
    # Whether 1.234 may be a thousand and more, as it may where decimal commas are usual.
    _points_may_group = False

    def __init__(self, saved: Saved) -> None:
        super().__init__()
        self.title = saved.title
        self._saved = saved
        self._path = saved.path
        self._spellings: dict[int, tuple[str, ...] | None] = {}
        # The pieces of a Parquet file share these.
        self._heads: dict[int, Column] = {}
        self._guesses: dict[tuple[int, Form], tuple[str, ...] | None] = {}
        self._styles: dict[int, NumberStyle] = {}
        self._value_counts: dict[int, dict[str, int]] = {}

    @abstractmethod
    def cell(self, index: int, position: int) -> str:
        """The text of one cell, "" if it is empty."""

    @abstractmethod
    def _cells(self, index: int) -> list[str]:
        """The text of a whole column."""

    @abstractmethod
    def _as_guessed(self, guesses: Sequence[Guess]) -> Sequence[Values]:
        """Each cell's index among the labels, where one past the last marks any other.

        Or else each cell as a plain number with the decimal mark of the first rows, as `ODD_CELL` or as NaN. One
        odd cell spoils the guess, so the numbers may end soon after it.
        """

    @abstractmethod
    def _in_style(self, index: int, style: NumberStyle) -> Values:
        """Each cell as `style.value` reads it, or NaN."""

    @abstractmethod
    def _kinds_of_cells(self, index: int) -> dict[str, int]:
        """Of cells that are the same evidence of a style, the least and their number. The keys ascend."""

    @abstractmethod
    def _spellings_in(self, index: int, rows: int | None = None) -> dict[str, int]:
        """The number of rows with each spelling, among so many first rows. It may stop once they are too many."""

    @abstractmethod
    def _failure(self, error: Exception) -> TallymarkError:
        """What to tell the user when the rows cannot be parsed."""

    def _stores_numbers(self, index: int) -> bool:
        return False

    def _whole(self) -> "FileTable":
        """The whole file, of which this table may be a piece."""
        return self

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        return [column[:] for column in self._converted(wanted)]

    def read_as_names(self, index: int) -> Column:
        if (column := self._as_labels(index)) is not None:
            return column[:]
        return Column(self.names[index], code_text(self._cells(index)))

    def store_ids(self, indices: Sequence[int], store: IdStore) -> None:
        store.add_cells([self._cells(index) for index in indices])

    def labels_in(self, index: int, rows: slice) -> Coded:
        """The text of some rows of a column that was read as numbers."""
        if (column := self._as_labels(index)) is None:
            raise self.too_many_classes(self.names[index])
        return column[rows].coded

    def head(self, index: int) -> Column:
        if index not in self._heads:
            self._heads[index] = Table.head(self._whole(), index)
        return self._heads[index]

    def rows_by_value(self, index: int) -> dict[str, int]:
        if index not in self._value_counts:
            self._value_counts[index] = self._whole()._spellings_in(index)
        return self._value_counts[index]

    def _converted(self, wanted: Wanted) -> list[WholeColumn]:
        """One pass, where the first rows show all the labels and the style of the numbers; otherwise more."""
        guesses = [self._guess_spellings(index, form) for index, form in wanted]
        fetched = self._as_guessed([(index, guess) for (index, _), guess in zip(wanted, guesses, strict=True)])
        columns = []
        for (index, form), spellings, values in zip(wanted, guesses, fetched, strict=True):
            if spellings is None:
                columns.append(self._numbers(index, values))
            elif all(codes.max() < len(spellings) for codes in blocks_of(values)):
                columns.append(WholeColumn(self.names[index], values, spellings))
            elif (column := self._as_labels(index)) is not None:
                # The next piece of the file is likely to have these labels too.
                self._guesses[index, form] = tuple(dict.fromkeys((*spellings, *(column.spellings or ()))))
                columns.append(column)
            else:
                columns.append(self._many_numbers(index, form))
        return columns

    def _as_labels(self, index: int) -> WholeColumn | None:
        """None if there are too many distinct values for labels."""
        if (spellings := self._all_spellings(index)) is None:
            return None
        return WholeColumn(self.names[index], self._as_guessed([(index, spellings)])[0], spellings)

    def _style_of_all(self, index: int) -> NumberStyle:
        if index not in self._styles:
            self._styles[index] = settle_style(self._whole()._kinds_of_cells(index), self.rules.decimal)
        return self._styles[index]

    def _head_cells(self, index: int) -> Coded:
        return code_text(self.first_cells(index))

    def _head_style(self, index: int) -> NumberStyle:
        return settle_style(self._head_cells(index).present(), self.rules.decimal)

    def _numbers(self, index: int, guessed: Values) -> WholeColumn:
        """The guess stands if every cell kept to the style of the first rows. If not, all the cells settle it."""
        style = PLAIN if self._stores_numbers(index) else self._head_style(index)
        if not self._stores_numbers(index) and not self._guess_stands(style, guessed):
            style = self._style_of_all(index)
            guessed = self._in_style(index, style)
        return WholeColumn(self.names[index], guessed, None, style, partial(_Original, self, index, style))

    def _guess_stands(self, style: NumberStyle, guessed: Values) -> bool:
        if style.unit or style.must_ask or any((numbers == ODD_CELL).any() for numbers in blocks_of(guessed)):
            return False
        if self.rules.decimal == "comma":
            return not style.doubtful_cell and (style.evidence == "sure" or not _has_fractions(guessed))
        if style.evidence == "sure" or not self._points_may_group:
            return True
        return not (style.doubtful_cell or _has_fractions(guessed))

    def _many_numbers(self, index: int, form: Form) -> WholeColumn:
        """A column with too many distinct values for labels must be one of numbers."""
        if form != "labels":
            column = self._numbers(index, self._as_guessed([(index, None)])[0])
            found = (np.count_nonzero(~np.isnan(numbers)) for numbers in blocks_of(column.values))
            if form == "numbers" or sum(found) > MOST_CLASSES / 2:
                return column
        raise self.too_many_classes(self.names[index])

    def _guess_spellings(self, index: int, form: Form) -> tuple[str, ...] | None:
        """The labels to expect; None to read the column as numbers."""
        if (index, form) not in self._guesses:
            self._guesses[index, form] = self._first_spellings(index, form)
        guess = self._guesses[index, form]
        if guess is None or len(guess) <= FEW_SPELLINGS:
            return guess
        if (spellings := self._all_spellings(index)) is None:
            may_be_numbers = form == "either" and profile(self.head(index), self.rules.missing).numeric
            if not may_be_numbers:
                raise self.too_many_classes(self.names[index])
        return spellings

    def _first_spellings(self, index: int, form: Form) -> tuple[str, ...] | None:
        """The labels of the first rows; None if those rows show numbers."""
        if form == "numbers" and self._stores_numbers(index):
            return None
        head = self.head(index)
        seen = profile(head, self.rules.missing) if form != "numbers" else None
        if seen is None and not (head.is_boolean and any(head.coded.spellings)):
            return None
        if form == "either" and seen and seen.fractions and seen.many:
            return None
        return tuple(dict.fromkeys(("", *self._head_cells(index).spellings)))

    def _all_spellings(self, index: int) -> tuple[str, ...] | None:
        if index not in self._spellings:
            self._spellings[index] = None
            for limit in (_ROWS_TO_SHOW_IDS, None):
                found = self._spellings_in(index, limit)
                if sum(map(bool, found)) > MOST_CLASSES:
                    break
                if not limit or sum(found.values()) < _ROWS_TO_SHOW_IDS:
                    self._spellings[index] = tuple(sorted(found))
                    break
        return self._spellings[index]


@dataclass(frozen=True)
class _Original:
    table: FileTable
    index: int
    style: NumberStyle
    rows: slice

    def coded(self) -> Coded:
        return respelled(self.table.labels_in(self.index, self.rows), self.style, self.table.rules)

    def cell(self, position: int) -> str:
        return self.table.cell(self.index, (self.rows.start or 0) + position)


def _has_fractions(values: Values) -> bool:
    return any((np.floor(numbers) < numbers).any() for numbers in blocks_of(values))
