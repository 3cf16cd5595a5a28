"""Files that leave a doubt give one question, and the command that it suggests gives the right report."""

import shlex

import numpy as np
import pandas as pd
import pytest
from support import close, codes, refused

import tallymark as tm

RANDOM = np.random.default_rng(5)
Y = RANDOM.integers(0, 2, 80)
P = (1 / (1 + np.exp(1 - 2 * Y - RANDOM.normal(size=80)))).round(4)
SAID = (P >= 0.5).astype(int)
SURE, NOISE, COIN = np.maximum(P, 1 - P).round(4), RANDOM.random(80).round(3), RANDOM.integers(0, 2, 80)
SALES = RANDOM.integers(100, 300, 80)
PLAN = SALES + RANDOM.choice([0, 0, 0, 4, -6], 80)
FEATURES = {f"x{number}": RANDOM.normal(size=80).round(2) for number in range(20)}
MOOD = np.array(["bad", "good"])
RIGHT = {"accuracy": np.mean(Y == SAID)}


def gap(values, text=""):
    return [text, *values[1:]]


QUESTIONS = {
    "answer for truth": ({"is_fraud": Y, "label": SAID, "probability": P}, RIGHT),
    "answer at a tuned threshold": ({"coin": COIN, "is_fraud": Y, "class": (P > 0.2) * 1, "probability": P}, RIGHT),
    "answer and confidence": ({"Churn": Y, "Label": SAID, "Score": SURE}, RIGHT),
    "answer and probabilities": ({"Churn": Y, "Label": SAID, "Score_0": 1 - P, "Score_1": P}, RIGHT),
    "answer twice": ({"churn": Y, "label": SAID, "prediction": SAID}, RIGHT),
    "answer in other words": ({"stars": Y, "label": np.array(["LABEL_0", "LABEL_1"])[SAID], "score": SURE}, RIGHT),
    "class is a feature": ({"survived": Y, "class": np.array(["First", "Third"])[COIN], "pred": SAID}, RIGHT),
    "truth among many": ({**FEATURES, "coin": COIN, "bought": Y, "score": P}, RIGHT),
    "model among many": ({**FEATURES, "noise": NOISE, "y": Y, "risk": P}, RIGHT),
    "neither known": ({"noise": NOISE, "coin": COIN, "doctor": Y, "robot": SAID}, RIGHT),
    "a column for each model": ({"true": Y, "score_lr": P, "score_svm": NOISE * 4 - 2}, RIGHT),
    "then the positive class": ({"mood": MOOD[Y], "score": P}, RIGHT),
    "spellings": ({"y": Y, "pred": np.array(["LABEL_0", "LABEL_1"])[SAID]}, RIGHT),
    "the task": ({"actual": SALES, "forecast": PLAN}, {"mae": np.abs(SALES - PLAN).mean()}),
    "the names, then the task": (
        {"sold": SALES, "noise": NOISE, "forecast": PLAN},
        {"mae": np.abs(SALES - PLAN).mean()},
    ),
    "no truth yet": ({"y": gap(Y), "pred": SAID}, {"accuracy": np.mean((Y == SAID)[1:])}),
    "no answer": ({"y": Y, "pred": gap(SAID)}, {"accuracy": np.sum((Y == SAID)[1:]) / 80}),
    "one name twice": (pd.DataFrame(zip(Y, SAID, strict=True), columns=["label", "label"]), RIGHT),
}


def suggested(outcome):
    assert (outcome.status, outcome.err.splitlines()[-2]) == (2, "For example:"), outcome.err
    return shlex.split(outcome.err.splitlines()[-1])[1:]


@pytest.mark.parametrize(("columns", "expected"), QUESTIONS.values(), ids=QUESTIONS)
def test_the_suggested_command_gives_the_right_report(file, command, columns, expected):
    again = suggested(command("evaluate", file(pd.DataFrame(columns).to_csv(index=False)), "--json"))
    found = command(*again).json["metrics"]
    assert {name: found[name]["value"] for name in expected} == close(expected)


