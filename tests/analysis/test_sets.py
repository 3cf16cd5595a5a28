"""Several labels to a row: the values against scikit-learn and by hand, every way in, and every command."""

import io
import itertools
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from sklearn import metrics
from support import EXAMPLES, ROOT, close, codes, refused, values, words_of

import tallymark as tm

# By label, TP, FP and FN are 1, 1, 1 for "a", 1, 0, 0 for "b", and 1, 0, 0 for "c".
TRUTH = [["a", "b"], [], ["c"], ["a"], []]
PREDICTED = [["b"], [], ["c", "a"], ["a"], []]
FRAME = pd.DataFrame({"actual": TRUTH, "predicted": PREDICTED})
BY_HAND = {"micro_f1": 6 / 8, "macro_f1": 2.5 / 3, "exact_match": 3 / 5, "hamming_loss": 2 / 15, "samples_f1": 7 / 15}
TICKETS = {"data": EXAMPLES / "tickets.csv", "separator": "|"}


def drawn(rows=400, labels=7, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random((rows, labels)) < np.linspace(0.5, 0.03, labels)
    return truth, (1 / (1 + np.exp(1 - 2 * truth - random.normal(size=truth.shape)))).round(2)


def of_sklearn(truth, predicted, weight):
    scores = {"precision": metrics.precision_score, "recall": metrics.recall_score, "f1": metrics.f1_score}
    found = {
        f"{how}_{name}": score(truth, predicted, average=how, sample_weight=weight, zero_division=0)
        for name, score in (scores | {"jaccard": metrics.jaccard_score}).items()
        for how in ("micro", "macro", "weighted", "samples")
    }
    return found | {
        "exact_match": metrics.accuracy_score(truth, predicted, sample_weight=weight),
        "hamming_loss": metrics.hamming_loss(truth, predicted, sample_weight=weight),
    }


def ticket_indicators():
    frame = pd.read_csv(TICKETS["data"])
    return [frame[name].str.get_dummies("|") for name in ("actual", "predicted")]


def among(report, names):
    return {name: report.metric(name).value for name in names}


@pytest.mark.parametrize("is_weighted", [False, True])
def test_values_are_scikit_learns(is_weighted):
    truth, scores = drawn()
    weight = np.random.default_rng(1).lognormal(size=len(truth)) if is_weighted else None
    expected = of_sklearn(truth, scores >= 0.5, weight) | {
        "macro_roc_auc": metrics.roc_auc_score(truth, scores, sample_weight=weight),
        "mean_average_precision": metrics.average_precision_score(truth, scores, sample_weight=weight),
    }
    report = tm.evaluate(truth=truth, score=scores, weight=weight)
    assert among(report, expected) == close(expected)
    recalls = metrics.recall_score(truth, scores >= 0.5, average=None, sample_weight=weight)
    assert [report.metric("recall", label).value for label in report.labels] == close(list(recalls))


def test_each_segment_is_measured_as_if_alone():
    truth, scores = drawn()
    side = np.arange(len(truth)) % 2
    report = tm.evaluate(truth=truth, predicted=scores >= 0.5, by=side)
    for own in (0, 1):
        expected = of_sklearn(truth[side == own], scores[side == own] >= 0.5, None)
        assert {name: report.metric(name, segment=str(own)).value for name in expected} == close(expected)


def test_no_model_is_the_best_single_answer_by_each_of_three_metrics():
    truth, scores = drawn(labels=5)
    answers = [np.tile(answer, (len(truth), 1)) for answer in itertools.product([False, True], repeat=5)]
    best = {
        "micro_f1": max(metrics.f1_score(truth, answer, average="micro") for answer in answers),
        "exact_match": max(metrics.accuracy_score(truth, answer) for answer in answers),
        "hamming_loss": min(metrics.hamming_loss(truth, answer) for answer in answers),
    }
    found = tm.evaluate(truth=truth, score=scores).to_dict()["baseline"]["metrics"]
    assert {name: found[name] for name in best} == close(best)


def test_a_model_that_only_beats_silence_is_not_praised():
    report = tm.evaluate(truth=[["a"], ["a", "b"], [], []] * 50, predicted=[["a"], [], ["b"], ["b"]] * 50)
    assert "below_baseline" in codes(report)


WAYS_IN = {
    "lists": lambda file: {"truth": TRUTH, "predicted": PREDICTED},
    "sets and tuples": lambda file: {"truth": list(map(set, TRUTH)), "predicted": list(map(tuple, PREDICTED))},
    "pandas": lambda file: {"data": FRAME},
    "polars": lambda file: {"data": pl.DataFrame({"actual": TRUTH, "predicted": PREDICTED})},
    "json": lambda file: {"data": file(FRAME.to_json(orient="records", lines=True), "in.jsonl")},
    "csv": lambda file: {"data": file(FRAME.to_csv())},
    "csv of arrays": lambda file: {"data": file(FRAME.map(np.array).to_csv(index=False))},
    "csv of sets": lambda file: {"data": file(FRAME.map(set).to_csv(index=False))},
    "bars": lambda file: {"data": file(FRAME.map("|".join).to_csv(index=False)), "separator": "|"},
    "commas": lambda file: {"data": file(FRAME.map(", ".join).to_csv(index=False, sep=";")), "separator": ","},
    "repeats": lambda file: {"truth": [own * 2 for own in TRUTH], "predicted": PREDICTED},
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_every_way_in_gives_the_values_worked_by_hand(file, reader, way):
    report = tm.evaluate(**WAYS_IN[way](file))
    assert (report.task, report.labels) == ("multilabel", ["a", "b", "c"])
    assert among(report, BY_HAND) == close(BY_HAND)


@pytest.mark.parametrize("holder", [np.array, scipy.sparse.csr_array, scipy.sparse.coo_matrix, pd.DataFrame])
def test_indicators(holder):
    truth, predicted = (np.array([[label in own for label in "abc"] for own in side]) for side in (TRUTH, PREDICTED))
    assert among(tm.evaluate(truth=holder(truth), predicted=holder(predicted)), BY_HAND) == close(BY_HAND)


def test_the_columns_of_data_frames_are_matched_by_name():
    truth = pd.DataFrame({"a": [1, 0, 1], "b": [1, 1, 0]})
    assert tm.evaluate(truth=truth, predicted=truth[["b", "a"]]).metric("exact_match").value == 1


def test_labels_that_look_like_numbers_stay_labels(file, reader):
    report = tm.evaluate(file("actual;predicted\n1,2;2\n3,4;3,1\n1,10;1,1\n"), separator=",")
    assert (report.labels, report.metric("micro_f1").value) == (["1", "2", "3", "4", "10"], close(6 / 10))


def test_labels_keep_their_commas_and_quotes(file):
    frame = pd.DataFrame({"actual": [["a, b", "it's"], ['"q"']], "predicted": [["a, b"], []]})
    assert set(tm.evaluate(file(frame.to_csv(index=False))).labels) == {"a, b", "it's", '"q"'}


def test_a_file_in_chunks_may_have_more_sets_than_there_may_be_classes(file):
    pairs = list(itertools.combinations(range(320), 2))
    name = file("actual,predicted\n" + "".join(f"t{one}|t{other},t{one}\n" for one, other in pairs))
    report = tm.evaluate(name, separator="|", memory="4MB", intervals=False)
    assert len(pairs) > 50_000
    assert among(report, ["micro_recall", "micro_precision"]) == {"micro_recall": 0.5, "micro_precision": 1}


def test_a_row_with_no_labels_can_be_left_out_of_the_mean():
    assert "rows_without_labels" in codes(tm.evaluate(FRAME))
    assert tm.evaluate(FRAME, undefined="skip").metric("samples_f1").value == close(7 / 9)


def test_a_forgotten_separator_is_offered():
    joined = {"truth": ["a|b", "b|c", "a|c", "a"], "predicted": ["a|b", "c", "a|c", "a"]}
    assert "may_be_sets" in codes(tm.evaluate(**joined))
    assert "may_be_sets" in codes(tm.evaluate(**joined, task="multilabel"))
    with refused("empty_cell", "--separator"):
        tm.evaluate(EXAMPLES / "tickets.csv")


def test_rows_that_may_not_be_labelled_yet_are_warned_of():
    assert "truth_may_be_unknown" in codes(
        tm.evaluate(truth=["a|b", "", "b"], predicted=["a", "b", "b"], separator="|")
    )


def test_a_mean_over_rare_labels_is_marked_as_unsure():
    random = np.random.default_rng(0)
    truth = random.random((3000, 300)) < 0.002
    found = tm.evaluate(truth=truth, predicted=truth ^ (random.random(truth.shape) < 0.0005)).to_dict()["metrics"]
    assert (found["macro_f1"]["falls_short"], found["micro_f1"]["falls_short"]) == (True, False)


def test_a_column_that_no_row_uses_is_left_out_of_the_averages_aloud():
    report = tm.evaluate(truth=np.array([[1, 1, 0], [0, 1, 0]]), predicted=np.array([[1, 0, 0], [0, 1, 0]]))
    assert (report.metric("macro_recall").value, "labels_not_averaged" in codes(report)) == (0.75, True)


def test_an_empty_cell_among_lists_is_warned_of():
    assert "empty_cells_have_no_labels" in codes(tm.evaluate(truth=TRUTH, predicted=[None, *PREDICTED[1:]]))


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"truth": np.ones((2, 3)), "predicted": np.ones((2, 2))}, "indicators_differ"),
        ({"truth": np.ones((2, 3)), "predicted": np.ones((2, 3)), "labels": ["a", "b"]}, "labels_do_not_fit"),
        ({"truth": np.ones((2, 2)), "score": [[3, -1], [2, 5]]}, "sets_need_threshold"),
        ({"truth": ["['a' ... 'z']", "[]"], "predicted": ["[]", "[]"], "task": "multilabel"}, "not_a_set"),
        ({"truth": [[], []], "predicted": [[], []], "task": "multilabel"}, "no_labels_at_all"),
    ],
)
def test_refusals(options, code):
    with refused(code):
        tm.evaluate(**options)


