"""A verdict is about the right thing: the rare class, the money, the segment's own scale, the best model."""

import numpy as np
import pytest
import verdicts as simulation
from scipy.special import expit
from scipy.stats import fisher_exact
from support import EXAMPLES, close, refused

import tallymark as tm

CHURN = EXAMPLES / "churn_synthetic.csv"


def words(answer):
    return " ".join(answer.to_text().split())


def codes(answer):
    return {each["code"] for each in answer.to_dict()["warnings"]}


def warning(answer, code):
    (found,) = (each["message"] for each in answer.to_dict()["warnings"] if each["code"] == code)
    return found


def test_a_rare_class_leads_and_a_useful_model_is_not_called_useless():
    report = tm.from_matrix("9610 300; 40 50", labels=["fine", "fraud"], positive="fraud")
    # 50 of the 350 alarms are true, against 90 in 10,000.
    assert "finds 50 of those 90 (≈55.6%). To do so it flags 350 cases" in words(report)
    assert "is right in ≈14.3% of them, about 16 times" in words(report)
    assert "it finds between 45% and 65% of such cases" in words(report)
    assert "The model does tell the classes apart" in warning(report, "below_baseline")
    assert words(report).count("always answering") == 1


def test_the_rare_class_leads_whichever_is_positive():
    assert 'of the cases are "0", and the model finds 50 of those 90' in words(tm.from_matrix("50 40; 300 9610"))


def test_a_model_that_guesses_is_not_praised():
    report = tm.from_matrix("8910 990; 90 10")
    assert "no better than picking at random" in words(report)
    assert "does not show that the model finds" in warning(report, "below_baseline")


def test_scores_that_never_reach_the_threshold_are_judged_by_their_order():
    report = tm.evaluate(truth=[0, 0, 1, 1], score=[0.01, 0.1, 0.01, 0.1], count=[9000, 900, 20, 80])
    assert "flags no case at all" in words(report)
    assert "Its scores do tell the classes apart" in warning(report, "below_baseline")


@pytest.mark.parametrize(
    ("prices", "no_model", "sentence"),
    [
        ("fp=10,fn=200", 600, 'loses 500: its answers cost 1,100, while with no model, always answering "1"'),
        ("fp=200,fn=10", 400, 'loses 1,650: its answers cost 2,050, while with no model, never answering "1"'),
        ("fp=10,fn=10", 400, "The model saves 250: its answers cost 150"),
    ],
)
def test_the_cost_of_no_model_is_the_cheaper_fixed_answer(prices, no_model, sentence):
    report = tm.from_matrix("50 10; 5 35", cost=prices)
    assert report.to_dict()["baseline"]["cost"] == no_model
    assert sentence in words(report)
    assert ("below_baseline" in codes(report)) == ("loses" in sentence)


def test_a_saving_is_as_unsure_as_both_costs_make_it():
    report = tm.from_matrix("18400 1580; 0 20", cost="fn=100,fp=1")
    low, high = report.to_dict()["saving_interval"]
    # Against flagging nobody, each of 20 finds saves 100, and each of 1,580 false alarms loses 1.
    assert low < 0 < 420 < high
    assert high - low == pytest.approx(2 * 1.96 * (20 * 100**2 + 1580) ** 0.5, rel=0.15)
    assert "it could save up to" in words(report)
    assert "it would save between" in words(tm.from_matrix("19800 24; 156 20", cost="fn=100,fp=2"))
    assert "it would lose between" in words(tm.from_matrix("500 100; 50 350", cost="fn=200,fp=10"))


def test_the_best_threshold_of_useless_scores_is_seldom_said_to_win():
    random = np.random.default_rng(0)
    assert sum(simulation.promises_a_win(500, random) for _ in range(40)) <= 3
    truth, scores = scores_of(2)
    assert "The model would win at" in words(tm.evaluate(truth=truth, score=scores["m0"] / 9, cost="fp=1,fn=2"))


def test_a_saving_that_cross_validation_does_not_bear_out_is_warned_of():
    truth, score = np.arange(100) % 2, np.arange(100) / 100
    # The classes alternate, so a threshold can gain one case, and only by having seen it.
    useless, useful = (tm.cutoff(truth=truth, score=own, cost="fp=1,fn=1") for own in (score, (score + truth) / 2))
    assert useless.cost == 49
    assert "not likely to last" in warning(useless, "below_baseline")
    assert "below_baseline" not in codes(useful)


