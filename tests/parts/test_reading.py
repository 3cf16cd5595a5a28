"""What one part cannot judge alone. With `memory="1MB"` a chunk is a thousand rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from in_parts import account_of
from support import close, codes, library, refused

import tallymark as tm
from tallymark.analysis.routes import source_for
from tallymark.core.floats import widened
from tallymark.core.options import Options
from tallymark.data import Workspace
from tallymark.data.files.parquet_file import ParquetFile
from tallymark.data.parts.source import first_pass

ROWS = 12_000


def in_dask(parts):
    return library("dask.dataframe").from_map(lambda part: part, parts, meta=parts[0][:0], enforce_metadata=False)


def joined_lists(first, second):
    return first + second


@pytest.mark.parametrize("kind", [np.float16, np.float32])
def test_a_narrow_float_is_widened_to_the_decimal_that_it_prints_as(kind):
    random = np.random.default_rng(0)
    values = random.normal(size=5000) * 10.0 ** random.integers(*((-2, 4) if kind is np.float16 else (-40, 38)), 5000)
    values = np.concatenate([values[np.abs(values) > np.finfo(kind).tiny], [0, 0.7, 1, 0.001, np.inf]]).astype(kind)
    assert widened(values).tolist() == [float(str(value)) for value in values]


@pytest.mark.parametrize("route", ["whole", "chunks", "tallies", "dask"])
def test_files_that_are_each_perfect_in_their_own_floats_are_perfect_together(file, route):
    rows = pd.DataFrame({"y": [0, 1] * (ROWS // 2), "score": [0.6, 0.7] * (ROWS // 2)})
    parts, data = [rows.astype({"score": "float32"}), rows[2:]], ["narrow.parquet", "wide.parquet"]
    for part, name in zip(parts, data, strict=True):
        part.to_parquet(name)
    if route in ("tallies", "dask"):
        data = [tm.tally(name) for name in data] if route == "tallies" else in_dask(parts)
    report = tm.evaluate(data, threshold=0.7, memory="1MB" if route == "chunks" else None, intervals=False)
    assert report.matrix == [[ROWS - 1, 0], [0, ROWS - 1]]
    assert "mixed_precision" in codes(report)


@pytest.mark.parametrize("route", ["whole", "chunks", "tally"])
def test_a_word_is_judged_before_the_only_row_that_predicts_it_is_dropped(file, route):
    data = file("y,pred\n" + "NA,a\na,a\nb,b\n" * 4000 + ",NA\n")
    if route == "tally":
        tm.tally(data, drop_missing=True).save(data := "saved.tally")
    report = tm.evaluate(data, drop_missing=True, memory="1MB" if route == "chunks" else None)
    assert report.metric("accuracy").value == close(2 / 3)
    assert "missing_word_as_label" in codes(report)


def test_a_sorted_regression_may_begin_with_two_true_values(file):
    truth = np.arange(ROWS) // 600
    pd.DataFrame({"y_true": truth, "y_pred": truth + 0.25, "score": 0.5}).to_parquet("rows.parquet")
    assert tm.evaluate("rows.parquet", memory="1MB", intervals=False).metric("mae").value == 0.25


def test_sorted_classes_do_not_make_a_p_value_one_of_the_probabilities(file):
    truth = np.arange(ROWS) // 4000
    shares = {f"p_{label}": np.where(truth == label, 0.5, 0.25) for label in range(3)}
    pd.DataFrame({"y": truth, **shares, "p_value": 0.3}).to_parquet("rows.parquet")
    assert tm.evaluate("rows.parquet", probabilities="p_", memory="1MB").matrix == (4000 * np.eye(3)).tolist()


@pytest.mark.parametrize("follows_score", [False, True])
def test_a_sorted_column_called_label_is_judged_by_all_its_classes(file, follows_score):
    score = np.linspace(0, 1, ROWS)
    label = (score > 0.5) * 1
    label[7000] = follows_score
    pd.DataFrame({"label": label, "score": score}).to_parquet("rows.parquet")
    found, whole = (tm.evaluate("rows.parquet", memory=memory, intervals=False) for memory in ("1MB", None))
    assert ("truth_may_be_prediction" in codes(found)) == follows_score
    assert account_of(found) == account_of(whole)


def test_parts_that_are_alike_take_one_pass_and_keep_their_clusters_and_order(file):
    truth = np.arange(ROWS) % 3
    pd.DataFrame({"y": truth, "pred": truth, "user": np.arange(ROWS) // 7}).to_parquet("rows.parquet")
    options, started = Options.parse({"cluster": "user", "memory": "1MB"}), []

    def start(batch, _shape, _reading):
        started.append(batch.number)
        return len(batch)

    with Workspace() as workspace:
        found = first_pass(source_for("rows.parquet", options, workspace), options, start)
        batches = found.parts.fold(lambda batch: [batch], joined_lists)
        assert batches[1].place(0)[1].text("en") == f"row {len(batches[0]) + 1}"
    assert found.state == found.reading.rows_used == ROWS
    assert started == sorted(set(started)) == [batch.number for batch in batches]
    assert len({user for batch in batches for user in batch.coded("cluster").present()}) == -(-ROWS // 7)
    assert pickle.loads(pickle.dumps(batches[0])).place is None


@pytest.mark.parametrize("operation", ["fold", "regroup"])
def test_values_that_change_between_passes_are_refused(operation):
    parts = [pd.DataFrame({"y": [0, 1, 1], "score": [0.1, 0.2, 0.9]}) for _ in range(2)]
    frame = library("dask.dataframe").from_map(
        lambda index: parts[index].copy(), [0, 1], meta=parts[0][:0], label=operation
    )

    def rows_counted():
        if operation == "fold":
            return found.parts.fold(len, joined_lists)
        regrouped = found.parts.regroup(lambda batch: [(1, len(batch))], lambda _, sizes: sum(sizes), 2)
        return regrouped.fold(int, joined_lists)

    with Workspace() as workspace:
        found = first_pass(source_for(frame, Options(), workspace), Options(), lambda *_: 0)
        parts[1] = parts[1][::-1]
        assert rows_counted() == 6
        parts[1] = parts[1].assign(y=[0, 1, 1])
        with refused("input_changed"):
            rows_counted()


def test_class_probabilities_are_read_twice_however_many_classes_there_are(file, monkeypatch):
    random, readings = np.random.default_rng(0), []
    chances = random.dirichlet(np.ones(12), 6000)
    rows = pd.DataFrame(chances, columns=[f"p_{index}" for index in range(12)]).assign(y=random.integers(0, 12, 6000))
    rows.to_parquet("wide.parquet")
    piece = ParquetFile.piece
    monkeypatch.setattr(ParquetFile, "piece", lambda *span: readings.append(span[1:]) or piece(*span))
    tm.evaluate("wide.parquet", truth="y", probabilities="p_", memory="1MB")
    assert readings.count((1000, 2000)) == 2
