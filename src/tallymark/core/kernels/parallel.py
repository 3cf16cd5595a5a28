"""Work on all cores. NumPy releases the interpreter lock, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

# Small enough for a block's temporary arrays to stay in the cache. It does not depend on the number of cores,
# so sums are added in the same order on every machine.
BLOCK = 1 << 16

# Until a larger array has been freed, glibc returns each block's temporary arrays to the system, and fetching them
# again costs several times the arithmetic. This one is never touched, so it takes no memory.
np.empty(32 * BLOCK)


def blocks(length: int, size: int | None = None) -> list[slice]:
    size = size or BLOCK
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
    """`work` on each item, in order. Few `rows` in all are not worth starting threads for."""
    if rows <= BLOCK or len(items) < 2 or (cores := _cores()) < 2:
        return [work(item) for item in items]
    results: dict[int, Result] = {}
    waiting = deque(enumerate(items))

    # A task for each thread, since one for each item costs as much as a light block's work.
    def work_through() -> None:
        try:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                results[index] = work(item)
        finally:
            # After an error or Ctrl-C, the other threads stop too.
            waiting.clear()

    # A pool for each call: one kept between calls would hang in a forked process.
    with ThreadPoolExecutor(cores - 1) as pool:
        helpers = [pool.submit(work_through) for _ in range(min(cores, len(items)) - 1)]
        work_through()
    for helper in helpers:
        helper.result()
    return [results[index] for index in range(len(items))]


def in_blocks(work: Callable[[slice], Result], length: int, size: int | None = None) -> list[Result]:
    return on_all_cores(work, blocks(length, size), length)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
