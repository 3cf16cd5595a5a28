"""How the reader learns what depends on all the rows, whether it has them all or only a part.

The reader puts each such question to a `Whole`, with a fact and a rule. The fact is a small value about the rows in
hand, and facts add with `+` in any order. The rule gives the answer from the fact of all the rows. It may be sent
to another process, so it is a function of a module, or a `partial` of one.

With every row in hand, the answer is simply the rule of the fact. `parts/questions.py` has the other case.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from tallymark.core.text import Message, Notice

Fact = TypeVar("Fact")
Answer = TypeVar("Answer")
Item = TypeVar("Item")
# When NA and the like stay labels unjudged, because a tally may later be added to rows that settle the matter.
KeepsWords = Literal["never", "beside predicted labels", "always"]


class Whole:
    """Answers the questions of a reader that has every row."""

    # Whether there may be other rows, so that no fact can be skipped on the strength of these alone.
    is_part = False
    # False once the warnings are known, so that a later pass need not gather their facts again.
    wants_remarks = True

    def __init__(self, keeps_words: KeepsWords = "never") -> None:
        self.keeps_words = keeps_words

    def ask(self, name: str, fact: Fact, rule: Callable[[Fact], Answer]) -> Answer:
        """Parts are read again if one went on with another answer, so an answer should say no more than is needed."""
        return rule(fact)

    def which(
        self, name: str, fact: Fact, rule: Callable[[Fact], Collection[Item]], among: Iterable[Item]
    ) -> frozenset[Item]:
        """Those of `among` that the rule gives. A part lists only the items that bear on its own rows."""
        return frozenset(among).intersection(rule(fact))

    def in_any(self, name: str, is_true_here: bool) -> bool:
        return self.ask(name, int(is_true_here), bool)

    def in_all(self, name: str, is_true_here: bool) -> bool:
        return not self.in_any(name, not is_true_here)

    def notices(self, name: str, fact: Fact, rule: Callable[[Fact], list[Notice]]) -> list[Notice]:
        """Warnings change nothing in the reading, so they never cost a second pass. The rule may also refuse."""
        return rule(fact)

    def notes(self, name: str, fact: Fact, rule: Callable[[Fact], list[Message]]) -> list[Message]:
        return rule(fact)

    def check(self, name: str, fact: Fact, rule: Callable[[Fact], None]) -> None:
        """The rule raises an error if the data must be refused."""
        self.notices(name, fact, partial(_without_notices, rule))

    def next_step(self) -> None:
        """Called before each check that may refuse the data. Of the faults in several parts, that of the earliest
        step is reported, as it would be if the rows were read together."""

    def next_stage(self) -> None:
        """Called after work that a part with no rows leaves early, so that all parts count the next steps alike."""

    def blame(self, order: int) -> None:
        """Called before a row is refused, with its order in the input. Of one step's faults the first is reported."""

    def later(self, name_row: Callable[[], Message]) -> Message:
        """Naming a row may take a pass over its file, so a part puts that off in case its fault is not the first."""
        return name_row()

    def about(self, subject: str) -> Whole:
        """The same, for questions that are asked of several tables or models under the same names."""
        return self


def _without_notices(rule: Callable[[Fact], None], fact: Fact) -> list[Notice]:
    rule(fact)
    return []


@dataclass(frozen=True)
class Texts:
    """Distinct texts, as a fact. Past `limit` only the first in sorted order are kept, so that it stays small."""

    texts: frozenset[str]
    limit: int

    @classmethod
    def of(cls, texts: Iterable[str], limit: int = 100_000) -> Texts:
        distinct = frozenset(texts)
        return cls(distinct if len(distinct) <= limit else frozenset(heapq.nsmallest(limit, distinct)), limit)

    def __add__(self, other: Texts) -> Texts:
        return Texts.of(self.texts | other.texts, self.limit)


def texts_in(fact: Texts) -> frozenset[str]:
    """The rule for asking which texts occur anywhere."""
    return fact.texts
