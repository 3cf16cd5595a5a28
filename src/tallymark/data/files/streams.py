"""What gives its content only once is kept in a temporary file: standard input, a pipe, or a caller's open file."""

import io
import os
import shutil
import weakref
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from tallymark.core.errors import FileError
from tallymark.core.text import Message
from tallymark.data.tables.workspace import OUT_OF_ROOM, Workspace


class Spooled(str):
    """The name of an open file whose content was kept. It goes wherever a path does, and the copy lasts as it does."""

    heading: Message
    path: Path
    # It gave text, so the copy is in UTF-8 whatever the file itself was in.
    is_text: bool
    # Of the file on disk behind it, if there is one.
    status: os.stat_result | None = None


def is_open_file(given: object) -> bool:
    return not isinstance(given, os.PathLike) and callable(getattr(given, "read", None))


def spooled(file: Any, earlier: Collection[Spooled]) -> Spooled:
    """It is read from where it stands, and put back there if it can be. `earlier` are the call's other open files."""
    own_name, number = getattr(file, "name", None), len(earlier) + 1
    if isinstance(own_name, str) and own_name:
        # Two uploads from different folders may share a name.
        name = Spooled(f"{own_name} ({number})" if own_name in earlier else own_name)
        name.heading = Message("places.file", name=str(name))
    else:
        name = Spooled(f"<file {number}>")
        name.heading = Message("places.another_open_file", number=number) if earlier else Message("places.open_file")
    with suppress(AttributeError, OSError, ValueError):
        if (status := os.fstat(file.fileno())).st_nlink:
            name.status = status
    with ExitStack() as cleanup:
        name.path = cleanup.enter_context(Workspace()).new_path()
        try:
            with _put_back(file):
                name.is_text = spool(file, name.path)
        except (OSError, TypeError, ValueError) as error:
            raise unreadable(name.heading, error) from None
        weakref.finalize(name, cleanup.pop_all().close)
    return name


def spool(file: Any, path: Path) -> bool:
    """Gives whether the file gave text and not bytes."""
    if not isinstance(file, io.IOBase):
        # The `read` of an upload may take no size.
        content = file.read()
        file = io.StringIO(content, newline="") if isinstance(content, str) else io.BytesIO(content)
    is_text = isinstance(file.read(0), str)
    with path.open("w", encoding="utf-8", newline="") if is_text else path.open("wb") as kept:
        shutil.copyfileobj(file, kept)
    return is_text


def unreadable(title: Message, error: Exception) -> Exception:
    """A full disk is left to the workspace, which names the folder."""
    if getattr(error, "errno", None) in OUT_OF_ROOM:
        return error
    return FileError("unreadable_file", file=title, cause=getattr(error, "strerror", None) or str(error))


@contextmanager
def _put_back(file: Any) -> Iterator[None]:
    start = None
    with suppress(AttributeError, OSError):
        start = file.tell()
    yield
    if start is not None:
        with suppress(AttributeError, OSError):
            file.seek(start)
