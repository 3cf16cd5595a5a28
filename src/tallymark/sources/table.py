"""What every table offers, whether it is a file or in memory."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

import numpy as np

from tallymark.errors import DataError
from tallymark.sources.column import MOST_CLASSES, Column
from tallymark.text import Message

# What a column is wanted as. It only chooses the quickest way to read: any Column can be seen both ways.
Form = Literal["labels", "numbers", "either"]
HEAD_ROWS = 2048


class Table(ABC):
    title: Message
    names: Sequence[str]

    @abstractmethod
    def read(self, wanted: Sequence[tuple[int, Form]]) -> list[Column]:
        """The columns at these places."""

    def head(self, place: int) -> Column:
        """The first rows of a column."""
        (column,) = self.read([(place, "either")])
        return column.take(np.arange(min(len(column), HEAD_ROWS)))

    def too_many_classes(self, column: str) -> DataError:
        return DataError("too_many_classes", source=self.title, column=column, limit=MOST_CLASSES)

    def row(self, position: int) -> Message:
        """A row as its owner would look it up."""
        return Message("places.position", position=position)
