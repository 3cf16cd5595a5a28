"""Rows that are paired bucket by bucket are paired as in memory: the same refusal, or the same rows and account."""

import re
from operator import add

import numpy as np
import pandas as pd
import pytest
from in_parts import cut_at_random
from support import library

import tallymark as tm
from tallymark.analysis.models import read_models
from tallymark.analysis.routes import source_for
from tallymark.core.dataset import InMemory
from tallymark.core.kernels import Coded
from tallymark.core.options import Options
from tallymark.data import Workspace
from tallymark.data.parts.source import first_pass

ROWS = 48
LAYOUTS = ["truth", "side by side", "side by side, truth", "apart", "apart, truth", "stacked", "stacked, truth"]


@pytest.fixture
def in_small_parts(monkeypatch):
    def switch():
        monkeypatch.setattr("tallymark.data.joins.in_parts.fits_in_memory", lambda *_: False)
        monkeypatch.setattr("tallymark.data.joins.in_parts.rows_at_once", lambda *_: 11)
        monkeypatch.setattr("tallymark.data.parts.of_files.rows_at_once", lambda *_: 31)

    return switch


def spoiled(table, random):
    """Perhaps with a row lost or doubled, or with a bad cell; in any order if it has ids."""
    table, fault = table.copy(), random.integers(14)
    row = random.integers(len(table))
    if fault == 0:
        table = table.drop(index=table.index[[row, row - 1]])
    elif fault == 1:
        table = pd.concat([table, table[row : row + 1]])
    elif fault < 5 and len(table.columns) > 1:
        table.iloc[row, random.integers(len(table.columns))] = ["", "", "oops"][fault - 2]
    return table.sample(frac=1, random_state=row) if "id" in table else table


def case(seed):
    """The tables, the truth's table if it is apart, the options and the column of models."""
    random, layout = np.random.default_rng(seed), LAYOUTS[seed % len(LAYOUTS)]
    ids = ["id"] if random.random() < 0.65 else []
    role, truth, draw = [
        ("score", random.integers(0, 2, ROWS), lambda: random.random(ROWS).round(3)),
        ("predicted", random.choice(["a", "b", "NA"], ROWS), lambda: random.choice(["a", "b", "NA"], ROWS)),
        ("predicted", random.random(ROWS).round(3), lambda: random.random(ROWS).round(3)),
    ][random.integers(3)]
    columns = {
        "id": range(ROWS),
        "y_true": truth,
        "old": draw(),
        "new": draw(),
        "shop": random.choice(["n", "s"], ROWS),
    }
    wide = pd.DataFrame(columns).astype(str)
    apart = ["y_true", "shop"] if "truth" in layout else []
    shared = [*ids, *([] if apart else ["y_true", "shop"])]
    options = {role: "answer", "drop_missing": random.random() < 0.6}
    options |= [{}, {"where": "shop=n"}, {"by": "shop"}, {"cluster": "shop"}][random.integers(4)]
    each = [spoiled(wide[shared].assign(answer=wide[name]), random) for name in ("old", "new")]
    if layout.startswith("side"):
        each, options[role] = [spoiled(wide[[*shared, "old", "new"]], random)], ["old", "new"]
    elif layout.startswith("stacked"):
        each = [pd.concat([each[0].assign(model="old"), each[1].assign(model="new")], ignore_index=True)]
    truths = spoiled(wide[[*ids, *apart]], random) if apart else None
    return each[:1] if layout == "truth" else each, truths, options, layout, random


def rows_in(batches):
    keys = [key for batch in batches for key in batch.keys.values()]
    columns = [np.array(key.spellings)[key.codes] if isinstance(key, Coded) else key for key in keys]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def outcome(tables, truths, options, layout, with_words):
    parsed = Options.parse({**options, "truth_file": truths}, pairs_models=True)
    data = tables if len(tables) > 1 else tables[0]
    try:
        with Workspace() as workspace:
            if layout == "truth":
                found = first_pass(source_for(data, parsed, workspace), parsed, lambda *_: 0)
                shapes, readings, parts = [found.shape], [found.reading], found.parts.map(lambda batch: (batch,))
            else:
                read = read_models(data, parsed, "model" if layout.startswith("stacked") else None, workspace)
                shapes, readings, parts = read.shapes, read.readings, read.parts
            rows = sorted(parts.fold(rows_in, add))
    except tm.TallymarkError as error:
        # Parts do not count the other rows that have the same fault.
        return error.code, re.sub(r" \(\d+ such rows\)", "", str(error)) if with_words else ""
    return rows, list(shapes), [account(reading, with_words) for reading in readings]


def account(reading, with_words):
    # Only a table in memory has a pandas index.
    remarks = [*reading.notes, *(each.message for each in reading.notices if each.code != "index_order_differs")]
    said = sorted(remark.text("en") if with_words else remark.key for remark in remarks)
    gaps, files = +reading.gaps.cases, [(file.name, file.rows) for file in reading.files]
    return reading.rows_read, reading.left_out, gaps, reading.columns, reading.inferred, files, said


@pytest.mark.parametrize("seed", range(70))
def test_files_are_paired_in_buckets_as_in_memory(file, in_small_parts, seed):
    tables, truths, options, layout, _ = case(seed)
    names = [file(table.to_csv(index=False), f"{number}.csv") for number, table in enumerate(tables)]
    truth_file = None if truths is None else file(truths.to_csv(index=False), "truth.csv")
    expected = outcome(names, truth_file, options, layout, with_words=True)
    in_small_parts()
    assert outcome(names, truth_file, options, layout, with_words=True) == expected


@pytest.mark.parametrize("seed", range(200, 228))
def test_partitions_are_paired_as_in_memory(in_small_parts, seed):
    tables, truths, options, layout, random = case(seed)
    expected = outcome(tables, truths, options, layout, with_words=False)

    def in_dask(table):
        return library("dask.dataframe").from_map(lambda part: part, cut_at_random(table, random), meta=table[:0])

    in_small_parts()
    # The truth may also be a table in memory.
    truths = in_dask(truths) if truths is not None and seed % 2 else truths
    assert outcome(list(map(in_dask, tables)), truths, options, layout, with_words=False) == expected


def test_models_with_ids_beside_a_truth_without_are_read_whole_unless_memory_is_limited(file, in_small_parts):
    names = [file("id,score\n1,0.2\n2,0.7\n", name) for name in ("old.csv", "new.csv")]
    truth = file("y_true\n0\n1\n", "truth.csv")
    expected = outcome(names, truth, {}, "apart", with_words=True)
    in_small_parts()
    assert outcome(names, truth, {}, "apart", with_words=True) == expected


def test_models_in_memory_are_one_part_and_are_not_copied():
    table = {"y": np.arange(ROWS) % 2, "old": np.linspace(0, 1, ROWS), "new": np.linspace(1, 0, ROWS)}
    with Workspace() as workspace:
        read = read_models(table, Options.parse({"score": ["old", "new"]}, pairs_models=True), None, workspace)
    assert isinstance(read.parts, InMemory)
    ((old, new),) = read.parts.parts
    assert np.shares_memory(old.numbers("score:0"), table["old"])
    assert np.shares_memory(new.numbers("score:0"), table["new"])
