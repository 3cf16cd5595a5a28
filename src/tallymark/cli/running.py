"""One run of the command, from its arguments to its exit status."""

from collections.abc import Sequence
from itertools import pairwise

import click

from tallymark.cli.commands import BAD_INPUT, TRIAL, build_commands
from tallymark.cli.console import show_error
from tallymark.cli.examples import as_typed, working_example
from tallymark.cli.usage import usage_error
from tallymark.core.errors import TallymarkError
from tallymark.core.text import Message, choose_language, printable
from tallymark.output.files import remove_junit

INTERRUPTED = 130


def run_command(arguments: Sequence[str]) -> int:
    lang = choose_language(next(iter(_values_of(arguments, "--lang")), None))
    if "gate" in arguments and not {"-h", "--help"} & set(arguments):
        # However this run ends, CI must not show an earlier run's verdict as this one's.
        remove_junit(_values_of(arguments, "-o") + _values_of(arguments, "--output"))
    try:
        try:
            return _invoke(arguments or ["--help"], lang)
        except TallymarkError as error:
            show_error(_explained(error, arguments, lang))
            return BAD_INPUT
    except click.Abort:
        return INTERRUPTED


def _invoke(arguments: Sequence[str], lang: str, mode: str | None = None) -> int:
    try:
        return int(build_commands(lang).main(arguments, "tallymark", standalone_mode=False, obj=mode) or 0)
    except click.UsageError as error:
        raise usage_error(error) from None


def _values_of(arguments: Sequence[str], option: str) -> list[str]:
    """An option's values, for what has to be known even where the arguments cannot be parsed."""
    joined = f"{option}=" if option.startswith("--") else option
    return [
        following if argument == option else argument.removeprefix(joined)
        for argument, following in pairwise([*arguments, ""])
        if argument == option or argument.startswith(joined)
    ]


def _explained(error: TallymarkError, arguments: Sequence[str], lang: str) -> str:
    text = error.message.text(lang)
    example = error.retry and working_example(arguments, error.retry, lang, lambda other: _invoke(other, lang, TRIAL))
    if not example:
        return text
    return f"{text}\n{Message('errors.retry_command').text(lang)}\n  {printable(as_typed(example))}"
