"""The rows of a workbook with spare rows.

The data sheet holds only inputs, so that the reader can delete or paste over any of it. Each row's formulas stand on a
sheet of their own, and start from a copy of that row in which an empty cell is empty text.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.class_list import ClassList
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    all_of,
    any_of,
    choose,
    has_content,
    if_error,
    index,
    is_empty,
    lifted,
    total,
    word_at,
)
from tallymark.output.workbook.labels import Labels
from tallymark.output.workbook.row_checks import Rows
from tallymark.output.workbook.sentences import as_formula, words_now
from tallymark.output.workbook.sheets import Block, CellTable, side_by_side
from tallymark.output.workbook.typed_area import TypedArea
from tallymark.present.document import Text


class SpareRows(Rows):
    """What its methods give back is the copy of an input, and not the input itself."""

    def __init__(self, book: Book, size: int, rows_over_headers: int = 0) -> None:
        assert book.spare_rows is not None
        room, data = size + book.spare_rows, book.sheets["data"]
        book.room_for_rows = room
        data.say(words("about.spare_data", room=room), *book.notes, lines=2)
        book.sheets["rows"].say(words("about.rows", sheet=words("sheet.data")))
        book.sheets["rows"].row += rows_over_headers
        super().__init__(book, room, sheet_key="rows")
        self.input_table = CellTable(data, room, data.row)
        self.input_table.freeze()
        self._area = TypedArea("typed_data", self.input_table)
        self._places = self.table.add(words("column.number"), np.arange(1, room + 1), styles.QUIET, 7)
        self._original_size = size
        self._copies: list[Block] = []
        # Tests of whether a label has taken the place of a header.
        self._labels_in_headers: list[Formula] = []
        self._classes: list[tuple[Block, Block, int]] = []

    def add_labels(self, name: str, header: Formula | Text, names: Sequence[str], labels: Labels) -> Block:
        assert isinstance(labels, ClassList)
        typed = super().add_labels(name, header, [*names, *[""] * (self.table.size - len(names))], labels)
        cell = self._area.header(typed)
        is_own = f"EXACT({cell},{as_formula(header, self.book.lang).text})"
        self._labels_in_headers.append(Formula(f"IF({is_own},0,{labels.times_in_list(cell)})", 0.0))
        return self._add_copy(header, labels.tidied(self._area.read(typed, self._places.each)), {})

    def add_numbers(self, name: str | None, header: Formula | Text, values: Floats) -> Block:
        return self._copy_numbers(header, self._add_typed_numbers(name, header, values), NOTHING)

    def add_probabilities(self, headers: Sequence[Formula | Text], lines: Floats) -> list[Block]:
        """A column with nothing in it is that of no class. It counts as 0 in every row that has a true class."""
        typed = [self._add_typed_numbers(None, header, line) for header, line in zip(headers, lines, strict=True)]
        self.book.named("input_probabilities", side_by_side(typed))
        sheet, row, copies, truth = self.table.sheet, self.table.header_row - 2, [], self._copies[0]
        sheet.put(row, self.table.right - 1, words("column.is_used"), styles.NOTE | styles.RIGHT)
        flags = []
        for header, column in zip(headers, typed, strict=True):
            is_used = choose(self._area.numbers_in(column) > 0, 1, 0)
            flags.append(flag := sheet.put(row, self.table.right, is_used, styles.NOTE | styles.RIGHT))
            gap = choose(any_of(flag.all, is_empty(truth.each)), NOTHING, 0)
            copies.append(self._copy_numbers(header, column, gap))
        used = replace(flags[0], value=np.array([[flag.value for flag in flags]])).all
        self.used_columns = replace(used, value=used.value[0])
        return copies

    def require_class(self, names: Block, numbers: Block, least: int) -> None:
        self.require(has_content(names.each), "no_label")
        self.require(numbers.each >= least, "not_in_list")
        self._classes.append((names, numbers, least))

    def close_inputs(self) -> Block:
        """No row counts while anything is wrong, so that no sheet shows a number from part of the rows."""
        book, cells = self.book, side_by_side(self._copies)
        has_any = np.any([has_content(copy.each).value for copy in self._copies], axis=0)
        is_filled = if_error(choose(Formula(f'SUMPRODUCT(--({cells.each.text}<>""))>0', has_any * 1.0), 1, 0), 1)
        filled = self.table.add(words("column.is_filled"), is_filled)
        checks = self._add_checks(choose(filled.each, self._verdict(), NOTHING))
        book.row_count = count = book.step(words("step.rows"), total(filled.all))
        assert book.original
        book.original.expect(count.equals(self._original_size))

        self._check_area()
        self._check_rows(checks)
        book.require(count > 0, book.text("problem.no_rows", sheet=words("sheet.data")))
        if self._amounts:
            book.require(total(self._amounts.all) > 0, book.text("problem.all_zero"))
        self._mark(checks)
        amount = self._amounts.each if self._amounts else lifted(1)
        return self.table.add(words("column.counted"), choose(all_of(book.is_sound, filled.each), amount, 0))

    def _add_typed_numbers(self, name: str | None, header: Formula | Text, values: Floats) -> Block:
        gaps = np.full(self.table.size - len(values), np.nan)
        return super().add_numbers(name, header, np.concatenate([values, gaps]))

    def _copy_numbers(self, header: Formula | Text, typed: Block, gap: Formula) -> Block:
        cell = self._area.read(typed, self._places.each)
        is_blank = is_empty(replace(cell, text=f"TRIM({cell.text})"))
        return self._add_copy(header, choose(is_blank, gap, cell), styles.NUMBER)

    def _add_copy(self, header: Formula | Text, formula: Formula, style: styles.Style) -> Block:
        self._copies.append(copy := self.table.add(header, formula, style, 14))
        assert self.book.original
        self.book.original.watch(words_now(header, self.book.lang), copy.first(self._original_size))
        return copy

    def _check_area(self) -> None:
        """Whatever stands above, under or beside the room would be left out without a word."""
        book, area, room, sheet = self.book, self._area, self.table.size, words("sheet.data")
        self._header_row = book.step(words("step.header_row"), area.header_row)
        in_headers = sum(self._labels_in_headers, area.numbers_in_headers)
        book.require(in_headers.equals(0), book.text("problem.over_headers", sheet=sheet, row=self._header_row + 1))
        past_room = book.text("problem.past_room", sheet=sheet, room=room, row=self._header_row + room)
        book.require(area.entries_below(room).equals(0), past_room)
        book.require(area.entries_beside.equals(0), book.text("problem.beside_room", sheet=sheet))

    def _check_rows(self, checks: Block) -> None:
        """The first bad row is named, with what is wrong in it."""
        book, end = self.book, self.table.size + 1
        from_end = Formula(f'SUMPRODUCT(MAX(({checks.all.text}<>"")*({end}-{self._places.all.text})))', 0.0)
        place = book.step(words("step.bad_row"), choose(from_end > 0, end - from_end, 0))
        where, fault = {"sheet": words("sheet.data"), "row": self._header_row + place}, word_at(checks.all, place)
        message = book.text("problem.in_row", fault=fault, **where)
        if self._classes:
            # The row's check stops at the first unknown label, and so must this.
            label = word_at(self._classes[-1][0].all, place)
            for names, numbers, least in reversed(self._classes[:-1]):
                label = choose(index(numbers.all, place) < least, word_at(names.all, place), label)
            unlisted = book.text("problem.not_in_list", label=label, list=words("sheet.class_list"), **where)
            is_unlisted = Formula(f"{fault.text}={book.text('row.not_in_list').text}", 0.0)
            message = choose(is_unlisted, unlisted, message)
        book.require(place.equals(0), message)

    def _mark(self, checks: Block) -> None:
        """These rules go by the number of the row, and so outlast the deletion of rows, as plain colours do not."""
        columns, room = self._area.close(self.book), self.table.size
        place = f"ROW()-ROW($A${self.input_table.header_row + 1})"
        # A rule cannot name a cell of another sheet.
        problems = self.book.named("row_problems", checks).text
        columns.highlight(
            f'IF({place}>{room},{columns.first_cell}<>"",INDEX({problems},{place})<>"")', styles.BAD_INPUT
        )
        columns.highlight(f"{place}<={room}", {"bg_color": styles.INPUT["bg_color"]})
        columns.highlight(f"{place}>{room}", {"bg_color": "#FFFFFF"})