@pytest.mark.parametrize("columns", [columns for columns, _ in QUESTIONS.values()], ids=QUESTIONS)
@pytest.mark.parametrize("call", ["explain", "cutoff", "tally -o a.tally", "gate --point --require f1>=0"])
def test_no_command_suggests_one_that_fails(file, command, columns, call):
    name, *options = call.split()
    outcome = command(name, file(pd.DataFrame(columns).to_csv(index=False)), *options)
    if "For example:" in outcome.err and "COLUMN" not in outcome.err:
        assert command(*suggested(outcome)).status == 0
    else:
        assert outcome.status == 2 or "rows tallied" in outcome.out


def test_trying_a_command_writes_nothing(file, command, tmp_path):
    suggested(command("evaluate", file("bought,score\n0,0.1\n1,0.7\n"), "-o", "report.md"))
    assert not (tmp_path / "report.md").exists()


def test_a_file_with_no_header(file, command):
    name = file(pd.DataFrame({"y": Y, "p": P}).to_csv(index=False, header=False))
    for options in ([], ["--truth", Y[0], "--score", P[0]]):
        document = command(*suggested(command("evaluate", name, "--json", *options))).json
        assert (document["rows"]["used"], document["metrics"]["accuracy"]["value"]) == (80, RIGHT["accuracy"])


@pytest.mark.parametrize(
    "columns",
    [{"actual": SALES + 0.5, "pred": ""}, {"actual": [*SALES[1:] + 0.5, "12,5-"], "pred": PLAN}],
    ids=["every row", "rows with a loss"],
)
def test_leaving_rows_out_is_not_advised_where_it_would_do_harm(file, command, columns):
    outcome = command("evaluate", file(pd.DataFrame(columns).to_csv()))
    assert (outcome.status, "--drop-missing" in outcome.err) == (2, False)


def test_the_likeliest_columns_are_listed_first():
    with refused("no_truth_column", 'Its columns: "bought"'):
        tm.evaluate({**FEATURES, "bought": Y, "score": P})
    with refused("no_such_column", 'Its columns: "customer_bought"'):
        tm.evaluate({**FEATURES, "customer_bought": Y, "score": P}, truth="buy")


@pytest.mark.parametrize("model", [{"score": P}, {"prediction": SAID}, {"prediction": SAID, "score": SURE}])
def test_label_stays_the_truth_beside_a_feature_with_its_values(model):
    report = tm.evaluate({"is_male": COIN, "label": Y, **model})
    assert (report.metric("accuracy").value, "truth_may_be_prediction" in codes(report)) == (RIGHT["accuracy"], False)


def test_a_rival_is_found_in_a_long_file_that_is_sorted_by_it(file):
    truth = np.repeat([0, 1], 3000)
    score = RANDOM.random(6000).round(4)
    with refused("two_could_be_truth", "is_fraud"):
        tm.evaluate(file(pd.DataFrame({"is_fraud": truth, "label": (score > 0.5) * 1, "score": score}).to_csv()))


@pytest.mark.parametrize("score", [P, SURE])
def test_with_no_rival_a_label_that_follows_the_score_draws_a_warning(score):
    assert "truth_may_be_prediction" in codes(tm.evaluate({"label": SAID, "score": score}))
    assert "truth_may_be_prediction" not in codes(tm.evaluate({"label": SAID, "score": score}, truth="label"))


@pytest.mark.parametrize(
    "header",
    [
        ("Факт, тыс. руб.", "Прогноз модели, тыс. руб."),
        ("Продажи (факт)", "Продажи (прогноз)"),
        ("Фактический спрос", "Прогнозный спрос"),
        ("ActualSales", "Sales forecast"),
        ("y [kg]", "estimate [kg]"),
    ],
)
def test_names_with_a_unit_or_a_second_word(file, header):
    text = (
        f"Отчёт;;;;\nДата прогноза;{';'.join(header)};Ошибка прогноза;Forecast lower\nмарт;1,5;3,5;2;0\nмай;7;5;2;1\n"
    )
    report = tm.evaluate(file(text))
    assert (report.metric("mae").value, "units_differ" in codes(report)) == (2, False)


