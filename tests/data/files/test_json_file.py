import json

import pytest
from support import refused

import tallymark as tm

pytestmark = pytest.mark.usefixtures("reader")

RECORD = '{"actual": 1, "pred": 1}'


def test_nested_fields_odd_names_and_long_integers(file):
    records = [{"a/b~": 2**63 + number, "model": {"it's": 2**63}} for number in (0, 1)]
    report = tm.evaluate(file(json.dumps(records)), truth="a/b~", predicted="model.it's")
    assert (report.labels, report.matrix) == ([str(2**63), str(2**63 + 1)], [[1, 0], [1, 0]])


def test_true_and_false_are_classes(file):
    name = file('{"actual": true, "score": 0.75}\r\n\r\n{"score": 0.5, "actual": false}')
    assert tm.evaluate(name).metric("brier").value == (0.25**2 + 0.5**2) / 2


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (f'{RECORD}\n\n{{"actual": 1}}\n', "empty_cell", "row 3,"),
        (f'[{RECORD}, {{"actual": 1, "pred": null}}]', "empty_cell", "record 2,"),
        (f'{RECORD}\n{{"actual": 1, "pr', "broken_json", "row 2"),
        (f"[{RECORD},", "broken_json", "cut short"),
        ('{"actual": [1, 0], "pred": [1, 1]}', "json_not_records", "records"),
        ("[]", "empty_table", "empty"),
        ('{"actual": 1, "pred": 1, "pred": 0}', "two_could_be_predicted", "2 columns"),
    ],
)
def test_a_fault_is_named_for_what_it_is(file, content, code, words):
    with refused(code, words):
        tm.evaluate(file(content, "in.json"))
