"""From a name to a file that can be read more than once."""

import difflib
import glob
import os
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from tallymark.core.errors import FileError, OptionError
from tallymark.core.text import Message
from tallymark.data.files.request import Request, Saved
from tallymark.data.files.stamp import Stamp
from tallymark.data.files.streams import Spooled, spool, unreadable

STANDARD_INPUT = "-"
# A device and an inode, which are the same for a file under any of its names and links; or else its real path.
Identity = tuple[int, int] | str
# Hidden files, markers such as _SUCCESS, the lock file of an open workbook, and what Windows keeps about a folder.
_NOT_DATA = re.compile(r"(?is)[._].*|~\$.*|desktop\.ini|(?:eh)?thumbs\.db")
# For each format that keeps old files beside the current ones: what marks its folder, and its name in Spark.
_VERSIONED_TABLES = {
    "Delta Lake": ("_delta_log", "delta"),
    "Apache Iceberg": ("metadata/*.metadata.json*", "iceberg"),
    "Apache Hudi": (".hoodie", "hudi"),
}


def expanded(name: str | os.PathLike[str]) -> Path:
    if isinstance(name, Spooled):
        return name.path
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises on a name such as "~draft.csv"


def title_of(name: str) -> Message:
    if isinstance(name, Spooled):
        return name.heading
    return Message("places.standard_input") if name == STANDARD_INPUT else Message("places.file", name=name)


def files_named(name: str) -> list[str]:
    """A file's own name wins over a pattern."""
    path = expanded(name)
    if name and os.path.isdir(path):  # noqa: PTH112 - Path's own raises on a name that is too long
        inside = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
        found = [os.path.join(name, each) for each in inside if not any(map(_NOT_DATA.fullmatch, each.parts))]  # noqa: PTH118
    elif {*"*?["} & {*name} and not os.path.lexists(path):
        matches = [match for match in glob.glob(str(path), recursive=True) if not _is_litter(match)]  # noqa: PTH207
        found = [each for match in matches for each in files_named(match)]
    else:
        return [name]
    return sorted(set(found)) or [name]


def _is_litter(name: str) -> bool:
    """A pattern may well be meant for names that start with a point or an underscore."""
    last = Path(name).name
    return bool(_NOT_DATA.fullmatch(last)) and last[0] not in "._"


def refuse_versioned_tables(names: Sequence[str]) -> None:
    """These files may be a table's whole folder, one of its partitions, or all that a pattern matched in it."""
    parents = {expanded(name).absolute().parent for name in names if not isinstance(name, Spooled)}
    for folder in sorted({folder for parent in parents for folder in (parent, *parent.parents)}):
        for format, (marker, reader) in _VERSIONED_TABLES.items():
            with suppress(OSError):
                if any(folder.glob(marker)):
                    raise FileError("versioned_table", folder=str(folder), format=format, reader=reader)


def identities(*inputs: object) -> set[Identity]:
    """Of those inputs that are files, or lists of files."""
    found: set[Identity] = set()
    for name in inputs:
        if isinstance(name, list | tuple):
            found |= identities(*(item for item in name if isinstance(item, str | os.PathLike)))
        elif isinstance(name, str | os.PathLike):
            with suppress(OSError, ValueError):
                found.update(map(_identity, files_named(os.fspath(name))))
    return found


def _identity(name: str) -> Identity:
    if isinstance(name, Spooled):
        # Not by the copy's inode, which a file that is saved later may get.
        status = name.status
    else:
        status = os.fstat(0) if name == STANDARD_INPUT else expanded(name).stat()
    # Network drives and cloud folders on Windows may give every file the inode 0.
    return (status.st_dev, status.st_ino) if status and status.st_ino else os.path.normcase(expanded(name).resolve())


def locate(name: str, request: Request) -> Saved:
    if not name or (name == STANDARD_INPUT and sys.stdin is None):
        raise OptionError("no_input")
    title = title_of(name)
    try:
        path = _rereadable(name, request)
        stamp = Stamp.of(path, title)
        path = path.resolve()
        path.open("rb").close()
    except FileNotFoundError:
        raise _no_such_file(name) from None
    except IsADirectoryError:
        raise FileError("folder_for_file", wording="empty_folder", file=title) from None
    except (OSError, ValueError) as error:
        raise unreadable(title, error) from None
    if isinstance(name, Spooled) and name.is_text:
        request = replace(request, encoding="utf-8")
    return Saved(name, title, path, request, stamp)


def _rereadable(name: str, request: Request) -> Path:
    """A pipe gives its bytes only once, so they are kept in a file."""
    path = expanded(name)
    if isinstance(name, Spooled) or (name != STANDARD_INPUT and path.is_file()):
        return path
    kept = request.workspace.new_path()
    with nullcontext(sys.stdin.buffer) if name == STANDARD_INPUT else path.open("rb") as pipe:
        spool(pipe, kept)
    return kept


def _no_such_file(name: str) -> FileError:
    path = Path(name)
    neighbours = [entry.name for entry in path.parent.glob("*")]
    if nearest := difflib.get_close_matches(path.name, neighbours, n=1):
        return FileError("no_such_file_near", file=name, nearest=str(path.with_name(nearest[0])))
    return FileError("no_such_file", file=name)
