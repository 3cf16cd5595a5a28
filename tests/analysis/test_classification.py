import math

import pytest
from support import close, labelled, refused

import tallymark as tm


def test_a_score_at_the_threshold_is_positive():
    assert tm.evaluate(truth=[1, 0, 0], score=[0.5, 0.5, 0.4999]).matrix == [[1, 1], [0, 1]]


def test_scores_outside_0_to_1_get_no_default_threshold_and_no_losses():
    report = tm.evaluate(truth=[0, 1, 1], score=[41.0, 58.5, 40.0])
    assert (report.threshold, report.matrix, report.metric("roc_auc").value) == (None, None, 0.5)
    assert "accuracy" not in report.metrics
    assert "not probabilities" in report.metric("brier").reason


def test_the_matrix_comes_from_predicted_labels_even_with_a_third_answer():
    report = tm.evaluate(truth=["no", "yes"], predicted=["unsure", "yes"], score=[0.9, 0.1], positive="yes")
    assert (report.matrix, report.metric("roc_auc").value) == ([[0, 1, 0], [0, 0, 0], [0, 0, 1]], 0)


def test_a_threshold_needs_a_score():
    with refused("threshold_without_score"):
        labelled("0 1", "0 1", threshold=0.3)


@pytest.mark.parametrize(
    ("matrix", "name", "reason"),
    [
        ("5 0; 3 0", "precision", 'never predicts "yes"'),
        ("5 0; 3 0", "mcc", 'always predicts "no"'),
        ("5 1; 0 0", "recall", 'the truth has no "yes"'),
        ("0 0; 1 5", "specificity", 'the truth has only "yes"'),
        ("0 5; 0 3", "npv", 'always predicts "yes"'),
        ("5 0; 0 0", "f1", '"yes" is neither'),
        ("5 0; 0 0", "kappa", 'the truth has only "no"'),
    ],
)
def test_an_undefined_value_names_the_class_and_the_cause(matrix, name, reason):
    metric = tm.from_matrix(matrix, labels="no,yes").metric(name)
    assert metric.value is None
    assert reason in metric.reason


def test_an_infinite_log_loss():
    report = tm.evaluate(truth=["a", "b"], probability={"a": [0.5, 0.5], "b": [0.5, 0.0], "c": [0.0, 0.5]})
    assert report.metric("log_loss").value == math.inf
    entry = report.to_dict()["metrics"]["log_loss"]
    assert entry["value"] is None
    assert "position 1" in entry["reason"]


def test_the_guess_for_scores():
    baseline = tm.evaluate(truth=[0, 0, 0, 1], score=[0.1, 0.2, 0.6, 0.9]).to_dict()["baseline"]
    expected = {
        "accuracy": 3 / 4,
        "recall": 0,
        "precision": None,
        "roc_auc": 1 / 2,
        "average_precision": 1 / 4,
        "brier": 1 / 4 * 3 / 4,
        "log_loss": -(3 * math.log(3 / 4) + math.log(1 / 4)) / 4,
    }
    assert baseline["answer"] == "0"
    assert {name: baseline["metrics"][name] for name in expected} == close(expected)


def test_the_guess_for_class_probabilities_follows_the_weights():
    even = [[0.3, 0.3, 0.4]] * 3
    baseline = tm.evaluate(truth=list("abc"), probabilities=even, labels="c,a,b", weight=[1, 5, 2]).to_dict()[
        "baseline"
    ]
    expected = {"accuracy": 5 / 8, "top_2_accuracy": 7 / 8, "brier": 1 - (1 + 25 + 4) / 64, "ovo_roc_auc": 1 / 2}
    assert baseline["answer"] == "b"
    assert {name: baseline["metrics"][name] for name in expected} == close(expected)


def test_a_truth_of_the_positive_class_alone():
    data = {"truth": ["a", "a"], "score": [0.2, 0.7], "positive": "a"}
    with refused("other_class_is_unknown", "--labels"):
        tm.evaluate(**data)
    assert tm.evaluate(**data, labels="a,b").metric("recall").value == 0.5
    assert tm.evaluate(**data, predicted=["a", "a"]).metric("average_precision").value == 1
