import numpy as np
import pytest
from support import close, codes, refused, values, words_of

import tallymark as tm


def regions(seed, weakened=None, rows=2400, count=6):
    random = np.random.default_rng(seed)
    truth, region = random.integers(0, 2, rows), random.integers(0, count, rows)
    strength = np.where(region == weakened, 0.3, 1.6)
    score = 1 / (1 + np.exp(-strength * (truth - 0.5) - random.normal(size=rows)))
    return {"y_true": truth, "score": score, "region": np.array([f"r{each}" for each in region])}


def flagged(report):
    return [name for name, segment in report.to_dict()["segments"].items() if segment["flagged"]]


def test_a_segment_is_the_report_of_its_own_rows():
    data = regions(0)
    whole = tm.evaluate(data, by="region", threshold=0.4, cost="fp=1,fn=3")
    alone = tm.evaluate({name: column[data["region"] == "r2"] for name, column in data.items()}, threshold=0.4)
    segment = whole.to_dict()["segments"]["r2"]
    assert {name: entry["value"] for name, entry in segment["metrics"].items()} == close(
        {name: value for name, value in values(alone).items() if isinstance(name, str)}
    )
    assert whole.metric("roc_auc", segment="r2").interval == close(alone.metric("roc_auc").interval)
    assert segment["cost"] == alone.matrix[0][1] + 3 * alone.matrix[1][0]
    areas = [whole.metric("roc_auc", segment=name).value for name in whole.segments]
    assert areas == sorted(areas)


def test_a_segment_is_flagged_only_beyond_noise():
    report = tm.evaluate(regions(1, weakened=3), by="region")
    assert flagged(report) == report.segments[:1] == ["r3"]
    assert "segment_is_worse" in codes(report)
    assert sum(bool(flagged(tm.evaluate(regions(seed, rows=7000), by="region"))) for seed in range(30)) <= 3


def test_blank_and_one_class_segments_are_shown(file):
    name = file("y_true,score,shop\nyes,0.9,a\nno,0.2,a\nno,0.7,\nyes,0.8,\nno,0.1,b\nno,0.6,b\n")
    report = tm.evaluate(name, by="shop")
    assert sorted(report.segments) == ["", "a", "b"]
    assert report.metric("roc_auc", segment="b").value is None
    assert report.metric("specificity", segment="b").value == 0.5
    assert "(blank)" in words_of(report)


def test_averages_run_over_the_segments_own_labels():
    report = tm.evaluate(truth=list("aabbcc"), predicted=list("abbbcc"), by=list("xxxxyy"))
    assert report.metric("macro_recall", segment="x").value == (1 / 2 + 1) / 2
    assert report.metric("macro_recall", segment="y").value == 1


def test_several_columns_are_crossed_and_no_two_segments_share_a_name():
    data = {"y_true": [1.5, 2, 3], "y_pred": [1, 4, 3], "a": ["x / y", "x", "x"], "b": ["z", "y / z", "z"]}
    segments = tm.evaluate(data, by=["a", "b"]).to_dict()["segments"]
    found = [(segment["values"], segment["metrics"]["mae"]["value"]) for segment in segments.values()]
    assert found == [(["x", "y / z"], 2), (["x / y", "z"], 0.5), (["x", "z"], 0)]


@pytest.mark.parametrize("place", [0, 1])
def test_the_column_may_be_in_either_of_two_joined_files(file, place):
    tables = [["id,y_pred", "1,a", "2,b", "3,b"], ["id,y_true", "3,b", "1,a", "2,a"]]
    shops = {"id": "shop", "1": "x", "2": "y", "3": "x"}
    tables[place] = [f"{line},{shops[line.split(',')[0]]}" for line in tables[place]]
    model, truth = (file("\n".join(lines), name) for lines, name in zip(tables, ("m.csv", "t.csv"), strict=True))
    report = tm.evaluate(model, truth_file=truth, id="id", by="shop")
    assert [report.metric("accuracy", segment=name).value for name in "xy"] == [1, 0]


def test_an_id_is_refused_as_a_segment():
    with refused("too_many_segments", "2,000"):
        tm.evaluate(truth=[0, 1] * 1500, predicted=[0, 1] * 1500, by=list(range(3000)))


def test_a_rare_class_that_one_segment_misses_is_flagged():
    cells = {"truth": [1, 1, 0, 0] * 2, "predicted": [1, 0, 1, 0] * 2, "by": list("aaaabbbb")}
    report = tm.evaluate(**cells, count=[90, 10, 70, 1830, 30, 70, 10, 1890])
    assert [each["metric"] for each in report.to_dict()["segments"]["b"]["shortfalls"]] == ["recall"]


@pytest.mark.parametrize("route", ["whole", "chunks", "tallies"])
def test_a_number_is_one_segment_however_each_file_writes_it(file, small_chunks, route):
    data = [file("y,pred,shop\n" + f"a,a,{one}\nb,a,2\n" * 600, f"{one}.csv") for one in ("1", "1.0")]
    if route == "tallies":
        data = [tm.tally(name, by="shop") for name in data]
    report = tm.evaluate(data, by="shop", memory="1MB" if route == "chunks" else None)
    assert {name: each["rows"]["used"] for name, each in report.to_dict()["segments"].items()} == {"1": 1200, "2": 1200}


def test_too_many_classes_in_too_many_segments_are_refused():
    random = np.random.default_rng(0)
    truth, shop = random.integers(0, 1000, (2, 50_000))
    with refused("too_many_segments", "1,000", "200,000"):
        tm.evaluate(truth=truth, predicted=truth, by=shop, task="classification")
