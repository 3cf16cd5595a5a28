"""On generated inputs and arguments, we give scikit-learn's answer and warnings, or its kind of error.

What docs/compat.md lists as a difference is not generated here, and is pinned in test_differences.py.
"""

import copy
import inspect
import math
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from tallymark import compat

SHARED = [name for name in compat.__all__ if name in metrics.__all__]
CLASSES = [
    *([[0, 1]] * 4),
    *([[0, 1, 2]] * 2),
    [-1, 1],
    [False, True],
    [0.0, 1.0],
    [1, 2],
    ["no", "yes"],
    ["b", "A", "ё", "a "],
    [3.0, -2.0, 1.0],
    [-128, 127, 1, 0],
    [5, 300, 60_000],
    [-(2**62), 2**62 + 1, 2**62],
]
# Sums and products of the first three are exact.
WEIGHTS = [[-1, 2, 4], [0, 1, 2], [0.25, 2.0, 0.0], [1, 2, 3], [0.1, 0.7, 1.3]]
AVERAGES = ["micro", "macro", "weighted", "samples", None]
OPTIONS = {
    "adjusted": [True],
    "alpha": [0, 0.1, 0.975, 1],
    "average": ["binary", *AVERAGES],
    "beta": [0, 0.5, 1, 2, math.inf],
    "digits": [0, 4, 13],
    "drop_intermediate": [True, False],
    "force_finite": [False],
    "k": [1, 1, 2, 3],
    "max_fpr": [0.1, 0.5, 1],
    "multi_class": ["ovr", "ovo"],
    "normalize": [False, np.True_],
    "output_dict": [True],
    "replace_undefined_by": [1.0, -0.5, {"LR+": math.inf, "LR-": 0.0}],
    "samplewise": [True],
    "scale_by_half": [True, False],
    "warn_for": [("recall",), []],
    "weights": ["linear", "quadratic"],
    "zero_division": [0, 1.0, math.nan],
}


def read_only(values):
    array = np.array(values)
    array.flags.writeable = False
    return array


def nullable(values):
    return pd.Series(values) if set(values) & set(CLASSES[-1]) else pd.Series(values).convert_dtypes()


CONTAINERS = [
    list,
    read_only,
    lambda values: np.repeat(np.array(values[::-1]), 2, axis=0)[::-2],
    lambda values: np.asfortranarray(values),
]
COLUMNS = [
    *CONTAINERS,
    tuple,
    lambda values: np.array(values)[:, None],
    lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    nullable,
    lambda values: pd.Series(values, dtype="category"),
    lambda values: pd.DataFrame({"y": values}),
    lambda values: pl.Series(values, strict=False),
]
TEXT_COLUMNS = [
    lambda values: np.array(values, object),
    lambda values: pd.Series(values, dtype=object),
    lambda values: pd.Series(pd.Categorical(values, [*sorted(set(values), reverse=True), "unused"])),
    lambda values: pl.Series(values, dtype=pl.Categorical),
]
MATRICES = [*CONTAINERS, pd.DataFrame, lambda values: pl.DataFrame(np.array(values), orient="row")]


