"""A second model, from another column or another file, against the one in the report."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from tallymark.app.calls import Call
from tallymark.app.controls import Change, words
from tallymark.app.preview import ColumnPreview, Preview
from tallymark.app.roles import UNUSED, role_of
from tallymark.app.setting_controls import class_names
from tallymark.app.settings import MODEL_ROLES
from tallymark.app.situation import preview_of
from tallymark.app.views.view import View
from tallymark.core.errors import TallymarkError
from tallymark.data.roles.glances import key_of
from tallymark.data.roles.names import is_id_name, names_rows
from tallymark.output.html.markup import Content, Html, tag
from tallymark.present.document import Text


class Compare(View):
    @property
    def applies(self) -> bool:
        return bool(self.situation.previews)

    def call(self) -> Call | None:
        call, columns, rival = self.situation.call, self.situation.columns, self._rival
        if self._file is not None:
            call = replace(call, files=(*call.files, self._file)).changed(id=self.settings.get("id"))
            if "truth_file" not in self.settings and self._preview.column(columns["truth"]) is None:
                call = call.changed(truth_file=call.files[0], truth_sheet=self.settings.get("sheet"))
        call = call.changed("compare", truth=columns["truth"])
        if rival is None:
            # Probabilities of several classes have no one column to choose. Both files must name theirs alike.
            return call if self._file is not None and not self._own_roles else None
        # Fractions that are given as a prediction are read as a score, so a score can be set against classes.
        role = "score" if "score" in self._own_roles and not self._holds_classes(rival) else "predicted"
        own = columns[role if role in self._own_roles else self._own_roles[0]]
        return call.changed(**{**dict.fromkeys(MODEL_ROLES), role: [own, rival.name]})

    def tools(self, answer: Any) -> Content:
        controls = self.controls
        if self._file is None:
            source = controls.file_button("rival_file", words("compare.file"), {"rival_column": None})
        else:
            source = controls.button(
                words("compare.no_file"), {"rival_file": None, "rival_column": None}, id="no-rival"
            )
        try:
            columns = self._column_list()
        except TallymarkError:
            # The call has met the same error, and it is shown in place of the answer.
            columns = Html("")
        return [controls.note(words("compare.how")), tag("div", columns, source, class_="row")]

    def _column_list(self) -> Html:
        if not self._candidates:
            is_lacking = self._file is not None and self._own_roles
            return self.controls.note(words("compare.no_column", file=self._file)) if is_lacking else Html("")
        items: list[tuple[Text, Change]] = [(words("setting.not_chosen"), {"rival_column": None})]
        items += [(column.title or column.name, {"rival_column": column.name}) for column in self._candidates]
        label = words("compare.column") if self._file is None else words("compare.column_of_file", file=self._file)
        return self.controls.select("rival-column", label, items, [None, *self._candidates].index(self._rival))

    @property
    def _file(self) -> str | None:
        return self.settings.get("rival_file")

    @property
    def _own_roles(self) -> list[str]:
        return [role for role in ("predicted", "score") if role in self.situation.columns]

    @cached_property
    def _preview(self) -> Preview:
        return self.situation.previews[0] if self._file is None else preview_of(self._file, self.settings)

    @cached_property
    def _candidates(self) -> list[ColumnPreview]:
        """The columns that could hold a model's predictions of this truth."""
        situation, preview = self.situation, self._preview
        free_roles = (UNUSED,) if self._file is None else (UNUSED, "predicted", "score")
        result = situation.classification
        takes_numbers = result is None or result.classes.count == 2
        return [
            column
            for column in preview.columns
            if self._own_roles
            and role_of(situation, preview, column) in free_roles
            and not (names_rows(column.title) or is_id_name(column.title))
            and ((column.is_numeric and takes_numbers) or self._holds_classes(column))
        ]

    @property
    def _rival(self) -> ColumnPreview | None:
        by_name = {column.name: column for column in self._candidates}
        if self._file is None or "rival_column" in self.settings:
            return by_name.get(self.settings.get("rival_column", ""))
        # The user has said that the model is in this file, so a column is taken where only one can be meant.
        own = (self.situation.columns[role] for role in self._own_roles[::-1])
        alone = self._candidates[0] if len(self._candidates) == 1 else None
        return next((by_name[name] for name in own if name in by_name), alone)

    def _holds_classes(self, column: ColumnPreview) -> bool:
        classes = set(map(key_of, class_names(self.situation)))
        seen = column.values or column.cells
        return 2 * sum(key_of(value) in classes for value in seen) > len(seen)
