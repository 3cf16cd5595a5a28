"""A real Dask cluster of two worker processes, and local Spark, both on loopback."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dated import with_dates
from in_parts import KINDS, OF_ROWS, SAMPLINGS, account_of, assert_same, table
from support import library, program, refused

import tallymark as tm
from tallymark.data.parts.summary import MOST_POOLED

# Too many distinct rows to pool. The first partition has one class, and two are empty.
TABLE = table(100_000)
CUTS = [0, 20_000, 20_000, 20_001, 55_000, 100_000, 100_000]
PARTITIONS = [TABLE[start:stop] for start, stop in pairwise(CUTS)]
CASES = [
    ("labels", "weighted"),
    ("score", "plain"),
    ("score", "weighted"),
    ("probabilities", "plain"),
    ("regression", "counted"),
]


def test_the_table_takes_the_way_of_large_data():
    assert TABLE.p.nunique() > MOST_POOLED
    assert PARTITIONS[0].churned.nunique() == 1


@pytest.fixture(scope="module")
def cluster():
    distributed = library("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as running, distributed.Client(running) as client:
        yield client


@pytest.fixture(scope="module")
def spark():
    program("java")
    library("pyspark")
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
        with (
            builder.config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.showConsoleProgress", "false")
            .getOrCreate() as session
        ):
            yield session


@pytest.fixture(params=["dask", "spark"])
def frame_of(request, tmp_path):
    def in_dask(partitions):
        import dask.dataframe

        return dask.dataframe.from_map(lambda part: part, partitions, meta=partitions[0][:0])

    def in_spark(partitions):
        for number, part in enumerate(partitions):
            part.to_parquet(tmp_path / f"{number}.parquet", index=False)
        session = request.getfixturevalue("spark")
        session.conf.set("spark.sql.files.openCostInBytes", 2**27)
        return session.read.parquet(str(tmp_path))

    if request.param == "dask":
        request.getfixturevalue("cluster")
    return in_dask if request.param == "dask" else in_spark


@pytest.mark.parametrize(("kind", "sampling"), CASES)
def test_the_workers_give_the_report_made_in_memory(frame_of, kind, sampling):
    options = KINDS[kind] | SAMPLINGS[sampling]
    # So little memory makes several ranges of scores.
    assert_same(
        tm.evaluate(frame_of(PARTITIONS), **options, memory="30MB"),
        tm.evaluate(TABLE, **options),
    )


def test_the_workers_take_lists_of_labels(frame_of):
    def as_lists(frame):
        return frame.assign(**{name: [text.split("|") if text else [] for text in frame[name]] for name in sides})

    sides = {"tags": "truth", "tagged": "predicted"}
    found = tm.evaluate(
        frame_of([as_lists(part) for part in PARTITIONS if len(part)]), truth="tags", predicted="tagged"
    )
    assert_same(found, tm.evaluate(TABLE, **OF_ROWS["sets"]))


def test_the_workers_give_periods_a_reference_and_mistakes(frame_of):
    rows = with_dates(TABLE[18_000:26_000])[["churned", "p", "shop", "amount", "day"]]
    rows["p"] = rows.p.mask((rows.shop == "north") & (rows.amount > 25), 1 - rows.p)
    frame, options = frame_of([rows[:5000], rows[5000:]]), {"truth": "churned", "score": "p"}
    over_time = {**options, "time": "day", "every": "month", "reference": TABLE[-2000:]}
    assert_same(tm.evaluate(frame, **over_time), tm.evaluate(rows, **over_time))
    found, expected = (tm.mistakes(each, **options, show="amount") for each in (frame, rows))
    assert [(each.where, each.rows) for each in found.slices] == [(each.where, each.rows) for each in expected.slices]
    assert [each.score for each in found.worst] == [each.score for each in expected.worst]
    assert found.slices
    assert found.worst[0].file.startswith("Partition")


def test_a_bad_value_on_a_worker_gets_the_usual_message(frame_of):
    bad = TABLE[:50].copy()
    bad.loc[7, "w"] = -1
    with refused("negative_weight", "Partition", 'position 7 (counting from 0), column "w"'):
        tm.evaluate(frame_of([TABLE[:100], bad]), truth="churned", score="p", weight="w")


def test_a_table_is_tallied_on_the_workers(frame_of):
    options = {"truth": "churned", "score": "p", "bins": 100}
    assert_same(tm.tally(frame_of(PARTITIONS), **options).report(), tm.evaluate(TABLE, **options))


@pytest.mark.parametrize("ids", [["id"], []])
def test_the_workers_pair_a_table_with_a_file_of_truths(frame_of, tmp_path_factory, ids):
    rows, path = TABLE[19_000:23_000].assign(id=range(4000)), tmp_path_factory.mktemp("truth") / "truth.csv"
    (rows[::-1] if ids else rows)[[*ids, "churned"]].to_csv(path, index=False)
    answers = rows[[*ids, "p"]]
    options = {"truth_file": path, "truth": "churned", "score": "p", "intervals": False}
    found = tm.evaluate(frame_of([answers] if not ids else [answers[:1500], answers[1500:]]), **options, memory="1MB")
    assert account_of(found) == account_of(tm.evaluate(answers, **options))


def test_the_workers_compare_stacked_models(frame_of):
    rows = TABLE[22_000:28_000].assign(id=range(6000))[["id", "churned", "p"]]
    models = [rows.assign(model="a"), rows[::-1].assign(model="b", p=rows.p.round(1).clip(0.01, 0.99))]
    options = {"truth": "churned", "score": "p", "model": "model"}
    assert_same(tm.compare(frame_of(models), **options, memory="2MB"), tm.compare(pd.concat(models), **options))


def test_the_workers_choose_a_threshold_on_clusters(frame_of):
    rows = TABLE[22_000:28_000].assign(client=np.arange(6000) % 700)
    options = {"truth": "churned", "score": "p", "cost": "fp=1,fn=4", "cluster": "client"}
    assert_same(tm.cutoff(frame_of([rows[:2500], rows[2500:]]), **options), tm.cutoff(rows, **options))


def test_the_command_has_a_cluster_read_the_files(cluster, file, command):
    TABLE[:60_000].to_parquet("a.parquet", row_group_size=9000)
    TABLE[60_000:].to_csv("b.csv", index=False)
    arguments = ["evaluate", "a.parquet", "b.csv", "--truth", "churned", "--score", "p", "--json"]
    cluster.get_task_stream()
    found = command(*arguments, "--scheduler", cluster.scheduler.address, "--memory", "30MB").json
    expected = command(*arguments).json
    assert (found["matrix"], found["rows"]) == (expected["matrix"], expected["rows"])
    assert found["metrics"]["roc_auc"]["value"] == pytest.approx(expected["metrics"]["roc_auc"]["value"], rel=1e-12)
    assert len({task["worker"] for task in cluster.get_task_stream()}) == 2


def test_a_worker_that_dies_neither_loses_nor_doubles_a_row(cluster, tmp_path):
    import dask.dataframe

    readings = tmp_path / "readings"

    def dying(part):
        """The process ends on the partition's first reading, and again on one in the next pass."""
        if len(part) == 45_000:
            with readings.open("ab") as file:
                file.write(b"x")
            if len(Path(readings).read_bytes()) in (1, 3):
                os._exit(1)
        return part

    frame = dask.dataframe.from_map(dying, PARTITIONS, meta=TABLE[:0])
    options = KINDS["score"] | SAMPLINGS["weighted"]
    assert_same(tm.evaluate(frame, **options, memory="30MB"), tm.evaluate(TABLE, **options))
    assert len(readings.read_bytes()) >= 4


def test_rows_that_change_between_passes_are_refused(cluster):
    import dask.dataframe

    frame = dask.dataframe.from_map(
        lambda part: part[np.random.default_rng().integers(0, 5000) :], PARTITIONS, meta=TABLE[:0]
    )
    with refused("input_changed"):
        tm.evaluate(frame, truth="churned", score="p", weight="w")


def test_a_plain_script_needs_no_cluster(tmp_path):
    library("dask")
    script = tmp_path / "script.py"
    script.write_text(
        "import dask.dataframe, pandas, tallymark\n"
        "rows = pandas.DataFrame({'y': [0, 1, 0, 1], 'score': [0.1, 0.4, 0.6, 0.9]})\n"
        "print(tallymark.evaluate(dask.dataframe.from_pandas(rows, 2)).metric('roc_auc').value)\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True, timeout=120) == "0.75\n"
