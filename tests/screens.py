"""A user of the app without a browser: it reads what Python writes, and uses the controls as the page's script does."""

import json
import re
from html import unescape
from xml.etree import ElementTree

from tallymark.app.session import Session

# What a person who has no terminal must never be shown.
OF_TERMINAL = re.compile(r"(?i)(?<![\w-])--[a-z]|tallymark [a-z]|terminal|терминал|command|команд|pip ")


def text_of(html):
    return unescape(re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^>]*>", " ", html))


class User:
    def __init__(self, lang="en", **settings):
        self.lang, self.settings, self._session = lang, {}, Session()
        self.change(settings)

    def change(self, values):
        self.settings = {name: value for name, value in (self.settings | values).items() if value is not None}
        request = {"settings": self.settings, "lang": self.lang, "platform": "linux"}
        screen = json.loads(self._session.screen(json.dumps(request)))
        self.above, self.page = screen["above"], screen["page"]
        self.root = ElementTree.fromstring(f"<root>{screen['above']}{screen['below']}</root>")
        assert OF_TERMINAL.findall(text_of(self.above + (self.page or ""))) == [], self.settings
        return self

    def find(self, id):
        return next((each for each in self.root.iter() if each.get("id") == id), None)

    def text(self, id):
        return "".join(self.find(id).itertext())

    @property
    def question(self):
        return None if (found := self.find("question")) is None else found.get("data-code")

    @property
    def answers(self):
        return [each.text for each in self.root.iter("button") if re.match("answer-|doubt-", each.get("id"))]

    @property
    def roles(self):
        """By each used column's name."""
        chosen = {
            head.find("span").text: self._chosen(head.find("select")) for head in self.root.iterfind(".//thead//th")
        }
        return {name: role for name, role in chosen.items() if role not in ("not used", "не нужен")}

    @property
    def values(self):
        pairs = re.findall(r'data-metric="([^"]*)" data-value="([^"]*)"', self.page)
        return {name: float(value) if value else None for name, value in pairs}

    def chosen(self, id):
        return self._chosen(self.find(id))

    def press(self, words):
        """A button, by its id or its text."""
        (button,) = (each for each in self.root.iter("button") if words in (each.get("id"), each.text))
        return self.change(json.loads(button.get("data-change")))

    def choose(self, id, words):
        (option,) = (each for each in self.find(id) if each.text == words)
        return self.change(json.loads(option.get("value")))

    def give_role(self, column, role):
        head = next(head for head in self.root.iterfind(".//thead//th") if head.find("span").text == column)
        return self.choose(head.find("select").get("id"), role)

    def type(self, **texts):
        names = {each.get("name") for each in self.root.iter("input")}
        assert texts.keys() <= names
        return self.change(texts)

    def add_file(self, setting, name):
        return self.change(json.loads(self.find(f"choose-{setting}").get("data-change")) | {setting: name})

    def every_change(self):
        """Those of all the buttons and lists on the screen, each control with its own."""
        buttons = [[each.get("data-change")] for each in self.root.iter("button") if each.get("data-change")]
        lists = [[option.get("value") for option in each] for each in self.root.iter("select")]
        return [list(map(json.loads, control)) for control in buttons + lists]

    def _chosen(self, select):
        return next(option.text for option in select if option.get("selected") is not None)
