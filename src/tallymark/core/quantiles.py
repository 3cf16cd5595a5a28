"""The values at given shares of the weight, as a fold over ranges."""

import math
from collections.abc import Sequence

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.kernels.parallel import in_blocks
from tallymark.core.ranges import Range

# Weights such as 0.1 + 0.2 against 0.3 divide evenly, though not in floats.
_NOISE = 1e-12
_SAMPLE = 1 << 15


def quantiles_in(shares: Floats, part: Range) -> Floats:
    """For each of the group's shares: the first value at which it is reached, and the first at which it is passed.

    The two differ where the weight divides exactly between two values. A value that is not in this range is infinite,
    so the least over the ranges is the answer.
    """
    (values,), (below,), (above,), (total,) = part.sides, part.below, part.above, part.totals
    # A value's lead is the weight up to it less the weight past it. Summing from both ends keeps a light row's digits.
    targets = (2 * np.minimum(shares[part.group], 1 - 2 * _NOISE) - 1) * total
    found = np.full((len(targets), 2), np.inf)
    first_lead, last_lead = below - values.total - above, below + values.total - above
    is_near = (targets >= first_lead - 4 * _NOISE * total) & (targets <= last_lead + 4 * _NOISE * total)
    if not is_near.any():
        return found
    if values.weights is None:
        exact = (targets - first_lead) / 2 - 1
        ranks = np.stack([np.ceil(exact), np.floor(exact) + 1], axis=1).clip(0).astype(np.int64)
    else:
        values = values.sorted()
        assert values.weights is not None
        past = np.append(np.cumsum(values.weights[:0:-1])[::-1], 0)
        leads = (np.cumsum(values.weights) + below) - (past + above)
        slack = min(total * _NOISE, float(values.weights.min()) / 4)
        ranks = np.stack([leads.searchsorted(targets - slack), leads.searchsorted(targets + slack, "right")], axis=1)
    is_here = (ranks < len(values)) & is_near[:, np.newaxis]
    if is_here.any():
        wanted = ranks[is_here]
        found[is_here] = values.numbers[wanted] if values.is_sorted else select(values.numbers, wanted.tolist())
    return found


def select(numbers: Floats, ranks: Sequence[int]) -> Floats:
    """The numbers that would have these indices if they were sorted. It is quickest if the ranks lie close together."""
    if len(numbers) > 8 * _SAMPLE:
        # A sample brackets the answers, so only the few numbers between its two bounds are sorted.
        sample = np.sort(numbers[:: len(numbers) // _SAMPLE])
        margin, scale = 3 * math.isqrt(len(sample)), len(sample) / len(numbers)
        low, high = sample.take([int(min(ranks) * scale) - margin, int(max(ranks) * scale) + margin], mode="clip")

        def bracket(rows: slice) -> tuple[int, Floats]:
            block = numbers[rows]
            is_under = block < low
            return int(np.count_nonzero(is_under)), block[(block <= high) ^ is_under]

        counts, parts = zip(*in_blocks(bracket, len(numbers)), strict=True)
        under, between = sum(counts), np.concatenate(parts)
        if under <= min(ranks) and max(ranks) < under + len(between):
            numbers, ranks = between, [rank - under for rank in ranks]
    return np.asarray(np.partition(numbers, sorted(set(ranks)))[list(ranks)])
