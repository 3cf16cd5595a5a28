"""Output files: written whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from tallymark.core.errors import FileError
from tallymark.data.files import Identity, expanded, identities

EXTENSIONS = (".json", ".md", ".html")


class Streamed(NamedTuple):
    """Content that is too large to be held, and writes itself."""

    write: Callable[[IO[bytes]], None]


Contents = Mapping[str, Callable[[], str | bytes | Streamed]]


def check_outputs(names: Iterable[str], inputs: set[Identity], extensions: Sequence[str] = EXTENSIONS) -> None:
    for name in names:
        if os.path.isfile(expanded(name)) and identities(name) & inputs:  # noqa: PTH113
            raise FileError("output_is_input", file=name)
        if Path(name).suffix.lower() not in extensions:
            raise FileError("unknown_extension", file=name, extensions=extensions)
        # Unlike Path's own tests, these answer False for a name that cannot be looked up.
        if os.path.isdir(expanded(name)):  # noqa: PTH112
            raise FileError("folder_for_file", file=name)
        if not os.path.isdir(expanded(name).parent):  # noqa: PTH112
            raise FileError("no_output_folder", file=name)


def write_outputs(names: Sequence[str], contents: Contents, inputs: set[Identity]) -> None:
    """`contents` makes the content for each extension. No file is replaced until all are written."""
    check_outputs(names, inputs, list(contents))
    drafts: list[tuple[str, Path, Path]] = []
    try:
        for name in names:
            target = expanded(name).resolve()
            draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
            drafts.append((name, draft, target))
            content = contents[Path(name).suffix.lower()]()
            if isinstance(content, Streamed):
                with draft.open("wb") as file:
                    content.write(file)
            elif isinstance(content, bytes):
                draft.write_bytes(content)
            else:
                draft.write_text(content, encoding="utf-8", errors="backslashreplace")
            if target.exists():
                shutil.copymode(target, draft)
        for name, draft, target in drafts:  # noqa: B007 - the message below names it
            draft.replace(target)
    except OSError as error:
        raise FileError("cannot_write", file=name, cause=error.strerror or str(error)) from None
    finally:
        for _, draft, _ in drafts:
            with suppress(OSError):
                draft.unlink()


def remove_junit(names: Iterable[str]) -> None:
    """Only a file that is JUnit is removed: a slip in the arguments must not cost the user any other."""
    for path in map(expanded, names):
        with suppress(OSError, ValueError):
            if path.suffix.lower() == ".xml" and path.is_file():
                with path.open("rb") as file:
                    is_junit = b"<testsuite" in file.read(1000)
                if is_junit:
                    path.resolve().unlink()
