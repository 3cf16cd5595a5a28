"""The list of classes that the reader types in a workbook with spare rows. Every label shown comes from it."""

from collections import Counter
from dataclasses import replace

import numpy as np

from tallymark.core.labels import Classes
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    Operand,
    all_of,
    choose,
    first_equal,
    has_content,
    index,
    is_empty,
    lifted,
    of_range,
    total,
    word_at,
)
from tallymark.output.workbook.labels import Labels, label_width
from tallymark.output.workbook.sheets import Block, CellTable
from tallymark.output.workbook.typed_area import TypedArea

_NO_BREAK = "\N{NO-BREAK SPACE}"


class ClassList(Labels):
    def __init__(self, book: Book, classes: Classes, room: int) -> None:
        """`room` is how many classes can be typed. The place of invalid answers comes after them."""
        super().__init__(book, classes)
        self.room = room
        self.texts = [*self.texts[: classes.count], *[""] * (room - classes.count), *self.texts[classes.count :]]
        self.numbers = list(range(self.numbers[0], self.numbers[0] + len(self.texts)))
        self.invalid = None if classes.invalid is None else room
        self._may_trim = not any("  " in name or _NO_BREAK in name for name in self.texts)

        area, self._typed = self._write_sheet()
        table = book.working_table(words("title.class_list"), len(self.texts))
        self._numbers = table.add(words("column.class_number"), self.numbers)
        names = [self.tidied(area.read(self._cell(place), place + 1)) for place in range(room)]
        self._names = table.add(Message("report.column.class"), [*names, *self.texts[room:]], {}, 24)
        self.names = self.short_names = [self._names.at(place) for place in range(len(self.texts))]
        self.positive_name = None if classes.positive is None else self.names[classes.positive]
        self._keeps_case = self._add_case_rule(table)
        self._keys = table.add(words("column.spelling"), self._key_of(self._names), {}, 24)
        self._check(area, table)
        assert book.original
        book.original.watch(Message("report.column.class"), self._names)

    def tidied(self, cell: Formula) -> Formula:
        """A label as text, without the spaces around it."""
        text = f'TRIM(SUBSTITUTE({cell.text},"{_NO_BREAK}"," "))' if self._may_trim else f'{cell.text}&""'
        return replace(cell, text=text)

    def if_listed(self, value: Formula, *places: int, otherwise: Operand = NOTHING) -> Formula:
        names = [self._names.at(place) for place in dict.fromkeys(places)] or [self._names.each]
        return choose(all_of(*map(has_content, names)), value, otherwise)

    def caption(self, key: str, place: int) -> Formula:
        return self.if_listed(self.book.text(key, label=self.names[place]), place, otherwise=self.book.text("no_class"))

    def require_owners(self, used_columns: Formula, places: list[int]) -> None:
        """Each column of probabilities that is in use must have its class in the list."""
        table = self.book.working_table(words("table.columns"), len(places))
        orphans = [
            self.if_listed(lifted(0), place, otherwise=index(used_columns, lifted(at)))
            for at, place in enumerate(places, 1)
        ]
        count = total(table.add(words("column.is_orphan"), orphans, width=22).all)
        self.book.require(
            count.equals(0), self.book.text("problem.column_without_class", sheet=words("sheet.class_list"))
        )

    def number_of(self, cells: Block) -> Formula:
        is_same = f"EXACT({self._keys.all.text},{self._key_of(cells).text})"
        return choose(is_empty(cells.each), self.numbers[0] - 1, self._number_where(is_same, self._numbers, cells))

    def times_in_list(self, cell: str) -> str:
        """The text of a formula, for one cell and in any letter case."""
        label = _lower(self.tidied(Formula(cell, np.nan, []))).text
        return f'SUMPRODUCT(EXACT({_lower(self._names.all).text},{label})*({self._names.all.text}<>""))'

    def name_at(self, place: Formula) -> Formula:
        """Places count from 1."""
        return word_at(self._names.all, place)

    @property
    def _listed(self) -> Block:
        return self._names

    def _cell(self, place: int) -> Block:
        return replace(self._typed, value=np.nan, word=self.texts[place])

    def _write_sheet(self) -> tuple[TypedArea, Block]:
        book, positive = self.book, self.classes.positive
        sheet = book.sheets["class_list"]
        about = words(
            "about.two_classes" if self.room == 2 else "about.class_list", sheet=words("sheet.data"), room=self.room
        )
        sheet.say(about, *([] if positive is None else [words("about.positive")]))
        table = CellTable(sheet, self.room, sheet.row)
        # A caption goes by its row, so that it stays true if the reader deletes or inserts one.
        place = Formula(f"ROW()-ROW($A${table.header_row + 1})", np.arange(1.0, self.room + 1))
        caption = book.text("role.class")
        if positive is not None:
            other = book.text("role.negative" if self.room == 2 else "role.class")
            caption = choose(place.equals(positive + 1), book.text("role.positive"), other)
        table.add("", caption, styles.STRONG, 26)
        area = TypedArea("typed_classes", table)
        width = max(label_width(self.texts), 30)
        typed = table.add(words("column.class_name"), self.texts[: self.room], styles.INPUT | styles.LABEL, width)
        book.named("input_classes", typed)
        area.close(book)
        return area, typed

    def _add_case_rule(self, table: CellTable) -> Formula:
        """Letter case tells classes apart if it did so in the report, or if two in the list differ only by it."""
        own = enumerate(self.classes.names[: self.classes.count])
        kept_case = any(
            self.classes.find(name.upper()) != place or self.classes.find(name.lower()) != place for place, name in own
        )
        twins = table.add(words("column.twins"), self._times_listed(is_any_case=True), width=16)
        rule = lifted(1) if kept_case else choose(of_range("MAX", twins.all) > 1, 1, 0)
        return self.book.step(words("step.keeps_case"), rule)

    def _key_of(self, cells: Block) -> Formula:
        return choose(self._keeps_case, cells.each, _lower(cells.each))

    def _times_listed(self, is_any_case: bool) -> Formula:
        every, own = (_lower(names) if is_any_case else names for names in (self._names.all, self._names.each))
        times = Counter(own.word.tolist())
        count = Formula(
            f"SUMPRODUCT(--EXACT({every.text},{own.text}))", np.array([times[name] for name in own.word], float)
        )
        return self.if_listed(count, otherwise=0)

    def _check(self, area: TypedArea, table: CellTable) -> None:
        book, positive, sheet = self.book, self.classes.positive, words("sheet.class_list")
        repeats = table.add(words("column.repeats"), self._times_listed(is_any_case=False), width=16).all
        most = of_range("MAX", repeats)
        book.require(
            area.entries_below(self.room).equals(0), book.text("problem.list_is_full", sheet=sheet, room=self.room)
        )
        repeated = self.name_at(first_equal(most, repeats))
        book.require(most <= 1, book.text("problem.class_twice", sheet=sheet, label=repeated))
        if positive is not None and self.room == 2:
            is_whole = all_of(*(has_content(self._names.at(place)) for place in range(2)))
            book.require(is_whole, book.text("problem.needs_both_classes", sheet=sheet))
        elif positive is not None:
            book.require(has_content(self._names.at(positive)), book.text("problem.needs_positive", sheet=sheet))


def _lower(cells: Formula) -> Formula:
    return Formula(f"LOWER({cells.text})", cells.value, np.array([word.lower() for word in cells.word], object))
