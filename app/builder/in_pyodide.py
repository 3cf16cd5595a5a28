"""Compiles the sources in /given into /compiled, and copies the other files.

It runs in Pyodide, because compiled files suit only the release of Python that made them. Compiling them in the
browser would take longer than everything else in the app's start.
"""

import py_compile
import shutil
from pathlib import Path

GIVEN, COMPILED = Path("/given"), Path("/compiled")

for source in sorted(path for path in GIVEN.rglob("*") if path.is_file()):
    name = source.relative_to(GIVEN)
    target = COMPILED / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix == ".py":
        # Unlike the default, this mode writes no date, so two builds give the same bytes.
        mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(str(source), f"{target}c", str(name), doraise=True, invalidation_mode=mode)
    else:
        shutil.copyfile(source, target)
