"""The blocks of a document, in no language and no format yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tallymark.text import Message, printable

# A plain string is users' text or a name: shown as it is in every language, and never read as markup.
Text = Message | str


@dataclass(frozen=True)
class Heading:
    text: Text
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    sentences: Sequence[Text]
    style: Literal["plain", "lead", "note", "warning"] = "plain"
    # Whether the terminal leaves no empty line above it.
    attached: bool = False


@dataclass(frozen=True)
class Table:
    headers: Sequence[Text] | None
    rows: Sequence[Sequence[Text]]
    # The places of the columns of numbers: aligned right, and never wrapped or cut.
    numeric: Sequence[int] = ()


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix with the truth in rows."""

    labels: Sequence[str]
    cells: Sequence[Sequence[float]]

    def table(self, corner: Text, row_names: Sequence[Text], column_names: Sequence[Text]) -> Table:
        rows = [
            [name, *(number(cell) for cell in (*cells, sum(cells)))]
            for name, cells in zip(row_names, self.cells, strict=True)
        ]
        return Table([corner, *column_names, Message("report.total")], rows, range(1, len(self.labels) + 2))


Block = Heading | Paragraph | Table | Matrix
Document = Sequence[Block]


def number(value: float, shown_as: str = "amount") -> Message:
    return Message(f"report.number.{shown_as}", value=value)


def in_words(text: Text, lang: str) -> str:
    return text.text(lang) if isinstance(text, Message) else printable(text)
