"""Files read in chunks. With `memory="1MB"` a chunk is a thousand rows."""

import errno
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from in_parts import KINDS, SAMPLINGS, assert_same, table
from sklearn import metrics
from support import close, codes, refused

import tallymark as tm
from tallymark.data.parts import summary

TABLE = table(12_000)


@pytest.fixture
def unpooled(monkeypatch):
    """As if there were too many distinct rows to pool."""
    monkeypatch.setattr(summary, "MOST_POOLED", 10)


@pytest.fixture(scope="module")
def parquet(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "rows.parquet"
    TABLE.to_parquet(path, row_group_size=1700)
    return path


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_chunks_give_the_report_of_the_whole(parquet, unpooled, kind, sampling):
    options = KINDS[kind] | SAMPLINGS[sampling]
    found = tm.evaluate(parquet, **options, memory="1MB")
    assert_same(found, tm.evaluate(parquet, **options))
    assert found.to_dict()["files"][0]["rows"] == len(TABLE)


def test_few_distinct_rows_give_everything(parquet):
    found, whole = (tm.evaluate(parquet, **KINDS["probabilities"], memory=memory) for memory in ("1MB", None))
    assert_same(found, whole)
    assert (
        found.metric("roc_auc", "owl").explain().steps[-1].exact
        == whole.metric("roc_auc", "owl").explain().steps[-1].exact
    )


@pytest.mark.parametrize("options", [{}, {"threshold": 0.3}, {"positive": "no"}])
def test_two_columns_of_probabilities(file, unpooled, options):
    pd.DataFrame(
        {"y": TABLE.churned, "yes": TABLE.p.astype("float32"), "no": 1 - TABLE.p.astype("float32")}
    ).to_parquet("two.parquet")
    found, whole = (tm.evaluate("two.parquet", probabilities="", **options, memory=memory) for memory in ("1MB", None))
    assert_same(found, whole)


@pytest.mark.parametrize("form", ["csv", "excel.csv", "csv.gz", "jsonl"])
def test_text_files_are_read_in_chunks_too(file, unpooled, form):
    rows, name = TABLE[["churned", "p", "shop"]].replace({"shop": {"north": 'a "quoted"\nshop'}}), f"rows.{form}"
    if form == "jsonl":
        rows.to_json(name, orient="records", lines=True)
    elif form == "excel.csv":
        text = rows.rename(columns={"shop": "магазин"}).to_csv(sep=";", decimal=",", index=False)
        file(f"Отчёт за месяц\n\n{text};;\n".encode("cp1251"), name)
    else:
        rows.to_csv(name, index=False)
    options = {"truth": "churned", "score": "p", "by": "магазин" if form == "excel.csv" else "shop"}
    found, whole = tm.evaluate(name, **options, memory="1MB"), tm.evaluate(name, **options)
    assert_same(found, whole)
    assert found.to_dict()["files"] == whole.to_dict()["files"]


@pytest.mark.parametrize(("name", "row"), [("rows.csv", "row 11002"), ("rows.parquet", "row 11001")])
def test_a_bad_value_is_named_by_its_row_in_the_file(file, name, row):
    rows = TABLE[["churned", "p"]].copy()
    rows.loc[11_000, "p"] = np.nan
    rows.to_csv(name, index=False) if name.endswith("csv") else rows.to_parquet(name)
    with refused("empty_cell", f'{name}, {row}, column "p"'):
        tm.evaluate(name, truth="churned", score="p", memory="1MB")


def test_chunks_with_no_usable_row_are_counted(file, unpooled):
    rows = TABLE[["churned", "p", "w"]].copy()
    rows.loc[:2500, "p"], rows.loc[6000:8500, "w"] = np.nan, 0
    rows.to_parquet("rows.parquet")
    options = {"truth": "churned", "score": "p", "weight": "w", "drop_missing": True}
    found = tm.evaluate("rows.parquet", **options, memory="1MB")
    assert found.to_dict()["left_out"] == {"missing": 2501, "zero_weight": 2501}
    assert_same(found, tm.evaluate("rows.parquet", **options))


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        # NA is a label, as both sides have it, though no chunk shows that.
        (["NA"] + ["EU"] * 11_999, ["EU"] * 11_999 + ["NA"]),
        (["EU"] * 11_999 + ["NA"], ["EU"] * 12_000),
        # The first chunks would pass for classes.
        ([1] * 11_999 + [2.5], [1] * 12_000),
        ([0, 1] * 6000, [0, 1] * 5999 + [0.2, 0.7]),
        (np.arange(12_000) // 500, np.arange(12_000) // 500),
        (["Spam"] * 6000 + ["spam"] * 6000, ["spam"] * 12_000),
    ],
)
@pytest.mark.parametrize("drop_missing", [False, True])
def test_the_whole_is_judged_and_not_a_chunk(file, truth, predicted, drop_missing):
    pd.DataFrame({"y_true": truth, "y_pred": predicted}).to_parquet("rows.parquet")
    try:
        whole = tm.evaluate("rows.parquet", drop_missing=drop_missing)
    except tm.TallymarkError as error:
        with refused(error.code, str(error)):
            tm.evaluate("rows.parquet", drop_missing=drop_missing, memory="1MB")
    else:
        assert_same(tm.evaluate("rows.parquet", drop_missing=drop_missing, memory="1MB"), whole)


