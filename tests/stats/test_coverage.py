"""The benchmark's simulation, with few trials. Its limits are wide enough for chance, and no wider."""

import runpy

import numpy as np
import pytest
from support import ROOT

SIMULATION = runpy.run_path(str(ROOT / "benchmarks/interval_coverage.py"))


@pytest.mark.parametrize(("rows", "design"), [(200, "plain"), (2000, "weighted"), (2000, "clustered")])
def test_intervals_hold_the_truth_and_equal_models_are_seldom_called_different(rows, design):
    rates = SIMULATION["rates"](SIMULATION["Scenario"](rows, 0.5, design), trials=80, true_rows=400_000)
    coverage = [rate for name, rate in rates.items() if "≠" not in name]
    false_findings = [rate for name, rate in rates.items() if "≠" in name]
    assert (len(coverage), len(false_findings)) == (14, 5)
    assert min(coverage) >= 0.85
    assert 0.92 <= np.mean(coverage) <= 0.98
    assert max(false_findings) <= 0.13
