"""Each method against its textbook form, worked out here in the plainest way."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from support import close, refused

import tallymark as tm
from tallymark.core.kernels import parallel
from tallymark.stats import distributions

Z = stats.norm.ppf(0.975)


def wilson(share, size, z=Z):
    """The two roots of (share − x)² = z²·x·(1 − x) / size."""
    return tuple(np.sort(np.roots([1 + z * z / size, -2 * share - z * z / size, share**2]).real))


def scored(rows, seed=0, digits=2):
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < 0.4).astype(int)
    score = 1 / (1 + np.exp(0.8 - 1.3 * truth - random.normal(size=rows)))
    return truth, np.clip(score.round(digits), 0.01, 0.99)


def intervals(report):
    return {name: metric.interval for name, metric in report.metrics.items()}


def alike(expected, rel=1e-8):
    return {name: bounds and pytest.approx(bounds, rel=rel) for name, bounds in expected.items()}


@pytest.mark.parametrize(("right", "cases"), [(29, 30), (30, 30), (0, 7), (1, 2), (850_000, 10**6)])
@pytest.mark.parametrize("confidence", [0.95, 0.8])
def test_a_share_has_wilsons_interval(right, cases, confidence):
    recall = tm.from_matrix([[4, 1], [cases - right, right]], confidence=confidence).metric("recall")
    expected = stats.binomtest(right, cases).proportion_ci(confidence, "wilson")
    assert (recall.interval, recall.method) == (close(tuple(expected)), "wilson")


def test_f1_is_wilson_on_jaccard():
    expected = [2 * end / (1 + end) for end in wilson(35 / 50, 50)]
    assert tm.from_matrix("50 10; 5 35").metric("f1").interval == close(expected)
    assert tm.from_matrix("9 0; 0 11").metric("f1").interval[0] == close(22 / (22 + Z * Z))


def test_weights_and_clusters_change_wilsons_n():
    right, weight = np.tile([1, 1, 0, 1, 0, 1, 1, 1], 10), np.tile([1, 4, 2, 1, 1, 3, 1, 2.5], 10)
    share = np.average(right, weights=weight)
    variance = (((right - share) * weight / weight.sum()) ** 2).sum()
    weighted = tm.evaluate(truth=[1] * 80, predicted=right, weight=weight).metric("recall")
    assert weighted.interval == close(wilson(share, share * (1 - share) / variance))
    perfect = tm.evaluate(truth=[1] * 80, predicted=[1] * 80, weight=weight).metric("recall")
    assert perfect.interval == close(wilson(1, weight.sum() ** 2 / (weight**2).sum()))


@pytest.mark.parametrize("users", [300, 60_000])
def test_copies_within_a_cluster_tell_nothing_new(users):
    truth, score = scored(users)
    once = tm.evaluate(truth=truth, score=score)
    copies = {"truth": np.repeat(truth, 3), "score": np.repeat(score, 3)}
    clustered = tm.evaluate(**copies, cluster=[f"u{row // 3}" for row in range(3 * users)])
    for name in ("recall", "accuracy", "f1", "roc_auc", "log_loss", "average_precision", "mcc"):
        assert np.ptp(clustered.metric(name).interval) == pytest.approx(np.ptp(once.metric(name).interval), rel=0.1)
        assert np.ptp(tm.evaluate(**copies).metric(name).interval) < 0.7 * np.ptp(once.metric(name).interval)


@pytest.mark.parametrize(("rows", "asked"), [(40, "delong"), (1500, None)])
def test_roc_auc_has_delongs_interval(rows, asked):
    truth, score = scored(rows)
    pairs = (np.sign(score[truth == 1, None] - score[truth == 0]) + 1) / 2
    variance = sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))
    expected = np.clip(pairs.mean() + np.array([-Z, Z]) * np.sqrt(variance), 0, 1)
    report = tm.evaluate(truth=truth, score=score, auc_interval=asked)
    assert report.metric("roc_auc").interval == close(expected.tolist())
    assert report.metric("gini").interval == close((2 * expected - 1).tolist())


def error_by_nudging(metric, *columns):
    """The standard error, from how scikit-learn's value moves with each distinct row's weight."""
    rows, counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)
    nudges = np.eye(len(rows)) * 1e-4
    slopes = [(metric(*rows.T, sample_weight=counts + n) - metric(*rows.T, sample_weight=counts - n)) for n in nudges]
    return np.sqrt(counts @ (np.array(slopes) / 2e-4) ** 2)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("average_precision", metrics.average_precision_score),
        ("brier", metrics.brier_score_loss),
        ("mcc", lambda y, p, **weight: metrics.matthews_corrcoef(y, p >= 0.5, **weight)),
        ("macro_f1", lambda y, p, **weight: metrics.f1_score(y, p >= 0.5, average="macro", **weight)),
    ],
)
def test_the_large_sample_formula_is_the_delta_method(name, oracle):
    truth, score = scored(5000, digits=1)
    found = tm.evaluate(truth=truth, score=score).metric(name)
    assert found.method == "large_sample"
    assert np.ptp(found.interval) / (2 * Z) == pytest.approx(error_by_nudging(oracle, truth, score), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [("r2", metrics.r2_score), ("rmse", metrics.root_mean_squared_error), ("mae", metrics.mean_absolute_error)],
)
def test_the_same_for_a_regression(name, oracle):
    truth, error = np.random.default_rng(0).binomial(4, 0.3, (2, 5000)) + np.array([[0.5], [-1]])
    found = tm.evaluate(truth=truth, predicted=truth + error).metric(name)
    assert np.ptp(found.interval) / (2 * Z) == pytest.approx(error_by_nudging(oracle, truth, truth + error), rel=1e-3)


def test_the_bootstrap_is_near_scipys():
    errors = np.random.default_rng(1).exponential(size=300)
    found = tm.evaluate(truth=errors + 0.5, predicted=np.full(300, 0.5)).metric("mae")
    expected = stats.bootstrap([errors], np.mean, rng=0).confidence_interval
    assert (found.interval, found.method) == (pytest.approx(tuple(expected), abs=0.02), "bootstrap")


@pytest.mark.parametrize("rows", [120, 3000])
@pytest.mark.parametrize("model", ["score", "predicted"])
def test_row_order_counts_and_the_scale_of_weights_change_nothing(rows, model):
    truth, score = scored(rows)
    random = np.random.default_rng(2)
    data = {"truth": truth if model == "score" else truth + 0.5, model: score}
    weight, count, order = random.random(rows) + 0.2, random.integers(1, 4, rows), random.permutation(rows)
    for extra in ({}, {"weight": weight}, {"cluster": np.arange(rows) // 4}):
        shuffled = {name: column[order] for name, column in (data | extra).items()}
        assert intervals(tm.evaluate(**shuffled)) == alike(intervals(tm.evaluate(**data, **extra)))
    assert intervals(tm.evaluate(**data, weight=weight * 1e6)) == alike(intervals(tm.evaluate(**data, weight=weight)))
    repeated = {name: np.repeat(column, count) for name, column in data.items()}
    assert intervals(tm.evaluate(**data, count=count)) == alike(intervals(tm.evaluate(**repeated)))


@pytest.mark.parametrize("weighted", [False, True])
def test_blocks_add_up_to_the_whole(monkeypatch, weighted):
    truth, score = scored(3000, digits=3)
    data = {"truth": truth, "score": score, "weight": np.linspace(1, 3, 3000) if weighted else None}
    whole = intervals(tm.evaluate(**data))
    monkeypatch.setattr(parallel, "BLOCK", 64)
    assert intervals(tm.evaluate(**data)) == alike(whole)


def test_the_seed_moves_the_bootstrap_alone():
    first, second = (tm.from_matrix("250 50; 25 175", seed=seed) for seed in (0, 1))
    assert first.metric("mcc").interval != second.metric("mcc").interval
    assert first.metric("f1").interval == second.metric("f1").interval


@pytest.mark.parametrize(
    ("data", "name", "words"),
    [
        ({"truth": [0, 0, 1, 1], "score": [0.1, 0.2, 0.8, 0.9], "auc_interval": "delong"}, "roc_auc", "zero width"),
        ({"truth": [0, 0, 0, 1], "score": [0.1, 0.6, 0.8, 0.7], "auc_interval": "delong"}, "roc_auc", "of each class"),
        ({"truth": [0, 1, 0, 1], "score": [0.1, 0.6, 0.8, 0.7]}, "ks", "most extreme"),
        ({"truth": [1.5, 2.5, 4], "predicted": [1, 3, 9]}, "max_error", "most extreme"),
        ({"truth": [1.5, 2.5, 4], "predicted": [2.5, 3.5, 5]}, "mae", "zero width"),
        ({"matrix": "0.5 0.1; 0.1 0.3"}, "recall", "with fractions"),
        ({"truth": [0, 1, 1], "predicted": [0, 1, 0], "cluster": ["a"] * 3}, "recall", "two independent"),
    ],
)
def test_where_there_is_no_honest_interval_there_is_a_reason(data, name, words):
    found = tm.evaluate(**data).metric(name)
    assert found.value is not None
    assert found.interval is None
    assert words in found.reason


def test_intervals_can_be_turned_off(command):
    document = command("evaluate", "--matrix", "5 1; 1 3", "--no-intervals", "--json").json
    assert {entry["interval"] for entry in document["metrics"].values()} == {document["confidence"]} == {None}


@pytest.mark.parametrize("confidence", [0, 1, -0.5, "high"])
def test_an_impossible_confidence_is_refused(confidence):
    with pytest.raises(tm.OptionError, match="--confidence"):
        tm.from_matrix("5 1; 1 3", confidence=confidence)


def test_a_missing_cluster_is_refused():
    with refused("empty_cell", "position 1", "cluster"):
        tm.evaluate(truth=[0, 1, 1], predicted=[0, 1, 0], cluster=["a", None, "b"])


@pytest.mark.parametrize("freedom", [1, 2, 5, 9.5, 39, 200, 201, 2000])
def test_students_distribution(freedom):
    assert distributions.critical(0.95, freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-6)
    assert distributions.two_sided(-2.3, freedom) == pytest.approx(2 * stats.t.sf(2.3, freedom), rel=1e-5)


@pytest.mark.parametrize(("lost", "won"), [(0, 5), (3, 3), (14, 6), (5000, 5300)])
def test_mcnemars_test_is_the_binomial_one(lost, won):
    assert distributions.exact_mcnemar(lost, won) == pytest.approx(stats.binomtest(lost, lost + won).pvalue, rel=1e-8)


def test_holms_adjustment():
    assert distributions.holm([0.04, None, 0.01, 0.03]) == [close(0.06), None, close(0.03), close(0.06)]