@pytest.mark.parametrize(("times", "may_be_luck"), [(1, True), (100, False)])
def test_an_area_under_a_half_says_if_it_may_be_luck(times, may_be_luck):
    report = tm.evaluate(truth=[0, 0, 1, 1], score=[0.2, 0.7, 0.1, 0.6], count=[times] * 4)
    assert ("may be due to chance" in warning(report, "auc_below_half")) == may_be_luck


def test_a_model_with_no_alarms_and_no_scores_gives_the_interval_of_its_recall():
    # Wilson's bound for none of 100 is 3.84 / 103.84.
    assert "the share that it finds is between 0% and 3.7%" in words(tm.from_matrix("9900 0; 100 0"))


def test_rare_classes_beside_a_dominant_one_lead_the_report():
    said = words(tm.from_matrix("900 30 30; 5 15 0; 8 2 10"))
    assert "of the other 40, the model gets 25 right (62.5%)" in said
    assert (
        f"finds ≈{(900 / 960 + 15 / 20 + 10 / 20) / 3:.1%} of a class on average, against ≈33.3% with no model" in said
    )
    assert "that average (balanced accuracy) is between" in said


@pytest.mark.parametrize(("times", "is_poor"), [(1, False), (5, True), (0.3, True)])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_rare_probabilities_are_judged_by_ratio(times, is_poor, is_reversed):
    random = np.random.default_rng(0)
    chances = expit(random.normal(-5.4, 1, 20_000))
    truth, score = random.random(20_000) < chances, np.minimum(chances * times, 1)
    given = {"score": 1 - score, "score_of": "0", "positive": "1"} if is_reversed else {"score": score}
    report = tm.evaluate(truth=truth.astype(int), **given)
    found = report.to_dict()["calibration"]
    assert found["ece"] < 0.05
    assert ("poorly_calibrated" in codes(report)) == is_poor
    came_true, scores = truth != is_reversed, given["score"]
    assert (found["observed"], found["expected"]) == (came_true.sum(), close(scores.sum()))
    tenths = np.argsort(scores).reshape(10, -1)
    assert [list(band.values()) for band in found["equal_bands"]] == [
        close([scores[rows].min(), scores[rows].max(), 2000, scores[rows].mean(), came_true[rows].mean()])
        for rows in tenths
    ]


def test_equal_scores_share_a_band_of_equal_size():
    found = tm.evaluate(truth=[0, 1, 0, 1], score=[0.1, 0.1, 0.2, 0.9], weight=[60, 10, 20, 10]).to_dict()
    bands = found["calibration"]["equal_bands"]
    assert [(band["low"], band["high"], band["amount"]) for band in bands] == [
        (0.1, 0.1, 70),
        (0.2, 0.2, 20),
        (0.9, 0.9, 10),
    ]


@pytest.mark.parametrize("is_tallied", [False, True])
def test_the_segments_of_a_regression_are_judged_on_their_own_scales(is_tallied):
    random, channel = np.random.default_rng(0), np.repeat(["web", "shop", "wholesale"], 200)
    sales = random.lognormal(0, 0.5, 600) * np.repeat([5, 100, 3000], 200)
    given = {"truth": sales, "predicted": sales * np.repeat([2.3, 1, 1], 200) * random.lognormal(0, 0.1, 600)}
    report = tm.evaluate(tm.tally(**given, by=channel)) if is_tallied else tm.evaluate(**given, by=channel)
    segments = report.to_dict()["segments"]
    assert report.segments[0] == "web"
    assert [name for name, each in segments.items() if each["flagged"]] == ["web"]
    errors = np.abs(given["predicted"] - sales)
    assert segments["web"]["shortfalls"][0]["others"] == close(errors[200:].sum() / sales[200:].sum())
    assert "WAPE Interval" in words(report)
    assert "Bias Interval" in words(report)


def counted_segments(**matrices):
    """Each matrix is TN, FP, FN and TP."""
    return tm.evaluate(
        truth=[0, 0, 1, 1] * len(matrices),
        predicted=[0, 1, 0, 1] * len(matrices),
        count=np.ravel(list(matrices.values())),
        by=np.repeat(list(matrices), 4),
    )


