"""The command that a question suggests: tried out first, and spelt as the user's own shell takes it."""

import re
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence

from tallymark.core.errors import BLANK, TallymarkError, spelled_out
from tallymark.core.options import flag
from tallymark.data.files import STANDARD_INPUT, expanded, files_named

# Input up to this many bytes is read again, to try a command before it is suggested.
_LARGEST_TRIED = 5 * 10**6
_MOST_QUESTIONS = 5


def working_example(
    arguments: Sequence[str], retry: Mapping[str, object], lang: str, attempt: Callable[[Sequence[str]], object]
) -> list[str] | None:
    """The arguments with an answer to this question and to those that would follow it. None if they would fail."""
    for _ in range(_MOST_QUESTIONS):
        arguments = with_options(arguments, spelled_out(retry, lang))
        if BLANK in retry.values() or not _is_quick_to_try(arguments):
            return arguments
        try:
            attempt(arguments)
        except TallymarkError as error:
            if not (retry := error.retry):
                break
        else:
            return arguments
    return None


def as_typed(arguments: Sequence[str], platform: str | None = None) -> str:
    """`platform` is that of the person who will type it, as `sys.platform` would name it."""
    return " ".join(_quoted(word, platform or sys.platform) for word in ["tallymark", *arguments])


def with_options(arguments: Sequence[str], options: Mapping[str, object]) -> list[str]:
    """These take the place of any of the same names. True is a switch, and None takes an option away."""
    replaced = {flag(name) for name, value in options.items() if value is not True}
    words, is_value = [], False
    for argument in arguments:
        if not is_value and argument.partition("=")[0] not in replaced:
            words.append(argument)
        is_value = not is_value and argument in replaced
    for name, value in options.items():
        if value is True:
            words.append(flag(name))
        elif value is not None:
            for each in value if isinstance(value, list) else [value]:
                words += [flag(name), str(each)]
    return words


def _is_quick_to_try(arguments: Sequence[str]) -> bool:
    """A pipe gives its bytes only once."""
    values = [word.partition("=")[2] if word.startswith("--") else word for word in arguments]
    try:
        paths = [path for value in values if value for path in map(expanded, files_named(value)) if path.exists()]
        size = sum(path.stat().st_size for path in paths)
    except (OSError, ValueError):
        return False
    return STANDARD_INPUT not in values and size <= _LARGEST_TRIED and all(path.is_file() for path in paths)


def _quoted(word: str, platform: str) -> str:
    if platform == "win32":
        # Double quotes are the kind that cmd and PowerShell share. PowerShell would split a bare word at a comma.
        return word if re.fullmatch(r"[\w./\\=:-]+", word) else '"{}"'.format(word.replace('"', '""'))
    return word if re.fullmatch(r"[\w./=,:-]+", word) else shlex.quote(word)
