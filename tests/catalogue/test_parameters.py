"""Metrics with parameters, and those that came with them, wherever a metric can be named."""

import pickle

import numpy as np
import pytest
from support import close, codes, refused, words_of

import tallymark as tm
from tallymark.catalogue.definitions import CATALOGUE, metrics_for, of_kind
from tallymark.catalogue.kinds import BETA, CountMetric
from tallymark.catalogue.names import find_metric

# At 0.5: TP = 3, FP = 2, FN = 0 and TN = 3. The top 2 are the first row and a quarter of each of the four tied ones.
TIED = {"truth": [1, 1, 0, 0, 1, 0, 0, 0], "score": [0.9, 0.5, 0.5, 0.5, 0.5, 0.2, 0.2, 0.1]}


def test_a_report_has_the_catalogue_with_its_beta_and_then_what_was_asked():
    asked = [find_metric(name) for name in ("lift@5%", "fbeta", "macro_fbeta(2)")]
    metrics = metrics_for(3, asked)
    assert list(metrics) == [*CATALOGUE, "lift@5%", "fbeta(2)", "macro_fbeta(2)"]
    assert [metrics[name].parameters for name in ("micro_fbeta", "macro_fbeta(2)", "f1")] == [{BETA: 3}, {BETA: 2}, {}]
    assert set(pickle.loads(pickle.dumps(list(metrics.values())))) == set(metrics.values())


def test_which_metrics_are_shares():
    assert [metric.name for metric in of_kind(CountMetric) if not metric.is_share] == ["youden"]
    assert [find_metric(f"{stem}@5").is_share for stem in ("precision", "recall", "lift")] == [True, True, False]
    assert "Wilson" not in str(tm.explain(**TIED, metric="youden"))


def test_a_share_of_the_rows_has_no_noise():
    assert find_metric("lift@7%").top.of(100) == 7


def test_the_steps_through_a_tie():
    explanation = tm.explain(**TIED, metric="precision@2")
    assert "share taken = (2 − 1) / 4 = 1/4" in words_of(explanation)
    assert explanation.steps[-1].exact == "3/4"
    turned = {"truth": TIED["truth"], "score": [1 - score for score in TIED["score"]], "score_of": 0}
    assert "below 0.5 1 0 1" in words_of(tm.explain(**turned, metric="precision@2"))


def test_a_top_that_is_larger_than_the_data_has_no_value():
    metric = tm.evaluate(**TIED, metric="recall@9").metric("recall@9")
    assert metric.value is None
    assert "only 8 cases" in metric.reason
    assert "a top of at most 8" in words_of(metric.explain())


def test_claims_may_have_a_parameter_and_a_class():
    claims = ["fbeta(2)[0]=15/23", "fbeta(2)(0)=15/23", "F2=15/17", "fbeta=15/16", "f1(0)=3/4", "lift@25%=2"]
    checked = tm.check(**TIED, claim=claims, beta=3)
    assert [claim.verdict for claim in checked.claims] == ["right"] * len(claims)


def test_requirements_and_goals():
    assert tm.gate(**TIED, require=["precision@25%>=75%", "overall(fbeta(0,5)[1])>0.65", "youden>0.59"], point=True)
    assert not tm.gate(**TIED, require="selection_rate<=0.6", point=True)
    assert tm.cutoff(**TIED, maximize="fbeta(0.1)").threshold == 0.9
    assert tm.cutoff(**TIED, maximize="youden").threshold == 0.5
    assert tm.cutoff(**TIED, maximize="recall", require="selection_rate<=50%").threshold == 0.9
    with refused("goal_has_no_direction", "--require"):
        tm.cutoff(**TIED, maximize="selection_rate")
    with refused("metric_ignores_threshold"):
        tm.cutoff(**TIED, maximize="precision@2")


def test_two_models():
    both = {"truth": TIED["truth"], "score": {"old": TIED["score"], "new": TIED["truth"]}}
    (found,) = tm.compare(**both, metric="precision@2").comparisons
    assert found.difference == close(1 - 3 / 4)
    assert tm.gate(**both, require=["delta(precision@2)>=0.25", "delta(fbeta(2))>0.11"], point=True)


@pytest.mark.parametrize(("lang", "words"), [("en", "differs"), ("ru", "отличается")])
def test_selection_rates_differ_with_neither_the_better(lang, words, tmp_path):
    predicted = {"few": [1, 0, 0, 0] * 50, "many": [1, 1, 1, 0] * 50}
    compared = tm.compare(truth=[1, 1, 0, 0] * 50, predicted=predicted, metric="selection_rate", lang=lang)
    compared.save(tmp_path / "compared.html")
    assert compared.comparisons[0].verdict == "differs"
    assert words in str(compared)


def test_a_report_says_how_to_get_what_it_was_not_asked_for():
    with refused("metric_not_measured", 'metric="fbeta(2)"'):
        tm.evaluate(**TIED).metric("f2")


def test_no_average_is_offered_where_there_is_none():
    report = tm.from_matrix([[1, 2, 0], [0, 3, 1], [1, 0, 4]], metric="youden")
    assert "Youden" in str(report)
    with pytest.raises(tm.TallymarkError) as caught:
        report.metric("youden")
    assert "macro_" not in str(caught.value) + str(tm.explain(report, metric="youden"))


def test_long_titles_stay_within_the_screen():
    asked = ["precision@12.5%", "weighted_precision", "weighted_specificity", "selection_rate", "youden"]
    assert max(map(len, str(tm.evaluate(**TIED, by=list("abababab"), metric=asked, lang="ru")).splitlines())) <= 80


@pytest.mark.parametrize(
    ("ask", "options"), [(tm.check, {"claim": "recall=1"}), (tm.cutoff, {}), (tm.gate, {"require": "recall>0"})]
)
def test_commands_that_name_their_metrics_otherwise_refuse_the_option(ask, options):
    with pytest.raises(tm.OptionError, match="metric"):
        ask(**TIED, **options, metric="youden")


def test_a_top_of_weighted_rows_is_said_to_be_weight():
    assert "top_is_weight" in codes(tm.evaluate(**TIED, weight=[50] * 8, metric="precision@100"))
    assert "top_is_weight" not in codes(tm.evaluate(**TIED, weight=[50] * 8, metric="precision@25%"))


def test_more_rows_are_not_advised_for_a_top_of_a_fixed_size():
    scores = np.random.default_rng(0).random((2, 400))
    both = {"truth": np.arange(400) % 2, "score": list(scores), "metric": ["precision@40", "precision@10%"]}
    fixed, share = tm.compare(**both).comparisons
    assert fixed.difference == share.difference != 0
    assert (fixed.rows_needed, share.rows_needed > 400) == (None, True)


def test_a_report_takes_no_class_after_a_metric():
    with refused("unknown_metric", "remove the class in brackets"):
        tm.evaluate(**TIED, metric="precision@2[1]")
