"""A document as HTML for a notebook: equations in MathML, drawings in SVG, and no script."""

from html import escape

from tallymark.formula.equation import Equation
from tallymark.formula.typeset import typeset
from tallymark.render.document import Block, Document, Heading, Matrix, Paragraph, Staircase, Table, Text, in_words
from tallymark.render.staircase import in_svg
from tallymark.text import Message

# Notebooks run MathJax over their output, and it would take a label between dollar signs for a formula.
_NO_MATHJAX = "tex2jax_ignore mathjax_ignore"
_SIDE = '<math displaystyle="true" style="margin:0.3em 0"><mo>{}</mo>{}</math>'
_PARAGRAPHS = {"lead": "<strong>{}</strong>", "note": "<small>{}</small>", "warning": "⚠ {}"}


def to_html(document: Document, lang: str) -> str:
    blocks = "\n".join(_block(block, lang) for block in document)
    return f'<div class="{_NO_MATHJAX}" lang="{lang}">\n{blocks}\n</div>'


def _block(block: Block, lang: str) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level + 2}>{_escaped(text, lang)}</h{level + 2}>"
        case Paragraph(sentences, style):
            text = " ".join(_escaped(sentence, lang) for sentence in sentences)
            return f"<p>{_PARAGRAPHS.get(style, '{}').format(text)}</p>"
        case Matrix(labels):
            return _table(block.table(Message("report.truth_and_predicted"), labels, labels), lang)
        case Table():
            return _table(block, lang)
        case Staircase():
            return f"<p>{in_svg(block, lang)}</p>"
        case Equation():
            # Each side is a formula of its own, so that a long chain wraps between them.
            sides = (_SIDE.format(sign, typeset(side, lang)) for sign, side in block.links)
            return '<div style="margin:0.4em 1.5em">' + "".join(sides) + "</div>"


def _table(table: Table, lang: str) -> str:
    def cell(tag: str, row: int, column: int, text: Text) -> str:
        style = "padding:0.2em 0.6em;text-align:" + ("right" if column in table.numeric else "left")
        if (row, column) in table.strong:
            style += ";font-weight:bold;background:rgba(43,123,186,0.2)"
        return f'<{tag} style="{style}">{_escaped(text, lang)}</{tag}>'

    head = "".join(cell("th", -1, column, text) for column, text in enumerate(table.headers or ()))
    body = "".join(
        f"<tr>{''.join(cell('td', row, column, text) for column, text in enumerate(cells))}</tr>"
        for row, cells in enumerate(table.rows)
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _escaped(text: Text, lang: str) -> str:
    return escape(in_words(text, lang))
