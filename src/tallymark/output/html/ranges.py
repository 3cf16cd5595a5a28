"""Intervals as bars beside their limits, over a labelled scale."""

import math
from collections.abc import Iterable

from tallymark.output.charts.axes import Axis
from tallymark.output.html.chart import DIGIT_WIDTH
from tallymark.output.html.markup import Html, said, tag
from tallymark.present.ranges import Range, RangeGroup

# The bars stretch with the page, and this is their width on a phone.
_NARROWEST = 270


def range_figures(groups: Iterable[RangeGroup], lang: str) -> list[Html]:
    figures = []
    for group in groups:
        if drawn := [each for each in group.ranges if each.value is not None and math.isfinite(each.value)]:
            figures.append(_figure(group._replace(ranges=drawn), lang))
    return figures


def _figure(group: RangeGroup, lang: str) -> Html:
    ends = [end for each in group.ranges for end in (each.limit, each.value, *(each.bounds or ()))]
    # With a margin, both sides of a limit show even where every bar is on one of them.
    tight = Axis.spanning(group.title, ends)
    margin = tight.step / 10
    limits = [each.limit + side * margin for each in group.ranges for side in (-1, 1)]
    axis = Axis.spanning(group.title, [*ends, *limits], group.in_percent)
    ticks = axis.ticks(lang, _NARROWEST / DIGIT_WIDTH)
    grid = [_upright(axis, value, "grid") for value, _ in ticks]
    rows = (
        tag("div", tag("span", said(each.name, lang)), _bar(each, axis, grid), tag("span", said(each.verdict, lang)))
        for each in group.ranges
    )
    scale = tag("svg", (tag("text", label, x=_place(axis, value), y=14) for value, label in ticks if label))
    return tag("figure", tag("h3", said(group.title, lang)), rows, tag("div", scale), class_="ranges")


def _bar(shown: Range, axis: Axis, grid: list[Html]) -> Html:
    assert shown.value is not None
    low, high = shown.bounds or (shown.value, shown.value)
    side = Html()
    if shown.wants_more is not None:
        start, stop = (shown.limit, axis.high) if shown.wants_more else (axis.low, shown.limit)
        side = tag("rect", x=_place(axis, start), width=_place(axis, axis.low + (stop - start)), height="100%")
    return tag(
        "svg",
        side,
        grid,
        _upright(axis, shown.limit, "mark"),
        tag("line", x1=_place(axis, low), x2=_place(axis, high), y1="50%", y2="50%", class_="line colour-0"),
        tag("circle", cx=_place(axis, shown.value), cy="50%", r=5),
        aria_hidden="true",
    )


def _upright(axis: Axis, value: float, style: str) -> Html:
    return tag("line", x1=_place(axis, value), x2=_place(axis, value), y2="100%", class_=style)


def _place(axis: Axis, value: float) -> str:
    return f"{axis.share(min(max(value, axis.low), axis.high)):.2%}"
