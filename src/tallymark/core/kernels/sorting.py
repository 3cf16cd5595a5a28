"""Sorting floats, also on processors where NumPy's own sort is slow.

NumPy's AVX-512 quicksort stores with an instruction that AMD's Zen 4 runs in microcode, and takes six times as long
there as its AVX2 one. A library cannot choose between them. Its radix sort and its networks for short rows are not
affected, so there the values are put nearly in order by the first, and finished by the second.
"""

import math
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.parallel import in_blocks, on_all_cores

_KEYS = 1 << 16
# NumPy sorts a row of up to this many without the slow instruction.
_ROW = 256
# Under the first, the extra steps cost more than they save. Up to the second, a line fits the cache.
_FEWEST, _MOST_AT_ONCE = 1 << 12, 1 << 17
_DEALT_AT_ONCE = 1 << 16
_SAMPLE = 1 << 12


def suits_keys(lines: Floats) -> bool:
    return lines.shape[1] >= _FEWEST and lines.dtype in (np.float32, np.float64) and _keys_are_quicker()


def sort_lines(values: Floats) -> None:
    """Sorts each line of a matrix in place. There must be no NaN."""
    if suits_keys(values):
        for line in values:
            sort_by_keys(line)
    else:
        values.sort(axis=1)


def sorted_with_weights(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each line of a matrix in order, and its weights in the same order. There must be no NaN."""
    weights = np.broadcast_to(weights, values.shape)
    if values.shape[1] < _FEWEST:
        order: Integers = values.argsort(axis=1)
        return np.take_along_axis(values, order, 1), np.take_along_axis(weights, order, 1)
    ordered, matching = np.empty(values.shape, values.dtype), np.empty(values.shape, weights.dtype)
    for index, line in enumerate(values):
        order = nearly_in_order(line)
        nearly = line.take(order)
        # A stable sort is quick where few values are out of place.
        mending = nearly.argsort(kind="stable")
        nearly.take(mending, out=ordered[index], mode="wrap")
        del nearly
        weights[index].take(order.take(mending), out=matching[index], mode="wrap")
    return ordered, matching


def nearly_in_order(values: Floats) -> Integers:
    """An argsort at the speed of a plain sort: each value carries its place in its own last bits, which it loses."""
    # With other bits, an infinity would be NaN.
    tagged = values.astype(np.float64)
    tagged.clip(-sys.float_info.max, sys.float_info.max, out=tagged)
    bits, last_bits = tagged.view(np.int64), (1 << len(values).bit_length()) - 1
    bits &= ~last_bits
    bits |= np.arange(len(values))
    sort_lines(tagged[None])
    bits &= last_bits
    return bits


@cache
def _keys_are_quicker() -> bool:
    """A race of a few milliseconds, once in a process. The winner changes no result."""
    scattered = np.arange(4 * _FEWEST) * math.pi % 1
    best: dict[Callable[[Floats], None], float] = dict.fromkeys((sort_by_keys, np.ndarray.sort), math.inf)
    for sort in [*best] * 3:
        values, start = scattered.copy(), time.perf_counter()
        sort(values)
        best[sort] = min(best[sort], time.perf_counter() - start)
    # Keys must win clearly, since a long line is also dealt into ranges first.
    return 1.4 * best[sort_by_keys] < best[np.ndarray.sort]


def sort_by_keys(values: Floats) -> None:
    """In place."""
    if len(values) > _MOST_AT_ONCE:
        sort_in_groups(values, None, [values])
    elif len(values) < _FEWEST:
        values.sort()
    elif (lowest := float(values.min())) < (highest := float(values.max())):
        values[:] = values.take(_keys(values, lowest, highest).argsort(kind="stable"), mode="wrap")
        # Only values with one key are now out of order. Overlapping rows settle up to half a row of them.
        for start in (0, _ROW // 2):
            whole = (len(values) - start) // _ROW * _ROW
            values[start : start + whole].reshape(-1, _ROW).sort()
            values[start + whole :].sort()
        if (values[1:] < values[:-1]).any():
            values.sort()


def _keys(values: Floats, lowest: float, highest: float) -> Integers:
    """Whole numbers that never fall as the values rise. The values must lie within the two ends."""
    scale = (_KEYS - 1) / (highest - lowest) if lowest < highest else 0
    if not 0 < scale < math.inf:
        return np.zeros(len(values), np.uint16)
    shifted = np.subtract(values, lowest, dtype=np.float64)
    shifted *= scale
    return shifted.astype(np.uint16)


def sort_in_groups(values: Floats, groups: Integers | None, into: Sequence[Floats]) -> None:
    """Fills each of `into` with its group's values, in order. `groups` holds each value's place among a few.

    The values are dealt into ranges that fit the cache, and each range is sorted by itself.
    """
    count = min(255 // len(into), 3 * len(values) // _MOST_AT_ONCE + 1)
    ends, range_of_key = _even_ranges(values, count)
    dealt, numbers = np.empty(len(values), values.dtype), np.arange(count * len(into) + 1, dtype=np.uint8)

    def deal(rows: slice) -> Integers:
        ranges = range_of_key.take(_keys(values[rows].clip(*ends, out=dealt[rows]), *ends), mode="wrap")
        if groups is not None:
            ranges += groups[rows].astype(np.uint8) * np.uint8(count)
        order = ranges.argsort(kind="stable")
        # In its default mode, `take` would write through a buffer.
        values[rows].take(order, out=dealt[rows], mode="wrap")
        return ranges.searchsorted(numbers, sorter=order)

    # Where each range starts in each block, in the sorted whole, and in the dealt values.
    edges = np.array(in_blocks(deal, len(values), _DEALT_AT_ONCE)).T
    starts = edges.sum(axis=1)
    edges += np.arange(0, len(values), _DEALT_AT_ONCE)

    def finish(index: int) -> None:
        part = into[index // count][slice(*starts[index : index + 2] - starts[index - index % count])]
        np.concatenate([dealt[start:stop] for start, stop in edges[index : index + 2].T.tolist()], out=part)
        # Where dealing did little, doing it again might never end.
        if len(part) > 0.9 * len(values):
            part.sort()
        else:
            sort_by_keys(part)

    on_all_cores(finish, range(count * len(into)), len(values))


def _even_ranges(values: Floats, count: int) -> tuple[tuple[float, float], NDArray[np.uint8]]:
    """The ends of the keys' scale, and for each key one of `count` ranges that share a sample about equally."""
    sample = values[:: len(values) // _SAMPLE + 1]
    sample = sample[np.isfinite(sample)]
    ends = (float(sample.min()), float(sample.max())) if len(sample) else (0.0, 0.0)
    in_sample = np.bincount(_keys(sample, *ends), minlength=_KEYS)
    return ends, ((in_sample.cumsum() - in_sample // 2) * count // (len(sample) + 1)).astype(np.uint8)
