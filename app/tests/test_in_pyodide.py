"""The library gives the same answers in Pyodide as it does here."""

import json
from pathlib import Path

import large_cases
from support import ROOT, close

from builder.parts import fetched
from builder.runtime import in_pyodide


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(part, (*path, key))
    else:
        yield path, value


def test_large_counts_do_not_overflow(tmp_path):
    parts, script = fetched(), Path(large_cases.__file__)
    in_pyodide(parts, "runs the cases", script, libraries=parts.libraries, source=ROOT / "src", answers=tmp_path)
    there = json.loads((tmp_path / "answers.json").read_text())
    assert there.pop("bytes in an index") == 4
    here = leaves(large_cases.answers())
    assert dict(leaves(there)) == {
        path: close(value, 1e-9) if isinstance(value, float) else value for path, value in here
    }
