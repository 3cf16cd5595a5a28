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
    assert {text.get_text() for text in drawn(report, "roc").get_legend().get_texts()} == {*labels, "no model"}
    assert [text.get_text() for text in drawn(report, "matrix", lang="ru").get_xticklabels()] == labels
    assert drawn(report, "scores", label="_hidden").get_legend().get_texts()[0].get_text() == "_hidden"


def test_a_chart_that_the_data_cannot_give_is_refused_with_those_that_it_can():
    with refused("unknown_chart", '"roc"', 'It has: "matrix"'):
        tm.from_matrix("1 0; 0 1").plot("roc")


def test_a_sample_of_the_rows_keeps_the_worst():
    truth = np.arange(50_000) + 0.5
    report = tm.evaluate(truth=truth, predicted=truth + 900 * (truth == 777.5))
    assert drawn(report, "residuals").lines[0].get_ydata().max() == 900


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("titles", "named", "names"),
    [
        ([None] * 3, False, ["Model 1", "Model 2", "Model 3"]),
        ([None] * 3, True, ["a", "_b", "$c{$"]),
        (["Ours", None, None], True, ["Ours", "_b", "$c{$"]),
    ],
)
def test_several_reports_on_one_axes_have_their_own_colours_and_one_legend(titles, named, names):
    table = {"y": [0, 0, 1, 1], "a": [0.1, 0.6, 0.4, 0.9], "_b": [0.2, 0.3, 0.7, 0.8], "$c{$": [0.9, 0.1, 0.2, 0.3]}
    axes = Figure().subplots()
    axes.plot([0, 1], [1, 1], label="the user's own")
    for column, title in zip(list(table)[1:], titles, strict=True):
        data = (
            {"data": table, "truth": "y", "score": column} if named else {"truth": table["y"], "score": table[column]}
        )
        tm.evaluate(**data, title=title).plot("roc", ax=axes)
    axes.figure.savefig(io.BytesIO(), format="svg")
    assert legend(axes) == ["the user's own", *names, "no model"]
    assert len({line.get_color() for line in axes.get_legend().get_lines()[1:4]}) == 3


def test_classes_drawn_one_by_one_keep_their_names():
    report, axes = tm.evaluate(truth=list("abc"), probabilities=np.eye(3), labels=list("abc")), Figure().subplots()
    for label in "ca":
        report.plot("roc", ax=axes, label=label)
    assert legend(axes) == ["c", "a", "no model"]


def test_a_later_report_does_not_cut_off_an_earlier_one():
    axes = drawn(tm.evaluate(truth=[0.5, 90], predicted=[1, 80]), "predicted")
    tm.evaluate(truth=[-3.5, 2], predicted=[-2, 1]).plot("predicted", ax=axes)
    assert axes.get_xlim()[0] <= -3.5
    assert axes.get_xlim()[1] >= 90


NORMAL = np.random.default_rng(0).normal(size=(2, 500))


@pytest.mark.parametrize("name", ["predicted", "residuals"])
@pytest.mark.parametrize(
    ("truth", "noise", "scale"),
    [
        (np.exp(2 + 2.3 * NORMAL[0]).round(), 0.3, "(log scale)"),
        (np.sinh(3 * NORMAL[0]), 0.3, "(log scale)"),
        (np.append(3660, 36.6 + NORMAL[0, 1:]), 0.01, "(axis trimmed)"),
        (50 + 10 * NORMAL[0], 0.1, ", kg"),
    ],
)
def test_the_bulk_of_the_dots_is_spread_out_on_a_scale_that_is_named(truth, noise, scale, name):
    axes = drawn(tm.evaluate(truth=truth, predicted=truth * (1 + noise * NORMAL[1]) + 0.1, unit="kg"), name)
    places = (axes.transData - axes.transAxes).transform(axes.lines[0].get_xydata())
    assert np.abs(places - 0.5).max() < 0.5 + 1e-9
    assert np.ptp(np.quantile(places, [0.1, 0.9], axis=0), axis=0).min() > 0.12
    assert axes.get_xlabel().endswith(scale)


def test_one_wild_score_does_not_squeeze_the_rest_into_one_bar():
    truth = np.arange(500) % 2
    axes = drawn(tm.evaluate(truth=truth, score=np.append(-950, (NORMAL[0] + truth)[1:])), "scores")
    assert axes.get_xlim()[0] > -10
    assert [line.get_ydata().sum() / 2 for line in axes.lines] == close([1, 1])
    assert max(line.get_ydata().max() for line in axes.lines) < 0.2
