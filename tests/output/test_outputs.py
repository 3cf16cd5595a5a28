import json
import os
from pathlib import Path

import numpy as np
import pytest
from support import refused

import tallymark as tm

TABLE = "actual,score\nyes,0.9\nno,0.6\nno,0.1\n"


def test_the_json_format(file, command):
    document = command("evaluate", file(TABLE), "--json").json
    assert document == tm.evaluate("in.csv").to_dict()
    expected = {
        "format_version": 1,
        "task": "binary",
        "rows": {"read": 3, "used": 3},
        "labels": ["no", "yes"],
        "positive": "yes",
        "threshold": 0.5,
        "matrix": [[1, 1], [0, 1]],
        "cells": None,
        "inferred": ["positive", "score", "threshold", "truth"],
    }
    assert {key: document[key] for key in expected} == expected
    assert type(document["matrix"][0][0]) is int
    assert document["metrics"]["precision"] == {
        "value": 0.5,
        # Wilson's for 1 of 2: ½ ± z / (2·√(2 + z²)).
        "interval": pytest.approx([0.0945312, 0.9054688], abs=1e-7),
        "reason": None,
        "method": "wilson",
        "falls_short": False,
    }
    assert document["classes"]["no"]["recall"]["value"] == 0.5


def test_only_messages_depend_on_the_language():
    def without_words(part):
        if isinstance(part, dict):
            return {
                key: bool(value) if key in ("reason", "message") else without_words(value)
                for key, value in part.items()
            }
        return [without_words(item) for item in part] if isinstance(part, list) else part

    report = tm.from_matrix("5 0; 3 0")
    assert report.to_dict(lang="ru") != report.to_dict()
    assert without_words(report.to_dict(lang="ru")) == without_words(report.to_dict())


def test_past_2000_classes_the_cells_are_listed():
    labels = [f"c{number:04}" for number in range(2001)]
    document = tm.evaluate(truth=labels, predicted=np.roll(labels, 1), count=[3] * 2001).to_dict()
    assert document["matrix"] is None
    assert (len(document["cells"]), document["cells"][1]) == (2001, ["c0001", "c0000", 3])


def test_files_by_their_extension(file, command):
    outcome = command("evaluate", file(TABLE), "-o", "out.json", "-o", "out.MD", "--lang", "ru")
    assert "Полнота" in outcome.out
    assert json.loads(Path("out.json").read_text(encoding="utf-8"))["matrix"] == [[1, 1], [0, 1]]
    assert "| no | 1 | 1 | 2 |" in Path("out.MD").read_text(encoding="utf-8")


def test_an_input_is_never_overwritten_under_any_name(file, command):
    name = file(TABLE, "data.md")
    Path("link.json").symlink_to(name)
    os.link(name, "twin.md")
    for output in (name, "./data.md", "link.json", "twin.md"):
        assert "is the input" in command("evaluate", name, "-o", output).err
        with refused("output_is_input"):
            tm.evaluate(name).save(output)
    assert Path(name).read_text() == TABLE


@pytest.mark.parametrize(
    ("second", "code"),
    [("x.pdf", "unknown_extension"), ("no/x.md", "no_output_folder"), ("folder.md", "folder_for_file")],
)
def test_no_file_is_written_if_one_cannot_be(file, second, code):
    file("", "folder.md/inside")
    with refused(code):
        tm.from_matrix("1 0; 0 1").save("first.json", second)
    assert [path.name for path in Path().iterdir()] == ["folder.md"]


def test_a_full_disk_leaves_the_old_file_as_it_was(file, monkeypatch):
    def half_written(path, text, **_):
        path.write_bytes(text[:5].encode())
        raise OSError(28, "No space left on device")

    file("old", "out.md")
    monkeypatch.setattr(Path, "write_text", half_written)
    with refused("cannot_write", "out.md", "No space"):
        tm.from_matrix("1 0; 0 1").save("out.md")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.md": "old"}
