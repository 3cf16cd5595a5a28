"""Run a tool in this checkout's own environment, setting it up on first use. Needs only Python 3.11 or later.

python3 run.py tallymark evaluate examples/iris.csv
python3 run.py app
python3 run.py pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
# The extra of pyproject.toml that each tool needs.
EXTRAS = {
    "tallymark": "",
    "app": "",
    "pytest": "test",
    "ruff": "lint",
    "mypy": "lint",
    "lint-imports": "lint",
    "python": "benchmark",
}
# The tools that are modules of this project.
MODULES = {"tallymark": "tallymark", "app": "builder"}


def set_up(extra: str) -> int:
    stamp, wanted = ENVIRONMENT / f"installed-{extra}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return 0
    print("Installing into .venv (once) ...", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else "."]
    status = subprocess.call(install, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    make_path_ascii()
    if not status:
        stamp.write_bytes(wanted)
    return status


def make_path_ascii() -> None:
    """pip writes this folder's path in UTF-8, and Python up to 3.12.3 reads it back in the locale's code page.

    Under a path such as C:\\Users\\Иван the package is then not found. A relative path has no such letters.
    """
    for link in ENVIRONMENT.glob(f"{'Lib' if os.name == 'nt' else 'lib/*'}/site-packages/*tallymark.pth"):
        link.write_text(os.path.relpath(ROOT / "src", link.parent), encoding="ascii")


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets first
        sys.exit("tallymark needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in EXTRAS:
        sys.exit(f"{__doc__}\nThe tools: {', '.join(EXTRAS)}.")
    tool, *arguments = sys.argv[1:]
    # The launcher that pip writes holds this folder's path in UTF-8 too, which need not be the system's encoding.
    program = [PROGRAMS / "python", "-P", "-m", MODULES[tool]] if tool in MODULES else [PROGRAMS / tool]
    variables = {**os.environ, "PYTHONPATH": str(ROOT / "app")} if tool == "app" else None
    return set_up(EXTRAS[tool]) or subprocess.call([*program, *arguments], env=variables)


if __name__ == "__main__":
    sys.exit(main())
