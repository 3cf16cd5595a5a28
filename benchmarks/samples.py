"""The benchmarks' data. The same size always gives the same rows."""

from functools import lru_cache

import numpy as np
from scipy import sparse


@lru_cache(1)
def scored(rows: int, positives: float = 0.3) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    truth = (random.random(rows) < positives).astype(np.int64)
    return truth, 1 / (1 + np.exp(1 - 1.5 * truth - random.normal(size=rows)))


@lru_cache(1)
def labelled(rows: int, classes: int = 10) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(1)
    truth = random.integers(0, classes, rows)
    return truth, np.where(random.random(rows) < 0.8, truth, random.integers(0, classes, rows))


@lru_cache(1)
def forecast(rows: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(2)
    amounts = random.lognormal(3, 1, rows)
    return amounts, amounts * random.lognormal(0, 0.2, rows)


@lru_cache(1)
def weights(rows: int) -> np.ndarray:
    return np.random.default_rng(3).random(rows) + 0.5


def rival_of(truth: np.ndarray) -> np.ndarray:
    """The scores of a second model, which is a little weaker than that of `scored`."""
    return 1 / (1 + np.exp(1 - 1.4 * truth - np.random.default_rng(5).normal(size=len(truth))))


def segments(rows: int) -> np.ndarray:
    """About a thousand rows in each."""
    return np.random.default_rng(6).integers(0, max(rows // 1000, 2), rows)


def with_probabilities(rows: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(4)
    truth = random.permutation(rows) % classes
    odds = random.lognormal(size=(rows, classes))
    odds[np.arange(rows), truth] *= 4
    return truth, odds / odds.sum(axis=1, keepdims=True)


def tagged(rows: int) -> list[sparse.csr_array]:
    """True and predicted indicators. A row has about five labels, whose shares fall as in Zipf's law."""
    # With 20 rows to a label every label is used, so that the macro averages are those of scikit-learn.
    random, labels = np.random.default_rng(7), rows // 20
    shares = 1 / np.arange(1, labels + 1)
    owners = np.repeat(np.arange(rows), random.poisson(4, rows) + 1)
    true, other = random.choice(labels, (2, len(owners)), p=shares / shares.sum())
    sides = true, np.where(random.random(len(owners)) < 0.7, true, other)
    return [sparse.csr_array((np.ones(len(owners), bool), (owners, side)), shape=(rows, labels)) for side in sides]
