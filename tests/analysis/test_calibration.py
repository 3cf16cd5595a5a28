import numpy as np
from support import close, codes

import tallymark as tm


def test_bands_and_the_expected_error():
    found = tm.evaluate(truth=[0, 0, 1, 1, 0], score=[0.1, 0.15, 0.7, 1.0, 0.9]).to_dict()["calibration"]
    bands = [(band["low"], band["amount"], band["mean_score"], band["share"]) for band in found["bands"]]
    assert bands == [close(band) for band in [(0.1, 2, 0.125, 0), (0.7, 1, 0.7, 1), (0.9, 2, 0.95, 0.5)]]
    assert found["ece"] == close((2 * 0.125 + 0.3 + 2 * 0.45) / 5)


def test_with_several_classes_the_likeliest_is_judged():
    chances = [[0.6, 0.3, 0.1], [0.2, 0.65, 0.15], [0.05, 0.05, 0.9]]
    found = tm.evaluate(truth=list("aac"), probabilities=chances, labels=list("abc")).to_dict()["calibration"]
    assert (found["label"], found["ece"]) == (None, close((abs(1.25 - 1) + abs(0.9 - 1)) / 3))


def test_only_scores_that_are_no_probabilities_are_warned_of():
    random = np.random.default_rng(0)
    for rows in (30, 100, 3000):
        chance = random.random(rows)
        truth = random.random(rows) < chance
        assert "poorly_calibrated" not in codes(tm.evaluate(truth=truth, score=chance))
    assert "poorly_calibrated" in codes(tm.evaluate(truth=truth, score=chance**3))
    assert tm.evaluate(truth=truth, score=chance * 5).to_dict()["calibration"] is None
