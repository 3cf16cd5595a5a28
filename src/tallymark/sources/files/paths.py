"""From a name to a file that can be read more than once."""

import difflib
import glob
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from tallymark.errors import FileError, OptionError
from tallymark.sources.files.request import Request, Saved
from tallymark.text import Message

STANDARD_INPUT = "-"
# A device and an inode: the same for a file under any of its names and links.
Identity = tuple[int, int]


def expanded(name: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises on a name such as "~draft.csv"


def files_named(name: str) -> list[str]:
    """A file's own name wins over a pattern. Hidden files, and markers such as _SUCCESS, are not data."""
    path = expanded(name)
    if name and os.path.isdir(path):  # noqa: PTH112 - Path's own raises on a name that is too long
        inside = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
        found = [os.path.join(name, each) for each in inside if not any(part[0] in "._" for part in each.parts)]  # noqa: PTH118
    elif {*"*?["} & {*name} and not os.path.lexists(path):
        found = [each for match in glob.glob(str(path), recursive=True) for each in files_named(match)]  # noqa: PTH207
    else:
        return [name]
    return sorted(set(found)) or [name]


def identities(*inputs: object) -> set[Identity]:
    """Of those inputs that are files, or lists of files."""
    found = set()
    for name in inputs:
        if isinstance(name, list | tuple):
            found |= identities(*(item for item in name if isinstance(item, str | os.PathLike)))
        elif isinstance(name, str | os.PathLike):
            with suppress(OSError, ValueError):
                for each in files_named(os.fspath(name)):
                    status = os.fstat(0) if each == STANDARD_INPUT else expanded(each).stat()
                    found.add((status.st_dev, status.st_ino))
    return found


def locate(name: str, request: Request) -> Saved:
    if not name or (name == STANDARD_INPUT and sys.stdin is None):
        raise OptionError("no_input")
    title = Message("places.standard_input") if name == STANDARD_INPUT else Message("places.file", name=name)
    try:
        path = _rereadable(name, request)
        path.open("rb").close()
    except FileNotFoundError:
        raise _no_such_file(name) from None
    except IsADirectoryError:
        raise FileError("folder_for_file", wording="empty_folder", file=title) from None
    except (OSError, ValueError) as error:
        raise FileError("unreadable_file", file=title, cause=getattr(error, "strerror", None) or str(error)) from None
    return Saved(name, title, path, request)


def _rereadable(name: str, request: Request) -> Path:
    """A pipe gives its bytes only once, so they are kept in a file."""
    path = expanded(name)
    if name != STANDARD_INPUT and path.is_file():
        return path.resolve()
    spool = request.workspace.new_path()
    with spool.open("wb") as kept:
        if name == STANDARD_INPUT:
            shutil.copyfileobj(sys.stdin.buffer, kept)
        else:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, kept)
    return spool


def _no_such_file(name: str) -> FileError:
    path = Path(name)
    neighbours = [entry.name for entry in path.parent.glob("*")]
    if nearest := difflib.get_close_matches(path.name, neighbours, n=1):
        return FileError("no_such_file_near", file=name, nearest=str(path.with_name(nearest[0])))
    return FileError("no_such_file", file=name)
