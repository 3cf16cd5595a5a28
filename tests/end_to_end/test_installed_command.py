import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLES

TALLYMARK = Path(sys.executable).with_name("tallymark")
IRIS = EXAMPLES / "iris.csv"


def run(*arguments, env=(), **rest):
    return subprocess.run([TALLYMARK, *arguments], capture_output=True, env=os.environ | dict(env), check=False, **rest)


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
@pytest.mark.parametrize("content", [IRIS.read_bytes(), pd.read_csv(IRIS).to_parquet()], ids=["csv", "parquet"])
def test_a_pipe_is_read_and_leaves_no_file_behind(name, content, tmp_path):
    done = run("evaluate", name, "--json", input=content, env={"TMPDIR": str(tmp_path)})
    assert json.loads(done.stdout)["matrix"] == [[11, 0, 0], [0, 12, 1], [0, 0, 6]]
    assert (done.stderr, list(tmp_path.iterdir())) == (b"", [])


def test_bad_input_gives_status_2_and_no_traceback():
    done = run("evaluate", "-", input=b"actual,score\n1,0.5\n0,x\n")
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr.decode().startswith('Standard input, row 3, column "score": "x" is not a number.')


def test_a_file_on_standard_input_is_not_overwritten(tmp_path):
    (path := tmp_path / "data.md").write_bytes(IRIS.read_bytes())
    with path.open() as file:
        assert run("evaluate", "-", "-o", path, stdin=file).returncode == 2
    assert path.read_bytes() == IRIS.read_bytes()


def test_russian_survives_a_narrow_output_encoding():
    done = run("evaluate", IRIS, env={"TALLYMARK_LANG": "ru", "PYTHONIOENCODING": "cp1252"})
    assert "≈96,7%" in done.stdout.decode()


@pytest.mark.parametrize(
    ("arguments", "loads_duckdb"),
    [(["--help"], False), (["evaluate", "--matrix", "1 2; 3 4"], False), (["evaluate", IRIS], True)],
)
def test_heavy_libraries_load_only_when_needed(arguments, loads_duckdb):
    log = run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.decode()
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    heavy = {"duckdb", "matplotlib", "pandas", "polars", "pyarrow", "scipy", "sklearn"}
    assert loaded & heavy == ({"duckdb"} if loads_duckdb else set())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("redirection", ["--matrix '1 2; 3 4' >/dev/full", "- <&-"])
def test_a_full_or_closed_stream_gives_a_message(redirection):
    done = subprocess.run(["sh", "-c", f'"$0" evaluate {redirection}', TALLYMARK], capture_output=True, check=False)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
