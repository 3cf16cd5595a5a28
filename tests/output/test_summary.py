import re

import numpy as np
import pytest
from support import EXAMPLES, IRIS, SPECIES

import tallymark as tm


def lines(report):
    return [" ".join(line.split()) for line in str(report).splitlines()]


def test_the_binary_report_tells_each_metric_in_this_data_beside_no_model():
    shown = lines(tm.from_matrix("50 10; 5 35", labels="stayed,left", positive="left", intervals=False))
    assert shown[shown.index("Predicted") + 1 :][:3] == ["Truth stayed left Total", "stayed 50 10 60", "left 5 35 40"]
    assert "Accuracy 85% 60% right in 85 of 100" in shown
    assert 'Recall 87.5% 0% finds 35 of the 40 real "left"' in shown
    assert 'Precision ≈77.8% — right in 35 of its 45 "left" answers' in shown


def test_the_same_in_russian():
    shown = lines(tm.from_matrix("50 10; 5 35", labels="нет,да", lang="ru", intervals=False))
    assert "Полнота (recall) 87,5% 0% находит 35 из 40 случаев «да»" in shown
    assert "Точность (precision) ≈77,8% — верно 35 из 45 ответов «да»" in shown


def test_the_regression_report():
    shown = lines(tm.evaluate(truth=[1.5, 3.5, 7.0], predicted=[1.0, 3.0, 6.5], intervals=False))
    assert "Mean absolute error (MAE) 0.5 2 off by 0.5 on average" in shown
    assert "Bias -0.5 0 predicts 0.5 too low, on average" in " ".join(shown)


def test_what_was_inferred_is_said():
    text = " ".join(lines(tm.evaluate(EXAMPLES / "churn_synthetic.csv")))
    for words in ('by their names: truth "actual"', "class was inferred", "0.5 or more", "threshold is the default"):
        assert words in text


@pytest.mark.parametrize("lang", ["en", "ru"])
@pytest.mark.parametrize(
    ("name", "options", "most_lines"),
    [
        ("churn_synthetic.csv", {}, 49),
        ("iris.csv", {}, 44),
        ("diabetes.csv", {"truth": "progression", "predicted": "linear"}, 41),
        ("digits.csv", {"truth": "digit", "probabilities": "p_"}, 69),
    ],
)
def test_the_report_stays_short_and_within_80_columns(name, options, most_lines, lang, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    shown = str(tm.evaluate(name, lang=lang, **options)).splitlines()
    assert len(shown) <= most_lines
    assert max(map(len, shown)) <= 80


def test_with_many_classes_the_worst_and_the_commonest_confusions_are_shown():
    matrix = np.eye(300) * 50
    matrix[17, 200], matrix[5, 6] = 150, 9
    shown = lines(tm.from_matrix(matrix, labels=[f"c{number}" for number in range(300)], intervals=False))
    start = shown.index("Class Cases Recall Precision Specificity F1")
    assert shown[start + 1 : start + 3] == ["c17 200 25% 100% 100% 0.4", "c200 50 100% 25% ≈99.0% 0.4"]
    assert shown[start + 21].startswith("Macro average")
    assert 'c17 "c200" (150 of 200 cases)' in shown
    assert 'c200 never missed, but "c17" is taken for it (150 cases)' in shown
    assert '"c17" → "c200" (150), "c5" → "c6" (9).' in " ".join(shown)


def test_several_classes_get_the_table_that_people_are_taught():
    shown = lines(tm.from_matrix("8 2 0; 1 3 1; 0 0 5", labels="a,b,c"))
    start = shown.index("Class Cases Recall Precision Specificity F1")
    # Recall is 8/10, 3/5 and 5/5; precision 8/9, 3/5 and 5/6; specificity 9/10, 13/15 and 14/15.
    assert shown[start + 1 : start + 6] == [
        "a 10 80% ≈88.9% 90% ≈0.842",
        "b 5 60% 60% ≈86.7% 0.6",
        "c 5 100% ≈83.3% ≈93.3% ≈0.909",
        "Macro average 80% ≈77.4% 90% ≈0.784",
        "Weighted average 80% ≈80.3% 90% ≈0.798",
    ]
    assert shown[start + 7 : start + 10] == ["Weak class Most often taken for", 'b "a" (1 of 5 cases)', ""]


def test_codes_and_methods_wait_for_all():
    short, full = (tm.from_matrix("50 0; 5 0", all=everything).to_text() for everything in (False, True))
    for words in ("[class_never_predicted]", "Wilson"):
        assert (words in short, words in full) == (False, True)


def test_all_shows_every_metric():
    text = tm.from_matrix(IRIS, labels=SPECIES, all=True).to_text()
    for words in ("MCC", "kappa", "Specificity", "NPV", "F-beta", "Jaccard", "FPR", "FNR", "Micro average"):
        assert words in text
    assert "F-beta" in str(tm.from_matrix("5 1; 2 7", beta=2))


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_long_labels_wrap_and_no_number_is_cut(lang):
    labels = [f"a very long name of a class, {ending}" for ending in ("first", "second", "x" * 120)]
    text = str(tm.from_matrix(np.array(IRIS) * 1_000_003, labels=labels, lang=lang))
    assert max(map(len, text.splitlines())) <= 80
    assert "12000036" in re.sub("[,\xa0]", "", text)


def test_wide_characters_keep_the_columns_straight():
    shown = str(tm.from_matrix("1 0; 0 1", labels="猫猫猫,dog")).replace("猫", "##").splitlines()
    start = next(place for place, line in enumerate(shown) if line.startswith("Truth"))
    assert len({len(line) for line in shown[start : start + 3]}) == 1


def test_labels_stay_text_in_the_terminal_and_in_markdown():
    labels = ["\x1b[31mred\n", "a|b<img src=x>*[c](d)*", "{label} [bold]"]
    report = tm.evaluate(truth=labels, predicted=labels, all=True)
    assert "\x1b" not in str(report) + report.to_markdown()
    assert "\\x1b[31mred" in str(report)
    assert "{label} [bold]" in str(report)
    assert r"| a\|b\<img src=x\>\*\[c\](d)\* |" in report.to_markdown()
    assert "\x1b[31mred" in report.labels


def test_colour_only_adds_codes():
    report = tm.from_matrix("8 1; 1 1")
    coloured = report.to_text(colour=True)
    assert coloured != report.to_text() == re.sub(r"\x1b\[\d+m", "", coloured)
