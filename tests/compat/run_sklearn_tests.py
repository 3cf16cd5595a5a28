"""Run the metric tests in scikit-learn's installed wheel against tallymark.compat.

    python tests/compat/run_sklearn_tests.py [pytest options]

Only the tests that call one of our functions count. The `match=` of `pytest.raises` and `pytest.warns` is ignored,
as the messages are our own, and tests of other array libraries are left out. Exits with 1 below 98%.
"""

import os
import sys
from collections import Counter
from functools import wraps
from pathlib import Path

import pytest
import sklearn
from sklearn import metrics
from sklearn.metrics import _scorer

from tallymark import compat

TARGET = 0.98
# Far fewer would mean that the tests do not reach our functions.
FEWEST_TESTS = 1000
FOLDER = Path(metrics.__file__).parent / "tests"
FILES = [FOLDER / f"test_{name}.py" for name in ("classification", "common", "ranking", "regression", "score_objects")]


class Substitution:
    """A pytest plugin that puts our functions in scikit-learn's place, and notes which tests call them."""

    def __init__(self):
        self.called = False
        self.passed = {}

    def noted(self, function):
        @wraps(function)
        def call(*arguments, **keywords):
            self.called = True
            return function(*arguments, **keywords)

        call.__module__ = metrics.__name__
        return call

    def pytest_configure(self):
        ours = {name: self.noted(getattr(compat, name)) for name in compat.__all__ if name in metrics.__all__}
        for name, function in ours.items():
            setattr(metrics, name, function)
        for scorer in _scorer._SCORERS.values():
            scorer._score_func = ours.get(scorer._score_func.__name__, scorer._score_func)
        pytest.raises, pytest.warns = with_any_wording(pytest.raises), with_any_wording(pytest.warns)

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if "array_api" not in item.originalname]

    def pytest_runtest_logstart(self):
        self.called = False

    def pytest_runtest_logreport(self, report):
        if self.called and (report.failed or (report.when == "call" and report.passed)):
            self.passed[report.nodeid] = report.passed


def with_any_wording(expect):
    return lambda *arguments, match=None, **keywords: expect(*arguments, **keywords)


def main(options):
    # Nothing is written beside the installed tests.
    sys.dont_write_bytecode = True
    plugin = Substitution()
    quiet = ["-qq", "--tb=no", "-rN", "--disable-warnings", "-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    status = pytest.main([*quiet, "-c", os.devnull, f"--rootdir={FOLDER}", *options, *map(str, FILES)], [plugin])
    failures = Counter(test.partition("[")[0] for test, passed in plugin.passed.items() if not passed)
    for test, count in failures.items():
        print(f"{count} failed: {test}")
    total, passed = len(plugin.passed), sum(plugin.passed.values())
    share = passed / max(total, 1)
    print(f"scikit-learn {sklearn.__version__}: {passed} of {total} tests that call tallymark pass ({share:.1%}).")
    ran_through = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    return 0 if ran_through and share >= TARGET and total >= FEWEST_TESTS else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
