import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn import metrics
from support import EXAMPLES, close, refused

import tallymark as tm

ELEPHANT = tm.evaluate(EXAMPLES / "elephant.csv", truth="bought", cost="fp=1,fn=5")


def drawn(report, name, **options):
    axes = Figure().subplots()
    assert report.plot(name, ax=axes, **options) is axes
    axes.figure.savefig(io.BytesIO(), format="svg")
    return axes


def test_the_roc_curve_has_the_area_and_the_point():
    curve, _, point = (line.get_xydata() for line in drawn(ELEPHANT, "roc").lines)
    assert np.trapezoid(curve[:, 1], curve[:, 0]) == close(19 / 24)
    assert point.tolist() == [close([2 / 6, 3 / 4])]


def test_the_area_under_precision_is_its_average():
    x, y = drawn(ELEPHANT, "precision_recall").lines[0].get_data()
    assert np.trapezoid(y, x) == close((1 + 1 + 3 / 4 + 4 / 8) / 4)


def test_a_long_curve_is_drawn_from_some_of_its_own_points():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 50_000)
    score = np.maximum(truth + random.normal(size=len(truth)), 0)
    points = drawn(tm.evaluate(truth=truth, score=score), "roc").lines[0].get_xydata()
    assert len(points) < 400
    assert set(map(tuple, points)) <= set(
        zip(*metrics.roc_curve(truth, score, drop_intermediate=False)[:2], strict=True)
    )
    assert metrics.auc(*points.T) == pytest.approx(metrics.roc_auc_score(truth, score), abs=1e-3)


def test_each_class_fills_its_bands_and_the_cheapest_cost_is_on_the_curve():
    assert [line.get_ydata().sum() / 2 for line in drawn(ELEPHANT, "scores").lines[:2]] == close([1, 1])
    assert drawn(ELEPHANT, "cost").lines[0].get_ydata().min() == 4


def test_a_regression_draws_its_rows():
    report = tm.evaluate(truth=[1.5, 4], predicted=[2, 3])
    assert drawn(report, "predicted").lines[0].get_xydata().tolist() == [[1.5, 2], [4, 3]]
    assert drawn(report, "residuals").lines[0].get_xydata().tolist() == [[2, 0.5], [3, -1]]


def test_labels_stay_text():
    labels = ["$\\no{such$", "_hidden", "c"]
    report = tm.evaluate(truth=labels * 2, probabilities=np.eye(3)[[0, 1, 2, 1, 2, 2]], labels=labels)
    assert {text.get_text() for text in drawn(report, "roc").get_legend().get_texts()} == {*labels, "chance"}
    assert [text.get_text() for text in drawn(report, "matrix", lang="ru").get_xticklabels()] == labels
    assert drawn(report, "scores", label="_hidden").get_legend().get_texts()[0].get_text() == "_hidden"


def test_a_chart_that_the_data_cannot_give_is_refused_with_those_that_it_can():
    with refused("unknown_chart", '"roc"', 'It has: "matrix"'):
        tm.from_matrix("1 0; 0 1").plot("roc")


def test_a_sample_of_the_rows_keeps_the_worst():
    truth = np.arange(50_000) + 0.5
    report = tm.evaluate(truth=truth, predicted=truth + 900 * (truth == 777.5))
    assert drawn(report, "residuals").lines[0].get_ydata().max() == 900
