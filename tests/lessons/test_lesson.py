"""The short lesson: its order, its tables, and what it says of the model. Expected numbers are worked out by hand."""

import re

import printed
import pytest
from support import IRIS, SPECIES, words_of

import tallymark as tm

SCORED = {"truth": [0] * 8 + [1, 1], "score": [0.1] * 7 + [0.6, 0.4, 0.9]}
# Two of the three positives score under 0.5, and one negative scores between them.
CAUTIOUS = {"truth": [0, 0, 0, 0, 1, 1, 1], "score": [0.1, 0.1, 0.2, 0.35, 0.3, 0.4, 0.9]}


def closing(**data):
    """The strong sides, the weak sides and the advice."""
    return re.split(r"Strong sides\.|Weak sides\.|What to try\.|How far to trust", words_of(tm.explain(**data)))[1:4]


def test_it_teaches_in_order():
    text = tm.explain(**SCORED).to_markdown()
    landmarks = [
        "lie on the diagonal",
        "= right answers / all answers",
        "Accuracy with no model = 8 / 10",
        "true positives",
        "= TP / (TP + FP)",
        "= TP / (TP + FN)",
        "= TN / (TN + FP)",
        "= 2·P·R / (P + R)",
        "usual table",
        "The macro average",
        "The weighted average",
        "A threshold turns a probability",
        "ROC-AUC needs no threshold",
        "What to try",
        "confidence interval",
    ]
    places = [text.index(landmark) for landmark in landmarks]
    assert places == sorted(places)
    assert text.count("type II error") == 1
    assert not re.search("Σ|β|Wilson|1 / P", text)


def test_all_works_the_intervals_out_at_the_end():
    explained = tm.explain(**SCORED, all=True)
    before, after = words_of(explained).split("How far to trust")
    assert "Wilson" not in before
    # Accuracy is 8 of 10, and recall 1 of 2.
    assert "p = 4/5 n = 10" in after
    assert "p = 1/2 n = 2" in after
    assert printed.check_all(explained, "ru") > 50


def test_every_class_and_the_averages():
    text = words_of(tm.explain(matrix="3 1; 2 2", labels="a,b"))
    assert "a 4 60% 75% 50% ≈0.667 b 4 ≈66.7% 50% 75% ≈0.571" in text
    assert "≈ (0.6 + 0.6667) / 2 ≈ 0.633" in text
    assert "≈ (11·1 + 13·0.96 + 6·0.9231) / 30 ≈ 0.967" in words_of(tm.explain(matrix=IRIS))


def test_programs_keep_their_list_of_steps():
    steps = tm.explain(matrix=IRIS, labels=SPECIES).steps
    assert [(step.metric, step.label) for step in steps] == [
        ("accuracy", None),
        *((name, "virginica") for name in ("recall", "precision", "specificity", "precision", "recall", "f1")),
        *(("f1", label) for label in SPECIES),
        ("macro_f1", None),
        ("weighted_f1", None),
    ]
    tied = tm.explain(matrix="1 0 0; 0 5 0; 0 0 2", labels="a,b,c")
    assert tied.steps[1].label == "a"
    assert 'We start with "b"' in words_of(tied)


def test_many_classes_are_shown_by_their_weakest():
    truth = [*range(50)] * 2
    predicted = [*range(50), *range(41), 3, *range(42, 50)]
    text = words_of(tm.explain(truth=truth, predicted=predicted, task="classification"))
    assert "41 2 100% 50% 100% ≈0.667 3 2 ≈66.7% 100% ≈99.0% 0.8" in text
    assert 'to take "41" for "3"' in text


def test_a_rare_class_that_is_never_predicted():
    strong, weak, advice = closing(matrix="980 0; 20 0", labels="no,yes")
    assert "no clear ones" in strong
    assert "no better than no model: 98% against 98%" in weak
    assert 'never answers "yes"' in weak
    assert 'Only 2% of the cases are "yes"' in advice
    assert "mixed up" not in advice


def test_beside_a_rare_class_accuracy_is_no_merit():
    strong, weak, _ = closing(matrix="975 5; 5 15", labels="no,yes")
    assert "accuracy" not in strong + weak
    # (975/980 + 15/20) / 2
    assert "recall is ≈87.2%, against 50%" in strong
    assert "misses 25% of its cases" in weak


