"""A second model, from another column or another file, against the one in the report."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from tallymark.analysis.routes import of_periods
from tallymark.app.calls import Call
from tallymark.app.controls import words
from tallymark.app.preview import ColumnPreview, Preview
from tallymark.app.roles import UNUSED, role_of
from tallymark.app.setting_controls import class_names
from tallymark.app.settings import MODEL_ROLES, dependents_of
from tallymark.app.situation import preview_of
from tallymark.app.views.going_wrong import shown_column_controls, shown_columns
from tallymark.app.views.view import View
from tallymark.core.errors import TallymarkError
from tallymark.data.roles.glances import key_of
from tallymark.data.roles.names import is_id_name, names_rows
from tallymark.output.html.markup import Content, tag
from tallymark.present.document import Text

_THRESHOLDS = ("threshold", "rival_threshold")


class Compare(View):
    own_workbook = "changed"

    @property
    def applies(self) -> bool:
        return bool(self.situation.previews)

    def call(self) -> Call | None:
        if (call := self._comparison()) is None:
            return None
        call = call.changed(**dict.fromkeys(of_periods("series" in self.settings)))
        return call.changed(mistakes=True, show=shown_columns(self.situation) or None) if self._lists_rows else call

    def has_workbook(self, answer: Any) -> bool:
        return answer is not None and self._lists_rows

    @property
    def _lists_rows(self) -> bool:
        return bool(self.settings.get("lists_rows"))

    def _comparison(self) -> Call | None:
        call, columns, rival = self.situation.call, self.situation.columns, self._rival
        if self._file is not None:
            call = replace(call, files=(*call.files, self._file)).changed(id=self.settings.get("id"))
            if "truth_file" not in self.settings and self._preview.column(columns["truth"]) is None:
                call = call.changed(truth_file=call.files[0], truth_sheet=self.settings.get("sheet"))
        call = call.changed("compare", truth=columns["truth"])
        if rival is None:
            # Probabilities of several classes have no one column to choose. Both files must name theirs alike.
            return call if self._file is not None and not self._own_roles else None
        role, own = self._set_against(rival)
        call = call.changed(**{**dict.fromkeys(MODEL_ROLES), role: own if own == rival.name else [own, rival.name]})
        if not self._are_both_scores:
            return call
        # A threshold that suits the first model may be a poor one for the second, so it never serves for both.
        thresholds = [self.settings.get(name) for name in _THRESHOLDS]
        return call.changed(threshold=None, cost=None) if None in thresholds else call.changed(threshold=thresholds)

    def tools(self, answer: Any) -> Content:
        controls, others = self.controls, dependents_of("rival_file")
        if self._file is None:
            source = controls.file_button("rival_file", words("compare.file"), others)
        else:
            source = controls.button(words("compare.no_file"), {"rival_file": None, **others}, id="no-rival")
        try:
            columns, thresholds = self._column_list(), self._threshold_form()
        except TallymarkError:
            # The call has met the same error, and it is shown in place of the answer.
            columns, thresholds = "", ""
        rows: Content = ""
        if self._lists_rows:
            hide = controls.button(words("compare.no_rows"), {"lists_rows": None}, id="changed-rows")
            rows = [tag("div", hide, class_="row"), shown_column_controls(self.situation, controls)]
        elif answer is not None:
            rows = tag(
                "div", controls.button(words("compare.rows"), {"lists_rows": True}, id="changed-rows"), class_="row"
            )
        return [controls.note(words("compare.how")), tag("div", columns, source, class_="row"), thresholds, rows]

    def _column_list(self) -> Content:
        if not self._candidates:
            is_lacking = self._file is not None and self._own_roles
            return self.controls.note(words("compare.no_column", file=self._file)) if is_lacking else ""
        names: list[tuple[Text, str | None]] = [(words("setting.not_chosen"), None)]
        names += [(column.title or column.name, column.name) for column in self._candidates]
        items = [(text, self.situation.change({"rival_column": name})) for text, name in names]
        label = words("compare.column") if self._file is None else words("compare.column_of_file", file=self._file)
        return self.controls.select("rival-column", label, items, [None, *self._candidates].index(self._rival))

    def _threshold_form(self) -> Content:
        if not self._are_both_scores:
            return ""
        controls = self.controls
        fields = [
            controls.field(name, words(f"compare.{name}"), self.settings.get(name), "compare") for name in _THRESHOLDS
        ]
        return [controls.note(words("compare.thresholds")), controls.form("compare", fields, words("data.apply"))]

    @property
    def _are_both_scores(self) -> bool:
        return self._rival is not None and self._set_against(self._rival)[0] == "score"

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
            and not self._would_be_stacked(column)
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

    def _set_against(self, rival: ColumnPreview) -> tuple[str, str]:
        """The role of the two models' columns, and the first model's column."""
        # Fractions that are given as a prediction are read as a score, so a score can be set against classes.
        role = "score" if "score" in self._own_roles and not self._holds_classes(rival) else "predicted"
        return role, self.situation.columns[role if role in self._own_roles else self._own_roles[0]]

    def _would_be_stacked(self, rival: ColumnPreview) -> bool:
        """Two files that both have the two models' columns would be read as two parts of one table."""
        _, own = self._set_against(rival)
        is_in_both = self._preview.column(own) and self.situation.previews[0].column(rival.name)
        return self._file is not None and own != rival.name and bool(is_in_both)

    def _holds_classes(self, column: ColumnPreview) -> bool:
        classes = set(map(key_of, class_names(self.situation)))
        seen = column.values or column.cells
        return 2 * sum(key_of(value) in classes for value in seen) > len(seen)
