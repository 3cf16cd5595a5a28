"""What the usual tools write, with no options but the truth's name. scikit-learn is the oracle."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from support import close, codes, refused, words_of

import tallymark as tm
from tallymark.data.roles.tools import known_tools

RANDOM = np.random.default_rng(3)
Y = RANDOM.integers(0, 2, 60)
P = (1 / (1 + np.exp(1 - 2 * Y - RANDOM.normal(size=60)))).round(4)
Q = (1 - P).round(4)
# The threshold was tuned, so a confidence falls under a half.
SAID = (P >= 0.3).astype(int)
SURE = np.where(SAID, P, Q)
WORDS = np.array(["no", "yes"])
TRUTH, ANSWER, AGE = WORDS[Y], WORDS[SAID], RANDOM.integers(18, 80, 60)
NUMBERED = np.array(["1:no", "2:yes"])
LAYOUTS = {
    "PyCaret 3": [
        {"age": AGE, "target": TRUTH, "prediction_label": ANSWER, "prediction_score": SURE},
        {"score": AGE, "target": Y, "prediction_label": SAID, "prediction_score_0": Q, "prediction_score_1": P},
    ],
    "tidymodels": [{".pred_class": ANSWER, ".pred_no": Q, ".pred_yes": P, "outcome": TRUTH}],
    "KNIME": [
        {"churn": TRUTH, "P (churn=no)": Q, "P (churn=yes)": P, "Prediction (churn)": ANSWER},
        {"churn": TRUTH, "Prediction (churn)": ANSWER, "Prediction (churn) (Confidence)": SURE},
    ],
    "Azure ML": [
        {"target": Y, "Scored Labels": SAID, "Scored Probabilities": P},
        {"target": TRUTH, "Scored Probabilities_no": Q, "Scored Probabilities_yes": P, "Scored Labels": ANSWER},
    ],
    "Azure AutoML": [
        {"churn_orig": Y, "churn_predicted": SAID, "0_predicted_proba": Q, "1_predicted_proba": P, "age_orig": AGE}
    ],
    "Weka": [{"inst#": range(60), "actual": NUMBERED[Y], "predicted": NUMBERED[SAID], "error": "", "prediction": SURE}],
    "Weka AddClassification": [
        {
            "class": TRUTH,
            "classification": ANSWER,
            "distribution_no": Q,
            "distribution_yes": P,
            "error": WORDS[Y ^ SAID],
        }
    ],
    "DataRobot": [{"bad": Y, "bad_1_PREDICTION": P, "bad_0_PREDICTION": Q, "bad_PREDICTION": SAID, "THRESHOLD": 0.3}],
    "RapidMiner": [{"churn": TRUTH, "confidence(no)": Q, "confidence(yes)": P, "prediction(churn)": ANSWER}],
    "ML.NET": [{"Label": Y == 1, "PredictedLabel": SAID == 1, "Score": np.log(P / Q), "Probability": P}],
    "CatBoost": [{"SampleId": range(60), "RawFormulaVal": np.log(P / Q), "Probability": P, "Class": SAID, "Label": Y}],
    "mlr3": [{"row_ids": range(60), "truth": TRUTH, "response": ANSWER, "prob.yes": P, "prob.no": Q}],
    "OpenML": [{"row_id": range(60), "prediction": ANSWER, "truth": TRUTH, "confidence.no": Q, "confidence.yes": P}],
    "H2O": [{"y": Y, "predict": SAID, "p0": Q, "p1": P}, {"y": TRUTH, "predict": ANSWER, "no": Q, "yes": P}],
    "caret": [{"pred": ANSWER, "obs": TRUTH, "no": Q, "yes": P, "rowIndex": range(60)}],
    "Spark ML": [
        {"label": Y * 1.0, "probability": [f"[{q},{p}]" for q, p in zip(Q, P, strict=True)], "prediction": SAID * 1.0},
        {"label": Y, "prediction": SAID, "probability[0]": Q, "probability[1]": P, "is_male": AGE % 2},
    ],
    "Orange": [{"target": TRUTH, "Tree": ANSWER, "Tree (no)": Q, "Tree (yes)": P, "Tree (error)": abs(Y - P)}],
    "PyCaret 2 / Transformers": [
        {"target": Y, "Label": SAID, "Score": SURE},
        {"true_label": TRUTH, "label": ANSWER, "score": SURE * 100},
        {"target": Y, "Label": SAID, "Score_0": Q, "Score_1": P},
    ],
    "written by hand": [{"y": Y, "pred": SAID, "prob_0": Q, "prob_1": P}],
}


def assert_is_the_model(report, has_labels=True):
    assert report.metric("roc_auc").value == close(roc_auc_score(Y, P))
    assert report.metric("log_loss").value == close(log_loss(Y, P), rel=1e-6)
    assert report.metric("accuracy").value == close(np.mean((SAID if has_labels else P >= 0.5) == Y))
    assert codes(report) <= {"poorly_calibrated"}


def test_every_tool_of_the_table_is_tried():
    assert {tool.name for tool in known_tools()} == {*LAYOUTS, *LABELS_ALONE, "Nixtla", "Prophet"}


LABELS_ALONE = {
    "BigQuery ML": {"predicted_left": ANSWER, "predicted_left_probs": "[{'label': 'no', 'prob': 1}]", "left": TRUTH},
    "SPSS Modeler": {"age": AGE, "Credit rating": TRUTH, "$R-Credit rating": ANSWER, "$RC-Credit rating": SURE},
}


@pytest.mark.parametrize("columns", LABELS_ALONE.values(), ids=LABELS_ALONE)
def test_tools_whose_scores_are_not_read(columns):
    report = tm.evaluate(pd.DataFrame(columns))
    assert (report.metric("accuracy").value, "roc_auc" in report.metrics) == (close(np.mean(SAID == Y)), False)


@pytest.mark.parametrize("name", ["predicted_tip", "tip_PREDICTION", "Tip forecast"])
def test_a_prediction_that_names_its_truth(name):
    assert tm.evaluate({"fare": [9.5, 70], "tip": [1.5, 30], name: [2.5, 33]}).metric("mae").value == 2
    with refused("no_truth_column"):
        tm.evaluate({"fare": [2.5, 30, 4], "tip": ["cash", "card", "none"], name: [2.5, 33, 5]})


def test_the_answer_suggested_for_a_tool_that_is_not_known():
    for columns, answer in [
        ({"Class": P >= 0.5, "Label": Y, "Probability": P}, "truth='Label'"),
        ({"vip": AGE % 2, "left": Y, "P_1": P, "P_0": Q}, "truth='left'"),
        ({"Label": P * 100, "Score": P * 90}, "predicted='Score', task='regression'"),
    ]:
        with pytest.raises(tm.TallymarkError, match=answer):
            tm.evaluate(columns)


@pytest.mark.parametrize("other", ["prediction", "answer"])
def test_the_models_own_answer_is_no_rival_of_the_truth(other):
    assert_is_the_model(tm.evaluate({"label": Y, other: SAID, "p": P}, score="p"), has_labels=False)


@pytest.mark.parametrize("columns", [each for layouts in LAYOUTS.values() for each in layouts], ids=" ".join)
@pytest.mark.parametrize("route", ["frame", "csv", "tally"])
def test_a_tools_output_needs_no_option(file, columns, route):
    frame = pd.DataFrame(columns)
    data = frame if route == "frame" else file(frame.to_csv(index=False))
    assert_is_the_model(tm.tally(data).report() if route == "tally" else tm.evaluate(data))


def test_a_tools_confidence_is_known_under_its_name_too(file):
    name = file(pd.DataFrame(LAYOUTS["PyCaret 3"][0]).to_csv())
    assert_is_the_model(tm.evaluate(name, score="prediction_score"))
    assert_is_the_model(tm.evaluate(name, threshold=0.5), has_labels=False)
    assert tm.cutoff(name).threshold == tm.cutoff(truth=Y, score=P).threshold
    assert tm.evaluate(name, score="prediction_score", score_of="yes").metric("roc_auc").value == close(
        roc_auc_score(Y, SURE)
    )


def test_a_confidence_waits_for_the_positive_class():
    names = np.array(["CH", "MM"])
    frame = {"target": names[Y], "prediction_label": names[SAID], "prediction_score": SURE}
    assert (
        "roc_auc" in (report := tm.evaluate(frame)).metrics,
        "name a class with --positive" in words_of(report),
    ) == (False, True)
    assert_is_the_model(tm.evaluate(frame, positive="MM"))


def test_nixtla(file):
    rows = {"unique_id": "a", "ds": "2026-01-31", "cutoff": "2025-12-31", "y": [1.5, 4, 6]}
    one = rows | {"AutoETS": [2.5, 6, 3], "AutoETS-lo-90": [0, 1, 2], "AutoETS-hi-90": [7, 8, 9]}
    # One series cannot have three truths on one date, but the plain metrics do not depend on that.
    report = tm.evaluate(pd.DataFrame(one))
    assert (report.metric("mae").value, "forecast_columns_not_used" in codes(report)) == (2, True)
    with refused("two_could_be_predicted", '"AutoETS", "Naive"', "compare"):
        tm.evaluate(pd.DataFrame(one | {"Naive": [1, 1.5, 4]}))


@pytest.mark.parametrize("spoilt", [{"no": [0.5] * 59 + [None], "yes": 0.5}, {"y": [*TRUTH[:-1], "maybe"]}])
def test_probabilities_that_nobody_asked_for_never_stand_in_the_way(spoilt):
    report = tm.evaluate(pd.DataFrame(LAYOUTS["H2O"][1] | spoilt), drop_missing=True)
    assert (report.to_dict()["rows"]["used"], "are not used" in words_of(report)) == (60, True)


def weka_text(last):
    lines = [
        f"{row + 1:9} {NUMBERED[y]:>10} {NUMBERED[said]:>10} {'+' * int(y != said):^5} {last(row)} (0.3,1)"
        for row, (y, said) in enumerate(zip(Y, SAID, strict=True))
    ]
    return "\n".join(lines) + "\n\n=== Summary ===\n\nCorrectly Classified Instances 45\n"


def starred(row):
    return ",".join("*" * int(SAID[row] == at) + str(each[row]) for at, each in enumerate((Q, P)))


@pytest.mark.parametrize(
    "text",
    [
        "=== Predictions on test data ===\n\n inst# actual predicted error prediction (a,b)\n"
        + weka_text(SURE.__getitem__),
        " inst#     actual  predicted error distribution (a,b)\n" + weka_text(starred),
        "inst#,actual,predicted,error,distribution,\n"
        + "".join(f"{row},{NUMBERED[Y[row]]},{NUMBERED[SAID[row]]},,{starred(row)}\n" for row in range(60)),
        "% made up\n@relation r\n"
        "@attribute 'actual' {no,yes}\n@attribute pred {no,yes}\n@attribute score numeric\n@data\n"
        + "".join(f"{y},'{said}',{p}\n" for y, said, p in zip(TRUTH, ANSWER, P, strict=True)),
        pd.DataFrame({"actual": TRUTH, "pred": ANSWER, "score": P}).to_string(),
        "obs pred score\n" + "".join(f"{row * 3} {Y[row]} {SAID[row]} {P[row]}\n" for row in range(60)),
        "obs\tpred\tscore\n" + "".join(f"case {row}\t{Y[row]}\t{SAID[row]}\t{P[row]}\n" for row in range(60)),
    ],
    ids=["weka", "weka distribution", "weka csv", "arff", "printed", "row names", "row names and tabs"],
)
def test_text_that_is_no_plain_csv(file, text):
    assert_is_the_model(tm.evaluate(file(text)))


def test_wekas_labels_keep_their_numbers_where_the_user_names_the_columns_or_such_a_label(file):
    name = file("inst#,actual,predicted,error,prediction\n1,1:no,1:no,,0.9\n2,2:yes,1:no,+,0.6\n3,1:?,2:yes,,0.7\n")
    assert tm.evaluate(name, drop_missing=True).labels == ["no", "yes"]
    for options in ({"predicted": "predicted"}, {"positive": "2:yes"}):
        assert tm.evaluate(name, drop_missing=True, **options).labels == ["1:no", "2:yes"]


def test_a_decimal_comma_is_no_row_name(file):
    with refused("long_row"):
        tm.evaluate(file("actual,score\n1,0,5\n2,0,7\n3,0,1\n"))


BOTH = np.column_stack([Q, P])


@pytest.mark.parametrize(
    "columns",
    [
        {"y_true": Y, "y_pred": list(P[:, None])},
        {"y_true": list(Y[:, None]), "y_pred": [[np.float64(p)] for p in P]},
        {"y_true": Y, "y_pred": list(BOTH)},
        {"y_true": list(np.eye(2)[Y]), "y_pred": BOTH.tolist()},
        {"y_true": Y, "probability": [f"(2,[0,1],[{q},{p}])" for q, p in BOTH]},
    ],
    ids=["sigmoid", "reprs", "softmax", "one-hot", "sparse"],
)
@pytest.mark.parametrize("route", ["frame", "csv", "parquet", "jsonl"])
def test_lists_in_cells(file, columns, route):
    frame = pd.DataFrame(columns)
    saved = {
        "csv": frame.to_csv,
        "parquet": frame.to_parquet,
        "jsonl": lambda: frame.to_json(orient="records", lines=True),
    }
    assert_is_the_model(tm.evaluate(frame if route == "frame" else file(saved[route]())), has_labels=False)


def test_arrays_as_keras_gives_them():
    assert_is_the_model(tm.evaluate(truth=np.eye(2)[Y], predicted=BOTH), has_labels=False)
    assert_is_the_model(tm.evaluate(truth=TRUTH, score=BOTH, labels=WORDS), has_labels=False)
    assert tm.evaluate(truth=np.eye(3)[[0, 1, 2]], predicted=np.eye(3)[[0, 2, 2]]).metric("accuracy").value == 2 / 3
    with refused("probabilities_need_labels", "--labels"):
        tm.evaluate(truth=TRUTH, score=BOTH)


def test_sparks_vectors_in_parquet_and_json(file):
    vectors = [
        {"type": 1, "size": None, "indices": None, "values": [q, p]}
        if row % 2
        else {"type": 0, "size": 2, "indices": [0, 1], "values": [q, p]}
        for row, (q, p) in enumerate(BOTH.tolist())
    ]
    table = pa.table({"label": Y * 1.0, "probability": vectors, "prediction": SAID * 1.0})
    pq.write_table(table, saved := io.BytesIO())
    records = [
        row | {"probability": {key: value for key, value in row["probability"].items() if value is not None}}
        for row in table.to_pylist()
    ]
    for data in (table, file(saved.getvalue(), "a"), file("\n".join(map(json.dumps, records)), "b")):
        assert_is_the_model(tm.evaluate(data))
    assert_is_the_model(tm.evaluate("a", probabilities="probability"), has_labels=False)


@pytest.mark.parametrize("cells", [[["a", "b"], ["b"], []], [[1, 0, 1], [0, 1, 0], [0, 0, 0]], [[3], [1, 4], [2]]])
@pytest.mark.parametrize("route", ["frame", "csv", "parquet", "json"])
def test_lists_of_labels_are_sets(file, cells, route):
    frame = pd.DataFrame({"y_true": cells, "y_pred": cells[::-1]})
    saved = {"csv": frame.to_csv, "parquet": frame.to_parquet, "json": lambda: frame.to_json(orient="records")}
    data = frame if route == "frame" else file(saved[route]())
    assert tm.evaluate(data).metric("exact_match").value == close(1 / 3)
    with refused("not_one_dimensional", "holds lists"):
        tm.evaluate(data, task="regression")


def test_labels_in_brackets_are_labels(file):
    assert tm.evaluate(file("y,pred\n[CLS],[CLS]\n[SEP],[CLS]\n")).labels == ["[CLS]", "[SEP]"]
    bands = file('y,pred\n"[0, 10]","[0, 10]"\n"[11, 20]","[0, 10]"\n')
    assert tm.evaluate(bands, task="classification").matrix == [[1, 0], [1, 0]]


def test_parquet_columns_that_differ_only_in_letter_case(file):
    pq.write_table(pa.table({"y": Y, "nested": [{"score": 1}] * 60, "score": Q, "Score": P}), saved := io.BytesIO())
    name = file(saved.getvalue())
    assert_is_the_model(tm.evaluate(name, score="Score"), has_labels=False)
    with refused("two_could_be_score", '"score", "Score"'):
        tm.evaluate(name)


@pytest.mark.parametrize(
    ("marker", "reader"),
    [("_delta_log/00.json", "delta"), ("metadata/v1.metadata.json", "iceberg"), (".hoodie/hoodie.properties", "hudi")],
)
def test_a_folder_that_keeps_old_versions_is_refused(file, marker, reader):
    file("{}", "table/_SUCCESS")
    for name in (marker, "day=1/a.csv", "day=1/b.csv"):
        file("y,pred\na,a\n", f"table/{name}")
    for given in ("table", "table/day=1", "table/*/*.csv", ["table/day=1/a.csv", "table/day=1/b.csv"]):
        with refused("versioned_table", f'spark.read.format("{reader}")'):
            tm.evaluate(given)
    assert tm.evaluate("table/day=1/a.csv").metric("accuracy").value == 1


WEKA = "=== Confusion Matrix ===\n\n  a  b   <-- classified as\n {} |  a = cat\n  5 45 |  b = dog\n\n"


@pytest.mark.parametrize(
    "text",
    [
        WEKA.format("40 10"),
        "=== Error on training data ===\n" + WEKA.format("50  0") + WEKA.format("40 10"),
        "Confusion Matrix (vertical: actual; across: predicted)  for max f1 @ threshold = 0.3:\n"
        "       cat dog Error Rate\n"
        "cat 40 10 0.2 =10/50\ndog 5 45 0.1 = 5 / 50\nTotals 45 55 0.15 =15/100\n",
        "cat  dog  Error  Rate\n---  ---  -----  ----\n"
        "40  10  0.2  (10.0/50.0)\n5  45  0.1  5 / 50\n45  55  0.15  15 / 100\n",
        ",cat,dog,Error,Rate\ncat,40,10,0.2,10/50\ndog,5,45,0.1,5/50\nTotal,45,55,0.15,15/100\n",
        "Confusion matrix:\n    cat dog class.error\ncat  40  10 0.2\ndog   5  45 0.1\n",
        ",predicted.as.cat,predicted.as.dog\ncat,40,10\ndog,5,45\n",
    ],
)
def test_printed_matrices(file, text):
    report = tm.from_matrix(file(text))
    assert (report.labels, report.matrix) == (["cat", "dog"], [[40, 10], [5, 45]])
    assert codes(report) == ({"several_matrices"} if "training" in text else set())


@pytest.mark.parametrize("text", [WEKA.format("40 10"), "[[40 10]\n [ 5 45]]", "array([[40, 10],\n       [ 5, 45]])"])
def test_a_printed_matrix_that_is_given_as_rows(file, command, text):
    assert "--matrix in.csv" in command("evaluate", file(text)).err


@pytest.mark.parametrize("options", [{}, {"predicted": "prediction_label", "score": "prediction_score"}])
def test_a_plain_probability_under_the_name_of_a_confidence(options):
    assert_is_the_model(tm.evaluate({"target": Y, "prediction_label": SAID, "prediction_score": P}, **options))
