"""A program that reads the JSON of a release finds the same keys, with values of the same types, in every later one."""

import json
import shlex

import pytest
from support import EXAMPLES, ROOT

from tallymark.cli.commands import build_commands

STORED = ROOT / "tests/stored/json"
COMMANDS = dict(line.split(": ", 1) for line in (STORED / "commands.txt").read_text(encoding="utf-8").splitlines())


def missing_from(found, stored, path=""):
    """Null may stand for any value, as it does wherever one is undefined."""
    if stored is None or found is None:
        return [path] if isinstance(stored, dict) else []
    if isinstance(stored, dict) and isinstance(found, dict):
        lost = []
        for key, value in stored.items():
            lost += missing_from(found[key], value, f"{path}/{key}") if key in found else [f"{path}/{key}"]
        return lost
    if isinstance(stored, list) and isinstance(found, list):
        return [each for pair in zip(found, stored, strict=False) for each in missing_from(*pair, f"{path}/…")]
    is_same_type = type(found) is type(stored) or {type(found), type(stored)} == {int, float}
    return [] if is_same_type else [path]


@pytest.mark.parametrize("name", COMMANDS)
def test_nothing_that_was_released_is_gone(file, command, name):
    arguments = [EXAMPLES / word if word.endswith(".csv") else word for word in shlex.split(COMMANDS[name])]
    stored = json.loads((STORED / f"{name}.json").read_text(encoding="utf-8"))
    assert missing_from(json.loads(command(*arguments, "--json").out), stored) == []


def test_a_lost_key_and_a_changed_type_are_noticed():
    assert sorted(missing_from({"a": [{"b": "1"}], "new": 0}, {"a": [{"b": 1, "c": None}]})) == ["/a/…/b", "/a/…/c"]


def test_every_command_has_its_json_stored():
    assert {line.split()[0] for line in COMMANDS.values()} == set(build_commands("en").commands)
