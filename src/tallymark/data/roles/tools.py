"""Recognise the columns that a known tool wrote, by the table in `tools.toml`."""

import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from tallymark.data.roles.names import names_rows
from tallymark.data.tables.table import Table


@dataclass(frozen=True)
class Tool:
    """A row of the table, whose opening comment says what each field means."""

    name: str
    checked: str
    predicted: Sequence[str] = ()
    truth: Sequence[str] = ()
    score: Sequence[str] = ()
    confidence: Sequence[str] = ()
    probabilities: Sequence[str] = ()
    needs: Sequence[str] = ()
    ignores: Sequence[str] = ()
    yields: bool = False
    numbers_labels: bool = False
    series: str | None = None
    time: str | None = None
    origin: str | None = None
    lower: str | None = None
    upper: str | None = None


@dataclass(frozen=True)
class Layout:
    """One model's columns in a table, as a tool names them."""

    tool: Tool
    predicted: int
    truth: int | None
    score: int | None
    confidence: int | None
    # With {name} filled in.
    probabilities: Sequence[str]
    ignored: Collection[int]


@cache
def known_tools() -> list[Tool]:
    rows = tomllib.loads(Path(__file__).with_name("tools.toml").read_text(encoding="utf-8"))
    return [Tool(name, **row) for name, row in rows.items()]


def probability_templates() -> list[str]:
    """Those of any tool that can be recognised with no prediction to go by."""
    templates = (template for tool in known_tools() for template in tool.probabilities)
    return [template for template in dict.fromkeys(templates) if "{name}" not in template]


def columns_like(table: Table, template: str) -> dict[int, str]:
    """The indices of the columns that fit, each with what stands for the template's first gap."""
    matches = enumerate(_pattern(template).fullmatch(name.strip()) for name in table.names)
    return {index: match[1] if match.groups() else "" for index, match in matches if match}


def layouts_of(tool: Tool, table: Table, taken: Collection[int]) -> Iterator[Layout]:
    """One for each column that may be this tool's prediction."""

    def places(templates: Sequence[str], name: str) -> list[int]:
        return [index for each in templates for index in columns_like(table, each.replace("{name}", name))]

    fixed = [template for template in tool.needs if "{name}" not in template]
    if not all(columns_like(table, template) for template in fixed):
        return
    ignored = places(tool.ignores, "")
    others = {*taken, *ignored, *places([each for each in fixed if each not in tool.predicted], "")}
    for template in tool.predicted:
        for index, name in columns_like(table, template).items():
            if index in others or names_rows(table.names[index]):
                continue
            if all(places([needed], name) for needed in tool.needs):
                truth, score, confidence = (
                    next(iter(places(templates, name)), None) for templates in (tool.truth, tool.score, tool.confidence)
                )
                probabilities = [each.replace("{name}", name) for each in tool.probabilities]
                yield Layout(tool, index, truth, score, confidence, probabilities, ignored)


@lru_cache(maxsize=1 << 12)
def _pattern(template: str) -> re.Pattern[str]:
    return re.compile("(.+)".join(map(re.escape, re.split(r"\{name\}|\{label\}", template))), re.IGNORECASE)
