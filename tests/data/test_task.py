import numpy as np
import pytest
from support import close, codes, labelled, refused, words_of

import tallymark as tm


@pytest.mark.parametrize("truth", [[0, 1, 1], ["no", "Yes", "yes"], [False, True, True], [0.0, 1.0, 1.0]])
def test_fractions_against_two_valued_truth_are_a_score(truth):
    report = tm.evaluate(truth=truth, predicted=[0.6, 1.0, 0.2])
    assert (report.task, report.metric("roc_auc").value, report.matrix) == ("binary", 0.5, [[0, 1], [1, 1]])
    assert "read as a score" in " ".join(str(report).split())


def test_two_values_that_are_no_pair_need_the_positive_class_or_the_task():
    data = {"truth": [10, 20, 20], "predicted": [11.5, 19.5, 22.0]}
    with refused("positive_is_unknown", "--positive", "--task regression"):
        tm.evaluate(**data)
    assert tm.evaluate(**data, task="regression").metric("mae").value == 4 / 3
    assert tm.evaluate(**data, positive=20).metric("roc_auc").value == 1


@pytest.mark.parametrize(
    ("truth", "predicted"), [("1 2 3", "1.5 2 3"), ("1.5 2.5", "1 2"), ("1.5 2.5", "1.25 2.5"), ("5 5", "4.5 5.5")]
)
def test_other_fractions_mean_regression(truth, predicted):
    assert labelled(truth, predicted).task == "regression"


@pytest.mark.parametrize("kind", [int, float, str])
def test_whole_numbers_are_classes_up_to_twenty_values(kind):
    twenty, more = np.arange(0, 200, 10).astype(kind), np.arange(200, 0, -10).astype(kind)
    assert tm.evaluate(truth=twenty, predicted=twenty).task == "multiclass"
    with refused("task_is_ambiguous", "--task"):
        tm.evaluate(truth=twenty, predicted=more)
    assert tm.evaluate(truth=twenty, predicted=more, task="regression").metric("mae").value == 100
    assert len(tm.evaluate(truth=twenty, predicted=more, task="classification").labels) == 21


def test_a_word_among_quantities_is_an_unreadable_value_and_not_a_class():
    with refused("not_a_number_or_label", "oops", "--task classification"):
        labelled("1.5 2.5 3.5", "1.4 oops 3.5")


def test_missing_words_in_both_columns_do_not_turn_quantities_into_classes():
    report = labelled("1.5 NA 3.5", "2.5 NA 3.5", drop_missing=True)
    assert report.metric("mae").value == 0.5


def test_fractions_against_three_named_classes():
    with refused("fractions_against_classes", "yse"):
        tm.evaluate(truth=["yes", "no", "yse"] * 10, predicted=np.linspace(0, 1, 30))
    with refused("score_needs_two_classes", "yse"):
        tm.evaluate(truth=["yes", "no", "yse"], score=[0.1, 0.2, 0.3], positive="yes")


def test_a_prediction_that_is_a_second_score():
    with refused("predicted_is_second_score"):
        tm.evaluate(truth=[0, 1], predicted=[0.2, 0.8], score=[0.1, 0.9])


@pytest.mark.parametrize("option", [{"positive": 1}, {"threshold": 0.5}, {"labels": [1, 2]}, {"score": [1, 2]}])
def test_options_for_classes_are_refused_in_regression(option):
    with refused("options_conflict", f"--{next(iter(option))}"):
        tm.evaluate(truth=[1, 2], predicted=[1, 2], task="regression", **option)


@pytest.mark.parametrize("rows", ["0,0\n1,1\n2,1\n", "1,1\n0,0\n1,0\n"])
@pytest.mark.parametrize("gap", [",0.5\n", "NA,0.5\n"])
def test_a_row_that_is_left_out_has_no_say_in_the_task(file, rows, gap):
    clean = tm.evaluate(file(f"actual,pred\n{rows}"))
    assert tm.evaluate(file(f"actual,pred\n{rows}{gap}"), drop_missing=True).metrics == clean.metrics


def test_a_stray_word_in_binary_truth_does_not_make_a_regression():
    with refused("score_needs_two_classes", '"x"', "--missing"):
        labelled("1 0 1 x", "0.9 0.1 0.4 0.5", drop_missing=True)
    assert labelled("1 0 1 x", "0.9 0.1 0.4 0.5", drop_missing=True, missing="x").metric("roc_auc").value == 1


