"""A confusion matrix as a table whose cells are shaded by their share of the row."""

from collections.abc import Callable

from tallymark.render.document import Matrix, Text, in_words, number
from tallymark.render.html.markup import Html, said, tag
from tallymark.text import Message

# Past this many classes the cells are small, and long names stand on end.
_MOST_ROOMY = 6
_LONGEST_LYING = 3
# Given a cell's row and column, either of which is None for a total: its content, and further attributes.
Filling = Callable[[int | None, int | None, Html], tuple[Html, dict[str, object]]]


def heat_map(matrix: Matrix, lang: str, fill: Filling | None = None) -> Html:
    places = range(len(matrix.labels))

    def cell(row: int | None, column: int | None) -> Html:
        lines = matrix.cells if row is None else [matrix.cells[row]]
        whole = sum(map(sum, lines))
        amount = whole if column is None else sum(line[column] for line in lines)
        content = said(number(amount), lang)
        content, attributes = fill(row, column, content) if fill else (content, {})
        if row is None or column is None:
            return tag("td", content, class_="total", **attributes)
        if not (amount or fill):
            return tag("td", content, class_="empty")
        shade = f"--share:{amount / (whole or 1):.3f}"
        return tag("td", content, class_="right" if row == column else "wrong", style=shade, **attributes)

    def name(label: Text, scope: str) -> Html:
        return tag("th", tag("span", said(label, lang)), scope=scope, title=in_words(label, lang))

    total = Message("report.total")
    names: list[Text] = [*matrix.labels, total]
    corner = tag("td", said(Message("report.truth_and_predicted"), lang), class_="corner")
    rows = [
        tag("tr", name(label, "row"), (cell(row, column) for column in (*places, None)))
        for row, label in zip((*places, None), names, strict=True)
    ]
    is_dense = len(places) > _MOST_ROOMY
    stands = is_dense and any(len(in_words(label, lang)) > _LONGEST_LYING for label in matrix.labels)
    head = tag("thead", tag("tr", corner, (name(label, "col") for label in names)))
    table = tag("table", head, tag("tbody", rows), class_="heat" + " dense" * is_dense + " standing" * stands)
    return tag("div", table, class_="scroll")
