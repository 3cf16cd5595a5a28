"""Where the model goes wrong, and how it does against earlier data."""

from typing import Any

from tallymark.app.calls import Call
from tallymark.app.controls import Change, Controls, words
from tallymark.app.roles import as_list
from tallymark.app.situation import Situation
from tallymark.app.views.view import View
from tallymark.data.roles.names import is_id_name, names_subjects
from tallymark.output.html.markup import Content, tag
from tallymark.present.document import Text

_MOST_COLUMNS_OFFERED, _LISTED = 200, 25


class WeakPlaces(View):
    own_workbook = "rows"

    @property
    def applies(self) -> bool:
        result = self.situation.classification
        return bool(self.situation.previews) and (result is None or result.confusion is not None)

    def call(self) -> Call:
        unused = dict.fromkeys(("by", "bands", "every", "cost"))
        return self.situation.call.changed(
            "mistakes", **unused, show=shown_columns(self.situation) or None, top=_LISTED
        )

    def tools(self, answer: Any) -> Content:
        return shown_column_controls(self.situation, self.controls)


def shown_columns(situation: Situation) -> list[str]:
    """Until the user chooses, it is the first that seems to say whom or what a row is about."""
    if "shown" in situation.settings:
        return as_list(situation.settings["shown"])
    columns = situation.previews[0].columns
    return [each.name for each in columns if names_subjects(each.title) or is_id_name(each.title)][:1]


def shown_column_controls(situation: Situation, controls: Controls) -> Content:
    shown = shown_columns(situation)
    titles = {each.name: each.title or each.name for preview in situation.previews for each in preview.columns}
    items: list[tuple[Text, Change]] = [(words("mistakes.add_column"), {})]
    items += [(title, {"shown": [*shown, name]}) for name, title in titles.items() if name not in shown]
    removals = (
        controls.button(
            words("mistakes.hide", column=titles.get(name, name)),
            {"shown": [other for other in shown if other != name]},
            id=f"hide-{index}",
        )
        for index, name in enumerate(shown)
    )
    listed = controls.select("shown", words("mistakes.shown"), items[:_MOST_COLUMNS_OFFERED], 0)
    return tag("div", listed, removals, class_="row")


class Earlier(View):
    """It also serves where the data has no truth, and so no report."""

    own_workbook = "comparison"

    @property
    def applies(self) -> bool:
        return bool(self.situation.previews)

    def call(self) -> Call | None:
        file = self.settings.get("earlier_file")
        return None if file is None else self.situation.call.changed(reference=file)

    def tools(self, answer: Any) -> Content:
        controls = self.controls
        if "earlier_file" in self.settings:
            source = controls.button(words("compare.no_file"), {"earlier_file": None}, id="no-earlier")
        else:
            source = controls.file_button("earlier_file", words("earlier.file"), {})
        how = words("earlier.how" if self.situation.result else "earlier.without_truth")
        return [controls.note(how), tag("div", source, class_="row")]
