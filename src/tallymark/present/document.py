"""The blocks of a document, in no language and no format yet."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from tallymark.core.formula import Expr
from tallymark.core.formula.equation import Equation
from tallymark.core.text import Message, Wording, printable

# Under this, a percentage with one decimal has only one digit that tells anything.
_TINY_SHARE = 0.01

# A plain string is users' text or a name: shown as it is in every language, and never read as markup.
Text = Wording | str


@dataclass(frozen=True)
class Heading:
    text: Text
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    sentences: Sequence[Text]
    style: Literal["plain", "lead", "note", "warning", "footer"] = "plain"
    # Whether the terminal leaves no empty line above it.
    attached: bool = False
    # What a page says instead, as its readers did not run the command.
    on_page: Sequence[Text] | None = None


@dataclass(frozen=True)
class TextTable:
    headers: Sequence[Text] | None
    rows: Sequence[Sequence[Text]]
    # The indices of the columns of numbers: aligned right, and never wrapped or cut.
    numeric: Sequence[int] = ()
    # The cells to stress, by row and column. Their text must mark them too, as there may be no colour.
    strong: Collection[tuple[int, int]] = ()
    # Whether the headers over the numbers may wrap on a narrow screen, as the titles of some metrics are long.
    wraps_headers: bool = False


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix with the truth in rows."""

    labels: Sequence[Text]
    cells: Sequence[Sequence[float]]
    # The class that stands against the rest: its row and column get arrows, and every cell its TP, FN, FP or TN.
    marked: int | None = None
    # Whether the last row and column hold several classes, so that their common cell also has mistakes.
    is_pooled: bool = False

    def table(self, corner: Text, row_names: Sequence[Text], column_names: Sequence[Text]) -> TextTable:
        indices = range(len(self.labels))
        rows = [
            [
                self._name(name, row, "row"),
                *(self._cell(row, column) for column in indices),
                number(sum(self.cells[row])),
            ]
            for row, name in enumerate(row_names)
        ]
        headers = [self._name(name, column, "column") for column, name in enumerate(column_names)]
        cross = [(row, column + 1) for row in indices for column in indices if self.marked in (row, column)]
        return TextTable([corner, *headers, Message("report.total")], rows, range(1, len(indices) + 2), cross)

    def _name(self, name: Text, index: int, side: str) -> Text:
        return Message(f"report.marked.{side}", label=name) if index == self.marked else name

    def _cell(self, row: int, column: int) -> Text:
        if self.marked is None:
            return number(self.cells[row][column])
        outcome = (("TN", "FP"), ("FN", "TP"))[row == self.marked][column == self.marked]
        return Message("report.marked.cell", amount=self.cells[row][column], outcome=outcome)


# The largest grid whose cells can be counted on a screen of 80 columns.
WIDEST_GRID, TALLEST_GRID = 18, 15


@dataclass(frozen=True)
class Staircase:
    """A path from the bottom left corner of a grid, which need not have reached the top right one."""

    # Across and up. In cells, if the grid is `countable`; otherwise in shares of its sides.
    corners: Sequence[tuple[float, float]]
    width: float
    height: float
    countable: bool
    across: Message
    up: Message
    # Where a player stops: the index of a corner, and what has happened by then.
    stages: Sequence[tuple[int, Message]] = ()


Block = Heading | Paragraph | TextTable | Matrix | Equation | Staircase
Document = Sequence[Block]


def number(value: float | Expr, shown_as: str = "amount") -> Message:
    return Message(f"report.number.{shown_as}", value=value)


def told_apart(shown_as: str, first: float, second: float, *more: float) -> list[Message]:
    """Numbers to set side by side. Where rounding would hide how the first two differ, all get more digits."""
    values = first, second, *more
    usual = [number(value, shown_as) for value in values]
    is_tiny = shown_as == "percent" and any(0 < abs(value) < _TINY_SHARE for value in (first, second))
    if not is_tiny and (first == second or len({each.text("en").lstrip("≈") for each in usual[:2]}) == 2):
        return usual
    return [number(100 * value, "fine_percent") if shown_as == "percent" else number(value) for value in values]


def in_words(text: Text, lang: str) -> str:
    return printable(text) if isinstance(text, str) else text.text(lang)


def joined_words(sentences: Iterable[Text], lang: str) -> str:
    """A sentence may have nothing to say in this language."""
    return " ".join(filter(None, (in_words(sentence, lang) for sentence in sentences)))


def segment_name(name: str) -> Text:
    return name or Message("segments.blank")