def test_a_small_lead_may_be_chance():
    assert "may be due to chance" in closing(matrix="3 2; 2 3")[0]
    assert "may be due to chance" not in closing(matrix="300 200; 200 300")[0]


@pytest.mark.parametrize("data", [{"matrix": "40 0; 0 60"}, {"truth": [1.5, 2, 4], "predicted": [1.5, 2, 4]}])
def test_a_flawless_model(data):
    strong, weak, _ = closing(**data)
    assert "no mistakes" in strong
    assert weak.strip() == "This data shows none."


def test_a_model_that_is_worse_than_none():
    strong, weak, advice = closing(truth=[0, 0, 1, 1], score=[0.9, 0.2, 0.1, 0.7], count=[90, 10, 90, 10])
    assert "no clear ones" in strong
    assert "worse than no model: 10% against 50%" in weak
    assert "point the wrong way" in advice
    assert "threshold" not in advice


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (CAUTIOUS, 'more cases of "1", lower the threshold'),
        (CAUTIOUS | {"threshold": 0.15}, 'more cases of "0", raise the threshold'),
        (
            {"truth": [0, 0, 1], "score": [0.1, 0.9, 0.6], "count": [8, 1, 2]},
            'fewer false alarms for "1", raise the threshold',
        ),
        (
            {"truth": CAUTIOUS["truth"], "score": [-score for score in CAUTIOUS["score"]]}
            | {"score_of": 0, "threshold": -0.5},
            'more cases of "1", raise the threshold',
        ),
        ({"truth": [0, 0, 1, 1], "score": [0.1, 0.2, 0.3, 0.4]}, "some threshold makes no mistakes"),
        ({"truth": [0, 0, 1, 1], "score": [-3, 2, 1, 4]}, "Choose a threshold"),
        ({"matrix": "5 1; 2 4"}, "If the model can give scores"),
    ],
)
def test_which_way_to_move_the_threshold(data, expected):
    assert expected in closing(**data)[2]


def test_one_true_class_is_no_ground_for_a_verdict():
    text = words_of(tm.explain(truth=[1, 1, 1], predicted=[1, 0, 1]))
    assert "cannot show how well" in text
    assert "That looks good" not in text


def test_weights_are_not_taken_for_a_number_of_cases():
    rows = {"truth": [0, 1] * 40, "predicted": [0, 1, 1, 1] * 20}
    assert "Gather more data" not in closing(**rows, weight=[0.01] * 80)[2]


def test_the_direction_of_errors_comes_with_the_unit():
    truth = [10.5 * row for row in range(40)]
    predicted = [value - 2 - row % 2 * 2 for row, value in enumerate(truth)]
    strong, weak, advice = closing(truth=truth, predicted=predicted, unit="kg")
    assert "off by 3 kg on average, while always answering the mean is off by 105 kg" in strong
    assert "too low by 3 kg" in weak
    assert "far larger" not in weak
    assert "Adding 3 kg" in advice
    assert "3 kg" in words_of(tm.explain(truth=truth, predicted=predicted, unit="kg", metric="mae"))


def test_a_few_large_errors_can_undo_a_good_mae():
    truth = [row + 0.5 for row in range(20)]
    strong, weak, _ = closing(truth=truth, predicted=[truth[0] + 30, truth[1] - 30, *truth[2:]])
    assert "off by 3 on average, while always answering the mean is off by 5" in strong
    assert "cancel out" in strong
    # √(1800 / 20) and √(399 / 12)
    assert "≈9.487 against ≈5.766" in weak
    assert "far larger than the rest" in weak


def test_costs_come_with_the_unit():
    priced = {"matrix": "8 2; 1 4", "cost": {"fp": 10, "fn": 200}, "unit": "$"}
    text = words_of(tm.explain(**priced, metric="cost"))
    assert re.findall(r"\$[\d,]*\d", text)[-3:] == ["$220", "$1,000", "$100"]
    assert "its answers cost $220, and the cheaper choice with no model costs $100" in closing(**priced)[1]