class Maker:
    """Builds one call. A seeded generator makes the many small choices, as each Hypothesis draw is slow."""

    def __init__(self, name, seed):
        self.name, self.random = name, np.random.default_rng(seed)
        self.rows = self.pick([1, 2, 3, 4, 6, 9, 14, 40])
        self.classes = self.pick(CLASSES)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, share):
        return self.random.random() < share

    def some(self, choices, count=None):
        return [self.pick(choices) for _ in range(count or self.rows)]

    def column(self, values, may_spoil=True):
        is_text = isinstance(values[0], str)
        if may_spoil and self.chance(0.04):
            spoilers = [[], values[1:], [*values, values[0]]]
            spoilers += [] if is_text else [[*values[1:], bad] for bad in (math.nan, math.inf, 0.5)]
            return self.pick(spoilers)
        return self.pick(COLUMNS + TEXT_COLUMNS * is_text)(values)

    def labels(self):
        return self.column(self.some(self.classes if self.chance(0.85) else self.classes[1:]))

    def indicators(self, width, may_be_sparse=False):
        matrix = (self.random.random((self.rows, width)) < 0.5).astype(self.pick([int, bool, float]))
        # With no 1 anywhere, scikit-learn's weighted counts change their type.
        matrix[0, 0] = matrix[0, 0] or self.name == "multilabel_confusion_matrix"
        return self.pick(MATRICES + [sparse.csr_array] * may_be_sparse)(matrix.tolist())

    def numbers(self, width=None, lowest=-3):
        shape = (self.rows, width) if width else self.rows
        values = self.pick(
            [
                self.random.integers(lowest, 4, shape),
                self.random.integers(0, 5, shape) / 4,
                self.random.random(shape),
                self.random.uniform(lowest, 1000, shape),
                np.full(shape, 2.0),
            ]
        )
        return self.pick(MATRICES)(values.tolist()) if width else self.column(values.tolist())

    def probabilities(self, width):
        amounts = self.pick([self.random.integers(0, 3, (self.rows, width)), self.random.random((self.rows, width))])
        amounts[amounts.sum(axis=1) == 0] = 1
        chances = amounts / amounts.sum(axis=1, keepdims=True) * (0.9 if self.chance(0.05) else 1)
        if width == 2 and self.chance(0.7):
            return self.column(chances[:, 1].tolist())
        return chances if self.name == "average_precision_score" else self.pick(MATRICES)(chances.tolist())

    def weights(self):
        kinds = {
            "classification_report": WEIGHTS[1:3],
            "explained_variance_score": WEIGHTS[:3],
            "median_absolute_error": WEIGHTS[1:4],
            "r2_score": WEIGHTS[:3],
        }
        weights = self.some(self.pick(kinds.get(self.name, WEIGHTS)))
        return self.weights() if self.name == "top_k_accuracy_score" and not any(weights) else weights

    def arguments(self):
        home, width = getattr(metrics, self.name).__module__, self.pick([2, 3])
        if self.name == "auc":
            return self.column(sorted(self.random.random(self.rows), reverse=self.chance(0.5))), self.numbers()
        if home.endswith("regression"):
            width, lowest = self.pick([None, None, width]), 0 if "log" in self.name and self.chance(0.8) else -3
            return self.numbers(width, lowest), self.numbers(width, lowest)
        takes_scores = home.endswith("ranking") or self.name in ("log_loss", "brier_score_loss")
        if self.chance(0.25):
            self.classes = list(range(width))
            second = self.probabilities(width) if takes_scores else self.indicators(width, may_be_sparse=True)
            if not takes_scores or np.shape(second)[1:] == (width,):
                return self.indicators(width, may_be_sparse=not takes_scores), second
        if not takes_scores:
            truth = self.labels()
            self.classes = self.pick(CLASSES[:-1]) if self.chance(0.1) and self.classes != CLASSES[-1] else self.classes
            return truth, self.labels()
        is_ranked = "curve" in self.name or (len(self.classes) == 2 and home.endswith("ranking"))
        return self.labels(), self.numbers() if is_ranked else self.probabilities(len(self.classes))

    def keywords(self):
        shuffled = [self.classes[place] for place in self.random.permutation(len(self.classes))]
        absent = "other" if isinstance(self.classes[0], str) else 7
        options = OPTIONS | {
            "labels": [sorted(self.classes), sorted(self.classes), shuffled, shuffled[:1], [absent, *shuffled]],
            "multioutput": ["raw_values", "variance_weighted", [1, 3], np.array([0.5, 0, 2])],
            "pos_label": [*self.classes, absent],
            "sample_weight": [self.pick([list, read_only, pd.Series])(self.weights())],
            "target_names": [["a rather long name", "b", "c"][: len(self.classes)]],
        }
        if self.name == "confusion_matrix":
            options["normalize"] = ["true", "pred", "all"]
        if self.name in ("roc_auc_score", "average_precision_score"):
            options["average"] = AVERAGES
        shares = {"average": 0.8, "multi_class": 0.9, "max_fpr": 0.2, "samplewise": 0.3, "target_names": 0.2}
        shares |= {"beta": 1 if self.name == "fbeta_score" else 0.4}
        names = [name for name in inspect.signature(getattr(metrics, self.name)).parameters if name in options]
        return {
            name: "nonsense" if self.chance(0.01) and name != "pos_label" else self.pick(options[name])
            for name in names
            if self.chance(shares.get(name, 0.4))
        }


def outcome(function, arguments, keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*arguments, **keywords)
        except (ValueError, TypeError, ArithmeticError, NotImplementedError, AttributeError, IndexError) as error:
            result = error
    return result, {warning.category.__name__ for warning in caught}


def assert_same(ours, theirs):
    theirs = float(theirs) if type(theirs) is int else theirs
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_same(tuple(ours.values()), tuple(theirs.values()))
    elif isinstance(theirs, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(theirs, str | None):
        assert ours == theirs
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12, strict=True)


def compare(name, arguments, keywords):
    """Whether there was an answer."""
    before = copy.deepcopy((arguments, keywords))
    ours, our_warnings = outcome(getattr(compat, name), arguments, keywords)
    assert repr((arguments, keywords)) == repr(before)
    theirs, their_warnings = outcome(getattr(metrics, name), arguments, keywords)
    if isinstance(theirs, AttributeError | IndexError):
        # It tripped over a container, which is neither an answer nor a refusal.
        return False
    weights = 1 if isinstance(keywords.get("sample_weight", ""), str) else keywords["sample_weight"]
    is_malformed = len({np.shape(side)[0] for side in arguments}) > 1 or np.sum(weights) == 0
    if isinstance(theirs, Exception):
        # With two faults in one call, either may be met first.
        assert isinstance(ours, (type(theirs), ValueError) if is_malformed else type(theirs))
        return False
    if is_malformed and isinstance(ours, Exception) and not (np.isfinite(theirs) and theirs):
        # Its NaN or 0 is a shortcut, taken before it looks at the lengths or the weights.
        return False
    assert_same(ours, theirs)
    # scikit-learn lets NumPy warn of a division by zero even where it then replaces the result.
    assert our_warnings - {"RuntimeWarning"} == their_warnings - {"RuntimeWarning"}
    if isinstance(ours, float):
        assert "RuntimeWarning" not in our_warnings if math.isfinite(ours) else our_warnings or not their_warnings
    return True


