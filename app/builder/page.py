"""Fills app/index.html with everything that it needs, under a policy that lets it reach nothing else."""

import base64
import hashlib
import json
import tomllib
from collections.abc import Iterable, Mapping

from builder.examples import examples
from builder.licences import licences
from builder.modules import joined_modules
from builder.parts import APP, ROOT, Parts
from builder.runtime import Files, packed
from tallymark.core.text import LANGUAGES, Message
from tallymark.output.html import shell
from tallymark.output.html.markup import Html, joined, tag

# In megabytes. A table of this size takes about 700 MB in the browser, and a phone has little more to give.
LARGEST_FILE = 50
SPARE_ROWS = 2000
_STYLES = ("base.css", "controls.css", "start.css", "work.css")


def page(parts: Parts, archives: Mapping[str, Files]) -> str:
    script = joined_modules(APP / "scripts" / "main.js")
    built = {
        "words": {lang: _words(lang) for lang in LANGUAGES},
        "examples": examples(),
        "largestFile": LARGEST_FILE * 2**20,
        "spareRows": SPARE_ROWS,
        "worker": (APP / "scripts" / "worker.js").read_text(encoding="utf-8"),
        "lock": lock_without_packages(parts),
    }
    styles = [Html((APP / "styles" / name).read_text(encoding="utf-8")) for name in _STYLES]
    allowed = [script, *map(shell.script, shell.SCRIPTS)]
    slots = {
        "policy": tag("meta", http_equiv="Content-Security-Policy", content=_policy(allowed)),
        "styles": tag("style", shell.style(), styles),
        "without script": joined(tag("p", _words(lang)["needs_script"], class_="app", lang=lang) for lang in LANGUAGES),
        "licences": joined(licences(parts)),
        # An inline module that is `async` runs at once, without waiting for the archives after it.
        "scripts": _data("built", built)
        + tag("script", Html(script), type="module", async_="")
        + "".join(_data(f"archive-{name}", packed(files)) for name, files in archives.items()),
    }
    text = (APP / "index.html").read_text(encoding="utf-8")
    for name, content in slots.items():
        text = text.replace(f"<!-- {name} -->", content, 1)
    return text


def lock_without_packages(parts: Parts) -> dict[str, object]:
    """Pyodide wants a list of the packages that it may download, and gets an empty one."""
    lock = json.loads((parts.pyodide / "pyodide-lock.json").read_text(encoding="utf-8"))
    return {"info": lock["info"], "packages": {}}


def _policy(scripts: Iterable[str]) -> str:
    """Nothing may be fetched or sent, by the page or by its worker, and only these scripts run in the page."""
    hashes = (f"'sha256-{base64.b64encode(hashlib.sha256(each.encode()).digest()).decode()}'" for each in scripts)
    rules = {
        "default-src": "'none'",
        # The worker imports Pyodide from blob: addresses, and compiles WebAssembly.
        "script-src": f"{' '.join(hashes)} blob: 'wasm-unsafe-eval'",
        "worker-src": "data:",
        "style-src": "'unsafe-inline'",
        "img-src": "data:",
        "form-action": "'none'",
        "base-uri": "'none'",
    }
    return "; ".join(f"{name} {sources}" for name, sources in rules.items())


def _words(lang: str) -> dict[str, str]:
    path = ROOT / "src" / "tallymark" / "core" / "text" / "messages" / "app.toml"
    messages = tomllib.loads(path.read_text(encoding="utf-8"))
    words = {key: Message(f"app.shell.{key}", limit=LARGEST_FILE, rows=SPARE_ROWS) for key in messages["shell"]}
    for name, example in messages["example"].items():
        words |= {f"{name}.{part}": Message(f"app.example.{name}.{part}") for part in example}
    return {key: message.text(lang) for key, message in words.items()}


def _data(id: str, content: object) -> str:
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return tag("script", Html(text), type="application/json", id=id)
