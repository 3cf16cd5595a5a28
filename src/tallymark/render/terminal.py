"""A document as terminal text. Words wrap to the width; a number is never cut."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest

from tallymark.render.document import Block, Document, Heading, Matrix, Paragraph, Table, in_words
from tallymark.text import Message

WIDTH = 80
_GAP = "  "
_NARROWEST_TEXT = 14
_BOLD, _DIM, _YELLOW = "1", "2", "33"
_STYLES = {"lead": _BOLD, "note": _DIM, "warning": _YELLOW}
# Lines break at plain spaces, but not between a Russian term and the English one beside it: точность (precision).
_BREAK = re.compile(r"(?<![а-я]) +| +(?!\([a-z]+\))")


def to_terminal(document: Document, lang: str, width: int = WIDTH, colour: bool = False) -> str:
    screen = _Screen(lang, width, colour)
    lines: list[str] = []
    for block in document:
        if lines and not (isinstance(block, Paragraph) and block.attached):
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
                text = " ".join(in_words(sentence, self.lang) for sentence in sentences)
                if style != "warning":
                    return self._styled(wrap(text, self.width), _STYLES.get(style))
                first, *rest = wrap(text, self.width - 2)
                return self._styled([f"! {first}", *(f"  {line}" for line in rest)], _YELLOW)
            case Table():
                return self._table(block)
            case Matrix():
                return self._matrix(block)

    def _matrix(self, matrix: Matrix) -> list[str]:
        table = matrix.table(Message("report.truth"), matrix.labels, matrix.labels)
        if self._total(self._widths(table)) > self.width:
            places = [f"({place})" for place in range(1, len(matrix.labels) + 1)]
            named = [f"{place} {label}" for place, label in zip(places, matrix.labels, strict=True)]
            table = matrix.table(Message("report.truth"), named, places)
        indent = " " * (self._widths(table)[0] + len(_GAP))
        return [*self._styled([indent + Message("report.predicted").text(self.lang)], _BOLD), *self._table(table)]

    def _table(self, table: Table) -> list[str]:
        widths = self._widths(table)

        def lines_of(row: Sequence[str]) -> list[str]:
            cells = [wrap(cell, width) for cell, width in zip(row, widths, strict=True)]
            return [
                _GAP.join(
                    _pad(part, widths[place], place in table.numeric) for place, part in enumerate(parts)
                ).rstrip()
                for parts in zip_longest(*cells, fillvalue="")
            ]

        rows = [lines_of(row) for row in self._words(table)]
        if table.headers:
            rows[0] = self._styled(rows[0], _BOLD)
        return [line for row in rows for line in row]

    def _words(self, table: Table) -> list[list[str]]:
        rows = [table.headers, *table.rows] if table.headers else table.rows
        return [[in_words(cell, self.lang) for cell in row] for row in rows]

    def _widths(self, table: Table) -> list[int]:
        widths = [max(map(_width, column)) for column in zip(*self._words(table), strict=True)]
        flexible = [place for place in range(len(widths)) if place not in table.numeric]
        for place in flexible:
            widths[place] = min(widths[place], self.width)
        while (
            self._total(widths) > self.width
            and widths[widest := max(flexible, key=widths.__getitem__)] > _NARROWEST_TEXT
        ):
            widths[widest] -= 1
        return widths

    @staticmethod
    def _total(widths: Sequence[int]) -> int:
        return sum(widths) + len(_GAP) * (len(widths) - 1)

    def _styled(self, lines: list[str], style: str | None) -> list[str]:
        return [f"\x1b[{style}m{line}\x1b[0m" for line in lines] if self.colour and style else lines


def wrap(text: str, width: int) -> list[str]:
    """Unlike `textwrap`, measures in screen cells, where a Chinese character takes two."""
    if _width(text) <= width:
        return [text]
    lines = [""]
    for word in _BREAK.split(text):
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
