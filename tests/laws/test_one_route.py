"""Any split of any rows, through any route, gives the whole answer: values, intervals, segments and warnings."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from in_parts import KINDS, OF_ROWS, assert_same, table
from strategies import KINDS as SMALL_KINDS
from strategies import rows_of
from support import close, library, values

import tallymark as tm
from tallymark.analysis import cutoff, held_out
from tallymark.data.parts import summary
from tallymark.tasks.classification import score_pass

# By size, one segment is small enough for the bootstrap.
SAMPLINGS = {
    "plain": {},
    "weighted segments": {"weight": "w", "by": "shop"},
    "counted": {"count": "times"},
    "clusters": {"cluster": "client"},
    "weighted clusters across segments": {"cluster": "client", "weight": "w", "by": "size"},
}
ASKED = {"score": ["precision@40", "lift@10%", "recall@25%"], "reversed": ["recall@10%"], "labels": ["macro_fbeta(2)"]}


@pytest.fixture(autouse=True)
def unpooled(monkeypatch, small_chunks):
    """As if there were too many distinct rows to keep, so that the folds have to do the work."""
    monkeypatch.setattr(summary, "MOST_POOLED", 10)


def rows_for(seed, rows=3500):
    random, frame = np.random.default_rng(seed), table(rows, seed)
    return frame.assign(
        client=random.integers(0, rows // 6, rows),
        size=random.choice(["large", "small"], rows, p=[0.93, 0.07]),
        p2=1 / (1 + np.exp(-frame.logit - random.normal(size=rows))),
        forecast2=frame.forecast * random.lognormal(0, 0.1, rows),
    )


def pieces(frame, seed):
    """Cut anywhere, so that a piece may be empty or a single row."""
    cuts = sorted([0, 1, 1, len(frame), *np.random.default_rng(seed).integers(0, len(frame), 2)])
    return [frame[start:stop] for start, stop in pairwise(cuts)]


def as_chunks(frame, seed):
    frame.to_parquet("rows.parquet")
    return "rows.parquet"


def as_files(frame, seed):
    for number, piece in enumerate(pieces(frame, seed)):
        piece.to_parquet(f"{number}.parquet")
    return "*.parquet"


def as_partitions(frame, seed):
    library("dask")
    import dask.dataframe

    return dask.dataframe.from_map(lambda piece: piece, pieces(frame, seed), meta=frame[:0])


ROUTES = [as_chunks, as_files, as_partitions]
CASES = [(kind, sampling) for kind in KINDS | OF_ROWS for sampling in SAMPLINGS]


@pytest.mark.parametrize(("kind", "sampling"), CASES)
def test_a_report(file, kind, sampling):
    seed = CASES.index((kind, sampling))
    frame, options = rows_for(seed), (KINDS | OF_ROWS)[kind] | SAMPLINGS[sampling] | {"metric": ASKED.get(kind)}
    # Three routes and five samplings take turns, so every sampling meets every route.
    found = tm.evaluate(ROUTES[seed % 3](frame, seed), **options, memory="1MB")
    assert_same(found, tm.evaluate(frame, **options))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "regression"])
@pytest.mark.parametrize("memory", [None, "1MB"])
def test_a_report_on_saved_tallies(file, kind, memory):
    frame, options = rows_for(1, 6000), KINDS[kind] | {"by": "size", "weight": "w" if memory else None}
    of_report = {"cost": options.pop("cost", None), "metric": ASKED.get(kind)}
    for number, piece in enumerate(pieces(frame, 1)[2:]):
        tm.tally(piece, **options).save(f"{number}.tally")
    # Labels of so many weights are pooled, and then only their sums are left to draw from.
    lacking = ["small"] if memory and kind in ("labels", "invalid") else []
    found = tm.evaluate("*.tally", **of_report, memory=memory)
    assert_same(found, tm.evaluate(frame[1:], **options, **of_report), lacking)


MODELS = {
    "scores": {
        "truth": "churned",
        "score": ["p", "p2"],
        "metric": ["roc_auc", "average_precision", "accuracy", "mcc", "log_loss", "recall@10%", "youden"],
    },
    "quantities": {"truth": "amount", "predicted": ["forecast", "forecast2"], "metric": ["mae", "r2", "median_ae"]},
}


@pytest.mark.parametrize("models", MODELS)
@pytest.mark.parametrize("sampling", ["plain", "counted", "clusters"])
def test_a_comparison(file, models, sampling):
    seed = list(SAMPLINGS).index(sampling) + len(models)
    frame, options = rows_for(seed), MODELS[models] | SAMPLINGS[sampling]
    found = tm.compare(ROUTES[seed % 3](frame, seed), **options, memory="1MB")
    assert_same(found, tm.compare(frame, **options))


def test_a_comparison_of_many_rows_in_memory_keeps_only_some_steps(monkeypatch):
    frame, options = rows_for(0, 30_000), MODELS["scores"]
    exact = tm.compare(frame, **options)
    monkeypatch.setattr(score_pass, "MOST_ROWS_WITH_EVERY_STEP", 0)
    monkeypatch.setattr(score_pass, "_STEPS_KEPT", 5000)
    thinned = tm.compare(frame, **options)
    assert thinned.to_dict() != exact.to_dict()
    assert_same(thinned, exact)


def test_a_gate_on_a_difference_in_each_segment(file):
    frame = rows_for(3)
    options = {"truth": "churned", "score": ["p2", "p"], "by": "size", "require": ["delta(f1)>0", "delta(roc_auc)>0"]}
    assert_same(tm.gate(as_files(frame, 3), **options, memory="1MB"), tm.gate(frame, **options))


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("is_large", [False, True])
def test_a_cutoff(file, monkeypatch, sampling, is_large):
    seed = list(SAMPLINGS).index(sampling) + is_large
    frame, options = rows_for(seed), SAMPLINGS[sampling] | {"truth": "churned", "score": "p", "threshold": 0.3}
    options |= {"cost": "fp=1,fn=4"} if seed % 2 else {"maximize": "recall", "require": "precision>=0.6"}
    exact = tm.cutoff(frame, **options)
    if is_large:
        for module in (cutoff, held_out):
            monkeypatch.setattr(module, "MOST_ROWS_SWEPT_WHOLE", 100)
        monkeypatch.setattr("tallymark.analysis.sweeping._LEVELS", 200)
    whole = tm.cutoff(frame, **options)
    assert_same(tm.cutoff(ROUTES[seed % 3](frame, seed), **options, memory="1MB"), whole)
    # With few thresholds kept, only the estimate for new rows and the ranges around the best may move.
    assert_same(whole, exact, ["out_of_sample", "about_as_good", "may_be_best", "warnings"])
    estimates = [each.to_dict()["out_of_sample"]["metrics"]["recall"] for each in (whole, exact)]
    assert estimates[0] == pytest.approx(estimates[1], abs=0.05)


@pytest.mark.parametrize("kind", SMALL_KINDS)
@given(st.data())
@settings(max_examples=25)
def test_a_few_awkward_rows_in_batches(kind, source):
    data = source.draw(SMALL_KINDS[kind])
    size = len(data["truth"])
    batches = source.draw(st.lists(st.integers(0, 3), min_size=size, max_size=size))
    columns = ("truth", "predicted", "score", "probabilities", "weight")
    tally = tm.Tally(**{name: value for name, value in data.items() if name not in columns})
    for batch in sorted(set(batches)):
        part = rows_of(data, [row for row in range(size) if batches[row] == batch])
        tally.update(**{name: part[name] for name in columns if name in part})
    found, expected = values(tally.report(intervals=False)), values(tm.evaluate(**data, intervals=False))
    # A tally of a regression holds only sums.
    for each in (found, expected):
        each.pop("median_ae", None)
    assert found == close(expected)
