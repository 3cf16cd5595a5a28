import pytest
from saving import xlsx
from support import close, refused

import tallymark as tm

pytestmark = pytest.mark.usefixtures("reader")


def test_files_of_any_format_and_style_are_one_data_set(file, command):
    names = [
        file("actual,score\nyes,0.75\n", "a.csv"),
        file("SCORE;extra;Actual\n50%;x;no\nИтого;;\n".encode("cp1251"), "b.csv"),
        file("actual,score\n", "empty.csv"),
        file(xlsx(Data=[["actual", "score"], ["no", 0.25]]), "c.xlsx"),
    ]
    document = command("evaluate", *names, "--json").json
    assert document["metrics"]["brier"]["value"] == close((0.25**2 + 0.5**2 + 0.25**2) / 3)
    assert (document["rows"], document["left_out"]) == ({"read": 4, "used": 3}, {"total": 1})
    assert [(entry["name"], entry["rows"]) for entry in document["files"]] == list(
        zip(names, [1, 2, 0, 1], strict=True)
    )


@pytest.mark.parametrize(
    ("second", "code", "words"),
    [
        ("Title\nactual,score\n1,0.5\n0,x\n", "not_a_number", "b.csv, row 4,"),
        ("actual,risk\n1,0.5\n", "column_not_in_every_file", 'b.csv has no column "score"'),
        ("факт,score\n1,0.5\n", "column_not_in_every_file", 'b.csv has no column "actual"'),
        ("actual,score,score\n1,0.5,0.5\n", "repeated_column", "b.csv"),
    ],
)
def test_a_fault_names_its_own_file(file, second, code, words):
    with refused(code, words):
        tm.evaluate([file("actual,score\n1,0.5\n", "a.csv"), file(second, "b.csv")])


def test_a_file_never_counts_twice(file):
    with refused("file_given_twice"):
        tm.evaluate([file("actual,pred\n1,1\n"), "./in.csv"])


def test_no_input_is_overwritten(file, command):
    first, second = (file('{"id": 1, "actual": 1, "pred": 1}', name) for name in ("a.json", "b.json"))
    for arguments in ([first, second], [first, "--truth-file", second], ["--matrix", second]):
        assert "will not be overwritten" in command("evaluate", *arguments, "-o", second).err
