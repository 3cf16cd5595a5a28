"""Explanations and checks as programs and the command give them."""

import copy
import dataclasses
import json
import pickle
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import EXAMPLES, IRIS, SPECIES, refused

import tallymark as tm

FLOWERS = str(EXAMPLES / "iris.csv")


def test_a_metric_explains_itself_in_either_language():
    recall = tm.from_matrix(IRIS, labels=SPECIES).metric("recall", label="versicolor")
    assert "12/13 ≈ 0.923" in str(recall.explain())
    assert "12/13 ≈ 0,923" in str(recall.explain(lang="ru"))


def test_a_metric_is_still_a_plain_record():
    recall = tm.from_matrix("5 1; 1 3", intervals=False).metric("recall")
    fields = {"name": "recall", "label": None, "value": 0.75, "interval": None, "reason": None, "method": None}
    assert dataclasses.asdict(recall) == vars(recall) == fields
    assert pickle.loads(pickle.dumps(recall)) == copy.deepcopy(recall) == recall
    with refused("metric_without_report"):
        tm.Metric(**fields).explain()


def test_a_pickled_report_explains_its_rows(file):
    report = tm.evaluate(file("actual,predicted\n1.5,2\n\n3,1\n"))
    Path("in.csv").unlink()
    assert "4 3 1 2" in " ".join(str(pickle.loads(pickle.dumps(report)).metric("mae").explain()).split())


def test_a_report_is_input_too():
    report = tm.evaluate(FLOWERS, lang="ru")
    assert "Полнота" in str(tm.explain(report))
    assert tm.check(report, claim={"accuracy": "29/30"})
    with refused("options_beside_report", "threshold"):
        tm.explain(report, threshold=0.3)


def test_the_command_prints_and_saves(command, file):
    arguments = ["explain", FLOWERS, "--metric", "recall", "--class", "versicolor"]
    document = command(*arguments, "--json", "-o", "work.md", "-o", "work.json").json
    assert document["steps"] == [
        {
            "metric": "recall",
            "label": "versicolor",
            "formula": "TP / (TP + FN)",
            "substituted": "12 / (12 + 1)",
            "exact": "12/13",
            "value": 12 / 13,
            "reason": None,
        }
    ]
    assert json.loads(Path("work.json").read_text(encoding="utf-8")) == document
    assert "| ► versicolor | **0 FN** | **12 TP** | **1 FN** | 13 |" in Path("work.md").read_text(encoding="utf-8")


def test_exit_statuses_of_check(command):
    statuses = [command("check", FLOWERS, *claim).status for claim in (["--claim=accuracy=97%"], ["--claim=f1=1"], [])]
    assert statuses == [0, 2, 2]
    assert command("check", FLOWERS, "--claim", "accuracy=97%", "--claim", "accuracy=96%").status == 1


def test_warnings_about_the_input_come_along():
    explained = tm.explain(truth=["cat", "dog"], predicted=["Cat", "dog"], metric="accuracy")
    assert "Labels that differ only in letter case" in str(explained)
    assert "labels_merged" in [warning["code"] for warning in explained.to_dict()["warnings"]]


def test_a_notebook_gets_fractions_and_a_drawing():
    page = ElementTree.fromstring(tm.explain(truth=[1, 0, 1, 0], score=[4, 3, 2, 1], metric="roc_auc")._repr_html_())
    assert ["3", "4"] in [[part.text for part in fraction] for fraction in page.iter("mfrac")]
    corners = page.find(".//svg/polyline").get("points").split()
    assert corners == ["0.0,96.0", "0.0,48.0", "48.0,48.0", "48.0,0.0", "96.0,0.0"]


@pytest.mark.parametrize("label", ["<script>x</script>", "```", "$a$ \x1b[31m", '"><b>'])
def test_labels_stay_text(label):
    rows = {"truth": [label, "b", label], "score": [0.9, 0.6, 0.4], "positive": label}
    for shown in (tm.explain(**rows), tm.check(**rows, claim=[f"recall[{label}]=0.1", "macro_f1=0.9"])):
        assert "\x1b" not in str(shown) + shown.to_markdown()
        tags = {element.tag for element in ElementTree.fromstring(shown._repr_html_()).iter()}
        assert not tags & {"script", "b"}
        fence = None
        for line in shown.to_markdown().splitlines():
            if line.startswith("```"):
                fence = None if fence else line.removesuffix("text")
            else:
                assert fence not in line if fence else "<script" not in line.replace("\\<", "")
