"""The benchmark's simulation, with few trials. Its limits are wide enough for chance, and no wider."""

import interval_coverage as simulation
import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

import tallymark as tm


@pytest.mark.parametrize(("rows", "design"), [(200, "plain"), (2000, "weighted"), (2000, "clustered")])
def test_intervals_hold_the_truth_and_equal_models_are_seldom_called_different(rows, design):
    rates = simulation.rates(simulation.Scenario(rows, 0.5, design), trials=80, true_rows=400_000)
    coverage = [rate for name, rate in rates.items() if "≠" not in name]
    false_findings = [rate for name, rate in rates.items() if "≠" in name]
    assert (len(coverage), len(false_findings)) == (14, 5)
    assert min(coverage) >= 0.85
    assert 0.92 <= np.mean(coverage) <= 0.98
    assert max(false_findings) <= 0.13


@pytest.mark.parametrize("rows", [600, 4000])
def test_the_intervals_of_the_highest_scores_hold_the_truth(rows):
    """A fifth of the rows are positive, and their scores lie 1.5 standard deviations higher."""
    cut = brentq(lambda score: 0.2 * norm.sf(score - 1.5) + 0.8 * norm.sf(score) - 0.15, -5, 5)
    recall = norm.sf(cut - 1.5)
    true = {"recall@15%": recall, "precision@15%": recall * 0.2 / 0.15, "lift@15%": recall / 0.15}
    random, held = np.random.default_rng(rows), []
    for _ in range(150):
        truth = random.random(rows) < 0.2
        report = tm.evaluate(truth=truth, score=random.normal(size=rows) + 1.5 * truth, metric=list(true))
        intervals = {name: report.metric(name).interval for name in true}
        held.append([intervals[name][0] <= value <= intervals[name][1] for name, value in true.items()])
    assert np.mean(held, axis=0) == pytest.approx(0.95, abs=0.045)
