"""Files as people save them, each kind behind the same `Table`."""

from tallymark.data.files.formats import open_file, open_grid
from tallymark.data.files.paths import (
    STANDARD_INPUT,
    Identity,
    expanded,
    files_named,
    identities,
    refuse_versioned_tables,
    title_of,
)
from tallymark.data.files.request import Request

__all__ = [
    "STANDARD_INPUT",
    "Identity",
    "Request",
    "expanded",
    "files_named",
    "identities",
    "open_file",
    "open_grid",
    "refuse_versioned_tables",
    "title_of",
]
