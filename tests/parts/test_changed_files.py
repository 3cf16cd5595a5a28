"""A file that changes while it is read is refused, though it has as many rows and bytes as before."""

import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import library, refused

import tallymark as tm
from tallymark.core.text import Message
from tallymark.data.files.duck import DuckTable
from tallymark.data.files.stamp import Stamp
from tallymark.data.parts import of_files
from tallymark.data.tallies import tally_file

ROWS = pd.DataFrame({"y_true": [0, 1] * 1500, "score": np.arange(1001, 7001, 2) / 10_000, "shop": "a"})
WRITERS = {
    "parquet": lambda rows, name: rows.to_parquet(name, compression=None),
    "csv": lambda rows, name: rows.to_csv(name, index=False),
    "jsonl": lambda rows, name: rows.to_json(name, orient="records", lines=True),
    "tally": lambda rows, name: tm.tally(rows).save(name),
}


def change_after(monkeypatch, owner, function, form, in_place):
    """Writes a file, which gets the opposite truth, and its old time, once the function has first returned."""
    path, other = Path(f"rows.{form}"), Path(f"other.{form}")
    WRITERS[form](ROWS, path)
    WRITERS[form](ROWS.assign(y_true=1 - ROWS.y_true), other)
    before, original = path.stat(), getattr(owner, function)
    # The clock of a file system moves in steps.
    time.sleep(0.02)

    def changing(*arguments):
        result = original(*arguments)
        if other.exists():
            if in_place:
                path.write_bytes(other.read_bytes())
                other.unlink()
            else:
                other.replace(path)
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return result

    monkeypatch.setattr(owner, function, changing)
    return path


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("form", ["parquet", "csv", "jsonl"])
@pytest.mark.parametrize("memory", [None, "1MB"])
def test_a_file_that_changes_between_queries_is_refused(file, small_chunks, monkeypatch, form, in_place, memory):
    path = change_after(monkeypatch, DuckTable, "_converted", form, in_place)
    with refused("input_changed", path.name):
        tm.evaluate(path, by="shop", memory=memory)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_tally_that_changes_before_its_rows_are_read_is_refused(file, monkeypatch, in_place):
    path = change_after(monkeypatch, tally_file, "_gaps_in", "tally", in_place)
    with refused("input_changed", path.name):
        tm.evaluate(path)


def test_workers_refuse_a_file_that_is_not_the_one_first_opened(file, monkeypatch):
    library("dask")
    # Dask's threads stand in for a cluster. Each of their tasks opens the file anew.
    monkeypatch.setattr(
        of_files.Files, "source", lambda files: of_files.InParts(files.table.title, files.pieces(on_workers=True))
    )
    path = change_after(monkeypatch, of_files.Files, "source", "parquet", in_place=False)
    with refused("input_changed", path.name):
        tm.evaluate(path, bins=10)


def test_another_machine_may_have_a_copy_that_was_made_beforehand(file):
    original, copy = Path(file("abc", "a.csv")), Path(file("abc", "b.csv"))
    time.sleep(0.02)
    stamp = replace(Stamp.of(original, Message("places.file", name="a.csv")), machine="elsewhere", path=str(copy))
    stamp.check()
    time.sleep(0.02)
    copy.write_text("abd")
    with refused("input_changed"):
        stamp.check()