def test_segments_are_flagged_by_their_rates_and_not_by_their_base_rates():
    alike = counted_segments(rich=[4750, 250, 2000, 3000], poor=[9025, 475, 200, 300])
    assert "segment_is_worse" not in codes(alike)
    # Cases, positives and the share selected.
    assert "rich 10,000 5,000 32.5%" in words(alike)
    # The accuracies are equal.
    found = counted_segments(harsh=[7600, 1900, 200, 300], mild=[5130, 270, 1840, 2760]).to_dict()["segments"]
    assert [(each["metric"], each["others"]) for each in found["harsh"]["shortfalls"]] == [("fpr", close(0.05))]
    assert not found["mild"]["flagged"]


def test_a_tiny_segment_does_not_lead_the_list():
    report = counted_segments(tiny=[2, 1, 2, 0], fair=[400, 40, 30, 70], good=[400, 40, 25, 75])
    assert report.segments == ["fair", "good", "tiny"]
    assert 'too few cases to rank, or too few of one class, come last: "tiny"' in words(report)


def test_a_few_cases_that_are_all_wrong_are_flagged_by_an_exact_test():
    report = counted_segments(new=[0, 0, 8, 0], old=[900, 100, 20, 180], single=[0, 0, 1, 0])
    (found,) = report.to_dict()["segments"]["new"]["shortfalls"]
    # It is the only test, so there is nothing to adjust for: beside "old", the rest are too few.
    assert found["p_value"] == close(2 * fisher_exact([[0, 8], [180, 21]], "less").pvalue)
    assert 'No such test was made of "old", "single"' in words(report)


def test_a_segment_whose_truth_is_always_zero_is_tested_by_its_errors():
    random, by = np.random.default_rng(0), np.repeat(["closed", "east", "west"], 100)
    truth = np.where(by == "closed", 0, random.normal(100, 10, 300))
    report = tm.evaluate(truth=truth, predicted=truth + random.normal(50 * (by == "closed"), 5), by=by)
    assert report.segments[0] == "closed"
    assert [each["metric"] for each in report.to_dict()["segments"]["closed"]["shortfalls"]] == ["mae"]


def test_several_classes_are_compared_at_the_segments_own_mix():
    random = np.random.default_rng(0)
    assert sum(simulation.flags_several_classes(random) for _ in range(20)) <= 2
    truth, said = list("aabbcc") * 2, list("abbcca") * 2
    counts = [70, 30, 20, 80, 100, 100, 900, 100, 50, 50, 60, 40]
    found = tm.evaluate(truth=truth, predicted=said, count=counts, by=["x"] * 6 + ["y"] * 6).to_dict()["segments"]
    assert found["x"]["shortfalls"][0]["others"] == close((100 * 0.9 + 100 * 0.5 + 200 * 0.6) / 400)


def scores_of(*aparts, rows=3000, share=0.3):
    random = np.random.default_rng(0)
    truth = random.random(rows) < share
    return truth, {
        f"m{number}": expit(random.normal(size=rows) + truth * each - 1) for number, each in enumerate(aparts)
    }


def test_the_best_of_several_models_is_named_with_its_lead():
    truth, scores = scores_of(0.5, 2, 1, 1.2)
    found = tm.compare(truth=truth, score=scores)
    assert (found.best.model, found.best.next_best, found.best.metric, found.best.is_sure) == (
        "m1",
        "m3",
        "roc_auc",
        True,
    )
    pairs = [tm.compare(truth=truth, score=[scores[name], scores["m1"]]).comparisons[0] for name in ("m0", "m2", "m3")]
    assert found.best.p_value == close(max(each.p_value for each in pairs))
    assert found.best.difference == close(pairs[-1].difference)
    assert 'the best model is "m1"' in words(found)
    assert [line.split()[-6] for line in found.to_text().splitlines() if line.startswith(("→", "m"))][:4] == [
        "m1",
        "m3",
        "m2",
        "m0",
    ]


def test_a_lead_among_equal_models_is_seldom_sure():
    random = np.random.default_rng(0)
    assert sum(simulation.lead_is_sure((0.5,) * 4, random) for _ in range(40)) <= 3
    truth, scores = scores_of(0.5, 2, 2)
    assert "That lead may be chance" in words(tm.compare(truth=truth, score=scores))


