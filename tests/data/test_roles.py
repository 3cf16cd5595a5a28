import shlex

import pandas as pd
import pytest
from support import codes, refused, words_of

import tallymark as tm


@pytest.mark.parametrize(
    "header",
    ["y_true,y_pred", "Actual, Prediction", "TARGET,y-hat", "Факт,Прогноз", "label,predicted", "Ground Truth,pred"],
)
def test_usual_names_need_no_option(file, header):
    report = tm.evaluate(file(f"id,{header}\n1,a,b\n2,b,b\n"))
    assert report.matrix == [[0, 1], [0, 1]]
    assert {"truth", "predicted"} <= set(report.to_dict()["inferred"])


def test_a_prediction_and_a_score_are_both_found(file):
    name = file("actual,pred,score\n1,1,0.3\n0,0,0.2\n0,1,0.4\n")
    both = tm.evaluate(name)
    assert (both.matrix, both.threshold, both.metric("roc_auc").value) == ([[1, 1], [0, 1]], None, 0.5)
    assert tm.evaluate(name, threshold=0.35).matrix == [[1, 1], [1, 0]]
    assert tm.evaluate(name, score="score").matrix == [[2, 0], [1, 0]]
    assert "roc_auc" not in tm.evaluate(name, predicted="pred").metrics


def test_a_score_found_beside_many_classes_is_put_aside_and_that_is_said(file):
    report = tm.evaluate(file("actual,pred,score\na,a,0.9\nb,b,\nc,a,0.5\n"))
    assert report.metric("accuracy").value == 2 / 3
    assert '"score" is not used' in " ".join(str(report).split())


@pytest.mark.parametrize(
    ("table", "suggested"),
    [
        ("label,groundtruth\na,a\nb,a\n", "--truth groundtruth --predicted label"),
        ("actual,y_pred,forecast\na,a,a\nb,a,b\n", "--truth actual --predicted y_pred"),
        ("id,bought it,probability\n1,0,0.2\n2,1,0.7\n", "--truth 'bought it' --score probability"),
        ("animal,p_a,p_b\na,0.6,0.4\nb,0.3,0.7\n", "--truth animal"),
        ("actual,prediction,score\n0,0.2,0.1\n1,0.7,0.9\n", "--score score"),
    ],
)
def test_where_it_is_unclear_the_message_gives_a_command_that_works(file, command, table, suggested):
    outcome = command("evaluate", file(table))
    line = outcome.err.splitlines()[-1].strip()
    assert (outcome.status, line) == (2, f"tallymark evaluate in.csv {suggested}")
    assert command(*shlex.split(line)[1:]).status == 0


def test_python_is_told_in_keywords(file):
    with refused("two_could_be_truth", '"label", "groundtruth"', "truth='groundtruth', predicted='label'"):
        tm.evaluate(file("label,groundtruth\na,a\n"))


def test_a_misspelt_or_repeated_column(file):
    name = file("churned,out,out,Risk\n1,1,0,0.5\n")
    with refused("no_such_column_near", 'Did you mean "churned"'):
        tm.evaluate(name, truth="chruned", score="risk")
    with refused("no_such_column", '"Risk"'):
        tm.evaluate(name, truth="zzz", score="risk")
    with refused("repeated_column", '"out"'):
        tm.evaluate(name, truth="churned", predicted="out")
    assert tm.evaluate(name, truth="churned", score="risk").to_dict()["columns"]["score"] == "Risk"


def test_a_count_column_is_never_taken_unasked(file):
    name = file("actual,pred,count\na,a,5\nb,a,2\n")
    assert tm.evaluate(name).matrix == [[1, 0], [1, 0]]
    assert "unused_column" in codes(tm.evaluate(name))
    assert "unused_column" not in codes(tm.evaluate(name, count="count"))


def test_names_and_values_mix():
    frame = pd.DataFrame([[0], [1], [1]])
    assert tm.evaluate(frame, truth=0, score=[0.1, 0.8, 0.3]).matrix == [[1, 0], [1, 1]]


def test_arguments_in_the_wrong_place():
    with refused("name_without_table"):
        tm.evaluate(truth="y", predicted="p")
    with refused("not_a_table"):
        tm.evaluate([0, 1], predicted=[0, 1])
    with refused("no_predictions_given"):
        tm.evaluate(truth=[0, 1])
    with refused("no_truth_given"):
        tm.evaluate()


def test_a_named_prediction_that_is_read_as_a_score_was_not_found_by_name(file):
    name = file("bought,risk,prediction\n0,0.2,0.1\n1,0.7,0.9\n")
    assert "found by their names" not in words_of(tm.evaluate(name, truth="bought", predicted="risk"))
    assert 'found by their names: score "prediction"' in words_of(tm.evaluate(name, truth="bought"))
