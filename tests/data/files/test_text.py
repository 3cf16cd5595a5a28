"""Encodings, delimiters, headers and the limits of text files."""

import csv
import gzip
import io
import random
import sys

import pytest
from support import codes, refused, words_of

import tallymark as tm
from tallymark.data.files.text import LONGEST_LINE

pytestmark = pytest.mark.usefixtures("reader")

RUSSIAN = "факт;прогноз\nда;да\nнет;да\nнет;нет\n"
MATRIX = [[1, 1], [0, 1]]


def how(report):
    (file,) = report.to_dict()["files"]
    return file["encoding"], file["delimiter"], file["header_row"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_are_found_and_stated(file, encoding, pack):
    report = tm.evaluate(file(pack(RUSSIAN.encode(encoding))))
    assert (report.labels, report.matrix) == (["нет", "да"], MATRIX)
    assert how(report) == (encoding.removesuffix("-sig"), ";", 1)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_the_first_russian_word_may_come_late(file, encoding):
    assert tm.evaluate(file(("actual,pred\n" + "a,a\n" * 100_000 + "ёж,a\n").encode(encoding))).labels == ["a", "ёж"]


def test_another_encoding_is_named_by_the_user(file):
    name = file("actual,pred\ncafé,thé\nthé,thé\n".encode("cp1252"))
    assert tm.evaluate(name, encoding="cp1252").labels == ["café", "thé"]
    with refused("not_utf8", "row 2", "--encoding"):
        tm.evaluate(name, encoding="utf-8")
    with refused("bad_encoding"):
        tm.evaluate(name, encoding="base64")


@pytest.mark.parametrize(
    ("content", "delimiter", "header_row"),
    [
        ("actual\tpred\n1\t1\n0\t1\n0\t0\n", "\t", 1),
        ("sep=:\nactual:pred\n1:1\n0:1\n0:0\n", ":", 2),
        ('"actual" "pred"\n"1" 1 1\n"2" 0 1\n"3" 0 0\n', " ", 1),
        ('"actual";"pred"\n"1";1;1\n"2";0;1\n"3";0;0\n', ";", 1),
        ("| actual | pred |\n|---|---|\n| 1 | 1 |\n| 0 | 1 |\n| 0 | 0 |\n", "|", 1),
        ("a;b, actual, pred\nx;y, 1, 1\nx;y, 0, 1\nx;y, 0, 0\n", ",", 1),
        ("# actual,pred\n1,1\n0,1\n0,0\n", ",", 1),
        ("# actual, pred: see below\nactual;pred\n1;1\n0;1\n0;0\n", ";", 2),
        ("Model,v2\nDate,2024-03-01\n\n ACTUAL ,Pred\n1,1\n0,1\n0,0\n", ",", 4),
        ("Report, actual, pred\nactual;pred\n1;1\n0;1\n0;0\n", ";", 2),
        (";;;\n" * 4 + ";;actual;pred\n;;1;1\n;;0;1\n;;0;0\n", ";", 5),
    ],
)
def test_delimiters_and_headers(file, content, delimiter, header_row):
    report = tm.evaluate(file(content))
    assert (report.matrix, how(report)) == (MATRIX, ("utf-8", delimiter, header_row))


def test_commas_in_names_and_numbers_are_not_the_delimiter(file):
    name = file("Факт, руб;Прогноз, руб\n1,5;2,5\n3,25;4,25\n")
    assert tm.evaluate(name, truth="Факт, руб", predicted="Прогноз, руб").metric("mae").value == 1
    assert tm.evaluate(name).metric("mae").value == 1


def test_the_report_says_how_the_file_was_read(file):
    report = tm.evaluate(file(f"Отчёт\n\n{RUSSIAN};\nИтого;\n".encode("cp1251")))
    assert "read as CSV, cp1251, semicolons, header in row 3." in words_of(report)
    assert "uses 3 and leaves out 1 that is blank, 1 with totals." in words_of(report)


def test_a_table_above_the_header_is_not_passed_over_in_silence(file):
    assert "rows_above_header" in codes(tm.evaluate(file("a,b\n1,0\n1,1\n0,0\n\nactual,pred\n1,1\n0,0\n")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rows_are_numbered_from_the_top(file, encoding):
    name = file('Title\r\n\r\nactual;score;note\r\n1;0,5;"a\r\nb"\r\n;;\r\n\r\n0;x;\r\n'.encode(encoding))
    with refused("not_a_number", "row 8,"):
        tm.evaluate(name)


def test_a_stray_quotation_mark_between_tabs(file):
    header = "text\tactual\tpred\n"
    assert "cell_holds_rows" in codes(tm.evaluate(file(header + '"a\t1\t1\nb\t0\t1\n32"\t0\t0\n')))
    assert "cell_holds_rows" not in codes(tm.evaluate(file(header + '"a\nb"\t1\t1\n')))


def test_a_wrapped_name_and_a_repeated_one(file):
    assert tm.evaluate(file('"Sales\n(units)",pred\n1,1\n0,1\n0,0\n'), truth="sales (units)").matrix == MATRIX
    with refused("two_could_be_truth", '2 columns called "actual"'):
        tm.evaluate(file("actual,actual,pred\n1,0,1\n"))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(RUSSIAN.encode("cp1251")))))
    assert tm.evaluate("-").matrix == MATRIX


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (b"actual;pred\n1;1\n0", "short_row", "cut short"),
        (b"Title\n\nactual;pred\n1;1\n0;1;1\n1;1\n", "long_row", "row 5"),
        (b"actual,score\n1,0,5\n0,0,25\n", "long_row", "decimal comma"),
        (gzip.compress(b"actual,pred\n" + b"1,1\n" * 100_000)[:-9], "broken_gzip", "cut short"),
        (RUSSIAN.encode()[:-2], "not_utf8", "row 4"),
        (b"actual,pred\n" + b"1,1\n" * 100_000 + b"\0" * 50, "not_utf8", "damaged"),
        (b"%PDF-1.7", "not_utf8", "PDF"),
        (b"<html><table>", "markup_for_table", "web page"),
        (b"1,1\n0,1\n1,0\n", "no_truth_column", "no header"),
        (b",a,b\na,5,1\nb,2,7\n", "no_truth_column", "--matrix in.csv"),
        (b"actual,pred,PRED \n1,1,0\n", "two_could_be_predicted", "pred"),
        (b"actual,pred\n1," + b"x" * LONGEST_LINE + b"\n", "line_too_long", "row 2"),
        (b"actual,pred\n" + b"1,1\n" * 5000 + b"1," + b"x" * LONGEST_LINE + b"\n", "line_too_long", "row 5002"),
        (gzip.compress(b"x" * 10 * LONGEST_LINE), "line_too_long", "2 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_for_what_it_is(file, content, code, words):
    with refused(code, words):
        tm.evaluate(file(content))


def test_an_option_that_would_do_nothing_is_refused(file):
    with refused("no_workbook_for_option", "--sheet"):
        tm.evaluate(file(RUSSIAN), sheet="Data")
    with refused("no_text_for_option", "--encoding"):
        tm.evaluate(truth=[1], predicted=[1], encoding="cp1251")


def test_escape_codes_in_a_file_never_reach_the_terminal(file, command):
    name = file("actual;pred\n\x1b[31ma;\x1b[31ma\nb;\x1b]0\n", "\x1b[2J.csv")
    for arguments in ([], ["--truth", "\x1b[1m"], ["--truth-file", name, "--id", "actual", "--truth", "pred"]):
        outcome = command("evaluate", name, *arguments)
        assert "[2J.csv" in outcome.out + outcome.err
        assert "\x1b" not in outcome.out + outcome.err


@pytest.mark.parametrize("seed", range(40))
def test_among_several_marks_the_delimiter_is_the_one_that_clevercsv_finds(file, seed):
    """The names are unusual and hold other marks, so only the rows can tell."""
    dice, mark = random.Random(seed), ";\t|,"[seed % 4]
    others = [other for other in ";|," if other != mark]
    names = [f"a{dice.choice(others)}b", "c", "d"]
    cells = ["x", "1.5", "two words", f"p{dice.choice(others)}q"]
    csv.writer(text := io.StringIO(), delimiter=mark).writerows([names, *(dice.choices(cells, k=3) for _ in range(12))])
    found = tm.evaluate(file(text.getvalue()), truth=2, predicted=3, task="classification").to_dict()["files"][0]
    assert found["delimiter"] == mark == pytest.importorskip("clevercsv").Detector().detect(text.getvalue()).delimiter
