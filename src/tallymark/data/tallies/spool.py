"""A tally's own copy of its blocks: in memory while they are small, and past that in a temporary file.

The file has no name. So nothing else can change or delete it, not even a forked child as it exits, and the system
frees it when the last process that has it open lets go.
"""

import mmap
import pickle
import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from tallymark.core.batch import Batch
from tallymark.data.tallies.stored import Block

# Only a tally larger than this keeps a file open, so a program may hold thousands of small ones.
MOST_BYTES_HELD = 16 * 10**6


def own_blocks(batches: Iterable[Batch]) -> list[Block]:
    blocks, size, spool = [], 0, None
    for batch in batches:
        content = pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)
        size += len(content)
        if size <= MOST_BYTES_HELD:
            blocks.append(Block.of(batch))
        else:
            spool = spool or _Spool()
            blocks.append(Block(len(batch), _Spooled(spool, spool.append(content), len(content))))
    return blocks


class _Spool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="tallymark-")  # noqa: SIM115 - it stays open as long as its blocks last
        weakref.finalize(self, self._file.close)

    def append(self, content: bytes) -> int:
        """Gives the offset at which it was written."""
        offset = self._file.tell()
        self._file.write(content)
        self._file.flush()
        return offset

    def read(self, offset: int, length: int) -> bytes:
        # Threads and forked processes share the file's position, which a memory map does not use.
        lead = offset % mmap.ALLOCATIONGRANULARITY
        with mmap.mmap(self._file.fileno(), lead + length, access=mmap.ACCESS_READ, offset=offset - lead) as mapped:
            return mapped[lead:]


@dataclass(frozen=True, eq=False)
class _Spooled:
    spool: _Spool
    offset: int
    length: int

    def __call__(self) -> Batch:
        batch: Batch = pickle.loads(self.spool.read(self.offset, self.length))
        return batch

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the rows themselves, since it may be loaded anywhere and at any time."""
        return _held, (self(),)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The rows never change, so copies can share them."""
        return self


def _held(batch: Batch) -> object:
    return Block.of(batch).load
