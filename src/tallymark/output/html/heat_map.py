"""A confusion matrix as a table whose cells are shaded by their share of the row."""

import re
from collections.abc import Callable

from tallymark.core.text import Message
from tallymark.output.html.markup import Html, said, tag
from tallymark.present.document import Matrix, in_words, number

# Past this many classes the cells are small, and the names over them stand on end or give way to numbers.
_MOST_ROOMY = 6
_LONGEST_LYING, _LONGEST_STANDING, _LONGEST_NAME = 3, 16, 48
# On a phone, a few names with longer words than this stand on end too.
_LONGEST_WORD = 9
# Given a cell's row and column, either of which is None for a total: its content, and further attributes.
Filling = Callable[[int | None, int | None, Html], tuple[Html, dict[str, object]]]


def heat_map(matrix: Matrix, lang: str, fill: Filling | None = None) -> Html:
    indices = range(len(matrix.labels))

    def cell(row: int | None, column: int | None) -> Html:
        lines = matrix.cells if row is None else [matrix.cells[row]]
        whole = sum(map(sum, lines))
        amount = whole if column is None else sum(line[column] for line in lines)
        content = said(number(amount), lang)
        content, attributes = fill(row, column, content) if fill else (content, {})
        if row is None or column is None:
            return tag("td", content, class_="total", **attributes)
        if matrix.is_pooled and row == column == indices[-1]:
            return tag("td", content)
        if not (amount or fill):
            return tag("td", content, class_="empty")
        shade = f"--share:{amount / (whole or 1):.3f}"
        return tag("td", content, class_="right" if row == column else "wrong", style=shade, **attributes)

    is_dense = len(indices) > _MOST_ROOMY
    labels = [*(in_words(label, lang) for label in matrix.labels), Message("report.total").text(lang)]
    row_names = column_names = _shortened(labels)
    longest = max(map(len, labels[:-1]))
    if is_dense and longest > _LONGEST_STANDING:
        column_names = [*(str(index + 1) for index in indices), labels[-1]]
        row_names = [*(f"{row_names[index]} ({index + 1})" for index in indices), labels[-1]]

    def name(shown: str, label: str, scope: str) -> Html:
        # A name may wrap at a space, or after an underscore, but never inside a word.
        first, *rest = re.split(r"(?<=_)(?=[^_])", shown)
        words = tag("span", first, ((tag("wbr"), part) for part in rest))
        return tag("th", words, scope=scope, title=None if shown == label else label)

    corner = tag("td", said(Message("report.truth_and_predicted"), lang), class_="corner")
    rows = [
        tag("tr", name(shown, label, "row"), (cell(row, column) for column in (*indices, None)))
        for row, shown, label in zip((*indices, None), row_names, labels, strict=True)
    ]
    stands = is_dense and _LONGEST_LYING < longest <= _LONGEST_STANDING
    head = tag("thead", tag("tr", corner, (name(*pair, "col") for pair in zip(column_names, labels, strict=True))))
    is_wordy = not is_dense and max(map(len, re.split(r"[\s_]", " ".join(labels)))) > _LONGEST_WORD
    style = "heat" + " dense" * is_dense + " standing" * stands + " wordy" * is_wordy
    table = tag("table", head, tag("tbody", rows), class_=style)
    return tag("div", table, class_="scroll")


def _shortened(labels: list[str]) -> list[str]:
    """In the middle, and only if they can still be told apart."""
    half = _LONGEST_NAME // 2
    short = [label if len(label) <= _LONGEST_NAME else f"{label[:half]}…{label[1 - half :]}" for label in labels]
    return short if len(set(short)) == len(set(labels)) else labels
