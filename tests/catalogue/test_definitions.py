import pytest
from support import refused

import tallymark as tm
from tallymark.catalogue.definitions import CATALOGUE, GLOSSARY

ONE_CLASS = "precision recall specificity npv f1 fbeta jaccard fpr fnr"
OTHERS = """accuracy balanced_accuracy mcc kappa roc_auc gini ks average_precision log_loss brier macro_roc_auc
    weighted_roc_auc ovo_roc_auc top_2_accuracy mse rmse mae r2 mape smape wape bias max_error median_ae rmsle"""


def test_released_names_stay():
    averages = {f"{how}{name}" for name in ONE_CLASS.split() for how in ("", "macro_", "weighted_", "micro_")}
    assert averages | set(OTHERS.split()) <= CATALOGUE.keys()


def test_no_name_or_alias_is_taken_twice():
    names = [name for metric in CATALOGUE.values() for name in (metric.name, *metric.aliases)]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_every_metric_is_described(lang):
    described = tm.metrics(lang=lang)
    assert [entry["name"] for entry in described] == [metric.name for metric in GLOSSARY]
    assert all(entry["question"].endswith("?") and entry["formula"] and entry["misleads"] for entry in described)


def test_finding_a_metric():
    assert [entry["name"] for entry in tm.metrics("Sensitivity", "ROC-AUC", "log loss")] == [
        "recall",
        "roc_auc",
        "log_loss",
    ]
    with refused("unknown_metric_near", "precision"):
        tm.metrics("presicion")
    with refused("unknown_metric"):
        tm.metrics("zzz")