def test_a_folder_of_partitions_and_a_pattern(file):
    rows = TABLE[["churned", "p", "plan"]]
    rows.to_parquet("day", partition_cols=["plan"])
    file("", "day/_SUCCESS")
    options = {"truth": "churned", "score": "p", "by": "plan"}
    for data, memory in (("day", None), ("day", "1MB"), ("day/*/*.parquet", None)):
        assert_same(tm.evaluate(data, **options, memory=memory), tm.evaluate(rows, **options))
    with refused("no_such_file"):
        tm.evaluate("day/*.csv")


@pytest.mark.parametrize("column", ["p", "logit"])
def test_bins_give_bounds_that_hold_the_exact_area(parquet, column):
    exact = metrics.roc_auc_score(TABLE.churned == "yes", TABLE[column])
    widths = []
    for bins in (10, 1000):
        report = tm.evaluate(parquet, truth="churned", score=column, threshold=0.123, bins=bins, memory="1MB")
        low, high = report.to_dict()["bins"]["roc_auc"]
        assert report.metric("roc_auc").interval[0] < low < exact < high
        assert report.metric("roc_auc").value == close((low + high) / 2)
        assert report.matrix == metrics.confusion_matrix(TABLE.churned == "yes", TABLE[column] >= 0.123).tolist()
        assert "scores_in_bins" in codes(report)
        widths.append(high - low)
    assert widths[1] < widths[0] / 3


def test_bins_leave_the_losses_exact():
    report = tm.evaluate(truth=TABLE.churned, score=TABLE.p, bins=10)
    assert report.metric("log_loss").value == close(metrics.log_loss(TABLE.churned == "yes", TABLE.p))
    with refused("bins_need_a_score"):
        tm.evaluate(truth=TABLE.animal, predicted=TABLE.guess, bins=10)


@pytest.mark.parametrize("kind", KINDS)
def test_every_output_can_be_made_without_the_rows(parquet, unpooled, file, kind):
    report = tm.evaluate(parquet, **KINDS[kind], by="shop", memory="1MB", all=True)
    report.save("out.html", "out.md", "out.json", "out.xlsx")
    assert "12,000 rows" in Path("out.html").read_text(encoding="utf-8")
    assert "12,000 rows" in report._repr_html_()


def test_what_needs_every_score_says_so(parquet, unpooled):
    report = tm.evaluate(parquet, **KINDS["score"], memory="1MB")
    assert report.metric("recall").explain().steps[-1].value == report.metric("recall").value
    assert tm.gate(parquet, truth="churned", score="p", require="roc_auc>0.8", memory="1MB")
    with refused("steps_need_rows"):
        report.metric("roc_auc").explain()
    with refused("curve_needs_every_score"):
        report.roc_curve()


def test_a_file_that_went_in_chunks_unasked_still_gives_its_curve(parquet, unpooled, monkeypatch):
    expected = tm.evaluate(parquet, **KINDS["score"]).roc_curve()
    monkeypatch.setattr("tallymark.data.parts.of_files.DEFAULT_MEMORY", 10**6)
    assert np.array_equal(tm.evaluate(parquet, **KINDS["score"]).roc_curve(), expected)


