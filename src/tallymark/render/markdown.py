"""A document as Markdown."""

import re

from tallymark.render.document import Block, Document, Heading, Matrix, Paragraph, Table, Text, in_words
from tallymark.text import Message

# What could start markup, HTML, mathematics or an automatic link. An underscore inside a word starts nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def to_markdown(document: Document, lang: str) -> str:
    return "\n\n".join(_block(block, lang) for block in document) + "\n"


def _block(block: Block, lang: str) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text, lang)}"
        case Paragraph(sentences, style):
            text = " ".join(_escaped(sentence, lang) for sentence in sentences)
            return {"lead": "**{}**", "warning": "> ⚠ {}"}.get(style, "{}").format(text)
        case Matrix(labels):
            return _block(block.table(Message("report.truth_and_predicted"), labels, labels), lang)
        case Table(None, rows):
            return "\n".join(f"- **{_escaped(name, lang)}:** {_escaped(text, lang)}" for name, text in rows)
        case Table(headers, rows, numeric):
            cells = [[_escaped(cell, lang) for cell in row] for row in (headers or (), *rows)]
            cells.insert(1, ["---:" if place in numeric else "---" for place in range(len(cells[0]))])
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    raise TypeError(block)


def _escaped(text: Text, lang: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", in_words(text, lang))
