"""The app's speed in Chromium, against a bare Pyodide's start and against the command. Build the app first.

python3 run.py app
python3 run.py python benchmarks/in_browser.py
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import Run, agree, process
from playwright.sync_api import Browser, sync_playwright
from samples import scored

ROOT = Path(__file__).resolve().parents[1]
APP = ROOT / "dist" / "tallymark.html"
FULL_ROWS = 200_000
BARE = """<script type="module">
import { loadPyodide } from "./pyodide.mjs";
document.body.dataset.answer = (await loadPyodide()).runPython("1 + 1");
</script><body>"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
VALUES = "all => Object.fromEntries(all.map(each => [each.dataset.metric, Number(each.dataset.value)]))"


class Silent(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def bare_pyodide(folder: Path) -> Iterator[str]:
    """The address of Pyodide as its makers ship it. It cannot start from a file, so it is served on this machine."""
    sys.path.append(str(ROOT / "app"))
    from builder.parts import fetched

    shutil.copytree(fetched().pyodide, folder)
    (folder / "index.html").write_text(BARE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Silent, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def in_browser(browser: Browser, address: str, file: Path | None = None) -> Callable[[], Run]:
    """From opening the page to its answer. The file is chosen as soon as it can be, and nothing is cached."""

    def run() -> Run:
        with browser.new_context() as context:
            page = context.new_page()
            page.set_default_timeout(300_000)
            start = time.perf_counter()
            page.goto(address, wait_until="commit")
            if file:
                page.wait_for_selector("#examples button")
                page.set_input_files("#file", file)
            page.wait_for_function("() => document.querySelector('[data-metric], [data-answer]')")
            return Run(seconds=time.perf_counter() - start, values=page.eval_on_selector_all("[data-metric]", VALUES))

    return run


def write_rows(path: Path, rows: int) -> Path:
    (truth, score), regions = scored(rows), ["north", "south", "east", "west"]
    lines = (f"{row},{regions[row % 4]},{truth[row]:d},{score[row]:.6f}\n" for row in range(rows))
    path.write_text("id,region,actual,score\n" + "".join(lines))
    return path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=FULL_ROWS)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, bare_pyodide(Path(name, "bare")) as bare, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        large = write_rows(Path(name, "large.csv"), arguments.rows)
        contenders = {
            "bare": in_browser(browser, bare),
            "first": in_browser(browser, APP.as_uri(), ROOT / "examples" / "churn_synthetic.csv"),
            "large": in_browser(browser, APP.as_uri(), large),
            # The command writes the page too, as the app does.
            "command": process("-m", "tallymark", "evaluate", large, "--json", "-o", Path(name, "report.html")),
        }
        # In turns, so that a slow spell of the machine falls on all alike.
        rounds = [{key: run() for key, run in contenders.items()} for _ in range(arguments.repeats)]
    seconds = {key: statistics.median(each[key].seconds for each in rounds) for key in contenders}
    start, command = seconds["bare"], seconds["command"]
    print(f"A bare Pyodide starts in {start:.2f} s, and the command takes {command:.2f} s.\n")
    print("| from opening the app to | time | allowed | share of what is allowed |\n| --- | ---: | ---: | ---: |")
    limits = {"the first report": ("first", 2 * start), f"{arguments.rows:,} rows": ("large", start + 3 * command)}
    faults = []
    for work, (key, limit) in limits.items():
        print(f"| {work} | {seconds[key]:.2f} s | {limit:.2f} s | {seconds[key] / limit:.2f} |")
        if seconds[key] > limit and arguments.rows == FULL_ROWS:
            faults.append(f"{work}: {seconds[key]:.2f} s, over {limit:.2f} s")
    ours, theirs = rounds[0]["large"].values, rounds[0]["command"].values
    faults += [f"{name} differs from the command's" for name in theirs if not agree(ours[name], theirs[name], 1e-9)]
    print(*faults, sep="\n", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
