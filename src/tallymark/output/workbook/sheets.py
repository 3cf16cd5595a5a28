"""Sheets and their tables. Whatever is put in a cell comes back as a reference that knows the cell's value."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name  # type: ignore[import-untyped]

from tallymark.core.arrays import Floats, Integers
from tallymark.output.workbook import styles
from tallymark.output.workbook.formulas import Formula, call
from tallymark.output.workbook.sentences import paragraph, worded, words_now
from tallymark.output.workbook.styles import Style
from tallymark.present.document import Text

# In a column's formula, a row number between two of these moves down with the cell.
_MOVING = "\0"
_PARAGRAPH_WIDTH = 156
_FONT_SIZE, _LINE_HEIGHT, _TALLEST_ROW = 11, 15, 409
_USUAL_WIDTH, _DEFAULT_WIDTH = 12, 8.43
_A4 = 9


class _EveryDigit(float):
    """XlsxWriter would write 16 digits, where a float may need 17."""

    def __format__(self, _spec: str) -> str:
        return repr(float(self)).upper().removesuffix(".0")


class _EmptyText(str):
    """XlsxWriter would store a result equal to "" as no result at all, which a preview may show as 0."""

    __hash__ = str.__hash__

    def __eq__(self, _other: object) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class Block:
    """A rectangle of cells. Most are a part of one column, and then their values have one axis."""

    sheet: Sheet
    top: int
    left: int
    value: Any
    word: Any = ""

    @property
    def corners(self) -> tuple[int, int, int, int]:
        height, width = (*np.shape(self.value), 1, 1)[:2]
        return self.top, self.left, self.top + height - 1, self.left + width - 1

    @property
    def all(self) -> Formula:
        top, left, bottom, right = self.corners
        end = f":${xl_col_to_name(right)}${bottom + 1}" if np.ndim(self.value) else ""
        return Formula(f"{self.sheet.prefix}${xl_col_to_name(left)}${top + 1}{end}", self.value, self.word)

    @property
    def each(self) -> Formula:
        """For the formula of another column: the cell, or the cells, in the row at the same place."""
        top, left, _, right = self.corners
        ends = [f"{xl_col_to_name(column)}{_MOVING}{top + 1}{_MOVING}" for column in sorted({left, right})]
        return Formula(self.sheet.prefix + ":".join(ends), self.value, self.word)

    @property
    def above(self) -> Formula:
        """The cell over each one. Over the first stands a 0."""
        return replace(self, top=self.top - 1, value=np.append(0, self.value[:-1])).each

    def at(self, index: int) -> Formula:
        word = self.word[index] if np.ndim(self.word) else self.word
        return Block(self.sheet, self.top + index, self.left, self.value[index], word).all

    def first(self, rows: int) -> Block:
        return replace(self, value=self.value[:rows], word=self.word[:rows] if np.ndim(self.word) else self.word)

    def allow(self, **rule: Any) -> None:
        self.sheet.page.data_validation(*self.corners, rule)

    def highlight(self, condition: str, style: Style) -> None:
        """`condition` is written for the first cell."""
        rule = {"type": "formula", "criteria": f"={condition}", "format": self.sheet.workbook.add_format(style)}
        self.sheet.page.conditional_format(*self.corners, rule)

    @property
    def first_cell(self) -> str:
        return f"{xl_col_to_name(self.left)}{self.top + 1}"

    def refine(self, style: Style) -> None:
        for condition, digits in styles.finer_formats(style, self.first_cell):
            self.highlight(condition, {"num_format": digits})


class Sheet:
    """Filled from the top: `row` is the first free one."""

    def __init__(self, workbook: Any, name: str, lang: str) -> None:
        self.workbook, self.lang = workbook, lang
        self.page = workbook.add_worksheet(name)
        self.page.set_landscape()
        self.prefix = f"'{name}'!"
        self.row = 0
        self.widths: dict[int, float] = {}
        self.heights: dict[int, float] = {}
        self._formats: dict[tuple[Any, ...], Any] = {}
        self._wrapped: list[tuple[int, int, str]] = []
        self._paragraphs: list[tuple[int, Formula | str, Style, int]] = []

    def put(self, row: int, column: int, content: Formula | Text | float, style: Style) -> Block:
        look = self._format(style)
        if isinstance(content, int | float):
            self.page.write_number(row, column, _EveryDigit(content), look)
            return Block(self, row, column, float(content))
        if style.get("text_wrap"):
            self._wrapped.append((row, column, words_now(content, self.lang)))
        return self._write(row, column, worded(content, self.lang), look)

    def fill(self, top: int, column: int, size: int, formula: Formula, style: Style) -> Block:
        look, parts = self._format(style), self.local(formula).split(_MOVING)
        rows = [int(row) for row in parts[1::2]]
        for index, value in enumerate(_stored(formula, size)):
            parts[1::2] = [str(row + index) for row in rows]
            self.page.write_formula(top + index, column, "".join(parts), look, value)
        return Block(self, top, column, np.broadcast_to(formula.value, size), np.broadcast_to(formula.word, size))

    def line(self, content: Formula | Text, style: Style) -> Block:
        self.row += 1
        return self.put(self.row - 1, 0, content, style)

    def section(self, title: Text) -> None:
        self.row += 1
        self.line(title, styles.SECTION)

    def headers(self, *contents: tuple[Formula | Text, Style]) -> None:
        for column, (content, style) in enumerate(contents):
            self.put(self.row, column, content, styles.HEADER | style)
        self.row += 1

    def cells(self, *contents: tuple[Formula | Text | float, Style]) -> list[Block]:
        """The next row of a table."""
        self.row += 1
        return [
            self.put(self.row - 1, at, content, styles.RULED | style) for at, (content, style) in enumerate(contents)
        ]

    def say(self, *sentences: Formula | Text, style: Style = styles.NOTE, lines: int = 1) -> None:
        """A paragraph over as many columns as it needs, which is known only when the sheet is closed.

        A row does not grow with the result of its formula, so one that may get longer asks for more `lines`.
        """
        if sentences:
            # A sentence may have nothing to say in this language.
            parts = [part for sentence in sentences if (part := worded(sentence, self.lang))]
            is_plain = all(isinstance(part, str) for part in parts)
            self._paragraphs.append(
                (self.row, " ".join(map(str, parts)) if is_plain else paragraph(parts, self.lang), style, lines)
            )
            self.row += 1

    def widen(self, column: int, width: float) -> None:
        self.widths[column] = max(self.widths.get(column, 0), width)

    def local(self, formula: Formula) -> str:
        return formula.text.replace(self.prefix, "")

    def close(self) -> None:
        for column, width in self.widths.items():
            self.page.set_column(column, column, width)
        spanned, room = 0, 0.0
        while spanned < 2 or room + self.widths.get(spanned, _DEFAULT_WIDTH) <= _PARAGRAPH_WIDTH:
            spanned, room = spanned + 1, room + self.widths.get(spanned, _DEFAULT_WIDTH)
        for row, text, style, lines in self._paragraphs:
            look = self._format(style | {"valign": "top"})
            self.page.merge_range(row, 0, row, spanned - 1, "", look)
            self._write(row, 0, text, look)
            self._fit(row, words_now(text, self.lang), room, style.get("font_size", _FONT_SIZE) / _FONT_SIZE, lines)
        for row, column, text in self._wrapped:
            self._fit(row, text, self.widths[column] - 1.5)
        for row, height in self.heights.items():
            self.page.set_row(row, min(height, _TALLEST_ROW))
        self.page.hide_gridlines(2)
        self.page.set_paper(_A4)
        self.page.set_margins(0.4, 0.4, 0.5, 0.5)
        self.page.fit_to_pages(1, 0)
        # Labels are text on purpose. Excel takes only one such rule for a cell.
        self.page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})

    def _write(self, row: int, column: int, content: Formula | str, look: Any) -> Block:
        if isinstance(content, Formula):
            self.page.write_formula(row, column, self.local(content), look, *_stored(content, 1))
            return Block(self, row, column, content.value, content.word)
        if content:
            self.page.write_string(row, column, content, look)
        else:
            self.page.write_blank(row, column, None, look)
        return Block(self, row, column, np.nan, content)

    def _fit(self, row: int, text: str, width: float, scale: float = 1, least: int = 1) -> None:
        """Only Excel makes a row grow to fit its text, and not for merged cells. A width is in digits."""
        letters = width * (1.14 if text.isascii() else 1.03) / scale
        if (lines := max(len(textwrap.wrap(text, max(int(letters), 1))), least)) > 1:
            self.heights[row] = max(self.heights.get(row, 0), _LINE_HEIGHT * scale * lines + 1)

    def _format(self, style: Style) -> Any:
        key = tuple(style.items())
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format({"valign": "vcenter"} | style)
        return self._formats[key]


class CellTable:
    """Columns side by side under one row of headers, each added to the right of the last."""

    def __init__(self, sheet: Sheet, size: int, header_row: int, left: int = 0, spare_rows: int = 0) -> None:
        self.sheet, self.size, self.header_row = sheet, size, header_row
        self.top = header_row + 1 + spare_rows
        self.right = left
        # Off where even digits read better, as in long tables of single rows' terms.
        self.is_refined = True

    def freeze(self, columns: int = 0) -> None:
        self.sheet.page.freeze_panes(self.header_row + 1, columns)
        self.sheet.page.repeat_rows(self.header_row)

    def add(
        self,
        header: Formula | Text,
        content: Formula | Floats | Integers | Sequence[Formula | Text | float],
        style: Style = styles.NUMBER,
        width: float = _USUAL_WIDTH,
    ) -> Block:
        """From one formula for all rows, or from what each cell holds."""
        sheet, column, style = self.sheet, self.right, styles.RULED | style
        self.right += 1
        sheet.put(self.header_row, column, header, styles.HEADER | {"align": style.get("align", "left")})
        longest_word = max(map(len, words_now(header, sheet.lang).split()), default=0)
        sheet.widen(column, max(width, min(longest_word * 1.2 + 1.5, 24)))
        if isinstance(content, Formula):
            block = sheet.fill(self.top, column, self.size, content, style)
        else:
            items = content.tolist() if isinstance(content, np.ndarray) else content
            # What is not a number is an empty cell.
            cells = [
                sheet.put(row, column, item if item == item else "", style) for row, item in enumerate(items, self.top)
            ]
            values, words = np.array([cell.value for cell in cells], float), [str(cell.word) for cell in cells]
            block = Block(sheet, self.top, column, values, np.array(words, object))
        if self.is_refined or style.get("num_format") == styles.COUNT["num_format"]:
            block.refine(style)
        return block

    def reserve(self, columns: int) -> CellTable:
        """Room for columns that can be written only later."""
        self.right += columns
        return CellTable(self.sheet, self.size, self.header_row, self.right - columns)

    def add_running_sum(self, header: Text, steps: Formula) -> Block:
        sums = np.cumsum(np.broadcast_to(steps.value, self.size))
        before = Block(self.sheet, self.top, self.right, sums).above
        # N makes 0 of the header.
        return self.add(header, replace(call("N", before.value, before) + steps, value=sums))


def side_by_side(columns: Sequence[Block]) -> Block:
    return replace(columns[0], value=np.stack([column.value for column in columns], axis=-1), word="")


def _stored(formula: Formula, size: int) -> list[float | str]:
    values, words = (np.broadcast_to(part, size).tolist() for part in (formula.value, np.asarray(formula.word, object)))
    return [value + 0.0 if value == value else word or _EmptyText() for value, word in zip(values, words, strict=True)]