def test_a_longer_name_never_displaces_or_joins_a_usual_one():
    report = tm.evaluate({"y": Y, "actual age": SALES, "pred": SAID, "probability of rain": NOISE})
    assert report.to_dict()["columns"] == {"truth": "y", "predicted": "pred", "probabilities": None}
    for name in ("credit score", "prob_no"):
        with refused("no_predictions_column"):
            tm.evaluate({"y": Y, name: NOISE})


def test_units_that_differ():
    assert "units_differ" in codes(tm.evaluate({"Факт, тыс. руб.": [1.5, 2], "Прогноз, руб.": [1400, 2100]}))
    assert "units_differ" in codes(tm.evaluate(truth=["1,5 т", "2 т"], predicted=["1400 кг", "2100 кг"]))


def test_rare_events_that_the_first_rows_do_not_show(file):
    random = np.random.default_rng(0)
    fraud = (random.random(9000) < 0.004) * (np.arange(9000) > 3000)
    probability = (random.random(9000) / 10 + fraud * random.random(9000) * 0.9).round(4)
    columns = {"is_fraud": fraud * 1, "label": (probability >= 0.5) * 1, "probability": probability}
    with refused("two_could_be_truth", "truth='is_fraud'"):
        tm.evaluate(file(pd.DataFrame(columns).to_csv()))


@pytest.mark.parametrize("has_answer", [True, False])
def test_a_file_that_is_sorted_by_its_score_leaves_no_doubt(file, has_answer):
    random = np.random.default_rng(0)
    score = np.linspace(1, 0, 9000).round(4)
    truth = (score + random.normal(0, 0.03, 9000) > 0.5) * 1
    columns = {"label": truth, "score": score, "is_mobile": random.integers(0, 2, 9000)}
    report = tm.evaluate(
        file(pd.DataFrame(columns | {"prediction": (score >= 0.5) * 1} if has_answer else columns).to_csv())
    )
    assert report.metric("accuracy").value == close(np.mean(truth == (score >= 0.5)))
    assert "truth_may_be_prediction" not in codes(report)


def test_a_perfect_model_beside_a_feature():
    assert tm.evaluate({"label": Y, "prediction": Y, "sex": COIN}).metric("accuracy").value == 1


def test_columns_that_were_named_keep_their_parts_when_there_is_no_header(file, command):
    name = file(pd.DataFrame({"plan": PLAN + 0.5, "sales": SALES + 0.25}).to_csv(index=False, header=False))
    document = command(*suggested(command("evaluate", name, "--json", "--truth", 2, "--predicted", 1))).json
    assert document["metrics"]["bias"]["value"] == close(np.mean(PLAN - SALES) + 0.25)


def test_a_label_beside_very_many_distinct_scores(file):
    score = np.random.default_rng(0).random(60_000)
    frame = pd.DataFrame({"label": np.arange(60_000) % 2, "score": score})
    assert tm.evaluate(file(frame.to_csv()), intervals=False).metric("accuracy").value == close(
        np.mean(frame.label == (score >= 0.5))
    )


@pytest.mark.parametrize(("lang", "blank"), [("en", "COLUMN"), ("ru", "СТОЛБЕЦ")])
def test_the_blank_in_a_suggestion_is_in_the_users_language(file, command, lang, blank):
    name = file("y_pred\n0\n1\n")
    assert f"--truth {blank}" in command("evaluate", name, "--lang", lang).err
    with pytest.raises(tm.ColumnError, match=f"truth='{blank}'"):
        tm.evaluate(name, lang=lang)
