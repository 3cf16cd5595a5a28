"""Intervals as bars beside a limit, each on a scale of its own."""

import math
from collections.abc import Iterable

from tallymark.core.text import Message
from tallymark.output.html.blocks import Part
from tallymark.output.html.markup import Html, said, tag
from tallymark.present.document import Paragraph, Range, Text, TextTable

_WIDTH, _MARGIN = 320, 8


def range_parts(ranges: Iterable[Range], caption: Message, lang: str) -> list[Part]:
    rows: list[list[Text]] = [
        [each.name, _bar(each, each.value, lang), each.verdict]
        for each in ranges
        if each.value is not None and math.isfinite(each.value)
    ]
    return [TextTable(None, rows), Paragraph([caption], "note")] if rows else []


def _bar(shown: Range, value: float, lang: str) -> Html:
    numbers = [shown.limit, value, *(shown.bounds or (value, value))]
    reach = max(abs(number - shown.limit) for number in numbers) or 1
    middle, dot, low, high = (
        round(_WIDTH / 2 + (number - shown.limit) / reach * (_WIDTH / 2 - _MARGIN), 1) for number in numbers
    )
    side = "" if shown.wants_more is None else tag("rect", x=middle * shown.wants_more, width=middle, height=24)
    return tag(
        "svg",
        tag("title", said(shown.verdict, lang)),
        side,
        tag("path", d=f"M{middle} 0V24", class_="mark"),
        tag("path", d=f"M{low} 12H{high}", class_="line colour-0"),
        tag("circle", cx=dot, cy=12, r=5),
        viewBox=f"0 0 {_WIDTH} 24",
        role="img",
        class_="range",
    )
