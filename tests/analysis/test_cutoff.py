from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, close, refused, words_of

import tallymark as tm

ELEPHANT = {"data": EXAMPLES / "elephant.csv", "truth": "bought"}
ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(-3, 6), st.integers(1, 3)), min_size=2, max_size=14).filter(
    lambda rows: len({truth for truth, _, _ in rows}) == 2
)
GOALS = [
    ({}, lambda tp, fp, fn, tn: Fraction(2 * tp, 2 * tp + fp + fn)),
    ({"maximize": "accuracy"}, lambda tp, fp, fn, tn: tp + tn),
    ({"cost": "fp=2,fn=3,tp=-1,tn=0.5"}, lambda tp, fp, fn, tn: -(2 * fp + 3 * fn - tp + tn / 2)),
    (
        {"maximize": "recall", "require": "specificity>=50%"},
        lambda tp, fp, fn, tn: tp if tn >= fp else -1,
    ),
    ({"top": 4}, lambda tp, fp, fn, tn: tp + fp if tp + fp <= 4 else -1),
]


@pytest.mark.parametrize(("options", "merit"), GOALS)
@given(ROWS)
def test_the_choice_is_the_highest_of_the_best_thresholds(options, merit, rows):
    def outcomes(threshold):
        kinds = [(1, True), (0, True), (1, False), (0, False)]
        return [sum(n for y, p, n in rows if (y, threshold is not None and p >= threshold) == kind) for kind in kinds]

    truth, score, count = zip(*rows, strict=True)
    best = max([None, *sorted(set(score), reverse=True)], key=lambda threshold: merit(*outcomes(threshold)))
    found = tm.cutoff(truth=truth, score=score, count=count, intervals=False, **options).to_dict()
    tp, fp, fn, tn = outcomes(best)
    assert (found["threshold"], found["matrix"]) == (best, [[tn, fp], [fn, tp]])


def test_what_it_is_worth_beside_the_plain_choices():
    found = tm.cutoff(**ELEPHANT, cost={"fp": 1, "fn": 5}, threshold=0.9).to_dict()
    # Of 4 buyers and 6 others, 0.9 finds one buyer, and 0.5 finds three with two false alarms.
    expected = {"chosen": 4, "given": 15, "usual": 7, "nobody": 20, "everybody": 6}
    assert {name: choice["cost"] for name, choice in found["choices"].items()} == expected
    assert found["about_as_good"][0] <= found["threshold"] <= found["about_as_good"][1]
    assert tm.cutoff(**ELEPHANT, cost={"fp": 1, "tp": 9}).threshold is None


def test_a_threshold_chosen_on_noise_does_worse_on_new_rows():
    random, own, held_out = np.random.default_rng(0), [], []
    for _ in range(20):
        data = {"truth": np.arange(100) % 2, "score": random.random(100)}
        found = tm.cutoff(**data, maximize="accuracy", intervals=False).to_dict()
        own.append(found["metrics"]["accuracy"]["value"])
        held_out.append(found["out_of_sample"]["metrics"]["accuracy"])
    assert np.mean(held_out) < 0.52 < 0.54 < np.mean(own)


def test_lift_and_gain_share_tied_rows_between_tenths():
    deciles = tm.cutoff(truth=[1, 1, 0, 0, 1, 0, 0, 0, 0, 1], score=[9, 8, 8, 7, 6, 5, 4, 3, 2, 1]).to_dict()["deciles"]
    assert [each["gain"] * 4 for each in deciles] == close([1, 1.5, 2, 2, 3, 3, 3, 3, 3, 4])
    assert [each["lift"] for each in deciles[:4]] == close([2.5, 1.25, 1.25, 0])


def test_an_impossible_constraint_is_named_with_the_nearest_value():
    with refused("constraint_impossible", "precision>=0.9", "66.7%"):
        tm.cutoff(truth=[0, 1, 1, 0], score=[0.9, 0.8, 0.7, 0.1], maximize="recall", require="precision>=0.9")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"maximize": "roc_auc"}, "metric_ignores_threshold"),
        ({"maximize": "fpr"}, "goal_is_backwards"),
        ({"top": "150%"}, "bad_top"),
        ({"top": 0.1}, "bad_top"),
        ({"require": "delta(f1)>0"}, "bad_requirement"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(options, code):
    with refused(code):
        tm.cutoff(**ELEPHANT, **options)


def test_a_report_shows_the_cost_and_explains_it():
    priced = {"matrix": "50 10; 5 35", "cost": "fp=10,fn=200"}
    assert tm.evaluate(**priced).cost == 1100
    assert "1,100" in words_of(tm.evaluate(**priced))
    assert tm.explain(**priced, metric="cost").steps[-1].exact == "1100"
    with refused("cost_needs_positive"):
        tm.from_matrix("1 0 0; 0 1 0; 0 0 1", cost="fp=1")


def test_a_threshold_that_loses_only_finds_is_not_as_good():
    # Each step up loses one find. Past 1.96² of them that is clearly worse, however unsure the total is.
    data = {"truth": [1] * 20 + [1, 0], "score": [*range(21, 1, -1), 1, 1], "count": [1] * 20 + [400, 2000]}
    assert tm.cutoff(**data, cost="fp=1,fn=1").to_dict()["about_as_good"] == [2, 5]


def test_a_constraint_that_holds_only_on_these_rows_is_warned_of():
    found = tm.cutoff(EXAMPLES / "churn_synthetic.csv", maximize="recall", require="precision>=0.9").to_dict()
    assert found["out_of_sample"]["metrics"]["precision"] < 0.9 <= found["metrics"]["precision"]["value"]
    assert "constraint_missed_on_new_rows" in [warning["code"] for warning in found["warnings"]]


def test_flagging_everybody_is_not_offered_as_a_possible_best_for_a_rare_class():
    random = np.random.default_rng(0)
    truth = np.arange(5000) < 50
    score = random.normal(size=5000) + 2.2 * truth
    # Flagging everybody has an F1 of 100/5050, and the best threshold about 0.35.
    assert tm.cutoff(truth=truth, score=score).to_dict()["may_be_best"][0] > np.median(score)
