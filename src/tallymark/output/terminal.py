"""A document as terminal text. Words wrap to the width; a number is never cut."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest

from tallymark.core.formula import write
from tallymark.core.formula.equation import Equation
from tallymark.core.text import Message
from tallymark.output.staircase import in_characters
from tallymark.present.document import (
    Block,
    Document,
    Heading,
    Matrix,
    Paragraph,
    Staircase,
    TextTable,
    in_words,
    joined_words,
)

WIDTH = 80
_GAP = "  "
_NARROWEST_TEXT = 14
# To wrap a shorter header would gain little room.
_LONGEST_UNWRAPPED = 12
_BOLD, _DIM, _YELLOW = "1", "2", "33"
_STYLES = {"lead": _BOLD, "note": _DIM, "footer": _DIM, "warning": _YELLOW}
# Lines break at plain spaces, but not between a Russian term and the English one beside it: точность (precision).
_BREAK = re.compile(r"(?<![а-я]) +| +(?!\([a-z]+\))")


def to_terminal(document: Document, lang: str, width: int = WIDTH, colour: bool = False) -> str:
    screen = _Screen(lang, width, colour)
    lines: list[str] = []
    for above, block in zip([None, *document], document, strict=False):
        in_run = isinstance(block, Equation) and isinstance(above, Equation)
        if lines and not in_run and not (isinstance(block, Paragraph) and block.attached):
            lines.append("")
        lines += screen.lines(block)
    return "\n".join(lines)


class _Screen:
    def __init__(self, lang: str, width: int, colour: bool) -> None:
        self.lang, self.width, self.colour = lang, width, colour

    def lines(self, block: Block) -> list[str]:
        match block:
            case Heading(text):
                return self._styled(wrap(in_words(text, self.lang), self.width), _BOLD)
            case Paragraph(sentences, style):
                text = joined_words(sentences, self.lang)
                if style != "warning":
                    return self._styled(wrap(text, self.width), _STYLES.get(style))
                first, *rest = wrap(text, self.width - 2)
                return self._styled([f"! {first}", *(f"  {line}" for line in rest)], _YELLOW)
            case TextTable():
                return self._table(block)
            case Matrix():
                return self._matrix(block)
            case Equation():
                return equation_lines(block, self.lang, self.width)
            case Staircase():
                return in_characters(block, self.lang)

    def _matrix(self, matrix: Matrix) -> list[str]:
        table = matrix.table(Message("report.truth"), matrix.labels, matrix.labels)
        if self._total(self._widths(table)) > self.width:
            indices = [f"({index})" for index in range(1, len(matrix.labels) + 1)]
            named = [
                Message("report.marked.numbered", number=index, label=label)
                for index, label in zip(indices, matrix.labels, strict=True)
            ]
            table = matrix.table(Message("report.truth"), named, indices)
        indent = " " * (self._widths(table)[0] + len(_GAP))
        return [*self._styled([indent + Message("report.predicted").text(self.lang)], _BOLD), *self._table(table)]

    def _table(self, table: TextTable) -> list[str]:
        widths = self._widths(table)

        def padded(part: str, row: int, column: int) -> str:
            text = _pad(part, widths[column], column in table.numeric)
            return self._styled([text], _BOLD if (row, column) in table.strong else None)[0]

        def lines_of(number: int, row: Sequence[str]) -> list[str]:
            cells = [wrap(cell, width) for cell, width in zip(row, widths, strict=True)]
            return [
                _GAP.join(padded(part, number, index) for index, part in enumerate(parts)).rstrip()
                for parts in zip_longest(*cells, fillvalue="")
            ]

        rows = [lines_of(*row) for row in enumerate(self._words(table), -bool(table.headers))]
        if table.headers:
            rows[0] = self._styled(rows[0], _BOLD)
        return [line for row in rows for line in row]

    def _words(self, table: TextTable) -> list[list[str]]:
        rows = [table.headers, *table.rows] if table.headers else table.rows
        return [[in_words(cell, self.lang) for cell in row] for row in rows]

    def _widths(self, table: TextTable) -> list[int]:
        widths = [max(map(_width, column)) for column in zip(*self._words(table), strict=True)]
        if table.wraps_headers:
            widths = self._with_wrapped_headers(table, widths)
        flexible = [index for index in range(len(widths)) if index not in table.numeric]
        for index in flexible:
            widths[index] = min(widths[index], self.width)
        while (
            flexible
            and self._total(widths) > self.width
            and widths[widest := max(flexible, key=widths.__getitem__)] > _NARROWEST_TEXT
        ):
            widths[widest] -= 1
        return widths

    def _with_wrapped_headers(self, table: TextTable, widths: list[int]) -> list[int]:
        """The widest headers give way first, and only until the table fits. No word or number is broken."""
        headers, *rows = self._words(table)
        widths = list(widths)
        for column in sorted(table.numeric, key=widths.__getitem__, reverse=True):
            words = _BREAK.split(headers[column]) if len(headers[column]) > _LONGEST_UNWRAPPED else [headers[column]]
            unbroken = [*words, *(row[column] for row in rows)]
            excess = max(self._total(widths) - self.width, 0)
            widths[column] = max(widths[column] - excess, *map(_width, unbroken))
        return widths

    @staticmethod
    def _total(widths: Sequence[int]) -> int:
        return sum(widths) + len(_GAP) * (len(widths) - 1)

    def _styled(self, lines: list[str], style: str | None) -> list[str]:
        return [f"\x1b[{style}m{line}\x1b[0m" for line in lines] if self.colour and style else lines


def equation_lines(equation: Equation, lang: str, width: int) -> list[str]:
    """A line breaks before = or ≈. Only a side that is too long by itself breaks within."""
    name, *links = (f"{sign} {write(side, lang)}".lstrip() for sign, side in equation.links)
    indent = " " * (_width(name) + 3 if _width(name) < width // 4 else 6)
    lines, is_continued = [_GAP + name], False
    for link in links:
        if not is_continued and _width(f"{lines[-1]} {link}") <= width:
            lines[-1] += f" {link}"
            continue
        first, *rest = _in_pieces(link, width - len(indent) - len(_GAP))
        lines += [indent + first, *(indent + _GAP + piece for piece in rest)]
        is_continued = bool(rest)
    return lines


def _in_pieces(side: str, width: int) -> list[str]:
    """Breaks before a sign, inside as few brackets as it can."""
    breaks = [found.start() for found in re.finditer(r" [+−/] |(?<=\))·", side) if width // 3 < found.start() <= width]
    if _width(side) <= width or not breaks:
        return [side]
    best = min(reversed(breaks), key=lambda index: side.count("(", 0, index) - side.count(")", 0, index))
    return [side[:best], *_in_pieces(side[best:].lstrip(), width)]


def wrap(text: str, width: int) -> list[str]:
    """Unlike `textwrap`, measures in screen cells, where a Chinese character takes two."""
    if _width(text) <= width:
        return [text]
    lines = [""]
    # Words that like to stay together are parted sooner than one of them is broken.
    words = (word for run in _BREAK.split(text) for word in (run.split(" ") if _width(run) > width else [run]))
    for word in words:
        if lines[-1] and _width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
            continue
        if lines[-1]:
            lines.append("")
        for character in word:
            if _width(lines[-1] + character) > width:
                lines.append("")
            lines[-1] += character
    return lines


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text if not unicodedata.combining(sign))


def _pad(text: str, width: int, to_right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if to_right else text + padding
