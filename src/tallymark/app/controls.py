"""Buttons, lists and forms. Each carries its change to the settings, which the page's script makes when it is used."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tallymark.core.text import Message
from tallymark.output.html.markup import Content, Html, said, tag
from tallymark.present.document import Text

Change = Mapping[str, Any]


def words(key: str, /, **details: object) -> Message:
    return Message(f"app.{key}", **details)


@dataclass(frozen=True)
class Controls:
    """Each control has an id, by which it gets the focus back when the screen is written anew."""

    lang: str

    def say(self, text: Text) -> Html:
        return said(text, self.lang)

    def note(self, text: Text) -> Html:
        return tag("p", self.say(text), class_="hint")

    def button(self, text: Text, change: Change, kind: str | None = None, **attributes: object) -> Html:
        return tag("button", self.say(text), type="button", data_change=_json(change), class_=kind, **attributes)

    def dropdown(self, id: str, items: Sequence[tuple[Text, Change]], chosen: int, **attributes: object) -> Html:
        options = (
            tag("option", self.say(text), value=_json(change), selected="" if index == chosen else None)
            for index, (text, change) in enumerate(items)
        )
        return tag("select", options, id=id, **attributes)

    def select(self, id: str, label: Text, items: Sequence[tuple[Text, Change]], chosen: int) -> Html:
        return self._labelled(label, self.dropdown(id, items, chosen))

    def field(self, name: str, label: Text, value: object, place: str) -> Html:
        """What is typed becomes the setting `name`. `place` tells apart two fields for one setting."""
        box = tag("input", type="text", id=f"{place}-{name}", name=name, value=value, autocomplete="off")
        return self._labelled(label, box)

    def form(self, id: str, fields: Content, submit: Text, kind: str | None = None) -> Html:
        return tag("form", fields, tag("button", self.say(submit), id=f"{id}-submit", class_=kind), class_="row")

    def file_button(self, name: str, text: Text, change: Change) -> Html:
        """The name of the chosen file becomes the setting `name`, after `change`."""
        box = tag("input", type="file", id=f"choose-{name}", name=name, data_change=_json(change))
        return tag("label", self.say(text), box, class_="button")

    def _labelled(self, label: Text, control: Html) -> Html:
        return tag("label", tag("span", self.say(label)), control, class_="field")


def _json(change: Change) -> str:
    return json.dumps(change, ensure_ascii=False, separators=(",", ":"))
