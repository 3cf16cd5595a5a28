"""A Parquet file."""

from tallymark.errors import FileError, TallymarkError
from tallymark.sources.files.duck import DuckTable
from tallymark.sources.files.request import Saved
from tallymark.text import Message

# Without the option, a folder called year=2024 would add a column, or overwrite the file's own.
_READ = "read_parquet($path, hive_partitioning = false)"
_FLOATS = ("FLOAT", "DOUBLE")


class ParquetFile(DuckTable):
    def __init__(self, saved: Saved) -> None:
        super().__init__(saved)
        self.account = saved.account("parquet")
        self.names = []
        names, types, *_ = self._run(lambda _: f"DESCRIBE SELECT * FROM {_READ}")
        self.names = names.tolist()
        self._types: list[str] = types.tolist()

    def row(self, position: int) -> Message:
        return Message("places.row", row=position + 1)

    def _source(self) -> str:
        return f"{_READ} AS file({', '.join(f'c{place}' for place in range(len(self.names)))})"

    def _text(self, place: int) -> str:
        cell = f"c{place}"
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
