"""The values at given shares of the weight, as a fold over ranges."""

import math
from collections.abc import Callable

import numpy as np

from tallymark.core.arrays import Floats, Integers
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
    targets = _leads(shares[part.group], total)
    found = np.full((len(targets), 2), np.inf)
    first_lead, last_lead = below - values.total - above, below + values.total - above
    is_near = (targets >= first_lead - 4 * _NOISE * total) & (targets <= last_lead + 4 * _NOISE * total)
    if not is_near.any():
        return found
    if values.weights is None:
        ranks = _plain_ranks(targets, first_lead)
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
        numbers = values.numbers
        found[is_here] = numbers[wanted] if values.is_sorted else select(numbers.__getitem__, len(numbers), wanted)
    return found


def plain_quantiles(shares: Floats, numbers_in: Callable[[slice], Floats], length: int) -> Floats:
    """The same for one range of numbers without weights. They are worked out a block at a time, and never all held."""
    ranks = _plain_ranks(_leads(shares, length), -length)
    return select(numbers_in, length, ranks.clip(max=length - 1).ravel()).reshape(-1, 2)


def _leads(shares: Floats, total: float) -> Floats:
    """A value's lead is the weight up to it less the weight past it. This keeps a light row's digits."""
    return np.asarray((2 * np.minimum(shares, 1 - 2 * _NOISE) - 1) * total)


def _plain_ranks(leads: Floats, first_lead: float) -> Integers:
    exact = (leads - first_lead) / 2 - 1
    return np.stack([np.ceil(exact), np.floor(exact) + 1], axis=1).clip(0).astype(np.int64)


def select(numbers_in: Callable[[slice], Floats], length: int, ranks: Integers) -> Floats:
    """The numbers that would have these indices if they were sorted. It is quickest if the ranks lie close together."""
    if length > 8 * _SAMPLE:
        # A sample brackets the answers, so only the few numbers between its two bounds are sorted.
        sample = np.sort(numbers_in(slice(None, None, length // _SAMPLE)))
        margin, scale = 3 * math.isqrt(len(sample)), len(sample) / length
        low, high = sample.take([int(ranks.min() * scale) - margin, int(ranks.max() * scale) + margin], mode="clip")

        def bracket(rows: slice) -> tuple[int, Floats]:
            block = numbers_in(rows)
            is_under = block < low
            return int(np.count_nonzero(is_under)), block[(block <= high) ^ is_under]

        counts, parts = zip(*in_blocks(bracket, length), strict=True)
        under, between = sum(counts), np.concatenate(parts)
        if under <= ranks.min() and ranks.max() < under + len(between):
            return _at_ranks(between, ranks - under)
    return _at_ranks(numbers_in(slice(None)), ranks)


def _at_ranks(numbers: Floats, ranks: Integers) -> Floats:
    return np.asarray(np.partition(numbers, sorted(set(ranks.tolist())))[ranks])
