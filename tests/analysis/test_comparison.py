import numpy as np
import pytest
from scipy import stats
from support import close, refused

import tallymark as tm


def models(rows, *strengths, seed=0):
    random = np.random.default_rng(seed)
    truth, shared = np.arange(rows) % 2, random.normal(size=rows)
    odds = [strength * (truth - 0.5) + shared + random.normal(size=rows) for strength in strengths]
    return truth, [(1 / (1 + np.exp(-each))).round(3).clip(0.001, 0.999) for each in odds]


def test_areas_are_compared_by_delongs_test():
    truth, scores = models(300, 1, 2.5)
    before, after = ((np.sign(p[truth == 1, None] - p[truth == 0]) + 1) / 2 for p in scores)
    gain = after - before
    error = np.sqrt(sum(gain.mean(axis).var(ddof=1) / 150 for axis in (0, 1)))
    (found,) = tm.compare(truth=truth, score=scores, metric="auc").comparisons
    assert found.interval == close(stats.norm.interval(0.95, gain.mean(), error))
    assert found.p_value == close(2 * stats.norm.sf(gain.mean() / error), 1e-8)
    assert (found.method, found.verdict, found.rows_needed) == ("delong", "better", None)


def test_accuracy_is_compared_by_mcnemars_test_and_holm_allows_for_several_models():
    predicted = {"old": [1] * 30 + [0] * 10, "a": [0] * 2 + [1] * 38, "b": [0] * 12 + [1] * 18 + [0] * 10}
    first, second = tm.compare(truth=[1] * 40, predicted=predicted, metric="accuracy").comparisons
    assert (first.a, first.b, first.difference) == ("old", "a", close(8 / 40))
    assert (first.p_value, first.verdict) == (close(2 * (1 + 12 + 66) / 2**12), "better")
    assert (second.p_unadjusted, second.p_value, second.verdict) == (close(2 / 2**12), close(4 / 2**12), "worse")


@pytest.mark.parametrize("rows", [400, 4000])
def test_errors_are_compared_in_pairs_and_less_is_better(rows):
    truth, *errors = np.random.default_rng(0).normal(size=(3, rows))
    errors[1] = errors[0] * 0.9 + errors[1] * 0.1
    (found,) = tm.compare(truth=truth, predicted=[truth + each for each in errors], metric="mae").comparisons
    expected = stats.ttest_rel(abs(errors[1]), abs(errors[0])).confidence_interval()
    assert (found.interval, found.verdict) == (pytest.approx(tuple(expected), rel=0.01), "better")


def test_the_rows_needed_would_show_the_difference():
    truth, scores = models(200, 1.5, 1.6, seed=1)
    (unsure,) = tm.compare(truth=truth, score=scores, metric="roc_auc").comparisons
    assert unsure.verdict == "cannot_tell"
    count = np.full(200, round(unsure.rows_needed / 200))
    (sure,) = tm.compare(truth=truth, score=scores, metric="roc_auc", count=count).comparisons
    # Four times in five, at 95%, means 1.96 + 0.84 standard errors.
    assert stats.norm.isf(sure.p_value / 2) == pytest.approx(2.8, rel=0.15)


def test_a_model_does_not_differ_from_itself():
    truth, (score,) = models(100, 2)
    found = tm.compare(truth=truth, score={"a": score, "b": score.copy()}).comparisons
    assert {(each.difference, each.p_value, each.verdict) for each in found} == {(0, 1, "cannot_tell")}


def test_a_row_that_one_model_lacks_is_left_out_for_all(file, command):
    name = file("y,old,new\n1.5,1,1.5\n2.5,,9\n3.5,3,\n4.5,5,4.5\n")
    both = ["compare", name, "--predicted", "old", "--predicted", "new", "--metric", "mae", "--json"]
    assert command(*both).status == 2
    document = command(*both, "--drop-missing").json
    assert (document["rows"], document["comparisons"][0]["difference"]) == ({"read": 4, "used": 2}, -0.5)


def test_what_compare_cannot_do_is_refused():
    truth, scores = models(20, 1, 2)
    with refused("option_not_for_command", "--bins"):
        tm.compare(truth=truth, score=scores, bins=10)
    with pytest.raises(tm.OptionError):
        tm.compare(truth=truth, score=scores[0])
