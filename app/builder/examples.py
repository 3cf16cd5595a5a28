"""The examples of examples.toml, as a file in each language."""

import csv
import io
import tomllib
from typing import Any

from builder.parts import APP, ROOT
from tallymark.core.text import LANGUAGES


def examples() -> dict[str, dict[str, Any]]:
    listed = tomllib.loads((APP / "examples.toml").read_text(encoding="utf-8"))
    return {
        name: {"isWorkbook": example.get("workbook", False), **{lang: _in(lang, example) for lang in LANGUAGES}}
        for name, example in listed.items()
    }


def _in(lang: str, example: dict[str, Any]) -> dict[str, Any]:
    words, content = example[lang].get("words", {}), io.StringIO()
    with (ROOT / "examples" / example["file"]).open(encoding="utf-8", newline="") as file:
        rows = [[words.get(cell, cell) for cell in row] for row in csv.reader(file)]
    csv.writer(content, lineterminator="\n").writerows(rows)
    settings = {name: words.get(column, column) for name, column in example.get("settings", {}).items()}
    return {"name": example[lang]["name"], "content": content.getvalue(), "settings": settings}
