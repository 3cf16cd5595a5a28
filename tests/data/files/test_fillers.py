"""Rows that are not data are left out and counted; rows that only look so are kept."""

import pytest
from saving import xlsx
from support import codes, refused

import tallymark as tm

pytestmark = pytest.mark.usefixtures("reader")

# Each row is off by 1.
SALES = "shop,actual,pred\nA,10.5,11.5\nB,20.5,19.5\n"
CLASSES = "text,actual,pred\nu,1,1\nv,0,0\nw,1,0\nx,0,0\n"


@pytest.fixture(params=["csv", "xlsx"])
def evaluate(request, file):
    def call(text, **options):
        rows = [line.split(",") for line in text.splitlines()]
        return tm.evaluate(file(text if request.param == "csv" else xlsx(Data=rows)), **options)

    return call


@pytest.mark.parametrize(
    ("content", "left_out"),
    [
        (SALES + "Total,31,31\n", {"total": 1}),
        (SALES + "ИТОГО:,31,31\n", {"total": 1}),
        (SALES + ",,\nИтого за март,31,\n", {"blank": 1, "total": 1}),
        (SALES + ",Total,31\n", {"total": 1}),
        (SALES + "Total\n", {"total": 1}),
        (SALES + "Sum,31,31\nAverage,15.5,15.5\n", {"total": 2}),
        (SALES + "North Total,31,31\nC,1,2\nSouth Total,1,2\nGrand Total,32,33\n", {"total": 3}),
        (SALES + "North Total,31,31\nC,1,2\nSouth Total,1,2\n", {"total": 2}),
        (SALES.replace("\n", "\nИтого,31,31\n", 1), {"total": 1}),
        (SALES + "Total,31,31\nSource: the sales office\n", {"total": 1, "note": 1}),
        (SALES + SALES.upper(), {"repeated_header": 1}),
        (SALES + "Итого Север,31,31\nC,1,2\nИтого Юг,1,2\nВсего,32,33\n", {"total": 3}),
        (SALES + "Total,31,31\nC,1,2\n", {"total": 1}),
        (SALES + "Colgate Total,5,6\nTotal,36,37\n", {"total": 1}),
        (SALES + "C,1,2\nВсего магазинов,32.3,33.1\n", {"total": 1}),
        (SALES + "Итого\xa0(шт.),31,31\n", {"total": 1}),
        (SALES + "Среднее значение,15.5,15.5\n", {"total": 1}),
        (SALES + "Источник: 1С\n", {"note": 1}),
        ("area,shop,actual,pred\nN,A,1.5,2.5\nN,B,2,3\nN,Итого,3.5,5.5\nS,C,4,5\nS,Итого,4,5\n", {"total": 2}),
    ],
)
def test_rows_that_are_not_data(evaluate, content, left_out):
    document = evaluate(content).to_dict()
    rows = content.count("\n") - 1
    assert (document["metrics"]["mae"]["value"], document["left_out"]) == (1, left_out)
    assert document["rows"] == {"read": rows, "used": rows - sum(left_out.values())}
    assert document["files"][0]["rows"] == rows


def test_a_total_is_no_class(evaluate):
    assert evaluate(CLASSES + "Total,2,1\n").matrix == [[2, 0], [1, 1]]
    assert evaluate("actual,pred,n\nno,no,5\nyes,no,2\nTotal,,7\n", count="n").matrix == [[5, 0], [2, 0]]


def test_total_may_be_a_class(evaluate):
    assert evaluate("actual,pred\npart,total\npart,part\ntotal,total\n").matrix == [[1, 1], [0, 1]]
    assert evaluate("actual,pred\npart,part\ntotal,total\n", labels=["part", "total"]).matrix == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    "content",
    [
        CLASSES + "what is my total,1,1\n",
        CLASSES + "Total mess,1,1\n",
        CLASSES + "All,1,1\n",
        CLASSES + "Total,1,1\nTotal,0,0\n",
        SALES + "Total,5,3\nC,1,2\n",
        SALES + "Mean,7,3\n",
        "name,actual,pred\nA,1.5,2\nB,2.5,2\nC,3.5,3\nMean,1.2,9\n",
        SALES + "Listerine Total,7,3\n",
        CLASSES + "Всего за 100 рублей,0,1\n",
        CLASSES + "y,1,1\nz,1,1\n,4,3\n",
        "actual,pred\na,a\nb,a\nb,b\navg,sum\n",
        "grade,actual,pred\n" + "Partial,1.5,2\nTotal,2.5,2\n" * 300,
    ],
)
def test_a_row_that_only_may_be_a_total_is_scored_with_a_warning(evaluate, content):
    report = evaluate(content)
    assert report.to_dict()["rows"]["used"] == content.count("\n") - 1
    assert "rows_may_be_totals" in codes(report)


def test_a_last_row_called_total_that_does_not_add_up(evaluate):
    report = evaluate(SALES + "Total,50,60\n")
    assert (report.metric("mae").value, "total_does_not_add_up" in codes(report)) == (1, True)
    assert codes(evaluate(SALES + "Total,31,31\n")) == set()


def test_figures_under_the_total_draw_a_warning(evaluate):
    report = evaluate(SALES + "C,1,2\nИтого,32,33\nМаксимум,20.5,19.5\n")
    assert (report.to_dict()["left_out"], "rows_may_be_totals" in codes(report)) == ({"total": 1}, True)


def test_dashes_may_be_a_class(evaluate):
    assert evaluate("actual,pred\n---,---\n+++,---\n").to_dict()["rows"]["used"] == 2


def test_a_second_header_in_another_order(evaluate):
    with refused("header_changes", "row 4"):
        evaluate("actual,pred\na,a\nb,a\npred,actual\nb,a\n")


def test_a_row_with_only_its_unused_cells_is_not_blank(evaluate):
    with refused("empty_cell", "row 4,"):
        evaluate(SALES + "C,,\nD,1,2\n")


def test_a_table_in_memory_is_all_data():
    table = {"shop": ["A", "Total"], "actual": [1.5, 2.5], "pred": [1.5, 3.5]}
    assert tm.evaluate(table).metric("mae").value == 0.5
