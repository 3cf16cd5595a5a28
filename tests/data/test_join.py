"""The truth in a second table."""

import numpy as np
import pandas as pd
import pytest
from saving import xlsx
from support import refused

import tallymark as tm

pytestmark = pytest.mark.usefixtures("reader")

MODEL = "id,pred\n1,a\n2,a\n3,b\n"
TRUTH = "id,actual\n3,b\n1,a\n2,b\n"
MATRIX = [[1, 0], [1, 1]]


@pytest.fixture
def joined(file):
    return lambda model, truth, **options: tm.evaluate(file(model), truth_file=file(truth, "truth.csv"), **options)


@pytest.mark.parametrize(
    ("model", "truth", "options"),
    [
        (MODEL, TRUTH, {}),
        (MODEL, "Title\n\n ID ;actual\n3.0;b\n 1;a\n;\n2,0;b\nTotal;3\n", {}),
        (MODEL.replace("pred", "Survived"), TRUTH.replace("actual", "Survived"), {}),
        (MODEL.replace("pred", "target"), TRUTH.replace("actual", "target"), {"predicted": "target"}),
        ("id,actual,pred\n1,x,a\n2,x,a\n3,x,b\n", TRUTH, {}),
        ("k,pred\n7,a\n07,a\n007,b\n", "k,actual\n007,b\n7,a\n07,b\n", {"id": "k"}),
        (
            "id,pred\n2025-01-01,a\n2025-01-02,a\n2025-01-02 10:00:00,b\n",
            "id,actual\n2025-01-02 10:00:00,b\n2025-01-01 00:00:00,a\n2025-01-02T00:00:00.000,b\n",
            {},
        ),
        ("u,d,pred\n1,11,a\n11,1,a\n1,1,b\n", "d,u,actual\n1,1,b\n11,1,a\n1,11,b\n", {"id": ["u", "d"]}),
    ],
)
def test_rows_are_paired_by_id(joined, model, truth, options):
    assert joined(model, truth, **options).matrix == MATRIX


def test_many_shuffled_rows(joined):
    ids = np.random.default_rng(0).permutation(300_000)
    model = "id,pred\n" + "".join(f"{number},{number}.5\n" for number in range(len(ids)))
    report = joined(model, "id,actual\n" + "".join(f"{number},{number}\n" for number in ids))
    assert (report.metric("max_error").value, report.metric("bias").value) == (0.5, 0.5)


def test_tables_in_memory_and_two_sheets_of_one_workbook(file):
    truth = pd.DataFrame({"id": [3.0, 1.0, 2.0], "actual": ["b", "a", "b"]})
    assert tm.evaluate({"id": [1, 2, 3], "pred": ["a", "a", "b"]}, truth_file=truth).matrix == MATRIX
    sheets = {name: [line.split(",") for line in text.split()] for name, text in (("M", MODEL), ("T", TRUTH))}
    name = file(xlsx(**sheets))
    assert tm.evaluate(name, sheet="M", truth_file=name, truth_sheet="T").matrix == MATRIX


def test_unmatched_ids_are_refused_or_counted_for_each_side(joined):
    model, truth = MODEL + "4,a\n5,a\n", TRUTH + "9,a\n"
    with refused("unmatched_ids", "2 rows have no truth", '"4", "5"', "1 row has no prediction", '"9"'):
        joined(model, truth)
    document = joined(model + ",a\n", truth, drop_missing=True).to_dict()
    assert (document["matrix"], document["rows"]) == (MATRIX, {"read": 7, "used": 3})
    assert document["left_out"] == {"no_truth": 2, "no_prediction": 1, "missing": 1}


@pytest.mark.parametrize(
    ("model", "truth", "code", "words"),
    [
        (MODEL + "2,b\n", TRUTH, "repeated_ids", '"2" is in row 3 and row 5'),
        (MODEL, TRUTH + "3,b\n1,a\n", "repeated_ids", 'truth.csv, column "id": 2 ids'),
        (MODEL, "id,actual\nx,a\n", "no_common_ids", '"x"'),
        (MODEL, "key,actual\n1,a\n", "no_id_column", "--id"),
    ],
)
def test_what_drop_missing_does_not_excuse(joined, model, truth, code, words):
    with refused(code, words):
        joined(model, truth, drop_missing=True)


def test_a_bad_value_is_placed_in_its_own_file(joined):
    with refused("empty_cell", "truth.csv, row 2,"):
        joined(MODEL, TRUTH.replace("3,b", "3,"))
    with refused("empty_cell", "in.csv, row 4,"):
        joined(MODEL.replace("3,b", "3,"), TRUTH)


def test_a_weight_may_come_with_the_truth(joined):
    assert joined(MODEL, "id,actual,w\n3,b,5\n1,a,2\n2,b,3\n", weight="w").matrix == [[2, 0], [3, 5]]


def test_options_that_need_a_truth_file_or_cannot_go_with_one(file):
    with refused("option_needs_truth_file"):
        tm.evaluate(file(MODEL), id="id")
    with refused("values_beside_truth_file"):
        tm.evaluate(file(MODEL), truth_file=file(TRUTH, "truth.csv"), predicted=["a", "a", "b"])
