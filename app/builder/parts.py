"""Fetches what the app is made of. npm and pip check every download against its pinned hash."""

import hashlib
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
APP, ROOT = HERE.parents[:2]
_PINS = ("package.json", "package-lock.json", "wheels.txt")
# The pinned release of Pyodide decides both of these.
_WHEELS_FOR = ("--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14")


class BuildError(Exception):
    """Its text tells the person who is building what to do."""


@dataclass(frozen=True)
class Parts:
    folder: Path

    @property
    def pyodide(self) -> Path:
        return self.folder / "node_modules" / "pyodide"

    @property
    def libraries(self) -> Path:
        """The wheels, unpacked."""
        return self.folder / "libraries"


def program(name: str) -> str:
    if (path := shutil.which(name)) is None:
        raise BuildError(
            f"Building the app needs Node.js 18 or later with npm, and {name} was not found. "
            "Install Node.js, which includes npm, and run this again."
        )
    return path


def run(purpose: str, *command: str | Path, folder: Path = ROOT) -> None:
    if subprocess.call(command, cwd=folder, stdin=subprocess.DEVNULL):
        raise BuildError(f"The app was not built: the step that {purpose} failed. Its own message is above.")


def fetched() -> Parts:
    """They are kept in build/, and fetched again only when a pin or the compiler's script changes."""
    npm = program("npm")
    digest = hashlib.sha256(b"".join((HERE / name).read_bytes() for name in (*_PINS, "in_pyodide.py")))
    parts = Parts(ROOT / "build" / f"app-{digest.hexdigest()[:12]}")
    if (stamp := parts.folder / "fetched").exists():
        return parts
    print("Fetching Pyodide and the libraries (once) ...", file=sys.stderr)
    shutil.rmtree(parts.folder, ignore_errors=True)
    parts.folder.mkdir(parents=True)
    for name in _PINS:
        shutil.copy(HERE / name, parts.folder)
    run("fetches Pyodide", npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", folder=parts.folder)
    download = ["download", "--quiet", "--no-deps", "--require-hashes", "--only-binary=:all:", *_WHEELS_FOR]
    run("fetches the libraries", sys.executable, "-m", "pip", *download, "-r", "wheels.txt", folder=parts.folder)
    for wheel in parts.folder.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(parts.libraries)
    stamp.touch()
    return parts
