"""Answers the page's requests about the files in the current folder. Requests and answers are JSON."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tallymark.api.readable import Readable
from tallymark.api.report import Report
from tallymark.app.calls import Call
from tallymark.app.controls import Controls, words
from tallymark.app.data_card import data_card
from tallymark.app.questions import doubts, question
from tallymark.app.settings import Settings
from tallymark.app.situation import Situation, first_call
from tallymark.app.views import VIEWS, Earlier, View
from tallymark.core.errors import TallymarkError
from tallymark.core.text import plain_wording
from tallymark.output.html.markup import Content, Html, joined, tag


class Session:
    """It keeps the last report, so another view or language does not read the files again. New files need a new one."""

    def __init__(self) -> None:
        self._last: tuple[Call, Situation] | None = None

    def screen(self, request: str) -> str:
        """The HTML above the answer, the answer's own page if there is one, and the HTML below it."""
        asked = json.loads(request)
        situation, controls = self._situation(asked["settings"]), Controls(asked["lang"])
        with plain_wording():
            return json.dumps(_screen(situation, controls, asked["platform"]))

    def workbook(self, request: str) -> bytes | str:
        """The report's, or the open view's own. If the file cannot be made, this gives the reason."""
        asked = json.loads(request)
        situation = self._situation(asked["settings"])
        with plain_wording():
            try:
                if asked["settings"].get("saves_view"):
                    views, chosen = _views(situation, Controls(asked["lang"]))
                    call = views[chosen].call()
                    assert call
                    return _saved(call.run(), "xlsx", asked["lang"])
                if situation.report is None:
                    raise situation.error or AssertionError
                return _saved(situation.report, "xlsx", asked["lang"])
            except TallymarkError as error:
                return error.message.text(asked["lang"])

    def _situation(self, settings: Settings) -> Situation:
        call = first_call(settings)
        if self._last is None or self._last[0] != call:
            # The old report goes first, as two large ones may not fit in a browser's memory.
            self._last = None
            self._last = call, Situation.of(settings)
        return self._last[1].under(settings)


def _screen(situation: Situation, controls: Controls, platform: str) -> dict[str, Any]:
    views, chosen = _views(situation, controls)
    call, answer, refusal = None, None, Html("")
    try:
        call = views[chosen].call() if views else None
        answer = (
            None if call is None else situation.report if situation.report and call == situation.call else call.run()
        )
    except TallymarkError as error:
        refusal = question(error, situation, controls)
    page = None if answer is None else _saved(answer, "html", controls.lang).decode()
    above: list[Content] = [data_card(situation, controls)]
    if situation.result is not None:
        above.append(doubts(situation.result.notices, situation, controls))
    elif situation.error is not None and page is None:
        above.insert(0, question(situation.error, situation, controls))
    if situation.result is not None or page is not None:
        above.append(_bar(views, chosen, answer, controls))
    if views:
        above += [tag("div", views[chosen].tools(answer), id="tools"), refusal]
    below = _code(call.changed(lang=controls.lang), controls, platform) if call and page else ""
    return {"above": joined(above), "page": page, "below": below}


def _views(situation: Situation, controls: Controls) -> tuple[dict[str, View], str]:
    """Those that apply, and the name of the one that is open."""
    if situation.result is None:
        return ({"earlier": Earlier(situation, controls)} if situation.may_lack_truth else {}), "earlier"
    views = {name: view for name, kind in VIEWS.items() if (view := kind(situation, controls)).applies}
    return views, name if (name := situation.settings.get("view")) in views else "report"


def _bar(views: dict[str, View], chosen: str, answer: Any, controls: Controls) -> Html:
    tabs = (
        controls.button(
            words(f"view.{name}"), {"view": name}, id=f"view-{name}", aria_current=str(name == chosen).lower()
        )
        for name in views
    )
    # By what each saves, the key of its words.
    kinds = {} if answer is None else {"page": "page"}
    kinds |= (
        {"answer": str(views[chosen].own_workbook)} if views[chosen].has_workbook(answer) else {"workbook": "workbook"}
    )
    downloads = (
        tag("button", controls.say(words(f"save.{key}")), type="button", id=f"save-{kind}", data_save=kind)
        for kind, key in kinds.items()
    )
    nav = tag("nav", tabs, aria_label=words("view.views").text(controls.lang))
    return tag("div", nav, tag("div", downloads, class_="downloads"), id="bar")


def _code(call: Call, controls: Controls, platform: str) -> Html:
    def lines() -> Iterator[Html]:
        files = [*call.files, *(call.keywords.get(name) for name in ("truth_file", "reference", "matrix"))]
        if named := list(dict.fromkeys(name for name in files if isinstance(name, str))):
            yield controls.note(words("code.files", files=named))
        for kind, code in (("command", call.as_command(platform)), ("python", call.in_python())):
            yield tag("h3", controls.say(words(f"code.{kind}")))
            yield tag("pre", tag("code", code, id=f"code-{kind}"))

    return tag("details", tag("summary", controls.say(words("code.heading"))), lines(), id="code")


def _saved(answer: Report | Readable, extension: str, lang: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        answer.save(path := Path(folder, f"answer.{extension}"), lang=lang)
        return path.read_bytes()
