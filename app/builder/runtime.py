"""Python, the libraries and tallymark itself, compiled and packed as the worker unpacks them."""

import base64
import gzip
import io
import re
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from builder.parts import HERE, ROOT, Parts, program, run

Files = Mapping[str, bytes]

# What the app never loads: servers, mail, debuggers and the like.
_UNUSED_STANDARD = re.compile(
    r"(_pyrepl|multiprocessing|unittest|wsgiref|xmlrpc|sqlite3|http|__phello__)/.*"
    r"|(pdb|bdb|pydoc|doctest|imaplib|smtplib|ftplib|poplib|mailbox|pickletools|optparse|_pyio|wave|trace)\.py"
)
_UNUSED_IN_LIBRARIES = re.compile(
    r".*/(tests|f2py|testing|include|_examples|_pyinstaller|__pycache__)/.*|.*\.(pyi|pxd|a|pc|ini)|.*_tests\..*\.so"
    r"|[^/]*\.(dist-info|data)/.*|tallymark/compat/.*"
)


def archives(parts: Parts) -> dict[str, Files]:
    """Python's own files are apart from the packages, so that it can start while those are being unpacked."""
    with zipfile.ZipFile(parts.pyodide / "python_stdlib.zip") as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not _UNUSED_STANDARD.fullmatch(name)]
        standard = _compiled_once(parts, "standard", {name: archive.read(name) for name in names})
    python = {
        name: (parts.pyodide / name).read_bytes() for name in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
    }
    libraries = _compiled_once(parts, "packages", _used(_files_in(parts.libraries)))
    own = {name: content for name, content in _files_in(ROOT / "src").items() if name.startswith("tallymark/")}
    return {
        "python": {**python, "python_stdlib.zip": _zipped(standard)},
        "packages": {**libraries, **_compiled(parts, _used(own))},
    }


def packed(files: Files) -> dict[str, object]:
    """The files end to end, compressed and written as text, with the size of each."""
    content = base64.b64encode(gzip.compress(b"".join(files.values()), mtime=0)).decode()
    return {"sizes": [[name, len(each)] for name, each in files.items()], "content": content}


def in_pyodide(parts: Parts, purpose: str, script: Path, **folders: Path) -> None:
    mounts = [f"{name}={folder}" for name, folder in folders.items()]
    run(purpose, program("node"), HERE / "pyodide.mjs", parts.pyodide, script, *mounts)


def _used(files: Files) -> Files:
    return {name: content for name, content in files.items() if not _UNUSED_IN_LIBRARIES.fullmatch(name)}


def _compiled_once(parts: Parts, name: str, files: Files) -> Files:
    kept = parts.folder / f"{name}.zip"
    if not kept.exists():
        print(f"Compiling {len(files)} files (once) ...", file=sys.stderr)
        kept.write_bytes(_zipped(_compiled(parts, files)))
    with zipfile.ZipFile(kept) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _compiled(parts: Parts, files: Files) -> Files:
    with tempfile.TemporaryDirectory() as given, tempfile.TemporaryDirectory() as compiled:
        for name, content in files.items():
            (path := Path(given, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        in_pyodide(parts, "compiles Python files", HERE / "in_pyodide.py", given=Path(given), compiled=Path(compiled))
        return _files_in(Path(compiled))


def _files_in(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _zipped(files: Files) -> bytes:
    """Uncompressed, as the browser unpacks the whole archive faster than Python would unpack each file."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, each in files.items():
            archive.writestr(zipfile.ZipInfo(name), each)
    return content.getvalue()
