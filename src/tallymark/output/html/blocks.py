"""A document's blocks as HTML: equations in MathML, drawings in SVG."""

from collections.abc import Iterable

from tallymark.core.formula import Expr
from tallymark.core.formula.equation import Equation
from tallymark.core.formula.typeset import typeset
from tallymark.core.text import Message
from tallymark.output.html.heat_map import heat_map
from tallymark.output.html.markup import Html, joined, said, tag
from tallymark.output.html.staircase import staircase
from tallymark.present.document import Block, Heading, Matrix, Paragraph, Staircase, Text, TextTable

Part = Block | Html
_LONGEST_UNWRAPPED = 16


def in_html(parts: Iterable[Part], lang: str) -> Html:
    return joined(_block(part, lang) for part in parts)


def math(sign: str, side: Expr, lang: str) -> Html:
    """Each side of an equation is a formula of its own, so that a long chain wraps between them."""
    return tag("math", tag("mo", sign) if sign else "", Html(typeset(side, lang)))


def _block(part: Part, lang: str) -> Html:
    match part:
        case Html():
            return part
        case Heading(text, level):
            return tag(f"h{level}", said(text, lang))
        case Paragraph(sentences, style):
            # A sentence may have nothing to say in this language.
            text = Html(" ".join(filter(None, (said(sentence, lang) for sentence in part.on_page or sentences))))
            return tag("p", text, class_=None if style == "plain" else style)
        case Matrix(_, _, None):
            return heat_map(part, lang)
        case Matrix(labels):
            return _table(part.table(Message("report.truth_and_predicted"), labels, labels), lang)
        case TextTable():
            return _table(part, lang)
        case Staircase():
            return staircase(part, lang)
        case Equation():
            return tag("div", (math(sign, side, lang) for sign, side in part.links), class_="equation")


def _table(table: TextTable, lang: str) -> Html:
    def cell(row: int, column: int, text: Text) -> Html:
        kinds = ["number"] if column in table.numeric else []
        if row >= 0 and not kinds:
            kinds.append("short" if len(said(text, lang)) <= _LONGEST_UNWRAPPED else "long")
        if (row, column) in table.strong:
            kinds.append("strong")
        return tag("th" if row < 0 or column == 0 else "td", said(text, lang), class_=" ".join(kinds) or None)

    head, *body = (
        tag("tr", (cell(row, column, text) for column, text in enumerate(cells)))
        for row, cells in enumerate([table.headers or (), *table.rows], -1)
    )
    return tag("div", tag("table", tag("thead", head) if table.headers else "", tag("tbody", body)), class_="scroll")
