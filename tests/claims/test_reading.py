"""Claims as people write them. In the matrix, TP = 35, FP = 10, FN = 5 and TN = 50."""

import json

import pytest
from support import refused, words_of

import tallymark as tm

MATRIX = "50 10; 5 35"


def judged(claim, matrix=MATRIX):
    return tm.check(matrix=matrix, claim=claim).claims[0]


@pytest.mark.parametrize(
    ("claim", "metric", "label"),
    [
        ("TP=35", "tp", "1"),
        ("fp = 10", "fp", "1"),
        ("Tn[0]=35", "tn", "0"),
        ("False negatives: 5", "fn", "1"),
        ("истинно положительные=30+5", "tp", "1"),
        ("ошибки II рода (0)=10", "fn", "0"),
        ("ложные тревоги=10", "fp", "1"),
        ("ложные тревоги=1/6", "fpr", "1"),
        ('Recall for "0"=5/6', "recall", "0"),
        ("полнота класса 0=5/6", "recall", "0"),
        ("recall (class 0)=5/6", "recall", "0"),
        ("F-beta (β = 2)=35/41", "fbeta(2)", "1"),
    ],
)
def test_counts_and_classes(claim, metric, label):
    found = judged(claim)
    assert (found.verdict, found.metric, found.label) == ("right", metric, label)


def test_a_whole_count_is_exact():
    assert [judged(claim, "5 1; 2 3.4").verdict for claim in ("TP=3", "TP=3.4", "TP≈3")] == ["wrong", "right", "right"]


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("recall=35/(35+5)", "right"),
        ("recall=35/35+5", "wrong"),
        ("recall: 35 : 40", "right"),
        ("recall=1 − 5/40", "right"),
        ("recall=70/40/2", "right"),
        ("recall=2-1-1/8", "right"),
        ("recall=8751/(10000+0)", "wrong"),
        ("f1=2×35/(2x35+10+5)", "right"),
        ("f1=2·0,778·0,875 : (0,778+0,875)", "right"),
        ("f1=2*0.78*0.88/(0.78+0.88)", "wrong"),
        ("balanced_accuracy=0.5*(35/40+50/61)", "wrong"),
        ("mcc=(35·50−10·5)/√(45·40·60·55)", "right"),
        ("recall=|1-15|/4^2", "right"),
    ],
)
def test_arithmetic(claim, verdict):
    assert judged(claim).verdict == verdict


@pytest.mark.parametrize(
    ("claim", "verdict", "false_link"),
    [
        ("recall = TP/(TP+FN) = 35/40 = 0.875 = 87.5%", "right", None),
        ("precision=35/45≈0.78", "right", None),
        ("specificity=TN/N=50/60", "right", None),
        ("accuracy=(TP+TN)/N=85/100·100%=85%", "right", None),
        ("recall=35/40·100=87.5%", "right", None),
        ("f1=2PR/(P+R)=2·0.78·0.88/(0.78+0.88)=1.37/1.66=0.83", "wrong", None),
        ("recall=35/45=0.875", "right", "35/45 = 0.875"),
        ("recall=TP/(TP+FP)=35/40", "right", "TP/(TP+FP) = 35/40"),
        ("recall=35/0=0.875", "right", "35/0 = 0.875"),
        ("recall=35/40=1", "wrong", "35/40 = 1"),
    ],
)
def test_a_chain_is_judged_by_its_end_and_a_false_link_is_pointed_out(claim, verdict, false_link):
    checked = tm.check(matrix=MATRIX, claim=claim)
    found = checked.claims[0]
    assert (found.verdict, len(found.false_links)) == (verdict, bool(false_link))
    assert not false_link or f'"{false_link}" does not hold' in words_of(checked)


def test_a_formula_that_cannot_be_worked_out_is_said_to_be_unchecked():
    checked = tm.check(truth=[3, 5.5], predicted=[2.5, 4], claim="mae = Σ|y−ŷ|/n = 2/2 = 1")
    assert checked
    assert 'not checked, only the numbers around them: "Σ|y−ŷ|/n"' in words_of(checked)


@pytest.mark.parametrize("claim", ["TP=35, FP=10", "TP=35,FP=10", "TP=35 FP=10", "recall=TP/(TP+FN) precision=0.78"])
def test_two_claims_in_one_are_not_taken_for_a_chain(claim):
    with refused("bad_claim"):
        judged(claim)


@pytest.mark.parametrize(
    "number",
    ["__import__('os')", "9**9**9", "((9²)²)²", "(" * 500 + "1" + ")" * 500, "1+" * 500 + "1", "1e400*9", "TP/(TP+FN)"],
    ids=lambda number: number[:12],
)
def test_what_is_no_plain_arithmetic_is_refused(number):
    with refused("bad_claim_number"):
        judged(f"recall={number}")


def test_an_unreadable_claim_hides_no_other_verdict(command):
    claims = ["recal=0.9", "accuracy=0.85", "f1=high", "recall[cat]=1", "mae=1", "TP=36", "0.9"]
    done = command("check", "--matrix", MATRIX, *(f"--claim={claim}" for claim in claims), "--json")
    assert done.status == 2
    assert [(each["claim"], each["error"] or each["verdict"]) for each in json.loads(done.out)["claims"]] == [
        ("recal=0.9", "unknown_metric_near"),
        ("accuracy=0.85", "right"),
        ("f1=high", "bad_claim_number"),
        ("recall[cat]=1", "unknown_label"),
        ("mae=1", "metric_not_measured"),
        ("TP=36", "wrong"),
        ("0.9", "bad_claim"),
    ]
    assert [claim for claim in claims if f'"{claim}"' not in done.err] == ["accuracy=0.85", "TP=36"]


def test_a_check_with_an_unreadable_claim_is_not_true():
    checked = tm.check(matrix=MATRIX, claim=["accuracy=0.85", "recal=0.9"])
    assert (bool(checked), checked.claims[1].verdict) == (False, "unchecked")
    assert "Right answers: 1 of 2. 1 answer could not be checked." in words_of(checked)


def test_with_nothing_to_check_a_fault_in_the_writing_is_the_error():
    with refused("bad_claim"):
        tm.check(matrix=MATRIX, claim=["mae=1", "0.9"])
