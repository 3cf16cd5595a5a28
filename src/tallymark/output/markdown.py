"""A document as Markdown."""

import re
from itertools import groupby

from tallymark.core.formula.equation import Equation
from tallymark.core.text import Message
from tallymark.output.staircase import in_characters
from tallymark.output.terminal import WIDTH, equation_lines
from tallymark.present.document import (
    Block,
    Document,
    Heading,
    Matrix,
    Paragraph,
    Staircase,
    Text,
    TextTable,
    in_words,
    joined_words,
)

# What could start markup, HTML, mathematics or an automatic link. An underscore inside a word starts nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def to_markdown(document: Document, lang: str) -> str:
    parts: list[str] = []
    for kind, blocks in groupby(document, type):
        texts = [_block(block, lang) for block in blocks]
        parts += [_fenced("\n".join(texts))] if kind is Equation else texts
    return "\n\n".join(parts) + "\n"


def _block(block: Block, lang: str) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text, lang)}"
        case Paragraph(sentences, style):
            text = _escaped(joined_words(sentences, lang), lang)
            return {"lead": "**{}**", "warning": "> ⚠ {}"}.get(style, "{}").format(text)
        case Matrix(labels):
            return _block(block.table(Message("report.truth_and_predicted"), labels, labels), lang)
        case TextTable(None, rows):
            return "\n".join(f"- **{_escaped(name, lang)}:** {_escaped(text, lang)}" for name, text in rows)
        case Equation():
            return "\n".join(equation_lines(block, lang, WIDTH))
        case Staircase():
            return _fenced("\n".join(in_characters(block, lang)))
        case TextTable(headers, rows, numeric, strong):
            cells = [[_escaped(cell, lang) for cell in row] for row in (headers or (), *rows)]
            for row, column in strong:
                cells[row + 1][column] = f"**{cells[row + 1][column]}**"
            cells.insert(1, ["---:" if index in numeric else "---" for index in range(len(cells[0]))])
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    raise TypeError(block)


def _fenced(text: str) -> str:
    """The fence is longer than any run of backticks that a label holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _escaped(text: Text, lang: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", in_words(text, lang))