def test_models_can_be_compared_at_equal_capacity():
    truth, scores = scores_of(2, 1)
    scores["m1"] = scores["m1"] ** 0.1
    at_half = tm.compare(truth=truth, score=scores, metric="recall")
    assert (at_half.best.model, "selection_rates_differ" in codes(at_half)) == ("m1", True)
    equal = tm.compare(truth=truth, score=scores, metric="recall", top="10%")
    assert (equal.best.model, "selection_rates_differ" in codes(equal)) == ("m0", False)
    found = [truth[np.argsort(-own)[:300]].sum() / truth.sum() for own in scores.values()]
    assert [equal.comparisons[0].value_a, equal.comparisons[0].value_b] == close(found)
    assert tm.compare(truth=truth, score=scores, top=300).best.metric == "precision@300"
    with refused("top_needs_scores"):
        tm.compare(truth=truth, predicted=[truth, ~truth], top=5)
    with refused("bad_top", "3,000"):
        tm.compare(truth=truth, score=scores, top=5000)


def test_each_model_can_have_its_threshold_and_be_judged_by_cost(command, file):
    truth, scores = scores_of(1, 2)
    thresholds = {"m1": 0.6, "m0": 0.3}
    found = tm.compare(truth=truth, score=scores, threshold=thresholds, cost="fp=1,fn=4")
    paid = [np.where(truth, 4 * (own < thresholds[name]), own >= thresholds[name]) for name, own in scores.items()]
    cost = found.comparisons[0]
    assert (cost.metric, cost.value_a, cost.value_b, found.best.metric) == ("cost", *np.sum(paid, axis=1), "cost")
    assert np.ptp(cost.interval) == pytest.approx(2 * 1.96 * np.std(paid[1] - paid[0]) * 3000**0.5, rel=0.01)
    table = file("y,a,b\n1,0.4,0.7\n0,0.2,0.5\n")
    arguments = "compare", table, "--truth", "y", "--score", "a", "--score", "b", "--threshold", "0.3", "--threshold"
    assert [each["threshold"] for each in command(*arguments, "0,6", "--json").json["models"]] == [0.3, 0.6]
    assert command(*arguments, "0.6", "--threshold", "0.7").status == 2
    with refused("threshold_for_one_model"):
        tm.gate(CHURN, threshold=[0.2, 0.3], require="recall>0.1")


def test_compared_costs_are_set_against_having_no_model():
    truth, scores = scores_of(1, 2)
    found = tm.compare(truth=truth, score=scores, cost="fp=1,fn=100")
    assert found.to_dict()["no_model_cost"] == (~truth).sum()
    assert "no model pays as it stands" in words(found)
    assert "The cheapest way with no model" in words(tm.compare(truth=truth, score=scores, cost="fp=1,fn=1"))


def test_a_lead_says_when_it_has_no_test_or_is_too_small_to_see():
    truth, scores = scores_of(1, 2)
    said = words(tm.compare(truth=truth, score=scores, metric="ece"))
    assert ("There is no statistical test here" in said, "cannot tell" in said) == (True, False)
    twins = tm.compare(truth=truth, score=[scores["m0"], scores["m0"] + 1e-5 * truth], metric=["roc_auc", "f1"])
    assert "They differ by only" in words(twins)


def test_ties_that_spoil_a_capacity_are_named():
    truth, scores = scores_of(2, 2)
    scores["m1"] = scores["m1"].round()
    found = tm.compare(truth=truth, score=scores, top="5%", cost="fp=1,fn=1")
    assert "many scores are equal" in warning(found, "selection_rates_differ")
    found = tm.cutoff(truth=[1, 0, 1, 0], score=[0.9, 0.5, 0.5, 0.1], count=[10, 100, 100, 500], top=100)
    assert "only 10 of the 100 allowed" in warning(found, "budget_underused")
    assert "bring the total to 210" in warning(found, "budget_underused")
    assert "budget_underused" not in codes(tm.cutoff(truth=truth, score=scores["m0"], top=7))