def test_numbers_with_commas_or_percents_are_not_taken_for_classes():
    assert labelled("1,5 2,5", "1,5 2,0").metric("mae").value == 0.25
    assert labelled("0 1 1", "0 90% 100%").metric("roc_auc").value == 1
    with refused("formatted_numbers", "--decimal comma", "--task classification"):
        tm.evaluate(truth=["1 500", "1,700"], predicted=[1400.5, 1600.5])


def test_such_numbers_are_classes_when_asked():
    assert labelled("10% 20%", "10% 10%", task="classification").matrix == [[1, 0], [1, 0]]


def test_quantities_too_small_to_square():
    with refused("values_too_small"):
        tm.evaluate(truth=[1e-170, 2e-170], predicted=[1.5e-170, 2e-170])


@pytest.mark.parametrize("size", [5, 12, 40, 3000])
def test_a_forecast_in_whole_numbers_is_a_quantity(size):
    random = np.random.default_rng(size)
    sold = random.integers(100, 900, size)
    forecast = (sold * random.normal(1, 0.04, size)).round().astype(int)
    report = tm.evaluate(truth=sold, predicted=forecast)
    assert (report.metric("mae").value, "seldom match exactly" in words_of(report)) == (
        close(abs(sold - forecast).mean()),
        True,
    )


@pytest.mark.parametrize("accuracy", [0.2, 0.8])
def test_codes_of_many_classes_are_never_taken_for_quantities(accuracy):
    random = np.random.default_rng(0)
    truth = random.integers(0, 1000, 60)
    with refused("task_is_ambiguous", "task='classification'"):
        tm.evaluate(truth=truth, predicted=np.where(random.random(60) < accuracy, truth, random.integers(0, 1000, 60)))


def test_a_few_whole_numbers_that_could_be_either():
    random = np.random.default_rng(1)
    counts = random.integers(0, 9, 200)
    near, anywhere = (counts + random.integers(-1, 2, 200)).clip(0, 8), np.where(counts > 2, counts, counts[::-1])
    assert "may_be_quantities" in codes(tm.evaluate(truth=counts, predicted=near))
    assert "may_be_quantities" in codes(tm.evaluate({"actual": [0, 1, 2, 0], "forecast": [0, 2, 2, 1]}))
    assert "may_be_quantities" not in codes(tm.evaluate(truth=counts, predicted=near, task="classification"))
    assert "may_be_quantities" not in codes(tm.evaluate(truth=counts, predicted=anywhere))
    assert tm.evaluate(truth=[0, 1, 2], predicted=[0, 2, 1]).task == "multiclass"


def test_the_metric_that_is_asked_for_tells_the_task():
    few, many = {"truth": [1, 2, 2, 3], "predicted": [1, 2, 3, 1]}, {"truth": range(30), "predicted": range(1, 31)}
    assert tm.explain(**few, metric="mae").steps[-1].value == 0.75
    assert tm.check(**few, claim="mae=0.75")
    assert tm.gate(**few, require="mae<=0.75", point=True)
    assert (
        tm.compare(truth=few["truth"], predicted=[few["predicted"], few["truth"]], metric="mae")
        .comparisons[0]
        .difference
        == -0.75
    )
    assert tm.check(**many, claim="accuracy=0")
    with refused("metric_not_measured"):
        tm.explain(truth=[1.5, 2.5], predicted=[1.5, 2.25], metric="accuracy")


@pytest.mark.parametrize(("names", "step"), [(("y", "pred"), 1000), (("true_class", "predicted_class"), 1)])
def test_codes_that_are_mistaken_for_their_neighbours_are_asked_about(names, step):
    truth = np.arange(300) % 30
    with refused("task_is_ambiguous", "task='classification'"):
        tm.evaluate(dict(zip(names, (truth * step, np.abs(truth - 1) % 29 * step), strict=True)))


def test_units_after_both_names_mean_quantities():
    assert tm.evaluate({"Факт, шт.": [1, 2, 2, 3], "Прогноз, шт.": [1, 3, 2, 0]}).metric("mae").value == 1
