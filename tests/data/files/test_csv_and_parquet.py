from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import close, refused, values

import tallymark as tm
from tallymark.data.tables.table import HEAD_ROWS

LONG = 2 * HEAD_ROWS


@pytest.mark.parametrize(
    "content",
    [
        "actual,score\nyes,0.9\nno,0.6\nno,0.1",
        "\ufeffactual,score\r\nyes,0.9\r\nno,0.6\r\nno,0.1\r\n",
        "actual,score\ryes,\xa00.9\rno,0.6\rno,0.1\r",
        "actual,score\nyes,0.9\r\nno,0.6\nno,0.1\r\n",
        "\n\nactual,score\n\nyes,0.9\nno,0.6\n\nno,0.1\n\n",
        ',actual,score,\n0,"yes", 9e-1 ,\n1,no ,+.6,\n2, no,"0.1",\n',
        '\ufeff"a, b\nc","actual","score"\r\n"x\r\ny",yes,0.9\r\n"""",no,0.6\r\n#,no,0.1\r\n',
    ],
)
def test_comma_separated_files_as_programs_write_them(reader, file, content):
    report = tm.evaluate(file(content))
    assert (report.labels, report.matrix) == (["no", "yes"], [[1, 1], [0, 1]])
    assert report.metric("brier").value == close((0.1**2 + 0.6**2 + 0.1**2) / 3)


@pytest.mark.parametrize("name", ["a[1].csv", "a*.csv", "it's; --.csv", "мой файл.csv", "c0=5/a.csv", "~a.csv", "a.gz"])
def test_a_path_is_never_a_pattern_or_sql(reader, file, name):
    file("actual,pred\nz,z\n", "a1.csv")
    assert tm.evaluate(file("actual,pred\na,b\nb,b\n", name)).matrix == [[0, 1], [0, 1]]


def test_names_and_labels_are_never_sql(reader, file):
    name = file('"x""; DROP",it\'s\n\'); --,\'); --\n$path,\\\n')
    assert set(tm.evaluate(name, truth='x"; DROP', predicted="it's").labels) == {"'); --", "$path", "\\"}


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("actual,score\n" + "1,0.5\n" * LONG + "0,x\n", LONG + 2),
        ("\nactual,score\r\n1,0.5\r\n\r\n\r\n0,x\r\n", 6),
        ("actual,score\n\n0,x\n", 3),
        ('actual,score,note\n1,0.5,"two\nlines"\n0,x,\n', 4),
        ('actual,score,"two\nlines"\n0,x,\n', 3),
        (f'actual,score,note\n1,0.5,"{"n" * 200_000}"\n0,x,\n', 3),
    ],
    ids=["long", "blank lines", "blank first", "break in a cell", "break in the header", "long cell"],
)
def test_rows_are_numbered_as_an_editor_does(reader, file, content, row):
    with refused("not_a_number", f"row {row},"):
        tm.evaluate(file(content))


def test_the_row_of_an_infinite_log_loss_is_named_past_rows_left_out(reader, file):
    report = tm.evaluate(file("actual,score\n1,\n1,0.5\n\n0,1\n1,0\n"), drop_missing=True)
    assert 'row 5 gives its true class "0" probability 0' in report.metric("log_loss").reason


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        ("", "empty_table", "in.csv"),
        ("actual,pred\n", "empty_table", "in.csv"),
        ("actual,pred\n1,1\n\n0\n", "short_row", "row 4"),
        ("actual,pred\n" + "1,1\n" * LONG + "0,0,5\n", "long_row", f"row {LONG + 2}"),
        ('actual,pred\n1,1\n0,"1\n1,1\n', "unclosed_quote", "row 3"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_named_for_what_it_is(reader, file, content, code, words):
    with refused(code, words):
        tm.evaluate(file(content))


def test_parquet_that_cannot_be_read(reader, file):
    with refused("broken_parquet" if reader == "duckdb" else "parquet_needs_duckdb", "in.csv", "Parquet"):
        tm.evaluate(file(b"PAR1 and no more"))


def test_a_missing_file_or_a_folder(file):
    file("", "predictions.csv")
    with refused("no_such_file_near", "Did you mean predictions.csv"):
        tm.evaluate("predicitons.csv")
    with refused("no_such_file"):
        tm.evaluate("nowhere/x.csv")
    file("", "empty/.hidden")
    with refused("folder_for_file", "holds no files"):
        tm.evaluate("empty")


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        (["a"] * LONG + [f"c{number}" for number in range(300)], ["a"] * LONG + ["c7"] * 300),
        ([0] * LONG + [1], [0] * LONG + [0.75]),
        ([0] * LONG + [number + 0.5 for number in range(51_000)], [0] * LONG + list(range(51_000))),
        ([number + 0.5 for number in range(LONG)], [number + 0.25 for number in range(LONG)]),
    ],
    ids=["late labels", "late fraction", "late quantities", "quantities"],
)
def test_the_whole_file_decides_and_not_its_first_rows(reader, file, truth, predicted):
    name = file("actual,pred\n" + "".join(f"{true},{said}\n" for true, said in zip(truth, predicted, strict=True)))
    assert values(tm.evaluate(name)) == close(values(tm.evaluate(truth=truth, predicted=predicted)))


