"""The questions about the whole that a part has asked, and the answers that it went on with."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

from tallymark.core.errors import TallymarkError
from tallymark.core.text import Message, Notice
from tallymark.data.whole import Answer, Fact, Item, KeepsWords, Whole

# What the rules gave, by the questions' names. A refusal is an answer too.
Answers = Mapping[str, Any]
_STEPS_IN_A_STAGE = 10**6


class _Outcome(Enum):
    REFUSED = 1


class Guess(NamedTuple):
    """What a part took from an answer."""

    # The items that it asked about; None if it took the answer as it is.
    among: frozenset[Any] | None
    taken: Any

    @classmethod
    def of(cls, answer: Any, among: frozenset[Any] | None) -> Guess:
        if isinstance(answer, TallymarkError):
            return cls(among, _Outcome.REFUSED)
        return cls(among, answer if among is None else among.intersection(answer))


@dataclass(frozen=True, eq=False)
class Question:
    fact: Any
    rule: Callable[[Any], Any]
    # How far the reading had come when it was asked.
    step: int
    # There are none where the answer is only a remark, which no part waits for.
    guesses: frozenset[Guess] = frozenset()

    def __add__(self, other: Question) -> Question:
        return replace(self, fact=self.fact + other.fact, guesses=self.guesses | other.guesses)

    def answer(self) -> Any:
        try:
            return self.rule(self.fact)
        except TallymarkError as error:
            return error.with_traceback(None)

    def was_guessed(self, answer: Any) -> bool:
        return all(guess == Guess.of(answer, guess.among) for guess in self.guesses)


class Pending(Message):
    """Holds a remark's turn among the others, until the facts of all the parts are in."""

    def __init__(self, name: str) -> None:
        super().__init__("large.as_said", words=name, column=name)
        self.name = name


class _Later(Message):
    """A message that is made when it is first put into words."""

    def __init__(self, make: Callable[[], Message]) -> None:
        self._make = make

    def __getattr__(self, name: str) -> Any:
        if name not in ("key", "details"):
            raise AttributeError(name)
        vars(self).update(vars(vars(self).pop("_make")()))
        return vars(self)[name]


@dataclass
class Record:
    """How far the reading of one part has come, and what it has asked."""

    questions: dict[str, Question] = field(default_factory=dict)
    step: int = 0
    # The order in the input of the row that was refused.
    blamed: int | None = None


class WholeOfPart(Whole):
    """Goes on with the answer of the last pass or, failing that, with the one that this part's own fact gives."""

    is_part = True

    def __init__(self, answers: Answers, keeps_words: KeepsWords, wants_remarks: bool, is_local: bool = False) -> None:
        """`is_local` says that the input stays open, in this process, until the pass is over."""
        super().__init__(keeps_words)
        self.wants_remarks, self.record = wants_remarks, Record()
        self._answers, self._subject, self._is_local = answers, "", is_local

    def ask(self, name: str, fact: Fact, rule: Callable[[Fact], Answer]) -> Answer:
        answer: Answer = self._guess(name, fact, rule, None)
        return answer

    def which(
        self, name: str, fact: Fact, rule: Callable[[Fact], Collection[Item]], among: Iterable[Item]
    ) -> frozenset[Item]:
        return frozenset(self._guess(name, fact, rule, frozenset(among)))

    def notices(self, name: str, fact: Fact, rule: Callable[[Fact], list[Notice]]) -> list[Notice]:
        return [Notice("pending", self._put_off(name, fact, rule))]

    def notes(self, name: str, fact: Fact, rule: Callable[[Fact], list[Message]]) -> list[Message]:
        return [self._put_off(name, fact, rule)]

    def next_step(self) -> None:
        self.record.step += 1

    def next_stage(self) -> None:
        self.record.step += _STEPS_IN_A_STAGE - self.record.step % _STEPS_IN_A_STAGE

    def blame(self, order: int) -> None:
        self.record.blamed = order

    def later(self, name_row: Callable[[], Message]) -> Message:
        return _Later(name_row) if self._is_local else name_row()

    def about(self, subject: str) -> Whole:
        narrower = copy.copy(self)
        narrower._subject += f"{subject}: "
        return narrower

    def _guess(self, name: str, fact: Any, rule: Callable[[Any], Any], among: frozenset[Any] | None) -> Any:
        name, question = self._subject + name, Question(fact, rule, self.record.step)
        answer = self._answers[name] if name in self._answers else question.answer()
        guess = Guess.of(answer, among)
        self.record.questions[name] = replace(question, guesses=frozenset({guess}))
        if isinstance(answer, TallymarkError):
            # The refusal of the whole then comes before this one, whose details may be those of one part.
            self.next_step()
            raise copy.copy(answer)
        return guess.taken

    def _put_off(self, name: str, fact: Any, rule: Callable[[Any], Any]) -> Pending:
        name = self._subject + name
        self.record.questions[name] = Question(fact, rule, self.record.step)
        return Pending(name)
