"""In scikit-learn's scorers and searches, under its users' warning filters, and without it."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from sklearn import exceptions, metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.utils._param_validation import InvalidParameterError

import tallymark
from tallymark import compat

FEATURES, CODES = make_classification(120, flip_y=0.3, random_state=0)
NAMES = np.array(["churned", "stayed"])[CODES]


def scorers(module):
    of_chances = {"response_method": "predict_proba"}
    return {
        "f1": metrics.make_scorer(module.f1_score, pos_label="churned"),
        "auc": metrics.make_scorer(module.roc_auc_score, **of_chances),
        "ap": metrics.make_scorer(module.average_precision_score, pos_label="churned", **of_chances),
        "loss": metrics.make_scorer(module.log_loss, greater_is_better=False, **of_chances),
    }


def test_cross_validation_in_worker_processes():
    named = metrics.make_scorer(compat.roc_auc_score, pos_label="churned", response_method="decision_function")
    ours = cross_validate(LogisticRegression(), FEATURES, NAMES, scoring=scorers(compat) | {"named": named}, n_jobs=2)
    theirs = cross_validate(LogisticRegression(), FEATURES, NAMES, scoring=scorers(metrics))
    for name in scorers(compat):
        np.testing.assert_allclose(ours[f"test_{name}"], theirs[f"test_{name}"], rtol=1e-12)
    np.testing.assert_allclose(ours["test_named"], theirs["test_auc"], rtol=1e-12)


def test_a_search_gives_the_same_scores_and_can_be_saved():
    def search(module, jobs):
        grid = GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, scoring=scorers(module)["ap"], n_jobs=jobs)
        return grid.fit(FEATURES, NAMES, sample_weight=1.0 + CODES)

    ours, theirs = pickle.loads(pickle.dumps(search(compat, 2))), search(metrics, None)
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"], rtol=1e-12)
    assert ours.score(FEATURES, NAMES) == pytest.approx(theirs.score(FEATURES, NAMES), rel=1e-12)


@pytest.mark.parametrize("name", compat.__all__)
def test_pickles_name_only_the_public_module(name):
    assert pickle.dumps(getattr(compat, name), 0).startswith(f"ctallymark.compat\n{name}\n".encode())


@pytest.mark.parametrize("category", [exceptions.UndefinedMetricWarning, compat.UndefinedMetricWarning, UserWarning])
def test_filters_for_either_class_apply(category):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", category)
        with pytest.raises(category):
            compat.precision_score([0, 1], [0, 0])


def test_a_warning_names_the_class_and_points_at_the_caller():
    with pytest.warns(compat.UndefinedMetricWarning, match=r"precision is undefined for the labels \['b'\]") as caught:
        compat.classification_report(["a", "b"], ["a", "a"])
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize("kind", [InvalidParameterError, compat.InvalidParameterError, ValueError, TypeError])
def test_a_bad_parameter_is_caught_as_any_of_its_kinds_even_from_a_worker(kind):
    with pytest.raises(kind, match="average must be") as caught:
        compat.f1_score([0], [0], average="mean")
    copied = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copied, kind)
    assert str(copied) == str(caught.value)


def test_it_loads_numpy_alone_and_none_of_the_reports():
    program = """
import sys, warnings
before = set(sys.modules)
from tallymark import compat
with warnings.catch_warnings(record=True) as caught:
    compat.classification_report(["a", "b"], ["a", "a"]), compat.roc_auc_score([0, 1], [0, 1])
    compat.max_error([1], [2])
assert caught[0].category is compat.UndefinedMetricWarning
assert "tallymark.report" not in sys.modules
print(*sorted({name.partition(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["numpy", "tallymark"]


def test_the_package_loads_its_own_names_on_demand():
    assert [name for name in dir(tallymark) if not name.startswith("__")] == sorted(
        name for name in tallymark.__all__ if name != "__version__"
    )
    assert [getattr(tallymark, name).__name__ for name in tallymark.__all__ if name != "__version__"] == [
        name for name in tallymark.__all__ if name != "__version__"
    ]
    assert not hasattr(tallymark, "evalute")
