"""One call of the library. It is run, and shown as a command and as Python, so that the three cannot differ."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from tallymark.api import commands
from tallymark.cli.examples import as_typed, with_options


@dataclass(frozen=True)
class Call:
    command: str
    # The name of a file, or of one for each model. A typed matrix has none.
    files: tuple[str, ...]
    keywords: Mapping[str, Any]

    def changed(self, command: str | None = None, /, **keywords: Any) -> Self:
        """None takes a keyword away."""
        merged = {name: value for name, value in {**self.keywords, **keywords}.items() if value is not None}
        return replace(self, command=command or self.command, keywords=merged)

    def run(self) -> Any:
        return getattr(commands, self.command)(*self._data, **self.keywords)

    def in_python(self) -> str:
        arguments = [*map(repr, self._data), *(f"{name}={value!r}" for name, value in self.keywords.items())]
        return f"import tallymark as tm\nprint(tm.{self.command}({', '.join(arguments)}))"

    def as_command(self, platform: str) -> str:
        options = {"class" if name == "label" else name: value for name, value in self.keywords.items()}
        if isinstance(matrix := options.get("matrix"), list):
            options["matrix"] = "; ".join(" ".join(map(str, row)) for row in matrix)
        if "labels" in options:
            csv.writer(line := io.StringIO(), lineterminator="").writerow(options["labels"])
            options["labels"] = line.getvalue()
        # The command would take such a name for an option.
        files = [f"./{name}" if name.startswith("-") else name for name in self.files]
        return as_typed(with_options([self.command, *files], options), platform)

    @property
    def _data(self) -> list[object]:
        return [list(self.files)] if len(self.files) > 1 else list(self.files)
