"""Joins the app's modules into one script, since a page that is opened as a file cannot import others.

Each keeps its own scope. Only `import { … } from "./name.js"` and `export` before a declaration are understood; any
other form is left as it is, and so fails at once in the browser.
"""

import re
from graphlib import TopologicalSorter
from pathlib import Path

_IMPORT = re.compile(r'(?m)^import (\{[^}]*\}) from "\./(\w+)\.js";$')
_EXPORT = re.compile(r"(?m)^export ((?:async )?(?:function|const|class) (\w+))")


def joined_modules(entry: Path) -> str:
    sources: dict[str, str] = {}
    imports: dict[str, list[str]] = {}
    waiting = [entry.stem]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = entry.with_stem(name).read_text(encoding="utf-8")
            imports[name] = [imported for _, imported in _IMPORT.findall(sources[name])]
            waiting += imports[name]
    return "".join(_in_own_scope(name, sources[name]) for name in TopologicalSorter(imports).static_order())


def _in_own_scope(name: str, source: str) -> str:
    exported = ", ".join(each for _, each in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(r"const \1 = module_\2;", source))
    return f"const module_{name} = (() => {{\n{body}return {{ {exported} }};\n}})();\n"
