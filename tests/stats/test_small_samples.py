"""The intervals that take over where the usual ones would be too narrow."""

import numpy as np
import pytest
import small_samples as simulation
from scipy import optimize, stats
from support import EXAMPLES

import tallymark as tm
from tallymark.stats.caution import Caution
from tallymark.stats.distributions import beta_low_end
from tallymark.stats.sample import Spread

Z = stats.norm.ppf(0.975)


def starred(report):
    return [name for name, entry in report.to_dict()["metrics"].items() if entry["falls_short"]]


@pytest.mark.parametrize(("m", "n", "apart"), [(10, 40, 1.5), (25, 25, 1), (6, 9, 30)])
def test_a_small_samples_area_has_the_blend_of_newcombe_and_delong(m, n, apart):
    truth = np.arange(m + n) < m
    score = (np.random.default_rng(m).normal(size=m + n) + apart * truth).round(1)
    pairs = (np.sign(score[truth, None] - score[~truth]) + 1) / 2
    area, delong = pairs.mean(), pairs.mean(1).var(ddof=1) / m + pairs.mean(0).var(ddof=1) / n

    def newcombe(at):
        return at * (1 - at) * (1 + ((m + n) / 2 - 1) * ((1 - at) / (2 - at) + at / (1 + at))) / (m * n)

    evidence = 2 * min(m, n) * min(area, 1 - area)
    scale = (evidence * delong / newcombe(area) + 2) / (evidence + 2) if evidence else 1

    def end(start, stop):
        return optimize.brentq(lambda at: (area - at) ** 2 - Z * Z * scale * newcombe(at), start, stop)

    expected = end(0, area - 1e-9), 1 if area == 1 else end(area, 1)
    found = tm.evaluate(truth=truth, score=score).metric("roc_auc")
    assert (found.interval, found.method) == (pytest.approx(expected, abs=1e-8), "newcombe")


@pytest.mark.parametrize(("a", "b"), [(3, 1), (11, 1), (29, 2), (50, 50), (4.5, 300), (1e6, 2e5)])
def test_the_low_end_of_a_beta_distribution(a, b):
    assert stats.beta.cdf(beta_low_end(a, b, 0.05), a, b) == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize(("hits", "cases"), [(30, 30), (29, 30), (12, 20), (400, 1000)])
def test_the_cautious_bounds_of_a_plain_share_are_clopper_and_pearsons(hits, cases):
    share = hits / cases
    found = Caution(share, Spread(share * (1 - share) / cases, 0), (0, 1), (cases, cases)).bounds(0.025)
    assert found == pytest.approx(tuple(stats.binomtest(hits, cases).proportion_ci()), abs=0.002)


def test_the_small_examples_have_no_stars():
    elephant = tm.evaluate(EXAMPLES / "elephant.csv", truth="bought", score="probability")
    for report in (tm.evaluate(EXAMPLES / "iris.csv"), elephant):
        assert starred(report) == []
        assert "[small_sample]" not in report.to_text()


def test_a_flawless_matrix_has_intervals_that_allow_for_a_mistake():
    found = tm.from_matrix("20 0; 0 6").metric("balanced_accuracy")
    # Six finds in six leave room for a recall of 0.54, by Clopper and Pearson.
    assert found.interval == pytest.approx(((1 + 0.025 ** (1 / 6)) / 2, 1), abs=0.04)


def test_what_no_method_follows_keeps_its_star():
    truth = np.arange(200) // 2
    tiny_classes = tm.evaluate(truth=truth, predicted=np.roll(truth, 1), task="classification")
    assert {"macro_f1", "balanced_accuracy"} <= {*starred(tiny_classes)}
    assert "accuracy" not in starred(tiny_classes)
    errors = np.append(np.linspace(-1, 1, 500), 1000)
    one_outlier = tm.evaluate(truth=np.arange(501) + 0.5, predicted=np.arange(501) + 0.5 + errors)
    assert "rmse" in starred(one_outlier)
    assert "Intervals marked * are unreliable" in one_outlier.to_text()


def test_delongs_interval_keeps_its_star_when_it_is_asked_for():
    given = {"truth": np.arange(40) % 2, "score": np.arange(40) % 2 + np.arange(40) / 30}
    assert starred(tm.evaluate(**given, auc_interval="delong")) == ["roc_auc", "gini"]


@pytest.mark.parametrize("design", simulation.DESIGNS)
def test_a_small_samples_area_holds_the_truth(design):
    setting = simulation.Ranking(10, 40, 0.95, "mixture", design)
    assert setting.coverage(200) >= 0.9
    assert setting.coverage(200, auc_interval="delong") < 0.8


def test_the_averages_of_few_cases_hold_the_truth(monkeypatch):
    monkeypatch.setattr(simulation, "TRUE_ROWS", 300_000)
    found = simulation.Classes((11, 13, 6), 0.95).coverage(200)
    for name in ("balanced_accuracy", "macro_f1", "mcc", "macro_roc_auc"):
        held, without_interval = found[name]
        assert held >= 0.92
        assert without_interval < 0.02
