"""An error or a warning as a question, with a button for each of its answers."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from tallymark.app.controls import Controls, words
from tallymark.app.roles import as_list
from tallymark.app.situation import Situation
from tallymark.core.errors import ColumnError, TallymarkError
from tallymark.core.options import CHOICES, CONFIDENCE
from tallymark.core.text import Choice, Message, Notice
from tallymark.output.html.markup import Html, joined, tag

_MOST_BUTTONS = 6


def question(error: TallymarkError, situation: Situation, controls: Controls) -> Html:
    is_in_table = isinstance(error, ColumnError) and bool(situation.previews) and situation.report is None
    heading = words("question.heading" if error.choices or (is_in_table and error.retry) else "question.problem")
    lines = error.message.text(controls.lang).split("\n")
    has_likeliest = error.choices[:1] == [error.retry]
    hint = words("question.or_in_table" if error.choices else "question.in_table")
    if error.code == "no_truth_column" and not error.choices and "truth_file" not in situation.settings:
        hint = words("question.or_truth_file")
    return tag(
        "section",
        tag("h2", controls.say(heading)),
        (tag("p", line) for line in lines if line.strip()),
        _answers(error.choices, situation, controls, has_likeliest, "answer"),
        controls.note(hint) if is_in_table else "",
        id="question",
        class_="question" if error.choices or is_in_table else "question is-problem",
        tabindex=-1,
        data_code=error.code,
    )


def doubts(notices: Sequence[Notice], situation: Situation, controls: Controls) -> Html:
    """The warnings that the user can settle. The report lists them too, among the others."""
    items = [
        tag(
            "div",
            tag("p", controls.say(notice.message)),
            _answers(notice.choices, situation, controls, False, f"doubt-{index}"),
            data_code=notice.code,
        )
        for index, notice in enumerate(notices)
        if notice.choices
    ]
    heading = tag("h2", controls.say(words("question.doubts")))
    return tag("section", heading, items, id="doubts", class_="question") if items else Html("")


def described(choice: Choice) -> Message:
    parts = list(_parts(choice)) or [words("choice.no_predicted")]
    return reduce(lambda first, second: words("choice.joined", first=first, second=second), parts)


def _answers(choices: Sequence[Choice], situation: Situation, controls: Controls, has_likeliest: bool, id: str) -> Html:
    if not choices:
        return Html("")
    labels = [described(_own_part(choice, choices, situation)) for choice in choices]
    items = list(zip(labels, map(situation.change, choices), strict=True))
    shown = len(items) if len(items) <= _MOST_BUTTONS else _MOST_BUTTONS - 2
    buttons = [
        controls.button(label, change, "primary" if has_likeliest and not index else None, id=f"{id}-{index}")
        for index, (label, change) in enumerate(items[:shown])
    ]
    if rest := items[shown:]:
        more = words("question.more")
        buttons.append(controls.dropdown(f"{id}-more", [(more, {}), *rest], 0, aria_label=more.text(controls.lang)))
    return tag("div", joined(buttons), class_="answers")


def _own_part(choice: Choice, choices: Sequence[Choice], situation: Situation) -> Choice:
    """An answer is named by what sets it apart from the other answers, and from what is already so."""
    if choice.get("no_header"):
        return {"no_header": True}
    if len(choices) > 1:
        return {name: value for name, value in choice.items() if any(each.get(name) != value for each in choices)}
    if isinstance(situation.error, ColumnError):
        return choice
    current = {**situation.columns, "positive": situation.positive}
    return {name: value for name, value in choice.items() if value is None or current.get(name) != value}


def _parts(choice: Choice) -> Iterator[Message]:
    for name, value in choice.items():
        if value is None:
            continue
        if len(CHOICES.get(name, ())) > 1 or (name, value) == ("score_of", CONFIDENCE):
            yield words(f"choice.{name}_{value}")
        elif name in ("where", "map"):
            yield words(f"choice.{name}", value=_pairs(name, value))
        else:
            yield words(f"choice.{name}", value=value)


def _pairs(name: str, pairs: Any) -> list[Message]:
    values: dict[str, list[str]] = {}
    for pair in as_list(pairs):
        left, _, right = pair.partition("=")
        values.setdefault(left, []).append(right)
    return [
        words(f"choice.{name}_pair" if left or name == "where" else "choice.map_empty", name=left, value=right)
        for left, right in values.items()
    ]
