"""The standard streams: their encoding, whether they show colour, and what happens when they close."""

import codecs
import io
import json
import os
import shutil
import sys
from contextlib import suppress
from typing import Any

import click

from tallymark.core.errors import FileError
from tallymark.core.text import Message
from tallymark.output.terminal import WIDTH

_NARROWEST, _WIDEST = 60, 110
# What stands for our own signs in a code page that lacks them. Each takes one cell, so that tables stay aligned.
_PLAIN_SIGNS = dict(zip("≈−–—→↑↓►▼×·■●━┃┏┛█✓✗«»…∅\xa0", '~--->^v>vx*#o-|++#+x"".? ', strict=True))
_PLAIN_SIGNS_HANDLER = "tallymark-plain-signs"
# Windows' ENABLE_VIRTUAL_TERMINAL_PROCESSING.
_ESCAPE_CODES = 4


def prepare_streams() -> None:
    codecs.register_error(_PLAIN_SIGNS_HANDLER, _plain_sign)
    # Left alone, Windows writes to a pipe in a code page that may lack Cyrillic. The user's own choice stands.
    is_chosen = os.environ.get("PYTHONIOENCODING", "").partition(":")[0]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors=_PLAIN_SIGNS_HANDLER)


def show(text: str) -> None:
    try:
        click.echo(text.rstrip("\n"))
    except OSError as error:
        # Closed, lest Python try the same bytes again on its way out.
        with suppress(OSError):
            sys.stdout.close()
        # A reader that has seen enough, as `head` has, changes neither the work nor its exit status.
        if not isinstance(error, BrokenPipeError):
            output = Message("places.standard_output")
            raise FileError("cannot_write", file=output, cause=str(error.strerror)) from None


def show_json(document: dict[str, Any]) -> None:
    """In ASCII, unless a person is reading: a program then gets the same text whatever code page it assumes."""
    is_for_person = sys.stdout.isatty() and sys.stdout.encoding.lower() == "utf-8"
    show(json.dumps(document, ensure_ascii=not is_for_person, allow_nan=False, indent=2))


def show_error(text: str) -> None:
    try:
        click.echo(text, err=True)
    except OSError:
        with suppress(OSError):
            sys.stderr.close()


def screen() -> dict[str, Any]:
    """The width of the text, and whether it has colour."""
    if not sys.stdout.isatty():
        return {"width": WIDTH}
    columns = shutil.get_terminal_size().columns
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return {"width": min(max(columns, _NARROWEST), _WIDEST), "colour": not plain and _takes_escape_codes()}


def _takes_escape_codes() -> bool:
    """The classic console of Windows prints them as text until it is told otherwise, and old ones cannot be told."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel, mode = ctypes.windll.kernel32, ctypes.c_ulong()
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdout.fileno()))
        is_console = kernel.GetConsoleMode(handle, ctypes.byref(mode))
        return bool(is_console and kernel.SetConsoleMode(handle, mode.value | _ESCAPE_CODES))
    return True


def _plain_sign(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    sign = error.object[error.start]
    return _PLAIN_SIGNS.get(sign) or sign.encode("ascii", "backslashreplace").decode(), error.start + 1
