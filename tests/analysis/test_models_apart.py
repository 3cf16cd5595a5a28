"""Models in a file each, or stacked in one table, compare as they do side by side."""

import numpy as np
import pandas as pd
import pytest
from support import close, refused

import tallymark as tm

pytestmark = pytest.mark.usefixtures("reader")

RANDOM = np.random.default_rng(4)
Y = RANDOM.integers(0, 2, 120)
WIDE = pd.DataFrame({"id": range(120), "y": Y, "user": np.arange(120) // 3, "area": np.arange(120) % 2})
WIDE[["old", "new"]] = (RANDOM.random((120, 2)) * 0.7 + np.outer(Y, [0.1, 0.3])).round(3)
OLD, NEW = (WIDE[["id", "y", "user", "area", name]].rename(columns={name: "score"}) for name in ("old", "new"))
SHUFFLED = NEW.sample(frac=1, random_state=0)
STACKED = pd.concat([OLD.assign(model="old"), SHUFFLED.assign(model="new")])


def figures(comparison):
    return [number for each in comparison.comparisons for number in (each.difference, *each.interval, each.p_value)]


@pytest.mark.parametrize("options", [{}, {"cluster": "user"}, {"where": "area=1"}])
def test_each_layout_gives_the_same_comparison(reader, file, options):
    expected = close(figures(tm.compare(WIDE, score=["old", "new"], **options)))
    new = SHUFFLED.to_parquet() if reader == "duckdb" else SHUFFLED.to_csv()
    names = [file(OLD.to_csv(), "old.csv"), file(new, "new")]
    apart = [file(each.drop(columns="y").to_csv(), f"{at}.csv") for at, each in enumerate((OLD, SHUFFLED))]
    for found in (
        tm.compare(names, **options),
        tm.compare([OLD, SHUFFLED.rename(columns={"score": "risk"})], score=["score", "risk"], id="id", **options),
        tm.compare([OLD.drop(columns="id"), NEW.drop(columns="id")], **options),
        tm.compare(apart, truth_file=WIDE[["id", "y"]], **options),
        tm.compare(file(STACKED.to_csv()), model="model", **options),
        tm.compare(
            STACKED.rename(columns={"id": "case"}).sort_values("case", kind="stable"),
            model="model",
            id="case",
            **options,
        ),
    ):
        assert figures(found) == expected
        assert found.to_dict()["rows"] == {"read": 120, "used": 60 if "where" in options else 120}
        assert "rows_may_be_stacked" not in str(found)


def test_the_models_are_named_by_their_files_or_values_and_can_be_chosen(file, command):
    names = file(OLD.to_csv(), "old.csv"), file(SHUFFLED.to_csv(), "new.csv")
    (found,) = command("compare", *names, "--id", "id", "--metric", "roc_auc", "--json").json["comparisons"]
    assert (found["a"], found["b"]) == names
    three = pd.concat([STACKED, OLD.assign(model="third")])
    assert [each.b for each in tm.compare(three, model="model", metric="roc_auc").comparisons] == ["new", "third"]
    chosen = tm.compare(three, model="model", where={"model": ["third", "new"]}, metric="roc_auc").comparisons
    assert [(each.a, each.b) for each in chosen] == [("third", "new")]


def test_a_gate_takes_them_for_a_difference(file, command):
    required = ("--require", "delta(roc_auc)>=-1", "--by", "area", "--json", "--point")
    expected = command("gate", file(WIDE.to_csv()), "--score", "old", "--score", "new", *required).json["requirements"]
    assert (
        command("gate", file(OLD.to_csv(), "a"), file(SHUFFLED.to_csv(), "b"), *required).json["requirements"]
        == expected
    )
    assert command("gate", file(STACKED.to_csv()), "--model", "model", *required).json["requirements"] == expected


def test_several_files_with_columns_for_two_models_are_still_one_data_set(file):
    halves = [file(WIDE[at::2].to_csv(), f"{at}.csv") for at in (0, 1)]
    assert tm.compare(halves, score=["old", "new"]).to_dict()["rows"]["used"] == 120


def test_rows_that_one_model_lacks():
    fewer = SHUFFLED[SHUFFLED["id"] >= 12]
    with refused("unmatched_ids", '"2" lacks 12 rows'):
        tm.compare([OLD, fewer])
    assert figures(tm.compare([OLD, fewer], drop_missing=True)) == close(
        figures(tm.compare(WIDE[12:], score=["old", "new"]))
    )
    for models in ([OLD, fewer], [fewer, OLD]):
        gate = tm.gate(models, drop_missing=True, require="delta(roc_auc)>=-1", point=True)
        assert (gate.verdict, "10% of the data" in gate.requirements[0].reason) == ("inconclusive", True)


def test_rows_that_are_not_the_same_cases():
    with refused("models_differ_in_truth", "--id"):
        tm.compare([OLD.drop(columns="id"), SHUFFLED.drop(columns="id")])
    with refused("no_id_column", "120, 100"):
        tm.compare([OLD.drop(columns="id"), NEW.drop(columns="id")[20:]])
    with refused("repeated_ids"):
        tm.compare([OLD, SHUFFLED], id="user")
    with refused("needs_two_models", '"old"'):
        tm.compare(OLD.assign(model="old"), model="model")


def test_the_folds_that_tidymodels_calls_id_pair_nothing():
    rows = {"id": "Fold1", "config": list("aaabbb"), "truth": [1.5, 2, 4] * 2, ".pred": [2.5, 3, 5, 4.5, 5, 7]}
    assert tm.compare(pd.DataFrame(rows), model="config", metric="mae").comparisons[0].difference == close(2)
