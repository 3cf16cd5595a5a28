import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLES

TALLYMARK = Path(sys.executable).with_name("tallymark")
IRIS = EXAMPLES / "iris.csv"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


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


def test_a_pipe_gets_utf8_whatever_the_locale():
    narrow = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "≈96,7%" in run("evaluate", IRIS, "--lang", "ru", env=narrow).stdout.decode()


@pytest.mark.parametrize("encoding", ["cp1251", "cp866"])
def test_the_encoding_that_the_user_chose_stands(encoding):
    text = run("evaluate", IRIS, "--lang", "ru", env={"PYTHONIOENCODING": encoding}).stdout.decode(encoding)
    assert ("Модель даёт верный ответ" in text, "~96,7%" in text, "\\" in text) == (True, True, False)


def test_json_in_a_pipe_reads_alike_in_any_code_page():
    done = run("evaluate", "--matrix", "1 2; 3 4", "--labels", "нет,да", "--json", env={"PYTHONIOENCODING": "cp866"})
    assert json.loads(done.stdout.decode("ascii"))["labels"] == ["нет", "да"]


@pytest.mark.parametrize(("limit", "status"), [("0.5", 0), ("1", 1)])
def test_a_closed_pipe_does_not_change_a_gates_status(limit, status):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [TALLYMARK, "gate", IRIS, "--point", "--require", f"accuracy>={limit}"]
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


@posix_only
@pytest.mark.parametrize("options", ["- <in.csv", "in.csv --memory 1MB"], ids=["python", "duckdb"])
def test_a_limit_on_the_size_of_files_gives_a_message(options, tmp_path):
    (tmp_path / "in.csv").write_text("y,score\n" + "".join(f"{row % 2},{row / 50_001}\n" for row in range(50_000)))
    script = f'ulimit -f 16; "$0" evaluate {options}'
    done = subprocess.run(["sh", "-c", script, TALLYMARK], capture_output=True, cwd=tmp_path, check=False)
    assert (done.returncode, len(done.stderr.splitlines()), b"ulimit" in done.stderr) == (2, 1, True)


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_traceback_and_no_temporary_file(name, tmp_path):
    number, pipes = getattr(signal, name), {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [TALLYMARK, "evaluate", "-"],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        **pipes,
    ) as process:
        while not any(tmp_path.glob("tallymark-*/*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.wait(), process.stderr.read(), list(tmp_path.iterdir())) == (128 + number, b"", [])


@posix_only
@pytest.mark.parametrize("module", ["click", "numpy", "duckdb"])
def test_ctrl_c_while_a_library_loads(module):
    script = f"""
import signal, sys
from tallymark.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, about: event == "import" and about[0] == "{module}" and signal.raise_signal(2))
main()"""
    done = subprocess.run([sys.executable, "-c", script, "evaluate", IRIS], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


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
