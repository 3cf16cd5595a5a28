"""The ids of two tables, turned into numbers in DuckDB, so that millions of them never become Python strings."""

import glob
import json
from collections.abc import Callable, Sequence

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.data.tables.ids import BETWEEN_COLUMNS, NO_ID, PADDED, IdStore, shown
from tallymark.data.tables.workspace import Workspace


class DuckIds(IdStore):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._parts: list[str] = []
        self._tables: list[str] = []

    def add_query(self, cells: Sequence[str], run: Callable[[Callable[[str], str]], object]) -> None:
        """`cells` is SQL for each id column as text. `run` executes a statement, given the SQL of its rows."""
        plain = [rf"nullif(regexp_replace(trim({cell}), '{PADDED}', '\1\2'), '')" for cell in cells]
        name, whole = self._workspace.new_name(), f" || chr({ord(BETWEEN_COLUMNS)}) || ".join(plain)
        run(lambda rows: f"CREATE TEMP TABLE {name} AS SELECT {whole} AS id FROM {rows}")
        self._tables.append(name)
        self._parts.append(f"SELECT id, rowid + {self.size} AS place FROM {name}")
        self.size += self._workspace.connection.execute(f"SELECT count(*) FROM {name}").fetchall()[0][0]

    def add_cells(self, columns: Sequence[list[str]]) -> None:
        path = self._workspace.new_path()
        with path.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in zip(*columns, strict=True))
        rows = "read_json_objects(?, format = 'newline_delimited', hive_partitioning = false)"
        self.add_query(
            [f"(json ->> {index})" for index in range(len(columns))],
            lambda statement: self._workspace.connection.execute(statement(rows), [glob.escape(str(path))]),
        )

    def codes(self) -> Integers:
        firsts = "SELECT id, min(place) AS first FROM ids GROUP BY id"
        sql = f"{self._all()} SELECT place, first FROM ids JOIN ({firsts}) USING (id)"
        indices, found = self._workspace.connection.execute(sql).fetchnumpy().values()
        codes = np.full(self.size, NO_ID, np.int64)
        codes[np.asarray(indices, np.int64)] = found
        return codes

    def spellings(self, indices: Integers) -> list[str]:
        sql = f"{self._all()} SELECT id FROM ids WHERE list_contains(?::BIGINT[], place) ORDER BY place"
        found = self._workspace.connection.execute(sql, [indices.tolist()]).fetchall()
        return [shown(text) for (text,) in found]

    def take_texts(self) -> list[str]:
        connection = self._workspace.connection
        (texts,) = (
            connection.execute(f"{self._all()} SELECT coalesce(id, '') FROM ids ORDER BY place").fetchnumpy().values()
        )
        for name in self._tables:
            connection.execute(f"DROP TABLE {name}")
        self._parts, self._tables, self.size = [], [], 0
        return list(texts.tolist())

    def _all(self) -> str:
        return f"WITH ids AS ({' UNION ALL '.join(self._parts)})"
