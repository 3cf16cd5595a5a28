import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from tallymark.cli import run
from tallymark.data import Workspace

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ["TALLYMARK_LANG"] = "en"


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def command(capsys):
    """Runs the command in this process."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def file(tmp_path, monkeypatch):
    """Writes a file in a fresh current folder, and gives its name."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="in.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture(params=["duckdb", "python"])
def reader(request, monkeypatch):
    """Runs a test with DuckDB, and again as if there were none."""
    if request.param == "python":
        monkeypatch.setattr(Workspace, "has_duckdb", False)
        monkeypatch.setattr(Workspace, "connection", property(lambda _: pytest.fail("DuckDB was used")))
    return request.param


@pytest.fixture
def small_chunks(monkeypatch):
    """With `memory="1MB"`, even a short file then goes in chunks. Without it, the file is still read whole."""
    monkeypatch.setattr("tallymark.data.parts.of_files._BYTES_A_CELL", 10_000)
