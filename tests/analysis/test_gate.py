from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import EXAMPLES, ROOT, codes, refused

import tallymark as tm

CHURN = EXAMPLES / "churn_synthetic.csv"
# Recall is 35/40, and Wilson's interval runs from 73.9% to 94.5%.
MATRIX = ["--matrix", "50 10; 5 35", "--labels", "ok,fraud"]


@pytest.mark.parametrize(
    ("requirement", "status", "by_value"),
    [
        ("recall[fraud]>=0.73", 0, 0),
        ("recall[fraud] ≥ 74%", 3, 0),
        ("полнота[fraud] >= 0,875", 3, 0),
        ("recall[fraud]>0.875", 3, 1),
        ("recall[fraud]>=0.95", 1, 1),
        ("fnr[fraud]<=0.27", 0, 0),
        ("fnr[fraud]<0.05", 1, 1),
    ],
)
def test_the_whole_interval_must_meet_a_requirement(command, requirement, status, by_value):
    assert command("gate", *MATRIX, "--require", requirement).status == status
    assert command("gate", *MATRIX, "--require", requirement, "--point").status == by_value


def test_the_worst_verdict_is_the_gates():
    passing, unclear, failing = "accuracy>0.5", "accuracy>0.85", "accuracy>0.99"
    lists = [[passing], [passing, unclear], [unclear, failing, passing]]
    gates = [tm.gate(matrix="50 10; 5 35", require=each) for each in lists]
    assert [(gate.verdict, bool(gate)) for gate in gates] == [("pass", True), ("inconclusive", False), ("fail", False)]


@pytest.mark.parametrize("point", [False, True])
def test_an_undefined_value_never_passes(point):
    gate = tm.gate(matrix="5 0; 3 0", require="precision>=0", point=point)
    assert (gate.verdict, gate.requirements[0].reason) == ("inconclusive", 'undefined: the model never predicts "1"')


def test_an_interval_that_falls_short_or_has_no_width_never_passes():
    truth, score = np.arange(40) % 2, np.arange(40) % 2 + np.arange(40) / 30
    given = {"truth": truth, "require": "roc_auc>=0.5", "auc_interval": "delong"}
    gate = tm.gate(**given, score=score)
    assert gate.requirements[0].interval[0] > 0.9
    assert gate.verdict == "inconclusive"
    assert tm.gate(**given, score=truth * 2.5).verdict == "inconclusive"
    assert tm.gate(**given, score=score, count=np.full(40, 100))


@pytest.mark.parametrize(
    "requirement",
    ["recal>=0.8", "recall", "recall=0.8", "recall>=80", "recall[cat]>=0.1", "mae<=3", "recall>=0.1 or 1", "exit()>0"],
)
def test_a_requirement_that_cannot_be_read_is_an_error(command, requirement):
    outcome = command("gate", "--matrix", "50 10; 5 35", "--require", requirement)
    assert (outcome.status, outcome.out) == (2, "")


def test_every_segment_is_held_to_it_unless_it_is_overall():
    gate = tm.gate(CHURN, by="region", require=["roc_auc>=0.8", "overall(roc_auc)>=0.8"])
    verdicts = [(each.segment, each.verdict) for each in gate.requirements]
    assert verdicts[:2] == [(None, "pass"), ("south", "fail")]
    assert verdicts[5:] == [(None, "pass")]


def test_the_difference_from_a_baseline():
    data = {"data": EXAMPLES / "diabetes.csv", "truth": "progression", "predicted": ["linear", "forest"]}
    (expected,) = tm.compare(**data, metric="mae").comparisons
    low, high = expected.interval
    gate = tm.gate(**data, require=[f"delta(mae)<={limit}" for limit in (high + 0.01, high - 0.01, low - 0.01)])
    assert [each.verdict for each in gate.requirements] == ["pass", "inconclusive", "fail"]
    assert gate.requirements[0].value == expected.value_b - expected.value_a


