import os
import shutil
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import tallymark as tm

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
IRIS = [[11, 0, 0], [0, 12, 1], [0, 0, 6]]
SPECIES = ["setosa", "versicolor", "virginica"]


def values(report):
    """Every result of a report, under its name, or its name and class."""
    found = {name: metric.value for name, metric in report.metrics.items()}
    for label, entries in report.to_dict()["classes"].items():
        found |= {(name, label): entry["value"] for name, entry in entries.items()}
    return found


def close(expected, rel=1e-11):
    """Like `pytest.approx`, for fractions too."""
    if isinstance(expected, dict):
        return {key: None if value is None else close(float(value), rel) for key, value in expected.items()}
    return pytest.approx(expected, rel=rel, abs=1e-13)


def codes(report):
    """Nearly all data in the tests is small, so that warning is left to its own."""
    return {warning.code for warning in report.warnings} - {"small_sample"}


def words_of(report):
    """The terminal's text, wherever its lines break."""
    return " ".join(str(report).split())


def labelled(truth, predicted, **options):
    """Evaluates two strings of labels parted by spaces."""
    return tm.evaluate(truth=truth.split(), predicted=predicted.split(), **options)


@contextmanager
def refused(code, *mentions):
    with pytest.raises(tm.TallymarkError) as caught:
        yield
    error = caught.value
    assert error.code == code, str(error)
    for words in mentions:
        assert words in str(error)
    # Both languages must be able to say it with the details that it was given.
    assert error.message.text("ru") != error.message.text("en")


def program(name):
    """The path of a program that some tests need."""
    return shutil.which(name) or _lacking(name)


def library(name):
    return import_module(name) if find_spec(name) else _lacking(name)


def _lacking(name):
    """CI sets the variable, so that no test can skip there."""
    if os.environ.get("TALLYMARK_REQUIRE_PROGRAMS"):
        pytest.fail(f"{name} is not installed")
    return pytest.skip(f"{name} is not installed")
