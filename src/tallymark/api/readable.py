"""What the answers of the commands have in common: they print, display in a notebook, and save."""

import os
from abc import ABC, abstractmethod
from typing import Any

from tallymark.analysis import Evaluation
from tallymark.analysis.reference import ShiftAlone
from tallymark.core.errors import errors_in
from tallymark.core.options import checked_language
from tallymark.data.files import Identity
from tallymark.output.files import Contents, Streamed, write_outputs
from tallymark.output.frames import to_csv, to_frame
from tallymark.output.html.shell import fragment, page
from tallymark.output.json_report import input_dict, to_json, warnings_list
from tallymark.output.markdown import to_markdown
from tallymark.output.terminal import WIDTH, to_terminal
from tallymark.output.tidy import Json, Tables, for_tracker, listed
from tallymark.present.document import Document


class Tabular(ABC):
    """An answer that other tools can take: as a data frame, or as flat numbers."""

    _lang: str

    def to_frame(self, table: str | None = None, *, library: str = "pandas", lang: str | None = None) -> Any:
        """A tidy table, such as "metrics", "classes", "segments" or "periods"; by default the answer's main one.

        `library` is "pandas" or "polars", and is loaded only now.
        """
        with errors_in(lang or self._lang):
            document = self.to_dict(lang=lang)
            return to_frame(self._tables(document) | {"warnings": listed(document, "warnings")}, table, library)

    def scalars(self, *, all: bool = False) -> dict[str, float]:
        """Its numbers by name, for an experiment tracker. `all` adds those of each class, segment and period."""
        return for_tracker(self._scalars(self.to_dict(), all))

    @abstractmethod
    def to_dict(self, *, lang: str | None = None) -> dict[str, Any]: ...

    @abstractmethod
    def _tables(self, document: Json) -> Tables: ...

    @abstractmethod
    def _scalars(self, document: Json, everything: bool) -> Json: ...


class Readable(Tabular):
    """It holds only what it shows."""

    def __init__(self, result: Evaluation | ShiftAlone, document: Document, lang: str, inputs: set[Identity]) -> None:
        self._document = document
        self._about_input = input_dict(result)
        self._notices = result.notices
        self._lang = lang
        self._inputs = inputs

    def to_dict(self, *, lang: str | None = None) -> dict[str, Any]:
        """What `--json` prints."""
        lang = self._language(lang)
        return self._about_input | self._findings(lang) | {"warnings": warnings_list(self._notices, lang)}

    def to_text(self, *, lang: str | None = None, width: int = WIDTH, colour: bool = False) -> str:
        """What the command prints."""
        return to_terminal(self._document, self._language(lang), width, colour)

    def to_markdown(self, *, lang: str | None = None) -> str:
        return to_markdown(self._document, self._language(lang))

    def save(self, *paths: str | os.PathLike[str], lang: str | None = None) -> None:
        """Write files, in the formats of their extensions: each whole or not at all, and never over the input."""
        with errors_in(lang or self._lang):
            write_outputs([os.fspath(path) for path in paths], self._contents(self._language(lang)), self._inputs)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return fragment(self._document, self._lang)

    def _contents(self, lang: str) -> Contents:
        return {
            ".json": lambda: to_json(self.to_dict(lang=lang)),
            ".md": lambda: self.to_markdown(lang=lang),
            ".html": lambda: self._page(lang),
            ".csv": lambda: self._csv(lang),
        }

    def _csv(self, lang: str) -> Streamed:
        main, *_ = self._tables(self.to_dict(lang=lang)).values()
        return to_csv(list(main()))

    def _page(self, lang: str) -> str:
        return page(self._document, lang)

    def _language(self, lang: str | None) -> str:
        return checked_language(lang or self._lang)

    @abstractmethod
    def _findings(self, lang: str) -> dict[str, Any]: ...
