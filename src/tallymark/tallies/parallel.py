"""Work on all cores. NumPy releases the interpreter lock, so threads are enough."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Small enough for a block's temporary arrays to stay in the cache. It does not depend on the number of cores,
# so sums are added in the same order on every machine.
BLOCK = 1 << 16


def blocks(length: int, size: int | None = None) -> list[slice]:
    size = size or BLOCK
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
    """`work` on each item, in order. Few `rows` in all are not worth starting threads for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if rows <= BLOCK or min(cores, len(items)) < 2:
        return [work(item) for item in items]
    # A pool for each call: one kept between calls would hang in a forked process.
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(work, items))


def in_blocks(work: Callable[[slice], Result], length: int, size: int | None = None) -> list[Result]:
    return on_all_cores(work, blocks(length, size), length)
