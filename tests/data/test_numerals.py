"""Typed numbers: each column has one style, whichever reader meets it."""

import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saving import xlsx
from support import close, codes, refused

import tallymark as tm
from tallymark.data.files.number_arrays import styled_numbers
from tallymark.data.files.number_sql import styled_number
from tallymark.data.numbers.numerals import settle_style
from tallymark.data.tables.table import HEAD_ROWS


@pytest.fixture(params=["csv", "xlsx", "lists"])
def errors(request, file):
    """Evaluates typed predictions against the values that they should be read as."""

    def call(cells, meant, **options):
        options["task"] = "regression"
        if request.param == "lists":
            return tm.evaluate(truth=meant, predicted=cells, **options)
        rows = [("actual", "pred"), *zip(meant, cells, strict=True)]
        text = "".join(f"{true if isinstance(true, str) else f'{true:.4f}'}\t{said}\n" for true, said in rows)
        return tm.evaluate(file(text if request.param == "csv" else xlsx(Data=rows)), **options)

    return call


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["0,5", "1,234", "−2", "1,5e-3"], [0.5, 1.234, -2, 0.0015]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "2,000.5", "7"], [1234, 2000.5, 7]),
        (["1.234", "2.000,5"], [1234, 2000.5]),
        (["1 234,5", "1\xa0234", "12\u202f345,25"], [1234.5, 1234, 12345.25]),
        (["1 234", "999"], [1234, 999]),
        (["(56,75)", "12,5", "(1 200,5)"], [-56.75, 12.5, -1200.5]),
        (["($12.5)", "$3", "$(4)"], [-12.5, 3, -4]),
        (["(5%)", "(2.5)%", "1%"], [-0.05, -0.025, 0.01]),
        (["1200 шт.", "1 300шт", "70", "(3 шт.)"], [1200, 1300, 70, -3]),
        (["1,5 тыс. руб.", "2 тыс.руб"], [1.5, 2]),
        (["12.5 kg", "3 kg"], [12.5, 3]),
        (["1'234.5"], [1234.5]),
        (["85,5%", "8,3 %", "100%", "0"], [0.855, 0.083, 1, 0]),
        (["$1,200.50", "-$3", "$-4"], [1200.5, -3, -4]),
        (["1 200 ₽", "−3,5 ₽"], [1200, -3.5]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1234,567", "1,234"], [1234.567, 1.234]),
        (["1.234", "1e-3"], [1.234, 0.001]),
    ],
)
def test_a_column_has_one_style(errors, cells, meant):
    assert errors(cells, meant).metric("max_error").value == 0


def test_where_no_cell_settles_the_mark_the_user_does(errors):
    with refused("formatted_numbers", '"1,234"', "--decimal comma", "--decimal point"):
        errors(["1,234", "12"], [0, 0])
    assert errors(["1,234", "12"], [1.234, 12], decimal="comma").metric("max_error").value == 0
    assert errors(["1,234", "12"], [1234, 12], decimal="point").metric("max_error").value == 0
    assert errors(["1.234", "12"], [1234, 12], decimal="comma").metric("max_error").value == 0


@pytest.mark.parametrize(
    "cells",
    [["0,5", "0,25", "0.75"], ["0,5", "0,25", "1.234"], ["5%", "7%", "0.5"], ["$5", "$6", "€7"], ["1", "2", "1 23"]],
)
def test_a_cell_that_breaks_the_style_is_refused(errors, cells):
    with refused("not_a_number", f'"{cells[-1]}"'):
        errors(cells, [1, 2, 3])


@pytest.mark.parametrize(
    ("early", "late", "meant"),
    [
        ("1,234", "0,5", (1.234, 0.5)),
        ("1,234", "1,234.5", (1234, 1234.5)),
        ("7", "0,5", (7, 0.5)),
        ("0,5", "1 234,5", (0.5, 1234.5)),
        ("1.234", "1.234,5", (1234, 1234.5)),
        ("0", "50%", (0, 0.5)),
        ("0.5", "−1", (0.5, -1)),
    ],
)
def test_a_late_cell_counts_as_much_as_an_early_one(file, early, late, meant):
    name = file("actual;pred\n" + f"0;{early}\n" * 2 * HEAD_ROWS + f"0;{late}\n")
    bias = tm.evaluate(name, task="regression").metric("bias").value
    assert bias == close((2 * HEAD_ROWS * meant[0] + meant[1]) / (2 * HEAD_ROWS + 1))


def test_a_point_that_may_part_thousands(file):
    assert "point_may_part_thousands" in codes(tm.evaluate(file("actual;pred\n1.234;1.200\n2.500;2.600\n")))
    assert "point_may_part_thousands" not in codes(tm.evaluate(file("actual,pred\n1.234,1.200\n2.500,2.600\n")))
    with refused("formatted_numbers", '"1.234"'):
        tm.evaluate(file("actual;pred\n1.234;1200,5\n2.500;2600,5\n"))


def test_whole_numbers_with_a_comma_are_the_same_classes(file):
    report = tm.evaluate(file("actual;pred\n1;1,0\n0;1,00\n0;0,0\n"))
    assert (report.labels, report.matrix) == (["0", "1"], [[1, 1], [0, 1]])


def test_lists_of_classes_keep_their_spelling(file):
    name = file("actual;pred\n1,0;1,0\n1;1,2\n1,2;1\n")
    assert set(tm.evaluate(name, task="classification").labels) == {"1", "1,0", "1,2"}


def test_mixed_marks_do_not_turn_quantities_into_classes(file):
    rows = "".join(f"{number}{'.,'[number % 2]}5;{number},25\n" for number in range(30))
    with refused("not_a_number_or_label", "differently from the other numbers"):
        tm.evaluate(file(f"actual;pred\n{rows}"))


def test_typed_counts_and_booleans_as_scores(file):
    name = file("actual;score;n\nда;ИСТИНА;1 200\nнет;ИСТИНА;3\nнет;ЛОЖЬ;2 000\n")
    assert tm.evaluate(name, count="n").matrix == [[2000, 3], [0, 1200]]


PIECES = ["1", "0", "23", "456", ",", ".", " ", "\xa0", "'", "-", "−", "+", "%", "$", "e", "_", "x", "руб."]
PIECES += ["(", ")", "шт."]


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=1, max_size=8),
    st.sampled_from(["0.5", "0,5", "1 234,5", "1,234.5", "1.234,5", "5,5%", "$5", "5 шт.", "(5)"]),
)
def test_python_and_duckdb_read_every_cell_alike(cells, usual):
    style = settle_style(dict.fromkeys(cells, 1) | {usual: 100})
    sql = f"SELECT {styled_number('cell', style)} FROM unnest(?::VARCHAR[]) AS cells(cell)"
    in_duckdb = [value for (value,) in duckdb.execute(sql, [cells]).fetchall()]
    np.testing.assert_array_equal(in_duckdb, np.array([style.value(cell) for cell in cells], float))
    np.testing.assert_array_equal(styled_numbers(cells, style), in_duckdb)


@pytest.mark.parametrize("cells", [["1200 кг", "3 т", "900 кг"], ["1,5 млн", "700", "2 млн"]])
def test_units_of_different_sizes_are_not_mixed(errors, cells):
    with refused("not_a_number", "differently from the other numbers"):
        errors(cells, [1, 2, 3])


def test_answers_in_brackets_are_no_losses():
    assert tm.evaluate(truth=["1", "2", "-1"], predicted=["(1)", "2", "(1)"]).metric("accuracy").value == 1 / 3
