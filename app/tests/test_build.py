"""The build: what the file holds, and what is said when it cannot be built."""

import shutil
import subprocess
import sys

import pytest
from support import ROOT

from builder import parts
from builder.modules import joined_modules


def test_it_can_be_mailed_and_has_the_licence_of_each_part(app):
    text = app.read_text(encoding="utf-8")
    assert app.stat().st_size < 25 * 10**6
    assert str(ROOT) not in text
    titles = [
        "Mozilla Public License",
        "PSF LICENSE",
        "Emscripten",
        "numpy 2",
        "python_calamine 0",
        "chardet 7",
        "xlsxwriter 3",
    ]
    assert [title for title in titles if title not in text.partition('id="licences"')[2].partition("</pre>")[0]] == []


def test_without_npm_it_says_so():
    outcome = subprocess.run(
        [sys.executable, "-m", "builder"], cwd=ROOT / "app", env={"PATH": ""}, capture_output=True, text=True
    )
    assert outcome.returncode == 1
    assert outcome.stderr.startswith("Building the app needs Node.js 18 or later with npm, and npm was not found.")


@pytest.mark.parametrize(("pins", "mark"), [("wheels.txt", "--hash=sha256:"), ("package-lock.json", '"sha512-')])
def test_a_part_with_another_hash_is_refused(tmp_path, monkeypatch, capfd, pins, mark):
    shutil.copytree(parts.HERE, here := tmp_path / "builder")
    before, _, after = (here / pins).read_text().rpartition(mark)
    (here / pins).write_text(f"{before}{mark}0000{after[4:]}")
    monkeypatch.setattr(parts, "HERE", here)
    monkeypatch.setattr(parts, "ROOT", tmp_path)
    with pytest.raises(parts.BuildError):
        parts.fetched()
    assert ("DO NOT MATCH THE HASHES" if "wheels" in pins else "EINTEGRITY") in capfd.readouterr().err


def test_joined_modules_keep_their_own_names(tmp_path):
    (tmp_path / "half.js").write_text("const by = 2;\nexport function half(x) { return x / by; }\n")
    (tmp_path / "main.js").write_text('import { half } from "./half.js";\nconst by = 10;\nconsole.log(half(by));\n')
    script = joined_modules(tmp_path / "main.js")
    assert subprocess.check_output([parts.program("node"), "-e", script], text=True) == "5\n"
