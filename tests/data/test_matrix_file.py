"""A confusion matrix in a file. In all of them, 10 true "no" were called "yes", and 5 true "yes" were called "no"."""

import pandas as pd
import pytest
from saving import WORKBOOKS
from support import codes, refused

import tallymark as tm

MATRIX = [[50, 10], [5, 35]]


def by_name(report):
    order = [report.labels.index(label) for label in ("no", "yes")]
    assert len(report.labels) == 2
    return [[report.matrix[true][said] for said in order] for true in order]


@pytest.mark.parametrize(
    "content",
    [
        ",no,yes\nno,50,10\nyes,5,35\n",
        ",yes,no\nno,10,50\nyes,35,5\n",
        "Results\n\n;no;yes;Итого\nno;50;10;60\nyes;5;35;40\nИтого;55;45;100\n",
        ",no,yes,\nno,50,10,60\nyes,5,35,40\n,55,45,100\n",
        "no,yes\n50,10\n5,35\n",
        "no,50,10\nyes,5,35\n",
        "Prediction,no,yes\nno,50,5\nyes,10,35\n",
        "predicted \\ actual,no,yes\nno,50,5\nyes,10,35\n",
        "Факт / Прогноз;no;yes\nno;50;10\nyes;5;35\n",
        ",Actual: no,Actual: yes\nPredicted: no,50,5\nPredicted: yes,10,35\n",
        ",,Actual,\n,,no,yes\nPredicted,no,50,5\n,yes,10,35\n",
        "          Reference\nPrediction no yes\n       no  50   5\n       yes 10  35\n\n  Accuracy : 0.85\n",
        "Confusion matrix:\n    no yes\nno  50  10\nyes  5  35\n",
        "Results\n    no yes\nno  50  10\nyes  5  35\n",
        ",no,yes,support\nno,50,10,60\nyes,5,35,40\n",
        ",no,yes,Row Total\nno,50,10,60\nyes,5,35,40\nColumn Total,55,45,100\n",
        ";;Реальный класс;\n;;no;yes\nПрогноз модели;no;50;5\n;yes;10;35\n",
        "actual,0,1\nyes,5,35\nno,50,10\n",
        '"","no","yes"\n"no",50,10\n"yes",5,35\n',
        "actual     no  yes\npredicted\nno         50    5\nyes        10   35\n",
    ],
)
def test_layouts(file, content):
    assert by_name(tm.from_matrix(file(content))) == MATRIX


@pytest.mark.parametrize(
    "content", ["50,10\n5,35\n", "50 10\r\n5 35", "[[50 10]\n [ 5 35]]\n", ",0,1\n0,50,10\n1,5,35\n"]
)
def test_counts_without_names_take_those_given(file, content):
    assert by_name(tm.from_matrix(file(content), labels=["no", "yes"])) == MATRIX


@pytest.mark.parametrize("sides", [("actual", "predicted"), ("predicted", "actual")])
def test_a_crosstab_as_pandas_saves_it(file, sides):
    rows = [("no", "no")] * 50 + [("no", "yes")] * 10 + [("yes", "no")] * 5 + [("yes", "yes")] * 35
    frame = pd.DataFrame(rows, columns=["actual", "predicted"])
    table = pd.crosstab(frame[sides[0]], frame[sides[1]], margins=True)
    table.to_excel(workbook := file("", "matrix.xlsx"))
    for name in (file(table.to_csv()), file(str(table), "printed.txt"), workbook):
        assert by_name(tm.from_matrix(name)) == MATRIX


@pytest.mark.parametrize("write", WORKBOOKS.values())
def test_a_pivot_table_leaves_its_zeros_out(file, write):
    rows = [[], ["Count of id", "Column Labels"], ["Row Labels", "no", "yes", "Grand Total"]]
    rows += [["no", 50, None, 50], ["yes", 5, 35, 40], ["Grand Total", 55, 35, 90]]
    assert by_name(tm.from_matrix(file(write(Pivot=rows)))) == [[50, 0], [5, 35]]


def test_a_class_that_was_never_predicted(file):
    assert by_name(tm.from_matrix(file(",no\nno,50\nyes,5\n"))) == [[50, 0], [5, 0]]


def test_rows_overrules_the_captions_with_a_warning(file):
    report = tm.from_matrix(file("Prediction,no,yes\nno,50,10\nyes,5,35\n"), rows="truth")
    assert (by_name(report), "matrix_captions_overruled" in codes(report)) == (MATRIX, True)


def test_total_may_be_a_class(file):
    name = file(",part,total\npart,3,1\ntotal,2,4\n")
    with refused("matrix_totals_wrong", "--labels"):
        tm.from_matrix(name)
    assert tm.from_matrix(name, labels=["part", "total"]).matrix == [[3, 1], [2, 4]]


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        ("Title\n,no,yes\nno,50,x\nyes,5,35\n", "matrix_not_a_number", 'row 3, column "yes"'),
        (",no,yes\nno,50,-1\nyes,5,35\n", "matrix_negative", "row 2"),
        (",no,yes,Total\nno,50,10,61\nyes,5,35,40\n", "matrix_totals_wrong", "Total"),
        (",no,yes,recall\nno,50,10,0.83\nyes,5,35,0.88\n", "matrix_has_other_figures", "recall"),
        (",no,no\nno,50,10\nyes,5,35\n", "matrix_labels_repeat", "no"),
        (",pred no,pred yes\npred no,50,10\npred yes,5,35\n", "matrix_sides_conflict", "--rows"),
        ("   a  b  \\\na  5  1\nb  1  5\nc  0  1\n\n   c\na  0\nb  2\nc  7\n", "matrix_in_blocks", "wider"),
        ("Prediction a b\na 5 1\nb 1 5\nc 0 1\nPrediction c\na 0\nb 2\nc 7\n", "matrix_in_blocks", "wider"),
        ("Prediction Class 1 Class 2\nClass 1 50 5\nClass 2 10 35\n", "matrix_spaces_unclear", "quotes"),
        (",no,yes,share\nno,50,10,60%\nyes,5,35,40%\nshare,55%,45%,100%\n", "matrix_not_a_number", '"60%"'),
        (";no;yes\nno;1,500;10\nyes;5;35\n", "formatted_numbers", "--decimal"),
        ("actual,pred\nno,yes\nyes,yes\nno,no\n", "not_a_matrix", "leave out --matrix"),
    ],
)
def test_a_fault_is_named_for_what_it_is(file, content, code, words):
    with refused(code, words):
        tm.from_matrix(file(content))


def test_a_misspelt_name_is_not_taken_for_counts(file):
    file("1,0\n0,1\n", "matrix.csv")
    with refused("no_such_file_near", "matrix.csv"):
        tm.from_matrix("matrx.csv")
