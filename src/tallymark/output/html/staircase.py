"""The ROC staircase in SVG, with the controls that play it move by move."""

import json

from tallymark.core.text import Message, numbers
from tallymark.output.html.markup import Html, said, tag
from tallymark.present.document import Staircase

_SIDE, _LARGEST_CELL, _MARGIN = 320, 48, 4


def staircase(drawing: Staircase, lang: str) -> Html:
    columns, rows = (int(drawing.width), int(drawing.height)) if drawing.countable else (1, 1)
    cell = min(_SIDE / max(columns, rows), _LARGEST_CELL) if drawing.countable else _SIDE
    width, height = columns * cell, rows * cell
    path = " ".join(f"{across * cell:.1f},{height - up * cell:.1f}" for across, up in drawing.corners)
    grid = "".join(f"M{column * cell:.1f} 0V{height:.1f}" for column in range(columns + 1))
    grid += "".join(f"M0 {row * cell:.1f}H{width:.1f}" for row in range(rows + 1))
    up = f"↑ {drawing.up.text(lang)}: {numbers.amount(drawing.height, lang)}"
    across = f"→ {drawing.across.text(lang)}: {numbers.amount(drawing.width, lang)}"
    picture = tag(
        "svg",
        tag("polygon", points=f"{path} {drawing.corners[-1][0] * cell:.1f},{height:.1f}"),
        tag("path", d=grid),
        tag("polyline", points=path),
        role="img",
        aria_label=f"{up}; {across}",
        width=round(width + 2 * _MARGIN),
        viewBox=f"-{_MARGIN} -{_MARGIN} {width + 2 * _MARGIN:.0f} {height + 2 * _MARGIN:.0f}",
    )
    player = _player(drawing, lang) if drawing.stages else ""
    return tag("figure", tag("div", up), picture, tag("div", across), player, class_="staircase")


def _player(drawing: Staircase, lang: str) -> Html:
    def words(key: str) -> str:
        return Message(f"page.player.{key}").text(lang)

    stages = [(corner, caption.text(lang)) for corner, caption in drawing.stages]
    last = len(stages) - 1
    return tag(
        "div",
        tag("button", words("play"), type="button", data_other=words("pause")),
        tag("button", "←", type="button", aria_label=words("back")),
        tag("input", type="range", min=0, max=last, value=last, aria_label=words("move")),
        tag("button", "→", type="button", aria_label=words("forward")),
        tag("p", said(drawing.stages[-1][1], lang), aria_live="polite"),
        class_="player needs-script",
        data_stages=json.dumps(stages, ensure_ascii=False),
    )
