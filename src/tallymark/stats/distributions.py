"""The few distributions that the intervals and tests need."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from tallymark.core.arrays import Floats

# Past this many discordant cases the binomial is normal to every digit that matters.
_MOST_EXACT_TRIALS = 1e9
# Past this many degrees of freedom, Wallace's approximation to Student's distribution is good to six digits.
_MOST_FREEDOM_INTEGRATED = 200


def normal_quantile(share: float) -> float:
    return NormalDist().inv_cdf(share)


def normal_share(z: float) -> float:
    """By erfc, which keeps the digits of a far tail."""
    return math.erfc(-z / math.sqrt(2)) / 2


@lru_cache(maxsize=4096)
def critical(confidence: float, freedom: float = math.inf) -> float:
    """How many standard errors an interval reaches to each side: normal, or Student's."""
    z = -normal_quantile((1 - confidence) / 2)
    if math.isinf(freedom):
        return z
    reach = math.sqrt(freedom * math.expm1((z * (8 * freedom + 3) / (8 * freedom + 1)) ** 2 / freedom))
    if freedom > _MOST_FREEDOM_INTEGRATED:
        return reach
    low, high = 0.0, 2 * reach
    while high - low > 1e-12 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if two_sided(middle, freedom) > 1 - confidence else (low, middle)
    return high


def two_sided(t: float, freedom: float = math.inf) -> float:
    """The p-value that agrees with `critical`."""
    if freedom <= _MOST_FREEDOM_INTEGRATED:
        # With t = √freedom · cot(angle), Student's density is a power of the angle's sine.
        (nodes, weights), widest = _quadrature(), math.atan2(math.sqrt(freedom), abs(t))
        scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(math.pi)
        return min(scale * widest * float(weights @ np.sin((nodes + 1) * widest / 2) ** (freedom - 1)), 1.0)
    if math.isfinite(freedom):
        t = (8 * freedom + 1) / (8 * freedom + 3) * math.sqrt(freedom * math.log1p(t * t / freedom))
    return 2 * normal_share(-abs(t))


@lru_cache
def _quadrature() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(48)


def beta_low_end(a: float, b: float, tail: float) -> float:
    """The value that has this share of the beta distribution under it, by Paulson's cube-root approximation.

    Where a shape is too small for that, the answer errs towards 0.
    """
    if min(a, b) <= 1 / 9:
        return 0.0
    z, of_a, of_b = critical(1 - 2 * tail), 1 / (9 * a), 1 / (9 * b)
    room = (1 - of_a) ** 2 - z * z * of_a
    if room <= 0:
        return 0.0
    root = room / ((1 - of_a) * (1 - of_b) + z * math.sqrt(of_b * room + (1 - of_b) ** 2 * of_a))
    return a * root**3 / (a * root**3 + b)


def chi_square_tail(statistic: float, freedom: int) -> float:
    """By Wilson and Hilferty's cube-root approximation, and exactly for one degree of freedom."""
    if freedom == 1:
        return two_sided(math.sqrt(statistic))
    variance = 2 / (9 * freedom)
    return normal_share((1 - variance - math.cbrt(statistic / freedom)) / math.sqrt(variance))


def exact_mcnemar(first: float, second: float) -> float:
    """The chance of a split at least this uneven, in so many tosses of a fair coin."""
    trials, fewer = first + second, min(first, second)
    if first == second:
        return 1.0
    if trials > _MOST_EXACT_TRIALS:
        return two_sided((abs(first - second) - 1) / math.sqrt(trials))
    log_last = math.lgamma(trials + 1) - math.lgamma(fewer + 1) - math.lgamma(trials - fewer + 1) - trials * math.log(2)
    # Each term from the one before, until they are too small to count.
    heads = fewer - np.arange(min(fewer, 50 + 10 * math.sqrt(trials)) // 1)
    return min(2 * math.exp(log_last) * (1 + float(np.cumprod(heads / (trials - heads + 1)).sum())), 1.0)


def fisher_low_tail(hits: int, trials: int, other_hits: float, other_misses: float) -> float:
    """Fisher's exact chance of so few hits in a few trials, if their rate is that of the others.

    It is written as a beta-binomial sum, so the others' counts may have fractions.
    """

    def rising(start: float, steps: int) -> float:
        return math.prod(start + step for step in range(steps))

    ways = (
        math.comb(trials, own) * rising(other_hits, own) * rising(other_misses + 1, trials - own)
        for own in range(hits + 1)
    )
    return sum(ways) / rising(other_hits + other_misses + 1, trials)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted so that any false finding among them all is as rare as one among one. None is no test."""
    tested = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted, highest = list(p_values), 0.0
    for rank, (p, index) in enumerate(tested):
        adjusted[index] = highest = max(highest, min(p * (len(tested) - rank), 1.0))
    return adjusted