def test_a_gate_can_pass_a_model_that_agrees_with_its_baseline():
    def verdict(positives):
        truth = np.arange(2 * positives) < positives
        said = truth & (np.arange(2 * positives) % 5 > 0)
        return tm.gate(truth=truth, predicted=[said, said], require="delta(recall)>=-0.1").verdict

    # With no difference in n cases, one of 3 / n cannot be ruled out.
    assert (verdict(20), verdict(200)) == ("inconclusive", "pass")


def test_a_gate_on_hundreds_of_small_classes_passes_with_room_to_spare():
    truth = np.arange(3000) % 300
    said = np.where(np.random.default_rng(0).random(3000) < 0.7, truth, (truth + 1) % 300)
    found = tm.gate(truth=truth, predicted=said, require=["balanced_accuracy>=0.3", "balanced_accuracy>=0.65"])
    assert [each.verdict for each in found.requirements] == ["pass", "inconclusive"]


def test_models_are_compared_in_each_segment():
    truth, scores = scores_of(1, 2)
    by = np.where(np.arange(3000) < 600, "new", "old")
    scores["m1"][:600] = np.random.default_rng(1).random(600)
    found = tm.compare(truth=truth, score=scores, by=by, metric="roc_auc").segments
    assert {name: own[0].verdict for name, own in found.items()} == {"new": "worse", "old": "better"}
    alone = tm.compare(truth=truth[:600], score=[own[:600] for own in scores.values()], metric="roc_auc")
    assert found["new"][0].interval == close(alone.comparisons[0].interval)


def test_an_infinite_loss_is_worse_than_a_finite_one():
    found = tm.compare(truth=[0, 1, 1], score=[[0.2, 0.7, 0.6], [0.2, 0.7, 0.0]], metric="log_loss")
    assert (found.comparisons[0].verdict, found.best.model, found.best.is_sure) == ("worse", "1", True)


@pytest.mark.parametrize(
    ("name", "values", "options", "is_warned"),
    [
        ("user_id", np.arange(60) // 3, {}, True),
        ("Код клиента", np.arange(60) // 3, {}, True),
        ("user_id", np.arange(60) // 3, {"cluster": "user_id"}, False),
        ("user_id", np.arange(60), {}, False),
        ("user_id", np.arange(60) // 2, {"where": "week=1"}, False),
        ("region_id", np.arange(60) % 3, {}, False),
        ("age", np.arange(60) // 3, {}, False),
    ],
)
def test_an_unused_id_that_repeats_is_warned_of(name, values, options, is_warned):
    truth, scores = scores_of(1, 2, rows=60)
    table = {name: values, "week": np.arange(60) % 2, "y": truth, **scores}
    assert ("id_repeats" in codes(tm.compare(table, truth="y", score=list(scores), **options))) == is_warned


def test_a_budget_in_weight_says_how_many_rows_that_is():
    found = tm.cutoff(truth=np.arange(100) % 2, score=np.arange(100) / 100, weight=np.full(100, 96), top=2400)
    assert found.to_dict()["cases_flagged"] == 25
    assert "weigh at most 2,400 in all. It flags 25 of the 100 rows" in words(found)
    assert "top_is_weight" in codes(found)


@pytest.mark.parametrize("is_large", [False, True])
def test_a_threshold_is_printed_with_the_fewest_digits_that_flag_the_same_rows(monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("tallymark.analysis.cutoff.MOST_ROWS_SWEPT_WHOLE", 1)
        monkeypatch.setattr("tallymark.analysis.sweeping._LEVELS", 2)
    score = [0.9, 0.8, 0.7, 0.6, 0.51234567, 0.5012, 0.3, 0.2, 0.1]
    found = tm.cutoff(truth=[0, 1, 1, 1, 1, 0, 0, 1, 0], score=score, cost="fp=1,fn=1")
    assert found.threshold == 0.51234567
    assert "The best threshold is 0.51:" in words(found)


def test_the_true_best_threshold_lies_in_the_range_that_may_be_best():
    random, goal = np.random.default_rng(0), {"cost": "fp=1,fn=5"}
    assert sum(simulation.holds_best_threshold(60, goal, "may_be_best", random) for _ in range(40)) >= 36
    low, high = tm.cutoff(CHURN, cost="fp=1,fn=1").to_dict()["may_be_best"]
    assert 0.3 < low < high < 0.9
