"""Notice that a file was changed or replaced while it was being read, so that two versions are never blended."""

import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tallymark.core.errors import DataError
from tallymark.core.text import Message


class _Status(NamedTuple):
    device: int
    inode: int
    size: int
    modified_ns: int
    # A program can set the time of modification back, but not this one.
    changed_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "_Status":
        return cls(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@dataclass(frozen=True)
class Stamp:
    """What a file was like when it was opened. It can be sent to a worker that opens the file for itself."""

    path: str
    title: Message
    status: _Status
    machine: str
    taken_ns: int

    @classmethod
    def of(cls, path: Path, title: Message) -> "Stamp":
        return cls(str(path.absolute()), title, _Status.of(path.stat()), platform.node(), time.time_ns())

    def check(self) -> None:
        try:
            is_same = self._fits(_Status.of(Path(self.path).stat()))
        except OSError:
            if self.machine != platform.node():
                # This machine may never have had the file, which its reader will say.
                return
            is_same = False
        if not is_same:
            raise DataError("input_changed", wording="file_changed", file=self.title) from None

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Put this around each read. A file that is half written may also look broken, and the change is the cause."""
        self.check()
        try:
            yield
        except Exception:
            self.check()
            raise
        self.check()

    def _fits(self, now: _Status) -> bool:
        if self.machine == platform.node():
            return now == self.status
        # Another machine numbers a shared disk in its own way, or has a copy that was made beforehand.
        is_untouched = now.changed_ns == self.status.changed_ns or now.changed_ns < self.taken_ns
        return now.size == self.status.size and is_untouched
