"""An open file serves wherever a path does."""

import gc
import gzip
import io
import tempfile
from pathlib import Path

import pytest
from saving import xlsx
from support import refused, words_of

import tallymark as tm

TEXT = "факт;прогноз\r\nда;да\r\nнет;да\r\nнет;нет\r\n"
MATRIX = [[1, 1], [0, 1]]


class Upload:
    def __init__(self, content, name=None):
        self.content, self.name = content, name

    def read(self):
        return self.content


@pytest.mark.parametrize(
    "opened",
    [
        lambda: io.StringIO(TEXT),
        lambda: io.StringIO("\ufeff" + TEXT),
        lambda: io.BytesIO(gzip.compress(TEXT.encode("cp1251"))),
        lambda: io.BytesIO(xlsx(Data=[line.split(";") for line in TEXT.split()])),
        lambda: Upload(TEXT),
        lambda: Upload(TEXT.encode("utf-16"), name=3),
    ],
)
def test_text_or_bytes_with_no_name(reader, opened):
    report = tm.evaluate(opened())
    assert (report.labels, report.matrix) == (["нет", "да"], MATRIX)
    assert "File: 3 rows" in words_of(report)


@pytest.mark.parametrize("how", [{"mode": "rb"}, {"encoding": "cp1251"}])
def test_a_file_titles_the_report_stays_open_and_is_not_saved_over(file, how):
    with Path(file(TEXT.encode("cp1251"), "march.md")).open(**how) as opened:
        report = tm.evaluate(opened, encoding="cp1251")
        assert (report.matrix, opened.tell()) == (MATRIX, 0)
    assert "march.md: 3 rows" in words_of(report)
    with pytest.raises(tm.TallymarkError, match=r"march\.md"):
        report.save("march.md")


@pytest.mark.parametrize("name", ["-", "*.csv", "other.csv", "."])
def test_the_name_is_never_taken_for_a_path(file, name):
    file("actual,pred\nz,z\n", "other.csv")
    assert tm.evaluate(Upload(TEXT, name)).matrix == MATRIX


def test_reading_starts_where_the_file_stands():
    opened = io.StringIO("actual;pred\nz;z\n" + TEXT)
    opened.seek(len("actual;pred\nz;z\n"))
    assert tm.evaluate(opened).matrix == MATRIX


def test_several_files_and_a_truth_file(reader, file):
    parts = [io.StringIO("id,pred\n1,a\n"), file("id,pred\n2,a\n"), io.BytesIO(b'{"id": 3, "pred": "b"}')]
    assert tm.evaluate(parts, truth_file=io.StringIO("id,actual\n3,b\n1,a\n2,b\n")).matrix == [[1, 0], [1, 1]]
    with refused("file_given_twice"):
        tm.evaluate([same := io.StringIO(TEXT), same])


def test_one_workbook_holds_both_tables():
    book = Upload(xlsx(Model=[["id", "pred"], [1, "a"], [2, "a"]], Truth=[["id", "actual"], [2, "b"], [1, "a"]]))
    assert tm.evaluate(book, sheet="Model", truth_file=book, truth_sheet="Truth").matrix == [[1, 0], [1, 0]]


def test_models_whose_files_share_a_name(reader):
    models = [Upload(f"id,pred\n1,a\n2,{label}\n", "out.csv") for label in "ab"]
    comparison = tm.compare(models, truth_file=Upload("id,actual\n1,a\n2,b\n"), metric="accuracy")
    assert [model["name"] for model in comparison.to_dict()["models"]] == ["out.csv", "out.csv (2)"]


def test_a_matrix_a_tally_and_a_gate_file(file):
    assert tm.from_matrix(Upload("5 1\n2 7\n", "1 2; 3 4")).matrix == [[5, 1], [2, 7]]
    tm.tally(io.StringIO(TEXT)).save("day.tally")
    assert tm.evaluate(io.BytesIO(Path("day.tally").read_bytes())).matrix == MATRIX
    for least, passes in ((0.6, True), (0.7, False)):
        config = io.StringIO(f'point = true\nrequire = ["accuracy>={least}"]')
        assert bool(tm.gate(io.StringIO(TEXT), config=config)) is passes


def test_the_other_functions():
    assert tm.check(io.StringIO(TEXT), claim="accuracy=2/3")
    assert "2/3" in str(tm.explain(io.StringIO(TEXT), metric="accuracy")).replace(" ", "")
    assert 0.2 < tm.cutoff(io.StringIO("actual,score\n1,0.8\n0,0.2\n")).threshold <= 0.8


def test_a_file_that_cannot_be_read():
    (closed := io.StringIO(TEXT)).close()
    for opened in (closed, io.TextIOWrapper(io.BytesIO(b"\xff"), "utf-8"), Upload(5)):
        with refused("unreadable_file", "File cannot be read"):
            tm.evaluate(opened)


def test_no_copy_is_left_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    tm.evaluate(io.StringIO(TEXT))
    gc.collect()
    assert not list(tmp_path.iterdir())
