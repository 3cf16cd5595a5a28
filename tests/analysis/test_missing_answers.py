"""Rows that the model did not answer: left out and accounted for, or counted as mistakes."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from support import close, codes, labelled, refused, words_of

import tallymark as tm

RANDOM = np.random.default_rng(2)
TRUTH = RANDOM.choice(list("ABC"), 300)
SAID = np.where(RANDOM.random(300) < 0.7, TRUTH, RANDOM.choice(["A", "b", "", "NA", "I cannot say", "B."], 300))
CLEAN = np.array([text.upper() if text.upper() in tuple("ABC") else "x" for text in SAID])


@pytest.mark.parametrize("route", ["arrays", "file", "tally", "loop"])
def test_invalid_answers_are_mistakes_with_no_place_in_the_averages(file, route):
    name, counted = file(pd.DataFrame({"y": TRUTH, "pred": SAID}).to_csv()), tm.Tally(invalid="wrong")
    for rows in np.split(np.arange(300), 30):
        counted.update(TRUTH[rows], predicted=SAID[rows])
    tm.tally(name, invalid="wrong").save("a.tally")
    report = {
        "arrays": lambda: tm.evaluate(truth=TRUTH, predicted=SAID, invalid="wrong"),
        "file": lambda: tm.evaluate(name, invalid="wrong"),
        "tally": lambda: tm.evaluate("a.tally"),
        "loop": counted.report,
    }[route]()
    expected = {
        "accuracy": np.mean(TRUTH == CLEAN),
        "answered": np.mean(CLEAN != "x"),
        "mcc": metrics.matthews_corrcoef(TRUTH, CLEAN),
        "kappa": metrics.cohen_kappa_score(TRUTH, CLEAN),
    }
    for how in ("macro", "micro", "weighted"):
        found = metrics.precision_recall_fscore_support(TRUTH, CLEAN, labels=list("ABC"), average=how)
        expected |= {f"{how}_{name}": value for name, value in zip(("precision", "recall", "f1"), found, strict=False)}
    assert {name: report.metric(name).value for name in expected} == close(expected)
    assert (report.matrix, list(report.to_dict()["classes"])) == (
        metrics.confusion_matrix(TRUTH, CLEAN).tolist(),
        list("ABC"),
    )
    assert report.metric("answered").interval == close(
        tuple(binomtest(int(sum(CLEAN != "x")), 300).proportion_ci(method="wilson"))
    )
    low, high = report.metric("micro_precision").interval
    assert (low < expected["micro_precision"] < high, codes(report)) == (True, {"labels_merged"})


def test_two_classes_stay_two_and_listed_classes_are_valid():
    report = tm.evaluate(truth=[0, 0, 1, 1], predicted=["no", "2", "yes", None], invalid="wrong")
    assert (report.task, report.positive, report.matrix) == ("binary", "1", [[1, 0, 1], [0, 1, 1], [0, 0, 0]])
    assert labelled("a b", "a c", invalid="wrong", labels="a,b,c").metric("answered").value == 1
    assert labelled("a b", "x y", invalid="wrong").metric("answered").value == 0
    with refused("invalid_needs_labels"):
        tm.evaluate(truth=[0, 1], score=[0.2, None], invalid="wrong", drop_missing=True)
    with refused("metric_not_measured", "--invalid wrong"):
        labelled("a b", "a b").metric("answered")


def test_models_with_invalid_answers_can_be_compared():
    found = tm.compare(truth=TRUTH, predicted=[SAID, TRUTH], invalid="wrong", metric=["answered", "macro_f1"])
    assert [each.verdict for each in found.comparisons] == ["better", "better"]
    assert found.comparisons[0].difference == close(np.mean(CLEAN == "x"))


def test_answers_that_the_truth_lacks_are_remarked_on():
    report = labelled("A B C A", "A B. C ?")
    assert ("label_not_in_truth" in codes(report), '--map, such as "B.=B"' in words_of(report)) == (True, True)
    for options in ({"labels": "A,B,B.,C,?"}, {"invalid": "wrong"}):
        assert "label_not_in_truth" not in codes(labelled("A B C A", "A B. C ?", **options))


def test_a_question_mark_is_missing_in_the_truth_alone():
    with refused("missing_label", '"?"'):
        labelled("a b ?", "a b b")
    assert labelled("a b ?", "a b b", drop_missing=True).matrix == [[1, 0], [0, 1]]
    assert labelled("a b ?", "a b ?").metric("accuracy").value == 1
    assert labelled("a b b", "a b ?", drop_missing=True).metric("accuracy").value == 2 / 3


def with_gaps(answers=0, truths=0):
    """200 rows, all right. The gaps are among the 40 of the south."""
    truth, said = (["a", "b"] * 100 for _ in range(2))
    said[:answers], truth[answers : answers + truths] = [None] * answers, [None] * truths
    return pd.DataFrame({"y": truth, "pred": said, "area": ["south"] * 40 + ["north"] * 160})


@pytest.mark.parametrize(
    ("gaps", "options", "verdict"),
    [
        ({"answers": 10}, {}, "pass"),
        ({"answers": 11}, {}, "inconclusive"),
        ({"answers": 11}, {"point": True}, "inconclusive"),
        ({"answers": 11}, {"max_missing": "10%"}, "pass"),
        ({"answers": 11}, {"require": "accuracy<=0.5"}, "fail"),
        ({"truths": 30}, {}, "pass"),
        ({"truths": 30}, {"max_missing": 0.1}, "inconclusive"),
        ({"answers": 3}, {"by": "area"}, "inconclusive"),
        ({"answers": 3}, {"by": "area", "require": "overall(accuracy)>=0.5"}, "inconclusive"),
        ({"answers": 2}, {"by": "area"}, "pass"),
    ],
)
@pytest.mark.parametrize("route", ["rows", "tally"])
def test_a_gate_cannot_pass_on_what_too_many_gaps_have_left(file, gaps, options, verdict, route):
    data = with_gaps(**gaps)
    if route == "tally":
        tm.tally(data, drop_missing=True, by=options.get("by")).save(data := "a.tally")
    gate = tm.gate(data, **{"require": "accuracy>=0.5", "drop_missing": True} | options)
    assert (gate.verdict, gate.to_dict()["warnings"][0]["code"]) == (verdict, "rows_dropped")


def test_gaps_count_as_many_cases_as_their_rows_stand_for():
    table = {"y": ["a", "b", "a"], "pred": ["a", "b", None], "n": [500, 500, 20]}
    assert tm.gate(table, count="n", drop_missing=True, require="accuracy>=0.5")
    assert not tm.gate(table | {"n": [500, 500, 60]}, count="n", drop_missing=True, require="accuracy>=0.5")


def test_ids_that_the_model_skipped_are_gaps_of_their_segments():
    rows = with_gaps().reset_index(names="id")
    options = {"truth_file": rows[["id", "y", "area"]], "drop_missing": True, "require": "accuracy>=0.5"}
    assert tm.gate(rows[["id", "pred"]][3:], **options)
    found = tm.gate(rows[["id", "pred"]][3:], by="area", **options).requirements
    assert {each.segment: each.verdict for each in found} == {None: "pass", "north": "pass", "south": "inconclusive"}


def test_the_warning_names_the_segment_and_the_model():
    rows = with_gaps(answers=10)
    said = words_of(tm.evaluate(rows, drop_missing=True))
    assert "10 cases were left out because of missing values. That is 5% of the data" in said
    said = words_of(tm.evaluate(rows, drop_missing=True, by="area"))
    assert 'The segment "south" lost the largest share of its data: 25%' in said
    compared = tm.compare(rows.assign(old=rows["y"]), predicted=["old", "pred"], drop_missing=True)
    (skipping,) = [each["message"] for each in compared.to_dict()["warnings"] if "no answer in 10" in each["message"]]
    assert ('"pred"' in skipping, '"old"' in skipping) == (True, False)


def test_junit_tells_why_and_never_outlives_a_run_that_broke(file, command):
    name = file(with_gaps(answers=20).to_csv())
    file('require = "accuracy>=0.5"\ndrop-missing = true\nmax-missing = "8%"\n', "gate.toml")
    assert command("gate", name, "--config", "gate.toml", "-o", "out.xml").status == 3
    case = ElementTree.parse("out.xml").find("testsuite/testcase")
    assert "10% of the data was left out for missing values, over the limit of 8%" in case.find("error").text
    assert "[rows_dropped]" in case.find("system-err").text
    for broken in (["absent.csv"], [name, "--no-such-option"]):
        assert command("gate", name, "--config", "gate.toml", "--max-missing", "10%", "--output=out.xml").status == 0
        assert (command("gate", *broken, "--config", "gate.toml", "-oout.xml").status, Path("out.xml").exists()) == (
            2,
            False,
        )
    assert command("gate", "absent.csv", "-o", file("<data/>", "mine.xml")).status == 2
    assert Path("mine.xml").exists()


@pytest.mark.parametrize("route", ["rows", "tally"])
def test_a_gate_does_not_pass_a_model_that_skips_most_of_a_rare_class_or_of_the_weight(file, route):
    def gate(require, **options):
        rows = {"y": [1] * 40 + [0] * 960, "pred": [None] * 20 + [1] * 20 + [0] * 960, "w": [49] * 20 + [1] * 980}
        if route == "rows":
            return tm.gate(rows, require=require, point=True, drop_missing=True, **options)
        tm.tally(rows, drop_missing=True, **options).save("a.tally")
        return tm.gate("a.tally", require=require, point=True)

    assert '50% of the cases of "1"' in gate("recall>=0.9").requirements[0].reason
    assert gate("recall[0]>=0.9").verdict == "pass"
    assert "50% of the data" in gate("recall[0]>=0.9", weight="w").requirements[0].reason


def test_the_column_of_invalid_answers_is_no_rare_class():
    many = {"truth": TRUTH, "predicted": SAID, "count": [100] * 300, "invalid": "wrong"}
    assert tm.gate(**many, require="balanced_accuracy>=0.5").verdict == "pass"


def test_a_score_that_invalid_answers_lack_is_put_aside():
    report = tm.evaluate(
        {"y": [1, 0, 1, 0], "pred": ["1", "0", "", "0"], "score": [0.9, 0.2, None, 0.1]}, invalid="wrong"
    )
    assert (report.metric("accuracy").value, "have no score" in words_of(report)) == (0.75, True)


def test_an_absent_row_is_said_to_be_no_invalid_answer():
    truth = {"id": [1, 2, 3], "y": [1, 0, 1]}
    report = tm.evaluate({"id": [1, 2], "pred": [1, 0]}, truth_file=truth, invalid="wrong", drop_missing=True)
    assert "add its id to the predictions" in words_of(report)
