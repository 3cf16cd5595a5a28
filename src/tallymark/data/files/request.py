"""What a reader is told about the file that it opens."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.files.stamp import Stamp
from tallymark.data.reading import FileAccount
from tallymark.data.roles.names import SoughtName, folded
from tallymark.data.roles.needed import given_names
from tallymark.data.tables.workspace import Workspace


@dataclass(frozen=True)
class Request:
    # The option that named the file, as in `FileAccount`.
    option: str
    # The columns to look for: the header is the row that names them.
    sought: Sequence[SoughtName]
    sheet: str | None
    encoding: str | None
    delimiter: str | None
    workspace: Workspace
    # The columns that the user named, folded.
    named: frozenset[str]
    has_header: bool

    @classmethod
    def of(cls, options: Options, option: str, sought: Sequence[SoughtName], workspace: Workspace) -> "Request":
        sheet = options.truth_sheet if option == "truth_file" else options.sheet
        named = frozenset(folded(name) for names in given_names(options) for name in names)
        return cls(option, sought, sheet, options.encoding, options.delimiter, workspace, named, not options.no_header)


@dataclass(frozen=True)
class Saved:
    """A file that can be read again and again."""

    name: str
    title: Message
    path: Path
    request: Request
    stamp: Stamp

    def account(self, format: str) -> FileAccount:
        return FileAccount(str(self.name), self.title, format, option=self.request.option, stamp=self.stamp)
