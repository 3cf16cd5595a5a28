import io
import zipfile

import openpyxl
import pytest
from saving import WORKBOOKS, ods, xls, xlsx
from support import codes, refused, words_of

import tallymark as tm
from tallymark.data.files import workbook

TABLE = [["actual", "pred"], [1, 1], [0, 1], [0, 0]]
MATRIX = [[1, 1], [0, 1]]


@pytest.fixture(params=WORKBOOKS)
def book(request, file):
    return lambda **sheets: file(WORKBOOKS[request.param](**sheets), f"book.{request.param}")


def rewritten(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return copy.getvalue()


def test_the_only_sheet_with_data_and_a_table_at_c5(book):
    report = tm.evaluate(book(Empty=[], Данные=[["Title"], [], [], [], *([None, None, *row] for row in TABLE)]))
    assert (report.labels, report.matrix) == (["0", "1"], MATRIX)
    assert 'sheet "Данные", header in row 5' in words_of(report)


def test_several_sheets(book):
    name = book(Old=[["actual", "pred"], [1, 0]], New=TABLE, Notes=[["See New"]])
    with refused("sheet_is_ambiguous", '"Old", "New"', "--sheet"):
        tm.evaluate(name)
    assert [tm.evaluate(name, sheet=sheet).matrix for sheet in ("New", " new", 2)] == [MATRIX] * 3
    with refused("no_such_sheet", '"Old", "New", "Notes"'):
        tm.evaluate(name, sheet="Next")
    report = tm.evaluate(book(Notes=[["See New"]], New=TABLE))
    assert (report.matrix, "other_sheets" in codes(report)) == (MATRIX, True)


def test_numbers_and_booleans_may_be_stored_or_typed_in_one_column(book):
    report = tm.evaluate(book(Data=[["actual", "score"], [True, 0.125], ["ЛОЖЬ", "0,5"], [False, 1], ["ИСТИНА", 0.75]]))
    assert report.metric("brier").value == (0.875**2 + 0.5**2 + 1 + 0.25**2) / 4


def test_rows_are_numbered_as_the_sheet_does(book):
    with refused("not_a_number", "row 6,", '"score"'):
        tm.evaluate(book(Data=[[], [], [None, "actual", "score"], [None, 1, 0.5], [], [None, 0, "x"]]))


@pytest.mark.parametrize("write", [xlsx, xls])
def test_an_error_cell_is_named(file, write):
    name = file(write(Data=[["actual", "score"], [1, 0.5], [0, "#DIV/0!"], [0, 0.25]]))
    with refused("not_a_number", "row 3,", "Excel error"):
        tm.evaluate(name)
    assert tm.evaluate(name, drop_missing=True).to_dict()["left_out"] == {"missing": 1}


def test_an_error_cell_as_libreoffice_saves_it(file):
    cell = b'office:value-type="string" office:string-value="" calcext:value-type="error"><text:p>#N/A'
    content = ods(Data=[["actual", "pred"], [1, 1], [0, "X"]])
    with refused("missing_label", "row 3,", "Excel error"):
        tm.evaluate(file(rewritten(content, b'office:value-type="string"><text:p>X', cell)))


def test_an_error_cell_is_no_class(file):
    with refused("missing_label", "row 3,", "Excel error"):
        tm.evaluate(file("actual;pred\na;a\nb;#ЗНАЧ!\n"))


def test_formulas_that_were_never_calculated(file):
    content = xlsx(Data=[["actual", "pred"], [1.5, "=A2*2"], [2.5, 3]])
    with refused("empty_cell", "row 2,", "never calculated"):
        tm.evaluate(file(content))
    zeros = rewritten(rewritten(content, b"<v />", b"<v>0</v>"), b"<v></v>", b"<v>0</v>")
    assert "formulas_not_calculated" in codes(tm.evaluate(file(zeros)))
    assert "formulas_not_calculated" not in codes(tm.evaluate(file(rewritten(zeros, b"<v>0</v>", b"<v>3</v>"))))


def test_a_hidden_sheet_is_read_only_when_named(file):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(Data=TABLE, Old=[["actual", "pred"], [1, 0]])))
    book["Old"].sheet_state = "hidden"
    book.save(name := file("", "book.xlsx"))
    assert (tm.evaluate(name).matrix, tm.evaluate(name, sheet="Old").matrix) == (MATRIX, [[0, 0], [1, 0]])


@pytest.mark.parametrize("write", WORKBOOKS.values())
def test_a_workbook_that_was_cut_short(file, write):
    content = write(Data=TABLE)
    with refused("broken_workbook", "cut short"):
        tm.evaluate(file(content[: len(content) // 2]))


def test_a_workbook_past_the_limits(file, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "actual", 1
    book.save(name := file("", "book.xlsx"))
    with refused("workbook_too_large", "stray cells"):
        tm.evaluate(name)
    monkeypatch.setattr(workbook, "LARGEST_UNPACKED", 1000)
    with refused("workbook_too_large"):
        tm.evaluate(file(xlsx(Data=TABLE)))


def test_a_zip_archive_is_no_workbook(file):
    with zipfile.ZipFile(name := file("", "data.zip"), "w") as archive:
        archive.writestr("in.csv", "actual,pred\n1,1\n")
    with refused("not_utf8", "zip archive"):
        tm.evaluate(name)