@pytest.mark.parametrize("name", SHARED)
def test_same_answer_or_same_refusal(name):
    answered = []

    @settings(max_examples=80)
    @given(st.integers(0, 2**32))
    def check(seed):
        maker = Maker(name, seed)
        answered.append(compare(name, maker.arguments(), maker.keywords()))

    check()
    assert sum(answered) >= 10


@pytest.mark.parametrize("name", SHARED)
def test_same_signature(name):
    def described(function):
        return [(each.name, each.kind, repr(each.default)) for each in inspect.signature(function).parameters.values()]

    added = [("pos_label", inspect.Parameter.KEYWORD_ONLY, "None")] * (name == "roc_auc_score")
    assert described(getattr(compat, name)) == described(getattr(metrics, name)) + added
    assert getattr(compat, name).__name__ == name


@pytest.mark.parametrize("name", ["log_loss", "brier_score_loss", "mean_squared_error", "r2_score", "roc_auc_score"])
@pytest.mark.parametrize(
    "container", [np.asarray, list, pd.Series, pl.Series, pd.DataFrame, pl.DataFrame, nullable, np.float16]
)
def test_float32_agrees_to_its_own_precision(name, container):
    truth, chances = [0, 1, 1, 0, 1], container(np.array([1, 0.3, 0, 0.125, 0.9], np.float32))
    options = {"multioutput": "raw_values"} if name in ("mean_squared_error", "r2_score") else {}
    ours, theirs = (getattr(module, name)(truth, chances, **options) for module in (compat, metrics))
    np.testing.assert_allclose(ours, theirs, rtol=1e-2 if container is np.float16 else 1e-6, strict=True)


LARGE = 150_000
LABEL_SHAPES = {
    "from 1": lambda codes: codes + 1,
    "with gaps": lambda codes: (codes * 25 - 128).astype(np.int8),
    "far apart": lambda codes: codes.astype(np.uint64) << np.uint64(60),
    "floats": lambda codes: codes.astype(np.float32),
    "dates": lambda codes: codes.astype("datetime64[D]"),
    "NumPy text": lambda codes: codes.astype(str),
    "Polars text": lambda codes: pl.Series(codes.astype(str)),
}


@pytest.mark.parametrize("shape", LABEL_SHAPES.values(), ids=LABEL_SHAPES)
def test_a_class_that_first_occurs_in_the_last_row(shape):
    truth, predicted = np.random.default_rng(0).integers(0, 8, (2, LARGE))
    truth[-1] = 9
    expected = metrics.confusion_matrix(truth, predicted)
    np.testing.assert_array_equal(compat.confusion_matrix(shape(truth), shape(predicted)), expected, strict=True)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_many_blocks(is_weighted):
    random = np.random.default_rng(1)
    weights = {"sample_weight": np.where(np.arange(LARGE) < 70_000, 0, random.random(LARGE))} if is_weighted else {}
    classes, chances = random.integers(0, 3, LARGE), random.dirichlet([1, 1, 1], LARGE)
    many = random.integers(0, 3000, (2, LARGE))
    calls = {
        "average_precision_score": ((classes == 1, chances[:, 0].round(3)), {}),
        "brier_score_loss": ((classes, chances), {}),
        "f1_score": (tuple(many), {"average": "macro", "zero_division": 0}),
        "log_loss": ((classes, chances), {}),
        "r2_score": ((chances, chances[::-1]), {"multioutput": "variance_weighted"}),
        "roc_auc_score": ((classes, chances), {"multi_class": "ovr"}),
        "top_k_accuracy_score": ((classes, chances.round(1)), {}),
    }
    for name, (arguments, keywords) in calls.items():
        assert compare(name, arguments, keywords | weights)


@pytest.mark.parametrize("shape", [(30_000, 7), (5000, 40), (200, 900)], ids=str)
@pytest.mark.parametrize("order", ["C", "F"])
def test_many_outputs(shape, order):
    random = np.random.default_rng(2)
    sides = tuple(np.asarray(side, order=order) for side in random.normal(5, 1, (2, *shape)))
    for name in ("mean_squared_error", "r2_score", "median_absolute_error", "mean_absolute_percentage_error"):
        for weights in ({}, {"sample_weight": random.integers(0, 4, shape[0])}):
            assert compare(name, sides, {"multioutput": "raw_values"} | weights)
