"""What can go wrong: one small family of ValueErrors, each with a message in either language."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from tallymark.core.text import Choice, Message, choose_language

# In a suggestion, the name that only the user can fill in.
BLANK = "COLUMN"


def spelled_out(retry: Mapping[str, object], lang: str) -> dict[str, object]:
    """The options of a suggestion, with each blank in the user's language."""
    return {name: Message("errors.blank").text(lang) if value == BLANK else value for name, value in retry.items()}


class TallymarkError(ValueError):
    """Bad input or usage. `code` names the fault and does not depend on the language."""

    def __init__(
        self, code: str, /, retry: Mapping[str, object] | None = None, wording: str | None = None, **details: object
    ) -> None:
        """`wording` is the key of a message that fits the case better than the code's own."""
        super().__init__(code)
        self.code = code
        self.message = Message(f"errors.{wording or code}", **details)
        # Options likely to settle the matter; the command and Python each spell them in their own way.
        self.retry = dict(retry or {})
        self.lang: str | None = None
        self.other_answers: tuple[Choice, ...] = ()

    def offering(self, *choices: Choice) -> Self:
        """The same error, with the answers that are possible besides `retry`. It may be among them."""
        self.other_answers += choices
        return self

    @property
    def choices(self) -> list[dict[str, object]]:
        """The possible answers, from the likeliest. Each is the keywords to change; None takes a keyword away."""
        found: list[dict[str, object]] = []
        for choice in map(dict, (self.retry, *self.other_answers)):
            if choice and BLANK not in choice.values() and choice not in found:
                found.append(choice)
        return found

    def __str__(self) -> str:
        lang = choose_language(self.lang)
        text = self.message.text(lang)
        if self.retry:
            keywords = ", ".join(f"{name}={value!r}" for name, value in spelled_out(self.retry, lang).items())
            return f"{text}\n{Message('errors.retry_in_python', keywords=keywords).text(lang)}"
        return f"{text}\n{Message('errors.options_in_python').text(lang)}" if " --" in text else text


class OptionError(TallymarkError):
    """An option or argument has a wrong value, or does not go with another."""


class FileError(TallymarkError):
    """A file cannot be read or written."""


class ColumnError(TallymarkError):
    """A column is absent, or it is unclear which one is meant."""


class DataError(TallymarkError):
    """The values cannot be scored as they are, or could be read in two ways."""


@contextmanager
def errors_in(lang: object) -> Iterator[None]:
    """Errors are raised with no language; this gives them the caller's."""
    try:
        yield
    except TallymarkError as error:
        error.lang = lang if isinstance(lang, str) else None
        raise
