"""With DuckDB or without, an awkward file gives the same report or the same refusal."""

import json

import pytest

import tallymark as tm
from tallymark.data import Workspace
from tallymark.data.tables.table import HEAD_ROWS

# Past the first rows, a cell can overturn what they suggested.
LATE = "".join(f"{row % 7}.5;{row % 31}.25\n" for row in range(HEAD_ROWS + 5))
CELLS = [
    "",
    "NA",
    "inf",
    "1_0",
    "+-1",
    "١",
    "1,5",
    "1.234",
    "1 234.5",
    "85%",
    "\xa07",
    ' "7"',
    '"7"  ',
    '"7"x',
    '  "7"',
]
CELLS += ['"7', ' "7']
LINES = [
    " ",
    ";",
    "---;---",
    "1;2;",
    "1;2;3",
    "1",
    '""',
    "\ufeffActual ;PRED",
    "Total;9",
    "Source: the survey",
    "1;2\0",
]
VALUES = ["1.50", "1E5", "1e-5", "1.5e-7", "1e20", "1e21", "-0", "NaN", "true", "null", '"\\u0000"', '"\\ud800"', "01"]
VALUES += ["1" * 30, '[0.50, "я"]', '{"type": 1, "values": [1e-5]}', '"a", "actual": "b"']


@pytest.fixture
def agree(file, monkeypatch):
    def outcome(name, options):
        try:
            return tm.evaluate(name, intervals=False, **options).to_dict()
        except tm.TallymarkError as error:
            return error.code, str(error)

    def call(content, **options):
        name = file(content)
        by_duckdb = outcome(name, options)
        monkeypatch.setattr(Workspace, "has_duckdb", False)
        assert outcome(name, options) == by_duckdb

    return call


@pytest.mark.parametrize("line", [*LINES, *(f"3.5;{cell}" for cell in CELLS)], ids=ascii)
@pytest.mark.parametrize("below", ["", "1.5;2.5\n"], ids=["last", "inside"])
def test_a_late_line(agree, line, below):
    agree(f"actual;pred\n{LATE}{line}\n{below}")


@pytest.mark.parametrize("form", ["{:,.2f}", "{:.1%}", "({:.1f})", "{:.0f} kg", "${:,.0f}"])
def test_a_long_column_of_typed_numbers(agree, form):
    cells = [form.format(row * 1.37) for row in range(HEAD_ROWS + 5)]
    agree("actual\tpred\n" + "".join(f"{cell}\t{other}\n" for cell, other in zip(cells, sorted(cells), strict=True)))


@pytest.mark.parametrize("value", VALUES, ids=ascii)
def test_a_late_json_value_is_spelled_alike(agree, value):
    usual = json.dumps({"actual": "a", "pred": "a"}) + "\n"
    agree(usual * HEAD_ROWS + f'{{"actual": {value}, "pred": "a"}}\n', task="classification")
