"""A model that misses its limit seldom passes, and a gate says what would settle it."""

import numpy as np
import pytest
import verdicts as simulation
from scipy import stats
from support import EXAMPLES, close, refused

import tallymark as tm

CHURN = EXAMPLES / "churn_synthetic.csv"


@pytest.mark.parametrize("positives", [1, 2, 3, 7, 20, 60])
def test_no_recall_at_its_limit_passes_more_than_one_time_in_twenty(positives):
    """Every possible outcome is a segment, so the chance of a pass is exact."""
    found, limits = np.arange(positives + 1), np.linspace(0.01, 0.99, 50).round(2)
    counts = np.column_stack([found, positives - found]).ravel()
    table = {"truth": np.ones(len(counts), int), "predicted": np.tile([1, 0], len(found)), "count": counts}
    gate = tm.gate(**table, by=np.repeat(found, 2), require=[f"recall>={limit}" for limit in limits])
    passing = [
        (each.requirement, int(each.segment)) for each in gate.requirements if each.segment and each.verdict == "pass"
    ]
    assert passing
    for limit in limits:
        outcomes = [hits for text, hits in passing if text == f"recall>={limit}"]
        assert stats.binom.pmf(outcomes, positives, limit).sum() <= 0.05


@pytest.mark.parametrize("requirement", ["accuracy>0.95", "macro_f1>0.95", "delta(accuracy)>-0.05"])
def test_clusters_that_are_wholly_wrong_may_be_missing_from_the_sample(requirement):
    assert simulation.wrong_clusters(requirement, np.random.default_rng(0), 100) <= 0.05


def test_the_same_clusters_pass_a_limit_that_they_clear():
    assert simulation.wrong_clusters("accuracy>0.75", np.random.default_rng(0), 100) >= 0.9


def test_rmse_under_log_normal_errors():
    assert simulation.log_normal_errors(1500, 1, "rmse", np.random.default_rng(0), 300) <= 0.05


def test_a_good_area_passes_with_few_positives():
    truth = np.arange(8000) < 30
    assert tm.gate(truth=truth, score=np.random.default_rng(0).normal(size=8000) + 1.7 * truth, require="roc_auc>=0.55")


def test_the_headline_names_what_failed_and_where():
    gate = tm.gate(CHURN, by="region", require=["roc_auc>=0.8", "recall>=0.1"])
    assert 'The model does not meet this requirement: ROC-AUC at least 0.8 in "south".' in gate.to_text(width=200)


@pytest.mark.parametrize(("limit", "verdict"), [(0.8, "pass"), (0.92, "fail")])
def test_the_rows_needed_would_settle_it_four_times_in_five(limit, verdict):
    (open_one,) = tm.gate(matrix="50 10; 5 35", require=f"recall>={limit}").requirements
    assert open_one.verdict == "inconclusive"
    positives = round(open_one.rows_needed * 0.4)
    hits = int(stats.binom.ppf(0.2 if verdict == "pass" else 0.8, positives, 35 / 40))
    assert tm.gate(matrix=[[50, 10], [positives - hits, hits]], require=f"recall>={limit}").verdict == verdict
    # The usual formula for the size of a sample gives the order of it.
    usual = (2.8 / (35 / 40 - limit)) ** 2 * 35 / 40 * 5 / 40
    assert usual / 1.5 < positives < usual * 1.5


@pytest.mark.parametrize("requirement", ["ks>=0.1", "precision@20>=0.85", "accuracy>=0.79"])
def test_where_no_rows_would_settle_it_the_gate_names_point(requirement):
    gate = tm.gate(CHURN, require=requirement)
    assert (gate.verdict, gate.requirements[0].rows_needed) == ("inconclusive", None)
    assert "the only way to decide it is --point" in gate.to_text(width=400)


def test_a_cost_can_be_gated():
    given = {"matrix": "5000 1000; 500 3500", "cost": "fp=10,fn=200"}
    found = tm.gate(**given, require=["cost<=125000", "cost<=110000", "затраты<=95000"]).requirements
    assert [each.verdict for each in found] == ["pass", "inconclusive", "fail"]
    prices = np.repeat([0, 10, 200], [8500, 1000, 500])
    assert found[0].value == prices.sum()
    assert np.ptp(found[0].interval) == pytest.approx(2 * 1.96 * prices.std() * 100, rel=0.01)
    with refused("cost_needs_prices"):
        tm.gate(matrix="50 10; 5 35", require="cost<=100")


@pytest.mark.parametrize("bins", [None, 20])
def test_the_calibration_error_can_be_gated_in_each_segment(bins):
    table = {"truth": [1, 0] * 2, "score": [0.25] * 4, "count": [2500, 7500, 4000, 6000], "by": list("aabb")}
    found = {each.segment: each for each in tm.gate(**table, bins=bins, require="ece<=0.05").requirements}
    assert {name: (each.value, each.verdict) for name, each in found.items()} == {
        None: (close(0.075), "fail"),
        "a": (close(0), "pass"),
        "b": (close(0.15), "fail"),
    }


def test_scores_that_are_no_probabilities_have_no_calibration_error():
    (found,) = tm.gate(truth=[0, 1], score=[-3, 2], require="calibration error<=0.1").requirements
    assert (found.value, found.verdict) == (None, "inconclusive")
    with refused("metric_not_measured"):
        tm.gate(matrix="50 10; 5 35", require="ece<=0.1")


def test_an_infinite_loss_fails_against_a_finite_one():
    given = {"truth": [0, 1, 1], "score": [[0.2, 0.7, 0.6], [0.2, 0.7, 0.0]]}
    assert tm.gate(**given, require="delta(log_loss)<=0.1").verdict == "fail"