@pytest.mark.parametrize(
    ("trouble", "status", "words"), [(KeyboardInterrupt(), 130, ""), (OSError(errno.ENOSPC, ""), 2, "is full")]
)
def test_temporary_files_go_on_ctrl_c_and_on_a_full_disk(
    parquet, unpooled, command, monkeypatch, tmp_path, trouble, status, words
):
    def dump(piece, file, protocol):
        if len(list(tmp_path.rglob("part*"))) > 2:
            raise trouble

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(pickle, "dump", dump)
    outcome = command("evaluate", parquet, "--truth", "churned", "--score", "p", "--memory", "1MB")
    assert (outcome.status, outcome.out, list(tmp_path.iterdir())) == (status, "", [])
    assert words in outcome.err


def test_progress_goes_to_a_terminal_alone(parquet, command, monkeypatch):
    arguments = ["evaluate", parquet, "--truth", "animal", "--predicted", "guess", "--memory", "1MB"]
    assert command(*arguments).err == ""
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: True, raising=False)
    assert "12,000 of 12,000 rows, 0 s left" in command(*arguments).err


@pytest.mark.parametrize(
    "options", [KINDS["score"], KINDS["logit"], KINDS["probabilities"], {"truth": "churned", "score": "p", "bins": 7}]
)
def test_a_workbook_stores_the_exact_values_and_not_those_of_the_bands(parquet, unpooled, file, options):
    report = tm.evaluate(parquet, **options, memory="1MB")
    report.save("out.xlsx")
    book = openpyxl.load_workbook("out.xlsx", data_only=True)
    for name, metric in report.metrics.items():
        ((sheet, cell),) = book.defined_names[f"metric_{name}"].destinations
        assert book[sheet][cell].value == ("undefined" if metric.value is None else close(metric.value)), name


@pytest.mark.parametrize(
    ("early", "late"),
    [("1.234,5", "{}.125"), ("{}%", "{}"), ("{},5", "{}.5"), ("{},5", "{},125"), ("{}", "{},000"), ("1.{:03}", "{},5")],
)
@pytest.mark.parametrize("distinct", [3, 900])
@pytest.mark.parametrize("drop_missing", [False, True])
def test_a_column_has_one_style_of_numbers_in_all_its_chunks(file, early, late, distinct, drop_missing):
    cells = [(early if row < 2500 else late).format(1 + row % distinct) for row in range(12_000)]
    name = file("y_true;y_pred\n" + "".join(f"{cell};{cells[row - 1]}\n" for row, cell in enumerate(cells)))
    options = {"task": "regression" if distinct > 3 else None, "drop_missing": drop_missing, "intervals": False}
    try:
        whole = tm.evaluate(name, **options)
    except tm.DataError:
        with pytest.raises(tm.DataError, match=r"written differently|--decimal"):
            tm.evaluate(name, **options, memory="1MB")
    else:
        assert_same(tm.evaluate(name, **options, memory="1MB"), whole)


def test_files_with_different_columns_or_floats_are_not_mixed_without_a_word(file):
    for name, column, kind in (("a", "score", "float64"), ("b", "prob", "float64"), ("c", "score", "float32")):
        pd.DataFrame({"y": TABLE.churned, column: TABLE.p.astype(kind)}).to_parquet(f"{name}.parquet")
    with refused("column_not_in_every_file", "b.parquet"):
        tm.evaluate(["a.parquet", "b.parquet"], memory="1MB")
    assert "mixed_precision" in codes(tm.evaluate(["a.parquet", "c.parquet"], memory="1MB"))


def test_a_gate_on_values_alone_respects_the_bounds_of_bins():
    data = {"truth": TABLE.churned, "score": TABLE.p, "bins": 10}
    low, high = tm.evaluate(**data).to_dict()["bins"]["roc_auc"]
    required = [f"roc_auc>={limit}" for limit in (low - 0.001, low + 0.001, high + 0.001)]
    gate = tm.gate(**data, require=[*required, "ks>0"], point=True)
    assert [each.verdict for each in gate.requirements] == ["pass", "inconclusive", "fail", "inconclusive"]
