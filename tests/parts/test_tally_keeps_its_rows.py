"""A `Tally` loses nothing: not to a pickle, a fork, a file that changes, or threads."""

import ast
import copy
import gc
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import close, codes, refused

import tallymark as tm

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(0, 2, 60_000)
SCORES = RANDOM.random(60_000) + 0.3 * TRUTH
AREA = metrics.roc_auc_score(TRUTH, SCORES)


@pytest.fixture(params=["in memory", "in a temporary file"])
def anywhere(request, monkeypatch):
    if request.param != "in memory":
        monkeypatch.setattr("tallymark.data.tallies.spool.MOST_BYTES_HELD", 0)


def area_of(tally):
    return tally.report(intervals=False).metric("roc_auc").value


@pytest.mark.parametrize("copied", [lambda tally: pickle.loads(pickle.dumps(tally)), copy.deepcopy])
def test_a_copy_outlives_a_tally_of_many_scores(anywhere, copied):
    tally = tm.tally(truth=TRUTH, score=SCORES)
    assert len(pickle.dumps(tally)) > SCORES.nbytes
    other = copied(tally)
    del tally
    gc.collect()
    assert area_of(other) == close(AREA)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_can_use_a_tally_and_leaves_it_whole():
    script = """
import os, sys, numpy, tallymark
from tallymark.api import tallying
from tallymark.data.tallies import spool
spool.MOST_BYTES_HELD = 0
scores = numpy.arange(60_000) / 60_000
tally = tallymark.tally(truth=scores >= 0.5, score=scores)
# As if another thread were in the middle of an update.
tallying._adding.__enter__()
if not os.fork():
    tally.update([True], [0.9])
    sys.exit(tally.to_dict()["rows"]["used"] != 60_001)
print(os.wait()[1], tally.report(intervals=False).matrix)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False)
    assert done.stdout == "0 [[30000, 0], [0, 30000]]\n", done.stderr


def test_a_tally_does_not_depend_on_the_file_that_it_came_from(file, anywhere):
    tm.tally(truth=[0, 0, 1, 1], score=[0.1, 0.6, 0.4, 0.9]).save("a.tally")
    tally = tm.tally("a.tally")
    tm.tally(truth=[0, 0, 1, 1], score=[0.9, 0.8, 0.2, 0.1]).save("a.tally")
    assert area_of(tally) == 0.75
    Path("a.tally").unlink()
    assert area_of(tally) == 0.75


def test_threads_lose_no_batch(file):
    tally = tm.Tally()
    tally.update([0, 1], [0.2, 0.7])

    def work(thread):
        for _ in range(40):
            tally.update([0, 1], [0.2, 0.7])
        (tally + tally).save(f"{thread}.tally")
        for report in (tally.report(intervals=False), tm.evaluate(f"{thread}.tally", intervals=False)):
            assert report.to_dict()["rows"]["used"] == np.sum(report.matrix)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert tally.report(intervals=False).matrix == [[161, 0], [0, 161]]


def test_threads_never_parse_the_headers_of_arrays_at_once(file, monkeypatch):
    # Early releases of Python 3.11 then raise a SystemError, but too seldom for a test to wait for it.
    tm.tally(truth=[0, 1], score=[0.2, 0.7]).save("a.tally")
    parse, parsing, at_once = ast.literal_eval, [], []

    def parse_slowly(header):
        parsing.append(header)
        time.sleep(0.005)
        at_once.append(len(parsing))
        parsing.pop()
        return parse(header)

    monkeypatch.setattr(ast, "literal_eval", parse_slowly)
    with ThreadPoolExecutor(4) as pool:
        matrices = list(pool.map(lambda _: tm.evaluate("a.tally", intervals=False).matrix, range(4)))
    assert matrices == [[[1, 0], [0, 1]]] * 4
    assert set(at_once) == {1}


@pytest.mark.parametrize("amounts", [{"count": [2**51, 2**51]}, {"weight": [3e149, 3e149]}])
@pytest.mark.parametrize(
    ("model", "options"),
    [({"predicted": [0, 1]}, {}), ({"score": [0.2, 0.7]}, {"bins": 10}), ({"predicted": [0.5, 2.5]}, {})],
)
def test_tallies_do_not_add_past_the_limits_of_one_table(file, amounts, model, options):
    tally = tm.Tally(**options)
    tally.update([0, 1], **model, **amounts)
    with refused("total_too_large", *amounts):
        tally + tally
    with refused("total_too_large"):
        tally.update([0, 1], **model, **amounts)
    assert tally.to_dict()["rows"]["used"] == 2
    tally.save("a.tally", "b.tally")
    for command in (tm.evaluate, tm.tally):
        with refused("total_too_large"):
            command(["a.tally", "b.tally"])


@pytest.mark.parametrize(("role", "amount"), [("count", 2**53 // 1500), ("weight", 1e150 / 1500)])
def test_chunks_do_not_add_past_the_limits_of_one_table(file, small_chunks, role, amount):
    pd.DataFrame({"y_true": [0, 1] * 1000, "y_pred": 1, "n": amount}).to_parquet("rows.parquet")
    with refused("total_too_large", '"n"'):
        tm.evaluate("rows.parquet", **{role: "n"}, memory="1MB")


def test_fractions_predicted_for_zeros_and_ones_are_a_regression_with_a_warning(file):
    tally = tm.Tally()
    tally.update([0, 1], predicted=[0.25, 0.5])
    tally.update([1, 0], predicted=[1, 0])
    tally.save("a.tally")
    for report in (tally.report(), tm.evaluate("a.tally"), (tally + tm.tally("a.tally")).report()):
        assert report.metric("mae").value == close(0.75 / 4)
        assert [warning.code for warning in report.warnings].count("predicted_may_be_score") == 1

    tally.update([2], predicted=[1.5])
    tally.update([1], predicted=[0.5])
    tally.save("b.tally")
    for report in (tally.report(), tm.evaluate(["a.tally", "b.tally"])):
        assert "predicted_may_be_score" not in codes(report)


def test_a_regression_that_was_asked_for_draws_no_warning():
    tally = tm.Tally(task="regression")
    tally.update([0, 1], predicted=[0.25, 0.5])
    assert "predicted_may_be_score" not in codes(tally.report())
