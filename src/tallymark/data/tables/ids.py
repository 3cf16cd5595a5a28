"""The ids of two tables, turned into numbers in DuckDB, so that millions of them never become Python strings."""

import glob
import json
from collections.abc import Callable, Sequence

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.data.tables.column import Column
from tallymark.data.tables.workspace import Workspace

NO_ID = -1
_BETWEEN_COLUMNS = 31
# A gap in a column makes pandas write 17 as 17.0, and it keeps a date as that day's midnight.
_PADDED = r"^(?:(-?[0-9]+)[.,]0{1,2}|([0-9]{4}-[0-9]{2}-[0-9]{2})[ T]00:00:00(?:\.0+)?)$"


class IdStore:
    """Ids are kept in the order in which they are added."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._parts: list[str] = []
        self._tables: list[str] = []
        self.size = 0

    def add(self, cells: Sequence[str], run: Callable[[Callable[[str], str]], object]) -> None:
        """`cells` is SQL for each id column as text. `run` executes a statement, given the SQL of its rows."""
        plain = [rf"nullif(regexp_replace(trim({cell}), '{_PADDED}', '\1\2'), '')" for cell in cells]
        name, whole = self._workspace.new_name(), f" || chr({_BETWEEN_COLUMNS}) || ".join(plain)
        run(lambda rows: f"CREATE TEMP TABLE {name} AS SELECT {whole} AS id FROM {rows}")
        self._tables.append(name)
        self._parts.append(f"SELECT id, rowid + {self.size} AS place FROM {name}")
        self.size += self._workspace.connection.execute(f"SELECT count(*) FROM {name}").fetchall()[0][0]

    def add_columns(self, columns: Sequence[Column]) -> None:
        path = self._workspace.new_path()
        cells = [np.array(column.coded.spellings, object)[column.coded.codes] for column in columns]
        with path.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in zip(*cells, strict=True))
        rows = "read_json_objects(?, format = 'newline_delimited', hive_partitioning = false)"
        self.add(
            [f"(json ->> {index})" for index in range(len(columns))],
            lambda statement: self._workspace.connection.execute(statement(rows), [glob.escape(str(path))]),
        )

    def codes(self) -> Integers:
        """For each row, the index at which its id first comes, or NO_ID."""
        firsts = "SELECT id, min(place) AS first FROM ids GROUP BY id"
        sql = f"{self._all()} SELECT place, first FROM ids JOIN ({firsts}) USING (id)"
        indices, found = self._workspace.connection.execute(sql).fetchnumpy().values()
        codes = np.full(self.size, NO_ID, np.int64)
        codes[np.asarray(indices, np.int64)] = found
        return codes

    def spellings(self, indices: Integers) -> list[str]:
        sql = f"{self._all()} SELECT id FROM ids WHERE list_contains(?::BIGINT[], place) ORDER BY place"
        found = self._workspace.connection.execute(sql, [indices.tolist()]).fetchall()
        return [_shown(text) for (text,) in found]

    def take_texts(self) -> list[str]:
        """Each row's id, or "" if it has none. The store is left empty."""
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


class IdsInHand(IdStore):
    """The ids of a bucket, which `take_texts` has made plain already, and which are few enough for Python."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._texts: list[str] = []

    def add_texts(self, texts: Sequence[str]) -> None:
        self._texts += texts
        self.size = len(self._texts)

    def codes(self) -> Integers:
        firsts = {"": NO_ID}
        return np.fromiter(map(firsts.setdefault, self._texts, range(self.size)), np.int64, self.size)

    def spellings(self, indices: Integers) -> list[str]:
        return [_shown(self._texts[index]) for index in indices.tolist()]


def _shown(text: str) -> str:
    return text.replace(chr(_BETWEEN_COLUMNS), " / ")
