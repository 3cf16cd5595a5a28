"""Data that is awkward to take in parts, and the comparison of its report with the one made in memory."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

KINDS = {
    "labels": {"truth": "animal", "predicted": "guess"},
    "score": {"truth": "churned", "score": "p", "cost": "fp=1,fn=4"},
    "logit": {"truth": "churned", "score": "logit"},
    "reversed": {"truth": "churned", "score": "loyal", "score_of": "no", "positive": "yes", "threshold": 0.5},
    "invalid": {"truth": "animal", "predicted": "guess", "map": "owl=", "invalid": "wrong", "drop_missing": True},
    "both": {"truth": "churned", "predicted": "said", "score": "p"},
    "probabilities": {"truth": "animal", "probabilities": "p_"},
    "regression": {"truth": "amount", "predicted": "forecast"},
}
# These need more of each row than a tally of the kinds above keeps.
OF_ROWS = {
    "priced": {"truth": "churned", "score": "p", "cost": "fp=2,fn=0.5*amount"},
    "forecast": KINDS["regression"] | {"baseline": "budget", "quantile": {0.1: "low", 0.9: "high"}},
    "sets": {"truth": "tags", "predicted": "tagged", "separator": "|"},
}
SAMPLINGS = {
    "plain": {},
    "weighted": {"weight": "w", "by": "shop"},
    "counted": {"count": "times", "by": ["shop", "plan"]},
}


def table(rows, seed=0):
    """It starts with a long run of one class, a tenth of its scores are one value, and a class first comes late."""
    random = np.random.default_rng(seed)
    churned, animal = random.random(rows) < 0.35, random.integers(0, 3, rows)
    churned[: rows // 4], animal[: rows // 2] = False, animal[: rows // 2] % 2
    logit = np.where(random.random(rows) < 0.1, 0, random.normal(size=rows) + 1.5 * churned - 1)
    logit[::3] = logit[::3].round(1)
    odds = np.exp(random.normal(size=(rows, 3)) + 1.2 * np.eye(3)[animal])
    names, amount = np.array(["cat", "dog", "owl"]), random.lognormal(3, 0.5, rows)
    columns = {
        "churned": np.where(churned, "yes", "no"),
        "said": (logit > 0.2).astype(int),
        "logit": logit,
        "p": 1 / (1 + np.exp(-logit)),
        "loyal": 1 / (1 + np.exp(logit)),
        "animal": names[animal],
        "guess": names[odds.argmax(axis=1)],
        "amount": amount,
        "forecast": np.where(random.random(rows) < 0.2, amount, amount * random.lognormal(0, 0.3, rows)),
        "w": random.lognormal(0, 0.4, rows),
        "times": random.integers(0, 4, rows),
        "shop": random.choice(["north", "south", ""], rows),
        "plan": random.integers(1, 3, rows),
    }
    has = random.random((rows, 3)) < [0.5, 0.3, 0.2]
    columns |= {
        "budget": amount * random.lognormal(0, 0.4, rows),
        "low": amount * random.lognormal(-0.3, 0.3, rows),
        "high": amount * random.lognormal(0.3, 0.3, rows),
        "tags": ["|".join(names[row]) for row in has],
        "tagged": ["|".join(names[row]) for row in has ^ (random.random((rows, 3)) < 0.2)],
    }
    return pd.DataFrame(columns | {f"p_{name}": odds[:, at] / odds.sum(axis=1) for at, name in enumerate(names)})


def assert_same(found, expected, lacking=()):
    """Counts are equal and values agree to 1e-12. Intervals agree to a ten-thousandth of their width."""
    found, expected = found.to_dict(), expected.to_dict()
    assert list(found.get("segments", ())) == list(expected.get("segments", ()))
    _compare({**found, "files": None}, {**expected, "files": None}, lacking, "")


def _compare(found, expected, lacking, path):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), path
        for key in expected.keys() - {"message"}:
            if not any(f"{path}/{key}/".find(f"/{part}/") >= 0 for part in lacking):
                _compare(found[key], expected[key], lacking, f"{path}/{key}")
    elif path.endswith("interval") and expected:
        assert found == pytest.approx(expected, abs=(expected[1] - expected[0]) / 10_000), path
    elif isinstance(expected, list):
        assert len(found) == len(expected), (path, found, expected)
        for one, other in zip(found, expected, strict=True):
            _compare(one, other, lacking, path)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-3 if "p_value" in path else 1e-12, abs=1e-13), path
    else:
        assert found == expected, path


def cut_at_random(rows, random):
    """Four parts, of which some may be empty."""
    cuts = [0, *np.sort(random.integers(0, len(rows) + 1, 3)), len(rows)]
    return [rows[start:stop] for start, stop in pairwise(cuts)]


def account_of(report):
    """What the reading decides, as against what is measured afterwards."""
    found = report.to_dict()
    account = {key: found.get(key) for key in ("task", "rows", "left_out", "columns", "inferred", "matrix")}
    codes = [each["code"] for each in found["warnings"]]
    # Subtotals are sought in each file apart.
    return account | {"warnings": sorted(code for code in codes if code != "rows_may_be_totals")}
