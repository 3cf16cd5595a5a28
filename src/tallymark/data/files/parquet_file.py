"""A Parquet file."""

from pathlib import Path
from urllib.parse import unquote

from tallymark.core.errors import FileError, TallymarkError
from tallymark.core.text import Message
from tallymark.data.files.duck import DuckTable
from tallymark.data.files.request import Saved
from tallymark.data.roles.names import folded
from tallymark.data.roles.stacking import may_part_samples

# Without the option, a folder called year=2024 would add a column, or overwrite the file's own.
_READ = "read_parquet($path, hive_partitioning = false)"
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_FLOATS = ("FLOAT", "DOUBLE")


class ParquetFile(DuckTable):
    def __init__(self, saved: Saved) -> None:
        super().__init__(saved)
        self.account = saved.account("parquet")
        self.names, self._stored = [], 0
        _, types, *_ = self._run(lambda _: f"DESCRIBE SELECT * FROM {_READ}")
        self.names = self._stored_names()
        self._types: list[str] = types.tolist()
        self._stored = len(self.names)
        # Engines keep a column that parts the files in their folders' names alone, as in day=2026-01-31/.
        for name, is_pair, value in (folder.partition("=") for folder in Path(saved.name).parent.parts):
            is_wanted = folded(name) in saved.request.named or may_part_samples(name)
            if is_pair and is_wanted and folded(name) not in map(folded, self.names):
                self._parameters[f"folder{len(self.names)}"] = "" if value == _NO_VALUE else unquote(value)
                self.names.append(name)
                self._types.append("VARCHAR")

    def _stored_names(self) -> list[str]:
        """From the file's own schema: DuckDB renames one of two columns whose names differ only in letter case."""
        names, children = self._run(lambda _: "SELECT name, coalesce(num_children, 0) FROM parquet_schema($path)")
        # The schema is a tree, listed depth first from its root.
        columns, nested = [], 0
        for name, count in zip(names[1:].tolist(), children[1:].tolist(), strict=True):
            if nested:
                nested -= 1
            else:
                columns.append(name)
            nested += count
        return columns

    def estimated_rows(self) -> int:
        return self.ready_for_pieces()

    def ready_for_pieces(self) -> int:
        if self._seekable is None:
            self._seekable = self._path, int(self._select(["count(*)"])[0][0])
        return self._seekable[1]

    def row(self, position: int) -> Message:
        return Message("places.row", row=self.first_position + position + 1)

    def _source(self) -> str:
        return self._named(_READ)

    def _named(self, rows: str) -> str:
        return f"{rows} AS file({', '.join(f'c{place}' for place in range(self._stored))})"

    def _text(self, place: int) -> str:
        cell = f"c{place}" if place < self._stored else f"$folder{place}"
        if self._types[place] == "BOOLEAN":
            return f"CASE {cell} WHEN true THEN 'True' WHEN false THEN 'False' ELSE '' END"
        if self._types[place] == "BLOB":
            return f"coalesce(try(decode({cell})), {cell}::VARCHAR, '')"
        if self._types[place] in _FLOATS:
            # Not by isnan: DuckDB would answer that from the file's statistics, which leave NaN out.
            return f"coalesce(replace(replace({cell}::VARCHAR, '-nan', ''), 'nan', ''), '')"
        return f"coalesce({cell}::VARCHAR, '')"

    def _stored_number(self, place: int) -> str | None:
        kind = self._types[place]
        if kind in _FLOATS:
            return f"coalesce(c{place}, 'nan'::{kind})"
        if kind == "BOOLEAN" or kind.endswith(("INT", "INTEGER")):
            return f"coalesce(c{place}::DOUBLE, 'nan'::DOUBLE)"
        if kind.startswith("DECIMAL"):
            # Through text: the direct cast can miss the nearest float.
            return f"coalesce(c{place}::VARCHAR::DOUBLE, 'nan'::DOUBLE)"
        return None

    def _failure(self, error: Exception) -> TallymarkError:
        return FileError("broken_parquet", file=self.title)
