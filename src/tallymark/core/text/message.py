"""A message is a key and its details; it becomes words only when a language is known.

The sentences are in `messages/*.toml`, English beside Russian. A key is the file's name and the path inside it.
Fields take these formats:

    {label:q}              in quotation marks, and shortened if long
    {row:d}                digits alone, as an editor shows a line number
    {x:percent} {x:decimal} {x:exact}    see `numbers`; a bare {x} is an amount
    {n:# row|# rows}       the plural form for n (three in Russian, and perhaps a fourth for fractions); # is n
    {labels:q} {labels}    a list or tuple: its first items, each in that format, and how many more
    {columns:all}          every item of a list
    {labels:class/classes}    the first words for a list of one item, and the second for a longer one

The readers of a page, a workbook or the app type no commands, so they get a message's *plain wording*. That is its
entry in `plain.toml` if it has one, and otherwise the message less its later sentences that name an option or a
command. In a warning's template a line break comes before such advice: the whole warning has a space there, and the
plain wording stops there.
"""

import re
import string
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from tallymark.core.text import numbers

Open = TypeVar("Open")
# An answer to a question about the data: the options to change, by their names in Python.
Choice = Mapping[str, object]
_QUOTES = {"en": '"{}"', "ru": "«{}»"}
_NUMBER_FORMATS = {"": numbers.amount, "percent": numbers.percent, "decimal": numbers.decimal, "exact": numbers.exact}
_LONGEST_QUOTATION = 60
LONGEST_LIST = 12
# The keys of warnings, and of those that a saved tally keeps as words.
_WARNINGS = ("warnings.", "large.as_said")
_OPTION_OR_COMMAND = re.compile(r"--[a-z]|\{options?\}|\btallymark [a-z]|\b[a-z]+=…")
# The end of a sentence, with the space after it. A field such as {advice} may hold whole sentences.
_SENTENCE_END = re.compile(r"((?<=[.?])\s+|\n|(?<=\{advice\}) |(?<=\.)(?=\{))")
_is_plain = ContextVar("is_plain", default=False)
# Control characters, spaces of no width, line and paragraph separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u2060\ufeff\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@runtime_checkable
class Wording(Protocol):
    """Whatever becomes words in a language: a message, or an equation."""

    def text(self, lang: str) -> str: ...


class Message:
    def __init__(self, key: str, /, **details: object) -> None:
        self.key = key
        self.details = details

    def text(self, lang: str) -> str:
        return "".join(piece for piece in self.pieces(lang, _NothingOpen) if isinstance(piece, str))

    def pieces(self, lang: str, open_kind: type[Open]) -> Iterator[str | tuple[Open, str]]:
        """Its words, but for the details of that kind, which come with their formats to be filled in later."""
        formatter = _Formatter(lang)
        filled: list[str | tuple[Open, str]]
        has_stop = False
        for literal, name, format_spec, _ in formatter.parse(self._template(lang)):
            # The full stop of an abbreviated unit, as in "5 шт.", also ends the sentence.
            if words := literal.removeprefix(".") if has_stop else literal:
                has_stop = False
                yield words
            if name is None:
                continue
            if isinstance(detail := self.details[name], Message):
                filled = list(detail.pieces(lang, open_kind))
            elif isinstance(detail, open_kind):
                filled = [(detail, format_spec or "")]
            else:
                filled = [formatter.format_field(detail, format_spec or "")]
            for piece in filter(None, filled):
                has_stop = isinstance(piece, str) and piece.endswith(".")
                yield piece

    def __repr__(self) -> str:
        return f"Message({self.key!r}, **{self.details!r})"

    def _template(self, lang: str) -> str:
        if _is_plain.get():
            return _plain_template(self.key, lang)
        template = _entry(self.key)[lang]
        # Errors and help pages have line breaks that are meant to be seen.
        return template.replace("\n", " ") if self.key.startswith(_WARNINGS) else template


class _NothingOpen:
    """No detail is of this kind."""


