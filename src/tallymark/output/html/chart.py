"""A chart in SVG. Its words stay text, and its colours come from the style."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tallymark.core.formula import Expr, Number
from tallymark.output.charts.axes import Axis
from tallymark.output.charts.shapes import Chart, Mark, Series
from tallymark.output.html.markup import Html, said, tag

_WIDTH, _HEIGHT, _TOP, _RIGHT, _BOTTOM = 360, 280, 10, 8, 42
# Wide enough for the widest of the usual fonts.
DIGIT_WIDTH, _TITLE_WIDTH = 7.7, 27
# How a series is shown in the legend, unless it is by a line.
_KEYS = {"band": "M0 0H26V10H0", "points": "M13 5h0"}
# Gives an expression its index among those that the page keeps up to date.
Bind = Callable[[Expr], int]


class _Scale(NamedTuple):
    axis: Axis
    start: float
    stop: float

    def __call__(self, values: object) -> np.ndarray:
        return np.asarray(self.start + self.axis.share(values) * (self.stop - self.start)).round(1)

    def of_expression(self, value: Expr) -> Expr:
        assert not self.axis.is_log
        slope = (self.stop - self.start) / (self.axis.high - self.axis.low)
        return Number.typed(self.start) + (value - Number.typed(self.axis.low)) * Number.typed(slope)


def chart_grid(charts: Iterable[Chart], lang: str, bind: Bind | None = None) -> Html:
    return tag("div", (_figure(chart, lang, bind) for chart in charts), class_="charts")


def _figure(chart: Chart, lang: str, bind: Bind | None) -> Html:
    # The labels at the ends of the lower axis stick out by half their width.
    widest_up, widest_across = (max(len(label) for _, label in axis.ticks(lang)) for axis in (chart.y, chart.x))
    overhang = round(DIGIT_WIDTH * widest_across / 2)
    left = max(round(_TITLE_WIDTH + DIGIT_WIDTH * widest_up), overhang)
    x, y = _Scale(chart.x, left, _WIDTH - _RIGHT - overhang), _Scale(chart.y, _HEIGHT - _BOTTOM, _TOP)
    caption = " ".join(sentence.text(lang) for sentence in chart.caption)
    styles = [f"{series.kind} colour-{series.colour}" for series in chart.series]
    picture = tag(
        "svg",
        _axes(x, y, lang),
        (tag("path", d=_path(series, x, y), class_=style) for series, style in zip(chart.series, styles, strict=True)),
        (_mark(chart, mark, x, y, bind) for mark in chart.marks),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=f"{chart.title.text(lang)}. {caption}",
    )
    legend = (
        tag(
            "li",
            tag("svg", tag("path", d=_KEYS.get(series.kind, "M0 5H26"), class_=style), viewBox="0 0 26 10"),
            said(series.name, lang),
        )
        for series, style in zip(chart.series, styles, strict=True)
        if series.name is not None
    )
    title = tag("h3", said(chart.title, lang))
    return tag("figure", title, picture, tag("ul", legend), tag("figcaption", caption), class_="chart")


def _axes(x: _Scale, y: _Scale, lang: str) -> Iterator[Html]:
    across, up = x.axis.ticks(lang, (x.stop - x.start) / DIGIT_WIDTH), y.axis.ticks(lang)
    lines = [f"M{x(value)} {y.start}V{y.stop}" for value, _ in across]
    yield tag("path", d="".join(lines + [f"M{x.start} {y(value)}H{x.stop}" for value, _ in up]), class_="grid")
    for value, label in across:
        yield tag("text", label, x=x(value), y=y.start + 16)
    for value, label in up:
        yield tag("text", label, x=x.start - 5, y=y(value) + 4, class_="end")
    yield _title(x.axis, lang, _WIDTH, x=_WIDTH / 2, y=_HEIGHT - 6)
    yield _title(y.axis, lang, _HEIGHT, transform=f"translate(12 {_HEIGHT / 2}) rotate(-90)")


def _title(axis: Axis, lang: str, room: int, **place: object) -> Html:
    """One that is too long for the picture, as a long unit can make it, is set in smaller type."""
    text = axis.label.text(lang)
    scale = room / (len(text) * DIGIT_WIDTH)
    return tag("text", text, style=f"--scale:{scale:.2f}" if scale < 1 else None, **place)


def _path(series: Series, x: _Scale, y: _Scale) -> str:
    points = [f"{across:g} {up:g}" for across, up in zip(x(series.x).tolist(), y(series.y).tolist(), strict=True)]
    return (
        "".join(f"M{point}h0" for point in points)
        if series.kind in ("dots", "points")
        else "M" + " ".join(points)
        if points
        else ""
    )


def _mark(chart: Chart, mark: Mark, x: _Scale, y: _Scale, bind: Bind | None) -> Html:
    """A line or a dot at the origin, moved to its place."""
    index = chart.place_of(mark)
    shifts = [x.of_expression(mark.x), Number.typed(0) if mark.y is None else y.of_expression(mark.y)]
    return tag(
        "path",
        d=f"M0 {y.start}V{y.stop}" if mark.y is None else "M-5 0a5 5 0 0 0 10 0a5 5 0 0 0-10 0",
        class_="mark",
        transform=f"translate({x(index[0])} {0 if mark.y is None else y(index[1])})" if index else "scale(0)",
        data_place=" ".join(str(bind(shift)) for shift in shifts) if bind else None,
        data_span=f"{x.start} {x.stop}" if bind else None,
    )
