"""Count the pairs of a positive and a negative that are in the right order, with one sort and no search.

This is the Mann–Whitney statistic, which comes from the sum of the positives' ranks. The bits of a float that is not
negative rise with its value, and its sign bit is spare. So each score is shifted left by one bit, which loses nothing,
and carries its row's class in its last bit through a plain sort.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Mask
from tallymark.core.kernels.parallel import BLOCK, in_blocks, on_all_cores
from tallymark.core.kernels.sorting import sort_by_keys, suits_keys

_Keys = NDArray[np.unsignedinteger[Any]]


def can_count_pairs(scores: NDArray[Any]) -> bool:
    if scores.dtype not in (np.float32, np.float64):
        return False
    if not suits_keys(scores[np.newaxis]):
        return bool(scores.min() >= 0)
    # The other way of sorting takes floats. Within these limits, the shifted bits are those of an ordinary one.
    return bool(scores.min() >= np.finfo(scores.dtype).smallest_normal and scores.max() <= 1)


def right_pairs(is_positive: Mask, scores: Floats) -> float:
    """A tied pair counts as half. The scores must pass `can_count_pairs`."""
    keys = _sorted_keys(is_positive, scores)

    def count(rows: slice) -> tuple[int, int, int]:
        # The block takes in the next key too, so that a tie across its edge is seen.
        block = keys[rows.start : rows.stop + 1]
        ranks = np.flatnonzero((keys[rows].astype(np.uint8) & 1).view(bool))
        # Among equal scores the negatives come first. Here the last of them meets the first positive.
        meetings = np.flatnonzero((block[:-1] ^ block[1:]) == 1) + rows.start
        negatives = meetings + 1 - keys.searchsorted(keys[meetings], "left")
        positives = keys.searchsorted(keys[meetings + 1], "right") - meetings - 1
        return len(ranks), int(ranks.sum()) + rows.start * len(ranks), int((negatives * positives).sum())

    positives, rank_sum, tied_pairs = map(sum, zip(*in_blocks(count, len(keys)), strict=True))
    # A positive's rank counts the rows under it, among which are other positives and the negatives that it ties with.
    return rank_sum - positives * (positives - 1) // 2 - tied_pairs / 2


def _sorted_keys(is_positive: Mask, scores: Floats) -> _Keys:
    bits = scores.view(f"u{scores.itemsize}")
    keys = np.empty(len(bits), bits.dtype)

    def fill(rows: slice) -> None:
        # The shift also makes −0 equal to 0.
        np.left_shift(bits[rows], 1, out=keys[rows])
        keys[rows] |= is_positive[rows]

    in_blocks(fill, len(keys))
    if suits_keys(scores[np.newaxis]):
        sort_by_keys(keys.view(scores.dtype))
    elif len(keys) <= BLOCK:
        keys.sort()
    else:
        # The two halves can then be sorted side by side.
        middle = len(keys) // 2
        keys.partition(middle)
        on_all_cores(np.ndarray.sort, [keys[:middle], keys[middle:]], len(keys))
    return keys
