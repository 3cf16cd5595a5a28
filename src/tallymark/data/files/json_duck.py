"""The records of a JSON file, parsed by DuckDB."""

from tallymark.core.errors import TallymarkError
from tallymark.data.files.json_file import JsonFile
from tallymark.data.files.request import Saved
from tallymark.data.files.text import SavedText
from tallymark.data.files.text_table import TextTable
from tallymark.data.tables.table import HEAD_ROWS


class DuckJson(JsonFile, TextTable):
    def __init__(self, saved: Saved, text: SavedText) -> None:
        super().__init__(saved, text)
        for index, path in enumerate(self._fields):
            self._parameters[f"field{index}"] = "".join(f"/{key.replace('~', '~0').replace('/', '~1')}" for key in path)

    def _first_records(self) -> list[str]:
        return list(self._select(["json::VARCHAR"], f"LIMIT {HEAD_ROWS}")[0].tolist())

    def _source(self) -> str:
        layout = "array" if self._is_list else "newline_delimited"
        return f"read_json_objects($path, format = '{layout}', compression = 'uncompressed', hive_partitioning = false)"

    def _text(self, index: int) -> str:
        return f"coalesce(json_extract_string(json, $field{index}), '')"

    def _failure(self, error: Exception) -> TallymarkError:
        return self._too_large() if "maximum_object_size" in str(error) else super()._failure(error)
