"""The licences of everything in the app, as one text."""

import json
from collections.abc import Iterator
from pathlib import Path

from builder.parts import APP, ROOT, Parts


def licences(parts: Parts) -> str:
    return "\n\n".join(f"{'=' * 60}\n{title}\n{'=' * 60}\n\n{text.strip()}" for title, text in _sections(parts))


def _sections(parts: Parts) -> Iterator[tuple[str, str]]:
    yield "tallymark", _text(ROOT / "LICENSE")
    # Pyodide's package holds no licences, so the project keeps them. The first line of each file is its title.
    for path in sorted((APP / "licences").iterdir()):
        title, _, text = _text(path).partition("\n")
        yield title, text
    for folder in sorted(parts.libraries.glob("*.dist-info")):
        library = folder.stem.replace("-", " ")
        for path in sorted(path for path in (folder / "licenses").rglob("*") if path.is_file()):
            yield f"{library}: {path.relative_to(folder / 'licenses').as_posix()}", _text(path)
        for path in folder.glob("sboms/*.json"):
            yield f"{library}: the libraries compiled into it", _components(path)


def _components(bill_of_materials: Path) -> str:
    lines = []
    for part in json.loads(_text(bill_of_materials))["components"]:
        terms = ", ".join(each.get("expression") or each["license"]["id"] for each in part.get("licenses", ()))
        lines.append(f"{part['name']} {part['version']}: {terms}. {part.get('author', '')}".strip())
    return "\n".join(lines)


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")
