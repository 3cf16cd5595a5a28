"""The worst rows by their numbers, the rows that a new model changes, and the files that list them all."""

import csv
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from in_parts import KINDS, assert_same, table
from support import close, refused, words_of

import tallymark as tm

ROWS = table(600).assign(name=[f"n{number}" for number in range(600)])


def worst(data, **options):
    return [(each.row, *each.shown.values()) for each in tm.mistakes(data, **options).worst]


@pytest.mark.parametrize(
    ("kind", "is_wrong", "severity"),
    [
        ("score", (ROWS.p >= 0.5) != (ROWS.churned == "yes"), (ROWS.p - (ROWS.churned == "yes")).abs()),
        ("reversed", (ROWS.loyal <= 0.5) != (ROWS.churned == "yes"), (ROWS.loyal - (ROWS.churned == "no")).abs()),
        ("labels", ROWS.animal != ROWS.guess, ROWS.w * 0),
        ("probabilities", ROWS.animal != ROWS.guess, ROWS[["p_cat", "p_dog", "p_owl"]].max(axis=1)),
        ("regression", ROWS.amount != ROWS.forecast, (ROWS.amount - ROWS.forecast).abs()),
    ],
)
def test_every_mistake_is_listed_from_the_worst(kind, is_wrong, severity):
    options = {name: value for name, value in KINDS[kind].items() if name != "cost"}
    found = tm.mistakes(ROWS, **options, show="name", top=3)
    expected = severity[is_wrong].sort_values(ascending=False, kind="stable").index.tolist()
    listed = found.to_frame()["row"].tolist()
    # Floats may put two mistakes that are as sure as each other in either order.
    assert (sorted(listed), severity[listed].tolist()) == (sorted(expected), close(severity[expected].tolist()))
    assert [(each.row, each.shown) for each in found.worst] == [(row, {"name": f"n{row}"}) for row in expected[:3]]


def test_scores_that_are_no_probabilities_need_a_threshold_and_go_by_their_distance_from_it():
    given = {"truth": [1, 0, 0, 1], "score": [7, 14, 11, 30]}
    assert worst(given, threshold=10) == [(1,), (0,), (2,)]
    with refused("mistakes_need_threshold"):
        tm.mistakes(given)


def test_a_confidence_beside_several_classes_orders_them():
    assert worst({"truth": [*"abca"], "predicted": [*"bcaa"], "confidence": [0.5, 0.9, 0.7, 1]}) == [(1,), (2,), (0,)]


@pytest.mark.usefixtures("reader")
def test_rows_are_numbered_as_an_editor_shows_them(file):
    text = 'For May\n\nnote,truth,score\n"two\nlines",0,0.1\n\nfirst,1,0.01\nnone,,0.5\nsecond,0,0.9\nok,1,0.8\n'
    assert worst(file(text), show="note", drop_missing=True) == [(7, "first"), (9, "second")]
    lines = '{"truth": 0, "score": 0.1}\n\n{"truth": 1, "score": 0.2}\n'
    assert worst(file(lines, "in.jsonl")) == [(3,)]
    pd.DataFrame({"truth": [0, 1], "score": [0.1, 0.2]}).to_excel("in.xlsx", index=False, startrow=2)
    assert worst("in.xlsx") == [(5,)]


def test_rows_of_several_files_and_columns_of_a_truth_file(file):
    parts = [file("id,score\n1,0.9\n2,0.2\n", "a.csv"), file("id,score\n3,0.6\n4,0.01\n", "b.csv")]
    truth = file("id,truth,city\n4,1,Omsk\n3,1,Tver\n2,0,Tula\n1,0,Perm\n", "truth.csv")
    found = tm.mistakes(parts, truth_file=truth, show=["city", "id"]).worst
    assert [(each.file, each.row, each.shown) for each in found] == [
        ("b.csv", 3, {"city": "Omsk", "id": "4"}),
        ("a.csv", 2, {"city": "Perm", "id": "1"}),
    ]


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("is_apart", [False, True])
def test_chunks_give_the_same_rows_and_slices(tmp_path, ending, is_apart):
    rows = table(4000)[["churned", "p", "shop", "amount", "plan"]].reset_index(names="id")
    rows["p"] = rows.p.mask((rows.shop == "north") & (rows.amount > 25), 1 - rows.p).round(6)
    options = {"truth": "churned", "score": "p", "show": "id", "cluster": "visit"}
    rows["visit"] = rows.id // 2
    if is_apart:
        rows[["id", "churned", "shop"]][::-1].to_csv(truth := tmp_path / "truth.csv", index=False)
        rows, options = rows.drop(columns=["churned", "shop"]), options | {"truth_file": truth}
    getattr(rows, f"to_{ending}")(path := tmp_path / f"in.{ending}", index=False)
    whole, in_chunks = tm.mistakes(path, **options), tm.mistakes(path, memory="1MB", **options)
    assert set(whole.slices[0].where) == {"shop", "amount"}
    assert_same(in_chunks, whole)
    assert in_chunks.to_frame().equals(whole.to_frame())


