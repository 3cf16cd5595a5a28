"""The `tallymark` command."""

import io
import re
import shlex
import signal
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import NoReturn

import click

from tallymark.cli.commands import build_commands
from tallymark.cli.usage import usage_error
from tallymark.errors import TallymarkError
from tallymark.options import flag
from tallymark.text import Message, choose_language, printable

BAD_INPUT = 2
INTERRUPTED = 130


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        # Otherwise Windows writes to a pipe or a file in a code page that lacks ≈ or Cyrillic.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # A job's scheduler stops it with this signal, and its temporary files must go as on Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Run one command and give its exit status."""
    lang = choose_language(_asked_language(arguments))
    try:
        try:
            status = build_commands(lang).main(arguments or ["--help"], "tallymark", standalone_mode=False)
        except click.UsageError as error:
            raise usage_error(error) from None
    except TallymarkError as error:
        click.echo(_explained(error, arguments, lang), err=True)
        return BAD_INPUT
    except click.Abort:
        return INTERRUPTED
    return int(status or 0)


def _asked_language(arguments: Sequence[str]) -> str | None:
    """Help and usage errors need the language before the arguments are parsed."""
    for argument, following in pairwise([*arguments, ""]):
        if argument.partition("=")[0] == "--lang":
            return argument.partition("=")[2] or following
    return None


def _explained(error: TallymarkError, arguments: Sequence[str], lang: str) -> str:
    text = error.message.text(lang)
    if not error.retry:
        return text
    words = ["tallymark", *arguments, *(word for name, value in error.retry.items() for word in (flag(name), value))]
    command = " ".join(word if re.fullmatch(r"[\w./=,:-]+", word) else shlex.quote(word) for word in words)
    return f"{text}\n{Message('errors.retry_command').text(lang)}\n  {printable(command)}"