def test_the_commonest_mistakes_are_listed():
    sides = ticket_indicators()
    missed = (sides[0] > sides[1]).sum()
    line = f"Share {missed.idxmax()} {missed.max()} {sides[0][missed.idxmax()].sum()} "
    assert line in words_of(tm.evaluate(**TICKETS))


def test_tallies_add_up_to_the_whole(file):
    truth, scores = drawn()
    loop = tm.Tally()
    loop.update(truth[:150], predicted=scores[:150] >= 0.5)
    loop.save("first.tally")
    tm.tally(truth=truth[150:], score=scores[150:]).save("second.tally")
    whole = tm.evaluate(truth=truth, predicted=scores >= 0.5)
    assert values(tm.evaluate(["first.tally", "second.tally"])) == close(values(whole))
    with refused("tallies_differ"):
        loop + tm.tally(truth=[0, 1], predicted=[0, 1])


def test_the_stored_tally_of_sets_opens_whole():
    found = tm.evaluate(ROOT / "tests/stored/sets-format-4.tally").to_dict()["label_outcomes"]
    assert {label: list(own.values()) for label, own in found.items()} == {
        "a": [1, 1, 0, 2],
        "b": [1, 0, 1, 2],
        "c": [1, 0, 0, 3],
    }


def test_compare_and_gate():
    truth, scores = drawn(2000)
    models = {"strict": scores >= 0.9, "usual": scores >= 0.5}
    f1 = {name: metrics.f1_score(truth, own, average="micro") for name, own in models.items()}
    best = tm.compare(truth=truth, predicted=models).best
    assert (best.model, best.is_sure, best.difference) == ("usual", True, close(f1["usual"] - f1["strict"]))
    assert tm.gate(truth=truth, predicted=models, require="delta(micro_f1)>0").verdict == "pass"
    assert tm.gate(truth=truth, predicted=models["strict"], require="recall[0]>=0.5").verdict == "fail"


def test_mistakes_finds_the_noisy_channel_and_starts_with_the_worst_row():
    found = tm.mistakes(**TICKETS)
    truth, predicted = ticket_indicators()
    wrong = (truth != predicted).sum(axis=1)
    assert found.slices[0].where == {"channel": "phone"}
    assert (found.to_dict()["mistakes"], wrong[found.worst[0].row - 2]) == ((wrong > 0).sum(), wrong.max())


def test_steps_and_claims():
    report = tm.evaluate(FRAME)
    assert report.metric("samples_f1").explain().steps[-1].exact == "7/15"
    right, wrong = tm.check(report, claim=["hamming_loss=2/15", "micro_f1=0.833"]).claims
    assert (right.verdict, wrong.verdict) == ("right", "wrong")
    assert "Macro F1" in wrong.slips[0].message


def test_json_lists_hold_any_text():
    rows = [{"actual": ["=1+1", "<b>"], "predicted": ["<b>"]}, {"actual": [], "predicted": ["ё"]}]
    assert tm.evaluate(io.StringIO(json.dumps(rows))).metric("micro_f1").value == close(2 / 4)
