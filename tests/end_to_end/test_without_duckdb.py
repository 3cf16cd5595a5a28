"""The package works where DuckDB, Matplotlib and Click cannot be imported, as in a browser."""

import subprocess
import sys

import openpyxl

SCRIPT = """
import sys

sys.modules.update(duckdb=None, matplotlib=None, click=None)
import tallymark as tm

report = tm.evaluate("old.csv", truth_file="truth.csv")
report.save("report.html", "report.xlsx")
print(report.matrix)
print(tm.evaluate("both.csv", memory="1MB").matrix)
print(tm.evaluate("both.jsonl").matrix)
print(tm.evaluate(tm.tally("both.csv")).matrix)
print([model["name"] for model in tm.compare(["old.csv", "new.csv"], truth_file="truth.csv").to_dict()["models"]])
"""


def test_files_are_read_joined_compared_and_saved(file, tmp_path):
    file("id,score\n1,0.9\n2,0.6\n3,0.1\n", "old.csv")
    file("id,score\n3,0.2\n2,0.3\n1,0.8\n", "new.csv")
    file("id;actual\n3;0\n1;1\n2;0\n", "truth.csv")
    file("actual,pred\n1,1\n0,1\n0,0\n", "both.csv")
    file('{"actual": 1, "pred": 1}\n{"actual": 0, "pred": 1}\n{"actual": 0, "pred": 0}\n', "both.jsonl")
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == [*["[[1, 1], [0, 1]]"] * 4, "['old.csv', 'new.csv']"], done.stderr
    assert "old.csv" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert openpyxl.load_workbook(tmp_path / "report.xlsx").sheetnames
