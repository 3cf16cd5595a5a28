import pytest
from support import refused

import tallymark as tm
from tallymark.catalogue.definitions import CATALOGUE
from tallymark.catalogue.names import find_metric, synonyms


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Полнота", "recall"),
        ("чувствительность", "recall"),
        ("прецизионность", "precision"),
        ("точность (precision)", "precision"),
        ("Точность (accuracy)", "accuracy"),
        ("доля правильных ответов", "accuracy"),
        ("F1-мера", "f1"),
        ("F1-скор", "f1"),
        ("метрика F1", "f1"),
        ("пресижн", "precision"),
        ("macro avg f1-score", "macro_f1"),
        ("weighted avg precision", "weighted_precision"),
        ("F1 score (macro)", "macro_f1"),
        ("recall_score(average='micro')", "micro_recall"),
        ("F2-скор, макро", "macro_fbeta(2)"),
        ("R²", "r2"),
        ("перекрестная энтропия", "log_loss"),
        ("сбалансированная точность", "balanced_accuracy"),
        ("макро точность", "macro_precision"),
        ("f1_macro", "macro_f1"),
        ("macro avg precision", "macro_precision"),
        ("взвешенная полнота", "weighted_recall"),
        ("микро-F1", "micro_f1"),
        ("weighted absolute percentage error", "wape"),
        ("fbeta(2.0)", "fbeta(2)"),
        ("F-бета (β = 0,5)", "fbeta(0.5)"),
        ("F2", "fbeta(2)"),
        ("F0,5-мера", "fbeta(0.5)"),
        ("f2_macro", "macro_fbeta(2)"),
        ("взвешенная fbeta( 3 )", "weighted_fbeta(3)"),
        ("Precision @ 10 %", "precision@10%"),
        ("точность@2,50%", "precision@2.5%"),
        ("sensitivity at 1,000", "recall@1000"),
        ("Полнота в топ-25", "recall@25"),
        ("Lift in top 7%", "lift@7%"),
        ("индекс Юдена", "youden"),
    ],
)
def test_names_in_either_language(typed, name):
    assert find_metric(typed).name == name


def test_no_name_leads_to_two_metrics():
    for metric in CATALOGUE.values():
        for lang in ("en", "ru"):
            for name in (*metric.aliases, metric.words("title").text(lang), *synonyms(metric, lang)):
                assert find_metric(name) is metric


def test_the_russian_word_with_two_meanings_is_asked_about():
    with refused("ambiguous_metric", "accuracy", "precision"):
        find_metric("Точность")
    with refused("ambiguous_metric", "macro_precision", "balanced_accuracy"):
        find_metric("средняя точность")
    with refused("unknown_metric", "explain"):
        find_metric("матрица ошибок")


@pytest.mark.parametrize(
    "name",
    ["precision@0", "precision@120%", "precision@0%", "recall@2.5", "recall@-1", "precision@", "precision@K", "lift"],
)
def test_a_bad_top_is_refused_with_an_example(name):
    with refused("bad_metric_top", name, "@25", "@10%"):
        find_metric(name)


@pytest.mark.parametrize("name", ["fbeta(-1)", "fbeta(0)", "fbeta(two)", "macro_fbeta(1e200)", "fbeta(nan)"])
def test_a_bad_beta_is_refused(name):
    with refused("bad_metric_parameter", name, "above 0"):
        find_metric(name)


def test_only_some_metrics_take_a_parameter():
    with refused("unknown_metric", "precision@K"):
        find_metric("f1@10")
    with refused("unknown_metric_near"):
        find_metric("f1(2)")


def test_a_macro_average_of_precision_is_not_the_mean_average_precision():
    names = ["macro_average_precision", "macro average precision", "mAP", "mean average precision"]
    assert [tm.metrics(name)[0]["name"] for name in names] == ["macro_precision"] * 2 + ["mean_average_precision"] * 2
