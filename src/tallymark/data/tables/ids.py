"""The ids of tables that are to be joined, turned into numbers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from tallymark.core.arrays import Integers

NO_ID = -1
BETWEEN_COLUMNS = "\x1f"
# A gap in a column makes pandas write 17 as 17.0, and it keeps a date as that day's midnight. DuckDB reads this too.
PADDED = r"^(?:(-?[0-9]+)[.,]0{1,2}|([0-9]{4}-[0-9]{2}-[0-9]{2})[ T]00:00:00(?:\.0+)?)$"
_PADDED = re.compile(PADDED)
# Those that DuckDB trims.
_SPACES = " \xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


class IdStore(ABC):
    """Ids are kept in the order in which they are added. A row with an empty cell in any id column has no id."""

    size = 0

    @abstractmethod
    def add_cells(self, columns: Sequence[list[str]]) -> None:
        """The text of each id column, as it stands."""

    @abstractmethod
    def codes(self) -> Integers:
        """For each row, the index at which its id first comes, or NO_ID."""

    @abstractmethod
    def spellings(self, indices: Integers) -> list[str]:
        """The ids at these indices as a message shows them, in the order of their rows."""

    @abstractmethod
    def take_texts(self) -> list[str]:
        """Each row's id, or "" if it has none. The store is left empty."""


class IdsInHand(IdStore):
    """The ids of a table that is in memory already."""

    def __init__(self) -> None:
        self._texts: list[str] = []

    def add_cells(self, columns: Sequence[list[str]]) -> None:
        plain = list(map(_plain, columns))
        if len(plain) == 1:
            self.add_texts(plain[0])
        else:
            self.add_texts([BETWEEN_COLUMNS.join(cells) if all(cells) else "" for cells in zip(*plain, strict=True)])

    def add_texts(self, texts: Sequence[str]) -> None:
        """Ids that are plain already, as `take_texts` gives them."""
        self._texts += texts
        self.size = len(self._texts)

    def codes(self) -> Integers:
        firsts = {"": NO_ID}
        return np.fromiter(map(firsts.setdefault, self._texts, range(self.size)), np.intp, self.size)

    def spellings(self, indices: Integers) -> list[str]:
        return [shown(self._texts[index]) for index in sorted(indices.tolist())]

    def take_texts(self) -> list[str]:
        texts, self._texts, self.size = self._texts, [], 0
        return texts


def _plain(cells: list[str]) -> list[str]:
    texts = list(map(str.strip, cells, repeat(_SPACES)))
    # One look at them all spares most columns a look at each id.
    together = "".join(texts)
    if not any(padding in together for padding in (".0", ",0", ":00")):
        return texts
    return [found[1] or found[2] if (found := _PADDED.fullmatch(text)) else text for text in texts]


def shown(text: str) -> str:
    return text.replace(BETWEEN_COLUMNS, " / ")
