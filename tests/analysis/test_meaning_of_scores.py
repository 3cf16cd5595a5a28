"""Scores that run the other way, confidences, and percents."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import close, codes, refused, values, words_of

import tallymark as tm

RANDOM = np.random.default_rng(8)
Y = RANDOM.integers(0, 2, 200)
P = (1 / (1 + np.exp(1 - 2 * Y - RANDOM.normal(size=200)))).round(2).clip(0.01, 0.99)
Q = (1 - P).round(2)


@pytest.mark.parametrize("sampling", [{}, {"weight": RANDOM.random(200) + 0.5}, {"cluster": np.arange(200) % 40}])
def test_the_other_classs_probability_gives_the_same_report(sampling):
    usual = tm.evaluate(truth=Y, score=P, threshold=0.3, **sampling)
    turned = tm.evaluate(truth=Y, score=Q, score_of=0, threshold=0.7, **sampling)
    assert (turned.threshold, turned.matrix, values(turned)) == (
        0.7,
        pytest.approx(np.array(usual.matrix)),
        close(values(usual)),
    )
    for name in ("roc_auc", "average_precision", "recall", "log_loss"):
        assert turned.metric(name).interval == pytest.approx(usual.metric(name).interval, abs=0.01)
    assert turned.roc_curve().thresholds[1:] == close(1 - usual.roc_curve().thresholds[1:])
    assert (turned.to_dict()["calibration"]["label"], codes(turned)) == ("0", codes(usual))
    assert "if its score is 0.7 or less" in words_of(turned)


def test_tiny_scores_keep_their_order():
    p_values, truth = [1e-300, 1e-40, 1e-30, 1e-20, 0.3], ["hit", "miss", "hit", "miss", "miss"]
    report = tm.evaluate(truth=truth, score=p_values, positive="hit", score_of="miss", threshold=1e-30)
    assert (report.metric("roc_auc").value, report.matrix) == (5 / 6, [[2, 0], [1, 2]])
    assert report.metric("log_loss").value == close(-np.log([1e-40, 1e-20, 0.3]).sum() / 5)


def test_the_class_of_the_score_is_positive_unless_another_is():
    report = tm.evaluate(truth=["ill", "well"], score=[0.8, 0.1], score_of="ill")
    assert (report.positive, report.metric("roc_auc").value) == ("ill", 1)
    with refused("unknown_score_of", '"ill", "well"'):
        tm.evaluate(truth=["ill", "well"], score=[0.8, 0.1], score_of="sick")
    with refused("score_of_without_score"):
        tm.evaluate(truth=[0, 1], predicted=[0, 1], score_of=0)


def test_cutoff_and_compare_keep_the_files_units():
    usual, turned = tm.cutoff(truth=Y, score=P), tm.cutoff(truth=Y, score=Q, score_of=0, threshold=0.2)
    assert turned.threshold == close(1 - usual.threshold)
    assert turned.to_dict()["out_of_sample"] == usual.to_dict()["out_of_sample"]
    assert turned.to_dict()["choices"]["given"]["flagged"] == np.sum(Q <= 0.2)
    assert f'is {turned.threshold}: flag a case as "1" if its score is that much or less' in words_of(turned)
    found = tm.compare(truth=Y, score=[Q, Q.round(1)], score_of=0, metric="roc_auc").comparisons[0]
    assert found.difference == close(metrics.roc_auc_score(Y, -Q.round(1)) - metrics.roc_auc_score(Y, -Q))


def test_a_saved_tally_remembers_the_direction(file):
    tm.tally(truth=Y, score=Q, score_of=0, threshold=0.7).save("turned.tally")
    assert tm.evaluate("turned.tally").matrix == metrics.confusion_matrix(Y, Q <= 0.7).tolist()
    with refused("tallies_differ", "--score-of"):
        tm.evaluate([tm.tally("turned.tally"), tm.tally(truth=Y, score=P, threshold=0.7)])


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("cut", [0.5, 0.25])
def test_a_confidence_is_noticed_by_every_command_and_can_be_mended(scale, cut):
    said = (cut <= P).astype(int)
    table = {"y": Y, "pred": said, "score": np.where(said, P, Q) * scale, "other": P}
    answers = tm.evaluate(table), tm.evaluate(table, score="score"), tm.cutoff(table)
    for answer in (*answers, tm.compare(table, score=["score", "other"])):
        assert [each["code"] for each in answer.to_dict()["warnings"]].count("score_may_be_confidence") == 1
    report = tm.evaluate(table, score_of="predicted")
    assert (report.matrix, codes(report) - {"poorly_calibrated"}) == (metrics.confusion_matrix(Y, said).tolist(), set())
    assert report.metric("roc_auc").value == close(metrics.roc_auc_score(Y, P))
    assert report.metric("log_loss").value == close(metrics.log_loss(Y, P))
    assert "score_may_be_confidence" not in codes(tm.evaluate(table | {"score": P * scale}))


def test_what_a_confidence_needs():
    with refused("confidence_needs_both"):
        tm.evaluate(truth=Y, score=P, score_of="predicted")
    with refused("not_a_confidence", "position 1"):
        tm.evaluate(truth=[0, 1], predicted=[0, 1], score=[0.7, -2], score_of="predicted")
    with refused("score_needs_two_classes"):
        tm.evaluate(truth=[0, 1, 2], predicted=[0, 1, 2], score=[0.7] * 3, score_of="predicted")


POINTS = (P * 100).round()


@pytest.mark.parametrize("name", ["Вероятность, %", "score"])
def test_a_threshold_in_percent_meets_scores_in_percent(file, name):
    table = file(pd.DataFrame({"y": np.tile(Y, 20), name: np.tile(POINTS, 20)}).to_csv())
    expected = (metrics.confusion_matrix(Y, POINTS >= 29) * 20).tolist()
    tm.tally(table, threshold="29%", bins=10).save("a.tally")
    for report in (*(tm.evaluate(table, threshold=each) for each in ("29%", 29)), tm.evaluate("a.tally")):
        assert (report.threshold, report.matrix) == (29, expected)
    assert tm.cutoff(table, threshold="29%").to_dict()["choices"]["given"]["threshold"] == 29
    assert "threshold_may_be_share" in codes(tm.evaluate(table, threshold=0.29))
    assert tm.evaluate(table).threshold == (50 if "%" in name else None)


def test_fractions_under_a_heading_with_a_percent_sign():
    for threshold in ("50%", None):
        assert tm.evaluate({"y": Y, "probability, %": P}, threshold=threshold).threshold == 0.5
