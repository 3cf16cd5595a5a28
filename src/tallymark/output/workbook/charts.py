"""Native charts. They point at cells, and so follow them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tallymark.catalogue.kinds import CountMetric, Definition
from tallymark.core.arrays import Floats
from tallymark.core.text import Message
from tallymark.output.charts.axes import BULK, Axis
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.sheets import Block, Sheet
from tallymark.output.workbook.styles import BLUE, GREY, ORANGE
from tallymark.present.document import Text, in_words

WIDTH, HEIGHT = 540, 340
# A row of the usual height has 20 pixels.
ROWS = HEIGHT // 20 + 1
_SHARES = {"min": 0, "max": 1, "major_unit": 0.2, "num_format": "0%"}
_GUIDE = {"line": {"color": "#8C8C8C", "width": 1, "dash_type": "dash"}, "marker": {"type": "none"}}
_MOST_CLASSES_IN_NARROW_CHART = 6


def stack(sheet: Sheet, row: int, column: int, makers: Sequence[Callable[[], Any]]) -> None:
    for index, make in enumerate(makers):
        sheet.page.insert_chart(row + index * ROWS, column, make())


def curve(
    book: Book, key: str, axes: Mapping[CountMetric, Block], point: Mapping[CountMetric, Block], chance: Block | None
) -> Any:
    across, up = axes
    chart = _chart(book, key, "scatter", (across.words("title"), _SHARES), (up.words("title"), _SHARES))
    line = {"line": {"color": BLUE, "width": 2}, "marker": {"type": "none"}}
    _add(book, chart, words("chart.every_threshold"), axes[across], axes[up], line)
    if chance:
        _add(book, chart, words("chart.chance"), chance, chance, _GUIDE)
    if point:
        _add(book, chart, words("chart.now"), point[across], point[up], _dots(ORANGE, 10))
    return chart


def shares_by_class(book: Book, names: Block, series: Mapping[Message, Block]) -> Any:
    is_wide = len(names.value) > _MOST_CLASSES_IN_NARROW_CHART
    chart = _chart(book, "classes", "column", (None, {"interval_unit": 1}), (None, _SHARES))
    for (name, values), colour in zip(series.items(), (BLUE, ORANGE), strict=True):
        _add(book, chart, name, names, values, {"fill": {"color": colour}, "gap": 70})
    chart.set_size({"width": WIDTH * (1 + is_wide), "height": HEIGHT})
    return chart


def predicted_against_truth(book: Book, truth: Block, predicted: Block, ends: Block) -> Any:
    # Axes that were chosen for the present values would hide other ones.
    key, scale = ("predicted", {}) if book.has_room else _scale_for(np.concatenate([truth.value, predicted.value]))
    look = {"label_position": "low", "num_format": "General"} | scale
    chart = _chart(book, key, "scatter", *((words(f"column.{side}"), look) for side in ("truth", "predicted")))
    _add(
        book,
        chart,
        words("chart.rows"),
        truth,
        predicted,
        _dots(BLUE, 5 if book.has_room else 6 if len(truth.value) < 200 else 3),
    )
    _add(book, chart, words("chart.exact"), ends, ends, _GUIDE)
    return chart


def _scale_for(values: Floats) -> tuple[str, dict[str, Any]]:
    """The chart's title and its axes. On plain ones, a few huge values would leave all the others in one corner."""
    axis = Axis.showing_bulk(words("column.truth"), values)
    if not (axis.is_log or axis.is_trimmed):
        return "predicted", {}
    if axis.is_log and values.min() > 0:
        least = 10.0 ** np.floor(np.log10(values.min()))
        return "predicted_log", {"log_base": 10, "min": least, "crossing": least}
    # Excel has no logarithm of 0, and no other axis that would keep every value in sight.
    bulk = Axis.spanning(axis.title, values).trimmed(values, np.quantile(values[values != 0], BULK))
    return "predicted_bulk", {"min": bulk.low, "max": bulk.high}


def error_bands(book: Book, middles: Block, amounts: Block) -> Any:
    chart = _chart(
        book,
        "errors",
        "column",
        (words("chart.error_axis"), {"num_font": {"size": 8}}),
        (words("column.amount"), {"min": 0}),
    )
    _add(book, chart, words("column.amount"), middles, amounts, {"fill": {"color": BLUE}, "gap": 10})
    chart.set_legend({"none": True})
    return chart


def over_time(book: Book, title: Message, metric: Definition, periods: Block, lines: Sequence[Block]) -> Any:
    """`lines` are the values and, if there are intervals, their two ends."""
    scale: dict[str, Any] = {"num_format": "0%" if metric.shown_as == "percent" else "General"}
    if np.isfinite(values := np.concatenate([line.value for line in lines])).any():
        axis = Axis.spanning(title, values)
        scale |= {"min": axis.low, "max": axis.high, "major_unit": axis.step}
    chart = _chart(book, title, "line", (None, {"label_position": "low"}), (None, scale))
    _add(book, chart, metric.words("short"), periods, lines[0], _dots(BLUE, 5) | {"line": {"color": BLUE, "width": 2}})
    for line in lines[1:]:
        _add(book, chart, Message("intervals.short_header"), periods, line, _GUIDE)
    chart.set_legend({"position": "bottom", "delete_series": [2]})
    return chart


def _chart(book: Book, key: str | Message, kind: str, *axes: tuple[Text | None, dict[str, Any]]) -> Any:
    chart = book.workbook.add_chart(
        {"type": kind} | ({"subtype": "straight_with_markers"} if kind == "scatter" else {})
    )
    heading = words(f"chart.{key}") if isinstance(key, str) else key
    chart.set_title({"name": heading.text(book.lang), "name_font": {"size": 12}})
    for set_axis, (name, scale) in zip((chart.set_x_axis, chart.set_y_axis), axes, strict=True):
        has_grid = kind == "scatter" or set_axis == chart.set_y_axis
        grid = {"major_gridlines": {"visible": has_grid, "line": {"color": "#E3E3E3"}}, "line": {"color": "#A6A6A6"}}
        title = {"name": in_words(name, book.lang), "name_font": {"bold": False, "color": GREY}} if name else {}
        set_axis(grid | title | scale)
    chart.set_legend({"position": "bottom"})
    chart.set_chartarea({"border": {"color": "#D9D9D9"}})
    chart.set_size({"width": WIDTH, "height": HEIGHT})
    return chart


def _add(book: Book, chart: Any, name: Message, across: Block, up: Block, look: Mapping[str, object]) -> None:
    categories, values = ([cells.sheet.page.name, *cells.corners] for cells in (across, up))
    chart.add_series({"name": name.text(book.lang), "categories": categories, "values": values, **look})


def _dots(colour: str, size: int) -> dict[str, object]:
    marker = {"type": "circle", "size": size, "fill": {"color": colour}, "border": {"color": colour}}
    return {"line": {"none": True, "color": colour}, "marker": marker}