def test_users_text_stays_text_in_the_files(tmp_path):
    notes = ["=1+1", "@SUM(A1)", "-2+3", "-5", "007", 'two\nlines, "quoted"', "<b>ё</b>"]
    given = {"truth": [1] * 7 + [0], "score": [*np.arange(7) / 100, 0.1], "row": [*notes, ""]}
    found = tm.mistakes(given, show="row")
    found.save(tmp_path / "out.csv", tmp_path / "out.xlsx", tmp_path / "out.html", tmp_path / "out.json")
    header, *lines = csv.reader((tmp_path / "out.csv").open(encoding="utf-8-sig", newline=""))
    assert header == ["row", "truth", "predicted", "score", "row_2"]
    assert [line[-1] for line in lines] == ["'=1+1", "'@SUM(A1)", "'-2+3", *notes[3:]]
    cells = [row[-1] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(note, "s") for note in notes]
    assert "<b>ё" not in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))["worst"][0]["shown"] == {"row": "=1+1"}


def test_a_list_that_is_cut_says_so(monkeypatch):
    monkeypatch.setattr("tallymark.analysis.worst_rows._USUALLY_KEPT", 5)
    found = tm.mistakes(truth=np.arange(20) + 0.5, predicted=np.arange(20) * 2.0)
    assert found.to_frame()["row"].tolist() == [19, 18, 17, 16, 15]
    assert "only the worst 5" in words_of(found)


def test_a_model_with_no_mistakes_and_input_with_no_rows(command, file):
    assert command("mistakes", file("truth,predicted\n0,0\n1,1\n"), "-o", "out.csv", "-o", "out.xlsx").status == 0
    assert pd.read_csv("out.csv").empty
    for given in ({"matrix": "1 2; 3 4"}, {"data": tm.tally(truth=[0, 1], predicted=[0, 0])}):
        with refused("command_needs_rows", "keeps the rows"):
            tm.mistakes(**given)


def test_compare_lists_the_rows_that_changed(command, file):
    old = file("id,note,truth,score\n1,a,1,0.9\n2,b,1,0.4\n3,c,0,0.2\n4,d,0,0.9\n5,e,1,0.1\n6,f,1,0.6\n", "old.csv")
    new = file("id,truth,score\n6,1,0.3\n5,1,0.8\n4,0,0.9\n3,0,0.2\n2,1,0.7\n1,1,0.1\n", "new.csv")
    changed = command("compare", old, new, "--show", "note", "-o", "rows.csv", "-o", "rows.xlsx", "--json").json[
        "changed"
    ]
    notes = {kind: [row["shown"]["note"] for row in own["worst"]] for kind, own in changed[new].items()}
    assert notes == {"broken": ["a", "f"], "mended": ["e", "b"]}
    rows = pd.read_csv("rows.csv")[["change", "row", "before", "predicted"]]
    assert rows.to_numpy().tolist() == [
        ["broken", 2, 1, 0],
        ["broken", 7, 1, 0],
        ["mended", 6, 0, 1],
        ["mended", 3, 0, 1],
    ]


def test_compare_of_quantities_lists_by_how_much_the_error_changed():
    found = tm.compare(truth=[10.5, 20, 30], predicted={"a": [10.5, 25, 31], "b": [12, 20, 39]}, mistakes=True)
    rows = found.to_frame("changed")
    assert list(zip(rows.change, rows.row, strict=True)) == [("broken", 2), ("broken", 0), ("mended", 1)]
    assert rows.error.tolist() == close([9, 1.5, 0])


def test_shown_amounts_are_numbers_in_a_workbook_and_codes_are_text(tmp_path):
    shown = {"sum": ["2199,04", "7"], "code": ["007", "12"], "version": ["1.1", "1.10"], "unclear": ["1,234", "5"]}
    tm.mistakes(shown | {"truth": [0, 1], "predicted": [1, 0]}, show=list(shown)).save(path := tmp_path / "m.xlsx")
    rows = [row[-4:] for row in openpyxl.load_workbook(path).active.values]
    assert rows[1:] == [(2199.04, "007", "1.1", "1,234"), (7, "12", "1.10", "5")]
