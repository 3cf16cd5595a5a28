"""A chart in SVG. Its words stay text, and its colours come from the style."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tallymark.core.formula import Expr, Number
from tallymark.output.charts.shapes import Axis, Chart, Mark, Series
from tallymark.output.html.markup import Html, said, tag

_WIDTH, _HEIGHT, _TOP, _RIGHT, _BOTTOM = 360, 280, 10, 18, 42
_DIGIT_WIDTH, _TITLE_WIDTH = 7, 28
# Gives an expression its index among those that the page keeps up to date.
Bind = Callable[[Expr], int]


class _Scale(NamedTuple):
    axis: Axis
    start: float
    stop: float

    def __call__(self, values: object) -> np.ndarray:
        return np.asarray(self.start + np.subtract(values, self.axis.low) * self.slope).round(1)  # type: ignore[call-overload]

    @property
    def slope(self) -> float:
        return (self.stop - self.start) / (self.axis.high - self.axis.low)

    def of_expression(self, value: Expr) -> Expr:
        return Number.typed(self.start) + (value - Number.typed(self.axis.low)) * Number.typed(self.slope)


def figure(chart: Chart, lang: str, bind: Bind | None = None) -> Html:
    left = round(_TITLE_WIDTH + _DIGIT_WIDTH * max(len(label) for _, label in chart.y.ticks(lang)))
    x, y = _Scale(chart.x, left, _WIDTH - _RIGHT), _Scale(chart.y, _HEIGHT - _BOTTOM, _TOP)
    styles = [f"{series.kind} colour-{series.colour}" for series in chart.series]
    picture = tag(
        "svg",
        _axes(x, y, lang),
        (tag("path", d=_path(series, x, y), class_=style) for series, style in zip(chart.series, styles, strict=True)),
        (_mark(chart, mark, x, y, bind) for mark in chart.marks),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=f"{chart.title.text(lang)}. {chart.caption.text(lang)}",
    )
    legend = (
        tag("li", tag("svg", tag("path", d="M0 5H26", class_=style), viewBox="0 0 26 10"), said(series.name, lang))
        for series, style in zip(chart.series, styles, strict=True)
        if series.name is not None
    )
    caption = tag("figcaption", said(chart.caption, lang))
    return tag("figure", tag("h3", said(chart.title, lang)), picture, tag("ul", legend), caption, class_="chart")


def _axes(x: _Scale, y: _Scale, lang: str) -> Iterator[Html]:
    across, up = x.axis.ticks(lang), y.axis.ticks(lang)
    lines = [f"M{x(value)} {y.start}V{y.stop}" for value, _ in across]
    yield tag("path", d="".join(lines + [f"M{x.start} {y(value)}H{x.stop}" for value, _ in up]), class_="grid")
    is_crowded = sum(len(label) + 1 for _, label in across) * _DIGIT_WIDTH > x.stop - x.start
    for value, label in across[1::2] if is_crowded else across:
        yield tag("text", label, x=x(value), y=y.start + 16)
    for value, label in up:
        yield tag("text", label, x=x.start - 5, y=y(value) + 4, class_="end")
    yield tag("text", said(x.axis.title, lang), x=(x.start + x.stop) / 2, y=_HEIGHT - 6)
    yield tag("text", said(y.axis.title, lang), transform=f"translate(12 {(y.start + y.stop) / 2}) rotate(-90)")


def _path(series: Series, x: _Scale, y: _Scale) -> str:
    points = [f"{across:g} {up:g}" for across, up in zip(x(series.x).tolist(), y(series.y).tolist(), strict=True)]
    return (
        "".join(f"M{point}h0" for point in points)
        if series.kind == "dots"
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
    )
