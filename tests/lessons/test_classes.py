"""The work behind the metrics of labels. Expected lines are worked out by hand."""

from fractions import Fraction

import numpy as np
import pytest
from support import IRIS, SPECIES, refused, words_of

import tallymark as tm


def iris(metric=None, label=None, **options):
    return tm.explain(matrix=IRIS, labels=SPECIES, metric=metric, label=label, **options)


@pytest.mark.parametrize(
    ("metric", "label", "substituted", "exact"),
    [
        ("recall", "versicolor", "12 / (12 + 1)", "12/13"),
        ("specificity", "virginica", "23 / (23 + 1)", "23/24"),
        ("f1", "versicolor", "2·12 / (2·12 + 0 + 1)", "24/25"),
        ("recall", "setosa", "11 / (11 + 0)", "1"),
        ("weighted_precision", None, "(11·1 + 13·1 + 6·6/7) / 30", "34/35"),
        ("macro_f1", None, "(1 + 24/25 + 12/13) / 3", "937/975"),
        ("micro_recall", None, "29 / (29 + 1)", "29/30"),
        ("balanced_accuracy", None, "(1 + 12/13 + 1) / 3", "38/39"),
        ("kappa", None, "551 / 581", "551/581"),
        ("mcc", None, "551 / √(586·574)", None),
    ],
)
def test_the_last_step_is_the_one_asked_for(metric, label, substituted, exact):
    step = iris(metric, label).steps[-1]
    assert (step.metric, step.label, step.substituted, step.exact) == (metric, label, substituted, exact)


def test_each_cell_is_marked_without_colour():
    text = words_of(iris("specificity", "virginica"))
    assert "Truth setosa versicolor ▼ virginica Total" in text
    assert "setosa 11 TN 0 TN 0 FP 11 versicolor 0 TN 12 TN 1 FP 13 ► virginica 0 FN 0 FN 6 TP 6" in text
    assert "TN = 11 + 0 + 0 + 12 = 23" in text


def test_f1_comes_both_ways_and_its_algebra_only_on_request():
    text = words_of(tm.explain(matrix="5 1; 3 3", metric="f1"))
    assert "F1 = 2·P·R / (P + R) = 2·(3/4)·(1/2) / (3/4 + 1/2) = 0.75 / 1.25 = 3/5 = 0.6" in text
    assert "F1 = 2·TP / (2·TP + FP + FN) = 2·3 / (2·3 + 1 + 3)" in text
    assert "β" not in text
    assert "1 / P" not in text
    assert "= 2 / (1 / P + 1 / R)" in words_of(tm.explain(matrix="5 1; 3 3", metric="f1", all=True))


def test_beta_moves_the_f_score():
    text = words_of(tm.explain(matrix="5 1; 3 3", metric="fbeta(3)"))
    assert "F2 = (1 + 2²)·3 / ((1 + 2²)·3 + 2²·3 + 1) = 15/28 ≈ 0.536" in text


def test_the_interval_waits_until_the_idea_is_finished():
    text = words_of(iris("accuracy"))
    assert text.index("Accuracy with no model = 13/30") < text.index("Wilson")
    assert text.index("Wilson") < text.index("= 99.4%")


def test_an_undefined_value_shows_its_zeros_and_the_way_out():
    explained = tm.explain(matrix="5 0; 3 0", labels="no,yes", metric="precision")
    assert "Precision = TP / (TP + FP) = 0 / (0 + 0) = 0 / 0" in str(explained)
    assert 'It would have a value if the model answered "yes" at least once.' in words_of(explained)
    assert (explained.steps[-1].exact, explained.steps[-1].value) == (None, None)


@pytest.mark.parametrize(("undefined", "line"), [("zero", "(5/8 + 0) / 2"), ("skip", "(5/8) / 1")])
def test_an_average_says_what_became_of_an_undefined_class(undefined, line):
    explained = tm.explain(matrix="5 0; 3 0", metric="macro_precision", undefined=undefined)
    assert explained.steps[-1].substituted == line
    assert 'There is no value for "1"' in words_of(explained)


def test_weights_are_the_decimals_that_were_typed():
    rows = {"truth": [1, 1, 1, 0], "predicted": [1, 1, 0, 0], "metric": "recall"}
    step = tm.explain(**rows, weight=[0.1, 0.2, 0.4, 1]).steps[-1]
    assert (step.substituted, step.exact) == ("0.3 / (0.3 + 0.4)", "3/7")
    assert tm.explain(**rows, weight=[np.pi, 0.2, 0.4, 1]).steps[-1].exact is None


def test_a_fraction_past_forty_digits_is_withheld():
    primes = [101, 103, 107, 109, 113, 127, 131, 137, 139, 149, 151, 157]
    for size, is_given in ((8, True), (12, False)):
        matrix = np.diag([prime - 1 for prime in primes[:size]]) + np.roll(np.eye(size, dtype=int), 1, axis=1)
        expected = sum(Fraction(prime - 1, prime) for prime in primes[:size]) / size
        exact = tm.explain(matrix=matrix, metric="macro_recall").steps[-1].exact
        assert exact == (str(expected) if is_given else None)


@pytest.mark.parametrize("metric", [None, "recall", "weighted_f1", "mcc", "micro_f1"])
def test_a_thousand_classes_stay_on_a_few_screens(metric):
    truth = np.arange(5000) % 1000
    predicted = np.where(np.arange(5000) % 7, truth, (truth + 1) % 1000)
    for lang in ("en", "ru"):
        explained = tm.explain(truth=truth, predicted=predicted, task="classification", metric=metric, lang=lang)
        lines = str(explained).splitlines()
        assert len(lines) < (80 if metric else 220)
        assert max(map(len, lines)) <= 80


def test_with_no_class_named_each_gets_a_line():
    steps = iris("precision").steps
    assert [(step.label, step.exact) for step in steps] == list(zip(SPECIES, ["1", "1", "6/7"], strict=True))


def test_a_class_goes_to_the_metrics_that_have_one():
    assert [step.label for step in iris(["accuracy", "recall"], "setosa").steps] == [None, "setosa"]
    with refused("metric_has_no_class", "--class"):
        iris("accuracy", "setosa")
    with refused("unknown_label", "rose"):
        iris("recall", "rose")
    with refused("metric_not_measured"):
        iris("roc_auc")
    with refused("no_cutoff_to_explain", "--score"):
        iris("уровень отсечения")


def test_russian_has_its_own_terms_plurals_and_comma():
    text = words_of(iris(["матрица неточностей", "чувствительность"], "versicolor", lang="ru"))
    assert "Полнота = TP / (TP + FN) = 12 / (12 + 1) = 12/13 ≈ 0,923 = 92,3%" in text
    assert "Матрица ошибок: класс «versicolor»" in text
    assert "в классе «1» всего 23 случая" in words_of(tm.explain(matrix="90 5; 2 21", lang="ru"))
