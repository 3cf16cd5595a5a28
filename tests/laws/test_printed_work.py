"""For every metric, on random data, in both languages: each printed equation is true, and ends in the metric."""

import math
from fractions import Fraction

import numpy as np
import printed
import pytest
from hypothesis import Phase, given, settings
from strategies import KINDS
from support import close

import tallymark as tm
from tallymark.catalogue.definitions import CATALOGUE, TOP_METRICS


def every_metric(report):
    by_class = report.to_dict()["classes"]
    return [*report.metrics.values(), *(report.metric(name, label) for label in by_class for name in by_class[label])]


def follow(metric, langs=("en", "ru")):
    explanation = metric.explain()
    last = explanation.steps[-1]
    assert {last.metric: last.value} == close({metric.name: metric.value})
    for step in explanation.steps:
        if step.exact is not None:
            assert float(Fraction(step.exact)) == close(step.value)
    if metric.value is not None and math.isfinite(metric.value):
        # The printed numbers give the value to within the last digit shown.
        assert float(printed.calculate(last.substituted, {})) == pytest.approx(metric.value, rel=1e-3, abs=1e-3)
    else:
        assert last.exact is None
        assert " would " in explanation.to_markdown()
    assert "<math" in explanation._repr_html_()
    return sum(printed.check_all(explanation, lang) for lang in langs)


@pytest.mark.parametrize("kind", KINDS)
def test_small_data_with_ties_and_gaps(kind):
    tested = []

    @settings(max_examples=8 if kind in ("labels", "probabilities") else 12, phases=[Phase.generate])
    @given(KINDS[kind])
    def run(data):
        tested.append(sum(map(follow, every_metric(tm.evaluate(**data)))))
        for lang in ("en", "ru"):
            printed.check_all(tm.explain(**data), lang)

    run()
    assert sum(tested) > 1000


def untidy(seed):
    """Numbers with all their digits, so that much has to be rounded; some data too long to list."""
    random = np.random.default_rng(seed)
    size = [4, 11, 19, 70][seed % 4]
    weights = [None, random.integers(1, 900, size), random.random(size).round(2) + 1, random.random(size) * 50][
        seed // 4
    ]
    classes = [2, 3, 3, 24][seed % 4]
    chances = random.dirichlet(np.ones(classes), size)
    truth = random.lognormal(0, 2, size) * 10.0 ** random.integers(-8, 9)
    for data in (
        {"truth": random.integers(0, 2, size), "score": random.random(size), "beta": 0.3},
        {"truth": random.integers(0, classes, size), "probabilities": chances, "labels": range(classes)},
        {"truth": np.arange(size) % 3, "predicted": random.integers(0, 5, size), "invalid": "wrong"},
        {"truth": np.arange(size) % 2, "score": random.random(size), "score_of": 0, "threshold": 0.4},
        {"truth": truth, "predicted": truth * random.lognormal(0, 0.5, size), "task": "regression"},
    ):
        yield tm.evaluate(**data, weight=weights)


@pytest.mark.parametrize("seed", range(16))
def test_untidy_numbers(seed):
    metrics = [metric for report in untidy(seed) for metric in report.metrics.values()]
    assert {metric.name for metric in metrics} == CATALOGUE.keys()
    assert sum(follow(metric, [("en", "ru")[(seed + seed // 4) % 2]]) for metric in metrics) > 200


@pytest.mark.parametrize(
    "chain",
    [
        "F1 = 2·6 / (2·6 + 1) = 12/14",
        "Recall = 12/13 = 0.923",
        "Recall = 29/30 ≈ 0.966",
        "Recall = 12/13 ≈ 0.923 = 92.4%",
        "F1 ≈ 2·0.92 / (1 + 0.92) ≈ 0.960",
        "Recall = TP / (TP + FP) = 12 / (12 + 1)",
        "Precision = 0 / (0 + 0) = 0",
        "RMSE = √(1/2) = 0.7071",
    ],
)
def test_the_reader_catches_a_false_line(chain):
    names = {}
    for true in ("TP = 12", "FP = 0", "FN = 0 + 1 = 1"):
        printed.check(true, names)
    with pytest.raises(AssertionError):
        printed.check(chain, names)


@pytest.mark.parametrize("seed", range(8))
def test_the_highest_scores_with_untidy_weights(seed):
    random = np.random.default_rng(seed)
    weights = [None, random.integers(1, 900, 30), random.random(30).round(2) + 1, random.random(30) * 50][seed % 4]
    names = [f"{family.stem}@{top}" for family in TOP_METRICS for top in ("1", "7", "33.3%", "100%", "99999")]
    data = {"truth": random.integers(0, 2, 30), "score": random.random(30).round(1 + seed // 4 * 9), "weight": weights}
    report = tm.evaluate(**data, metric=names, intervals=False)
    assert sum(follow(report.metric(name)) for name in names) > 50