def test_many_fractions_can_still_be_read_as_labels(reader, file):
    versions = [f"1.{minor}" for minor in range(1, 40)]
    name = file("actual,pred\n" + "".join(f"{version},{version}\n" for version in versions))
    assert set(tm.evaluate(name, task="classification").labels) == set(versions)


def test_a_column_of_ids(reader, file):
    with refused("too_many_classes", '"actual"'):
        tm.evaluate(file("actual,pred\n" + "".join(f"id{number},a\n" for number in range(50_001))))


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (pa.array([False, True, None, True]), ["False", "True"]),
        (pa.array([2**62, 2**62 + 1, None, 2**62 + 1]), [str(2**62), str(2**62 + 1)]),
        (pa.array([0.0, 1.0, np.nan, 1.0], pa.float32()), ["0", "1"]),
        (pa.array([b"it's", "кот".encode(), None, "кот".encode()]), ["it's", "кот"]),
        (pa.array(["кот", "пёс", None, "пёс"]).dictionary_encode(), ["кот", "пёс"]),
    ],
)
def test_parquet_labels(tmp_path, cells, labels):
    pq.write_table(pa.table({"actual": cells, "pred": cells.take([0, 1, 0, 0])}), path := tmp_path / "data.bin")
    with refused("empty_cell", "row 3"):
        tm.evaluate(path)
    report = tm.evaluate(path, drop_missing=True)
    assert (report.labels, report.matrix) == (labels, [[1, 0], [1, 1]])


@pytest.mark.parametrize(
    "scores",
    [
        pa.array([0.7, 0.25], pa.float32()),
        pa.array([Decimal("0.70"), Decimal("0.25")]),
        pa.array(["0.7", "0.25"]),
        pa.array([1, 0]),
    ],
)
@pytest.mark.parametrize("column", ["score", "prediction"])
def test_parquet_scores(tmp_path, scores, column):
    (folder := tmp_path / "actual=0").mkdir()
    pq.write_table(pa.table({"actual": [1, 0], "tags": [[1], []], column: scores}), folder / "x.parquet")
    assert tm.evaluate(folder / "x.parquet", score=column, threshold=0.7).matrix == [[1, 0], [0, 1]]


def test_quantities_under_many_empty_rows(reader, file):
    name = file("actual,pred\n" + ",\n" * LONG + "".join(f"{n}.5,{n}.25\n" for n in range(51_000)))
    assert tm.evaluate(name, drop_missing=True).metric("mae").value == 0.25


@pytest.mark.parametrize("column", ["actual", "score"])
def test_parquet_nan_among_equal_numbers_is_still_missing(tmp_path, column):
    pq.write_table(
        pa.table({"actual": [1, 0, 1], "score": [0.5] * 3, column: [1.0, np.nan, 1.0]}), path := tmp_path / "x.parquet"
    )
    with refused("empty_cell", "row 2"):
        tm.evaluate(path)


@pytest.mark.parametrize("classes", [31, 32, 33, 5000])
def test_any_number_of_classes_with_a_gap(reader, file, classes):
    rows = "".join(f"c{number},c{number}\n" for number in range(classes))
    report = tm.evaluate(file(f"actual,pred\n{rows}c0,c1\n,c1\n"), drop_missing=True)
    assert (len(report.labels), report.metric("accuracy").value) == (classes, classes / (classes + 1))
