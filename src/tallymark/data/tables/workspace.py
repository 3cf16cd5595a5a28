"""What the files of one evaluation share: a scratch folder and a DuckDB connection, each made on first use."""

from __future__ import annotations

import errno
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tallymark.core.errors import FileError

if TYPE_CHECKING:
    import duckdb

_LEAST_FOR_DUCKDB = 250 * 10**6
# A full disk, a user's quota, and a limit on the size of one file.
OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Workspace:
    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._numbers = count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._cleanup.close()
        # This is how DuckDB reports Ctrl-C.
        if isinstance(error, RuntimeError) and str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        if isinstance(error, OSError) and error.errno in OUT_OF_ROOM:
            wording = "file_size_limit" if error.errno == errno.EFBIG else None
            raise FileError("disk_full", wording=wording, folder=tempfile.gettempdir()) from None

    def keep_within(self, memory: int) -> None:
        """DuckDB would otherwise keep what it has read, up to most of the machine's memory."""
        if not self.has_duckdb:
            return
        self.connection.execute("SET enable_external_file_cache = false")
        self.connection.execute(f"SET memory_limit = '{max(memory // 2, _LEAST_FOR_DUCKDB)}B'")

    def on_exit(self, clean_up: Callable[[], None]) -> None:
        self._cleanup.callback(clean_up)

    def new_name(self) -> str:
        return f"part{next(self._numbers)}"

    def new_path(self) -> Path:
        return self._folder / self.new_name()

    @cached_property
    def has_duckdb(self) -> bool:
        """A browser has none. The standard library then reads text files, and reads them whole."""
        try:
            import duckdb  # noqa: F401
        except ImportError:
            return False
        return True

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        # Arrays, sheets and matrices do without it.
        import duckdb

        settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        connection = duckdb.connect(config={**settings, "temp_directory": str(self.new_path())})
        self._cleanup.callback(connection.close)
        connection.execute("SET enable_progress_bar = false")
        return connection

    @cached_property
    def _folder(self) -> Path:
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tallymark-")))