def test_junit_and_markdown(file, command):
    name = file('y_true,y_pred,shop\n1,1,"<a&b>\x07"\n1,1,x\n0,1,x\n')
    required = ["--require", "recall>=0.01", "--require", "accuracy>=0.99"]
    assert command("gate", name, "--by", "shop", *required, "-o", "out.xml", "-o", "out.md").status == 1
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["6", "2", "1"]
    assert [len(suite.findall(f"testcase/{tag}")) for tag in ("failure", "error")] == [2, 1]
    assert sum("<a&b>" in case.get("name") for case in suite) == 2
    assert "fail" in Path("out.md").read_text(encoding="utf-8")


def test_a_gate_file_of_format_1_means_what_it_meant():
    stored = tm.gate(CHURN, config=ROOT / "tests/stored/gate-format-1.toml")
    required = ["roc_auc >= 0.65", "overall(recall[yes]) >= 0.6"]
    typed = tm.gate(CHURN, require=required, threshold=0.4, by="region", confidence=0.9)
    assert stored.requirements == typed.requirements
    assert len(stored.requirements) == 6


def test_options_overrule_the_file_and_requirements_add_to_it(file):
    name = file('\ufeffrequire = "recall >= 0.9"\nthreshold = 0.5\r\n', "gate.toml")
    gate = tm.gate(CHURN, config=name, threshold=0.05, require="roc_auc>0.8")
    assert [each.verdict for each in gate.requirements] == ["pass", "pass"]
    assert "--threshold" in gate.to_dict()["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('requires = ["recall>=0.8"]', "gate_file_key"),
        ("require = [recall>=0.8]", "bad_gate_file"),
        ('format_version = 2\nrequire = ["recall>=0.8"]', "gate_file_version"),
        ('require = ["recall>=0.8"]\npoint = "false"', "gate_file_switch"),
        ("require = []", "no_requirements"),
    ],
)
def test_a_faulty_gate_file_is_refused(file, text, code):
    with refused(code):
        tm.gate(CHURN, config=file(text, "gate.toml"))


def test_a_precision_of_six_in_six_is_no_certainty():
    data = {"truth": [1, 1, 1, 0, 0], "count": [6, 194, 300, 20, 480]}
    models = {"old": [1, 1, 0, 1, 0], "new": [1, 0, 0, 0, 0]}
    gate = tm.gate(**data, predicted=models, require=["delta(precision)>=0.05", "macro_precision>=0.73"])
    assert [each.verdict for each in gate.requirements] == ["inconclusive"] * 2


def test_models_that_differ_in_a_few_rows_of_many_pass_as_equal():
    models = {"old": [1, 1, 0, 1, 0], "new": [1, 0, 0, 1, 0]}
    assert tm.gate(truth=[1, 1, 1, 0, 0], count=[9000, 3, 900, 800, 9000], predicted=models, require="delta(f1)>=-0.01")


def test_a_few_heavy_rows_count_as_few():
    """Half of the weight is in 20 rows. As 800 plain rows, an accuracy of 91% would clear the limit easily."""
    data = {"truth": [0, 1, 0, 1], "predicted": [0, 1, 1, 0], "require": "accuracy>=0.85"}
    assert tm.gate(**data, count=[380, 17, 10, 3], weight=[1, 20, 1, 20]).verdict == "inconclusive"
    assert tm.gate(**data, count=[3800, 170, 100, 30], weight=[1, 20, 1, 20])


@pytest.mark.parametrize("joined", [False, True])
def test_a_segment_whose_rows_were_all_dropped_is_inconclusive(file, joined):
    table = file(
        "id,y_true,shop" + ",y_pred" * (not joined) + "\n1,1,a" + ",1" * (not joined) + "\n2,1,b" + "," * (not joined)
    )
    data = {"data": file("id,y_pred\n1,1\n", "model.csv"), "truth_file": table} if joined else {"data": table}
    gate = tm.gate(**data, by="shop", drop_missing=True, point=True, require="recall>=0.5")
    assert [(each.segment, each.verdict) for each in gate.requirements][1:] == [("a", "pass"), ("b", "inconclusive")]
    assert "segment_left_out" in codes(tm.evaluate(**data, by="shop", drop_missing=True))


def test_a_percent_without_its_sign_is_asked_about():
    with refused("limit_needs_percent_sign", "20% or 2,000%"):
        tm.gate(truth=[1.5, 2.5], predicted=[1, 2], require="mape<=20")
