import pytest
from support import refused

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
        ("R²", "r2"),
        ("перекрестная энтропия", "log_loss"),
        ("сбалансированная точность", "balanced_accuracy"),
        ("макро точность", "macro_precision"),
        ("f1_macro", "macro_f1"),
        ("macro avg precision", "macro_precision"),
        ("взвешенная полнота", "weighted_recall"),
        ("микро-F1", "micro_f1"),
        ("weighted absolute percentage error", "wape"),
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
