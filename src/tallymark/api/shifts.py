"""The answer of `evaluate` for rows that have a reference and no truth yet."""

from typing import Any

from tallymark.analysis.reference import ShiftAlone
from tallymark.api.readable import Readable
from tallymark.data.files import Identity
from tallymark.output.files import Contents
from tallymark.output.json_report import reference_dict
from tallymark.output.tidy import Json, Tables, reference_tables
from tallymark.present.reference import shift_document


class Shift(Readable):
    """How far the predictions have shifted from the reference. It has no metrics, as there is no truth to judge by."""

    def __init__(
        self, found: ShiftAlone, title: str | None, lang: str, inputs: set[Identity], everything: bool
    ) -> None:
        super().__init__(found, shift_document(found, title, everything), lang, inputs)
        self._against = found.against

    def _findings(self, lang: str) -> dict[str, Any]:
        return {"metrics": {}, **reference_dict(self._against, lang)}

    def _tables(self, document: Json) -> Tables:
        return reference_tables(document)

    def _scalars(self, document: Json, everything: bool) -> Json:
        return {"psi": document["drift"]["psi"]}

    def _contents(self, lang: str) -> Contents:
        return {**super()._contents(lang), ".xlsx": lambda: self._workbook(lang)}

    def _workbook(self, lang: str) -> bytes:
        # XlsxWriter loads only for those who want a workbook.
        from tallymark.output.workbook.reference_sheet import shift_workbook

        return shift_workbook(self._against, self._notices, lang)
