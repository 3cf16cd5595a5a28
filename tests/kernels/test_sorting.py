"""Both ways of sorting, whichever this machine would pick, against NumPy's sort."""

import numpy as np
import pytest

from tallymark.catalogue.curves import at_every_score
from tallymark.catalogue.ranking import rank_sums
from tallymark.core.kernels import Coded, sorting
from tallymark.core.kernels.parallel import BLOCK, on_all_cores
from tallymark.core.kernels.scores import sorted_by_code, sorted_by_side

SHAPES = {
    "normal": lambda z: z,
    "float32": lambda z: z.astype(np.float32),
    "sorted": np.sort,
    "ties": lambda z: z.round(1),
    "half zeros": lambda z: np.maximum(z, 0),
    "constant": np.ones_like,
    "crowded at both ends": lambda z: 1 / (1 + np.exp(-20 * z)),
    "long tail": lambda z: np.exp(30 * z),
    "last bits only": lambda z: 1 + (z * 1000).round() * 2.0**-52,
    "subnormal": lambda z: z * 1e-320,
    "the whole range": lambda z: np.tanh(z) * 1.7e308,
    "some infinite": lambda z: np.where(abs(z) > 2, z * np.inf, z),
    "all infinite": lambda z: z * np.inf,
    "long integers": lambda z: 2**62 + (z * 100).astype(np.int64),
}


@pytest.fixture(params=[True, False], ids=["keys", "plain"], autouse=True)
def _either_way(request, monkeypatch):
    monkeypatch.setattr(sorting, "_keys_are_quicker", lambda: request.param)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("rows", [20_000, 300_001])
def test_each_class_gets_its_own_scores_in_order_with_their_weights(shape, rows):
    random = np.random.default_rng(rows)
    scores, codes = shape(random.normal(size=rows)), random.choice([0, 1, 3], rows, p=[0.8, 0.199, 0.001])
    truth = Coded(codes, ("a", "b", "absent", "rare"))
    plain = sorted_by_code(truth, scores[None], None)
    # A weight that is the row's number shows where each score came from.
    weighted = sorted_by_code(truth, scores[None], np.arange(rows, dtype=float))
    for code in range(len(truth.spellings)):
        members = np.flatnonzero(codes == code)
        origins = weighted[code].weights[0].astype(int)
        for found in (plain[code].values[0], weighted[code].values[0], scores[origins]):
            np.testing.assert_array_equal(found, np.sort(scores[members]), strict=True)
        np.testing.assert_array_equal(np.sort(origins), members)


def test_ranks_are_exact_over_many_blocks_with_ties_and_both_zeros():
    random = np.random.default_rng(0)
    is_positive = random.random(200_000) < 0.4
    steps = random.integers(-3000, 3000, len(is_positive)) + 500 * is_positive
    scores = np.where(steps == 0, random.choice([0.0, -0.0], len(steps)), steps / 8)
    positives, negatives = (np.bincount(steps[side] + 3000, minlength=6500) for side in (is_positive, ~is_positive))
    half_pairs = int((positives * (2 * negatives.cumsum() - negatives)).sum())
    sides = sorted_by_side(is_positive, scores, None)
    assert rank_sums(*sides).area() == half_pairs / (2 * int(positives.sum()) * int(negatives.sum()))
    seen = np.flatnonzero((positives + negatives)[::-1])
    expected = (3499 - seen) / 8, positives[::-1].cumsum()[seen], negatives[::-1].cumsum()[seen]
    np.testing.assert_array_equal(at_every_score(*sides), expected)


@pytest.mark.parametrize("faulty", [0, 1, 199])
def test_an_error_on_any_thread_reaches_the_caller(faulty):
    with pytest.raises(ZeroDivisionError):
        on_all_cores(lambda item: np.ones(BLOCK).sum() + 1 / (item - faulty), range(200), 2 * BLOCK)
