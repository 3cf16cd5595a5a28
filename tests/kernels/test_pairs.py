"""The quick count of pairs behind `compat.roc_auc_score`, with both ways of sorting."""

import numpy as np
import pytest
from sklearn import metrics
from support import close

from tallymark import compat
from tallymark.core.kernels import sorting
from tallymark.core.kernels.pairs import right_pairs
from tallymark.core.kernels.parallel import BLOCK

SHAPES = {
    "distinct": lambda p: p,
    "float32": lambda p: p.astype(np.float32),
    "ties, zeros and ones": lambda p: p.round(1),
    "ties without zeros": lambda p: p.round(1).clip(0.1),
    "constant": np.ones_like,
    "zeros of both signs": lambda p: np.where(p < 0.3, -0.0, np.where(p < 0.6, 0.0, p)),
    "last bits only": lambda p: 0.5 + (p * 100).round() * 2.0**-53,
    "subnormal": lambda p: p * 1e-320,
    "huge": lambda p: p * 1e308,
    "negative": lambda p: p - 0.5,
    "a column of a matrix": lambda p: np.column_stack([p, p])[:, 0],
}


@pytest.mark.parametrize("rows", [7, 5000, 2 * BLOCK + 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_area_is_that_of_scikit_learn(monkeypatch, shape, rows):
    truth = np.arange(rows) % 3 == 0
    scores = SHAPES[shape](np.random.default_rng(rows).beta(1 + truth, 1.5))
    expected = metrics.roc_auc_score(truth, scores)
    for by_keys in (False, True):
        monkeypatch.setattr(sorting, "_keys_are_quicker", lambda by_keys=by_keys: by_keys)
        assert compat.roc_auc_score(truth, scores) == close(expected)


@pytest.mark.parametrize("negatives", [BLOCK - 1, BLOCK, BLOCK + 1])
def test_a_tie_at_the_edge_of_a_block_counts_once(negatives):
    is_positive = np.arange(negatives + 5) >= negatives
    assert right_pairs(is_positive, np.full(len(is_positive), 0.5)) == negatives * 5 / 2