@contextmanager
def plain_wording() -> Iterator[None]:
    """Messages that become words within it name no option and no command. It also serves as a decorator."""
    token = _is_plain.set(True)
    try:
        yield
    finally:
        _is_plain.reset(token)


class _Plain(Message):
    """A message that has its plain wording wherever it is shown."""

    def pieces(self, lang: str, open_kind: type[Open]) -> Iterator[str | tuple[Open, str]]:
        with plain_wording():
            return iter(list(super().pieces(lang, open_kind)))


@dataclass(frozen=True)
class Notice:
    """A warning: a code for programs and a message for people."""

    code: str
    message: Message
    # What would settle the doubt, if options can. A saved tally does not keep them.
    choices: tuple[Choice, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, key: str, /, **details: object) -> "Notice":
        """`key` is the code, or the code and a variant: "labels_merged.case"."""
        return cls(key.partition(".")[0], Message(f"warnings.{key}", **details))

    def offering(self, *choices: Choice) -> "Notice":
        return replace(self, choices=choices)

    @property
    def in_brief(self) -> Message:
        """What happened and why it matters, for readers who did not run the command and have no use for its options."""
        return _Plain(self.message.key, **self.message.details)


def printable(text: str) -> str:
    """Users' text with anything that would steer a terminal written out, as in \\x1b."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


@cache
def _file(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "messages" / f"{name}.toml").read_text(encoding="utf-8"))


def _entry(key: str) -> dict[str, str]:
    name, *path = key.split(".")
    entry = _file(name)
    for part in path:
        entry = entry[part]
    return entry


@cache
def _plain_template(key: str, lang: str) -> str:
    """The template is cut before it is filled, so users' text is never taken for an option or a break."""
    if key in _file("plain"):
        return str(_file("plain")[key][lang])
    template = _entry(key)[lang]
    if key.startswith(_WARNINGS):
        return template.partition("\n")[0]
    if not _OPTION_OR_COMMAND.search(template):
        return template
    parts = [*_SENTENCE_END.split(template), ""]
    first, *rest = (words + space for words, space in zip(parts[::2], parts[1::2], strict=True))
    # The first sentence says what happened, so it stays even if it names an option.
    return "".join([first, *(sentence for sentence in rest if not _OPTION_OR_COMMAND.search(sentence))]).strip()


class _Formatter(string.Formatter):
    def __init__(self, lang: str) -> None:
        self.lang = lang

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            return value.text(self.lang)
        if isinstance(value, list | tuple):
            return self._list(value, format_spec)
        if isinstance(value, str):
            return self._quote(value) if format_spec == "q" else printable(value)
        if not isinstance(value, int | float) and isinstance(value, Wording):
            return value.text(self.lang)
        if format_spec == "d":
            return str(value)
        if "|" in format_spec:
            return self._plural(format_spec.split("|"), float(value)).replace(
                "#", numbers.amount(float(value), self.lang)
            )
        return _NUMBER_FORMATS[format_spec](float(value), self.lang)

    def _plural(self, forms: list[str], value: float) -> str:
        # After a fraction Russian has the genitive singular, which where the plurals agree is the first form.
        if self.lang == "ru" and "," in numbers.amount(value, self.lang):
            return forms[3] if len(forms) > 3 else forms[0 if forms[1] == forms[2] else 1]
        return forms[numbers.plural_form(value, self.lang)]

    def _quote(self, text: str) -> str:
        if len(text) > _LONGEST_QUOTATION:
            half = _LONGEST_QUOTATION // 2
            text = f"{text[:half]}…{text[-half + 1 :]}"
        return _QUOTES[self.lang].format(printable(text))

    def _list(self, items: list[Any] | tuple[Any, ...], format_spec: str) -> str:
        if "/" in format_spec:
            one, several = format_spec.split("/")
            return one if len(items) == 1 else several
        if format_spec == "all":
            return ", ".join(self.format_field(item, "") for item in items)
        shown = ", ".join(self.format_field(item, format_spec) for item in items[:LONGEST_LIST])
        rest = len(items) - LONGEST_LIST
        return shown if rest <= 0 else Message("report.and_more", shown=shown, rest=rest).text(self.lang)
