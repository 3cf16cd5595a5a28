"""Charts drawn by Matplotlib, for slides."""

from dataclasses import replace
from typing import Any

import numpy as np

from tallymark.analysis import Classification, Evaluation
from tallymark.core.errors import OptionError
from tallymark.core.text import Message
from tallymark.output.charts import charts_of
from tallymark.output.charts.axes import Axis
from tallymark.output.charts.legend import AS_TEXT, Layer, draw_legend, layers_on, model_names
from tallymark.output.charts.of_periods import period_charts
from tallymark.output.charts.shapes import COLOURS, Chart, Series
from tallymark.present.document import Matrix, in_words, number
from tallymark.present.matrix import widest_matrix

# The dashes tell the lines apart in grey.
_DASHES = ("-", "--", ":", "-.", (0, (8, 2)))
_MOST_NUMBERED = 15
_CHARACTERS_IN_AN_INCH = 11
_OTHER_NAMES = {"pr": "precision_recall", "confusion_matrix": "matrix"}


def plot(result: Evaluation, name: str, index: int | None, axes: Any, lang: str) -> Any:
    charts = charts_of(result, index)
    if index is None and (over_time := period_charts(result)):
        charts |= {"periods": next(iter(over_time.values())), **over_time}
    names = ["matrix", *charts] if isinstance(result, Classification) and result.confusion else list(charts)
    if (wanted := _OTHER_NAMES.get(key := str(name).lower().replace("-", "_"), key)) not in names:
        if index is not None and isinstance(result, Classification):
            raise OptionError(
                "unknown_chart",
                wording="no_chart_for_class",
                name=str(name),
                label=result.classes.names[index],
                names=names,
            )
        raise OptionError("unknown_chart", None, None if names else "no_charts", name=str(name), names=names)
    axes = _new_axes() if axes is None else axes
    if wanted == "matrix" and isinstance(result, Classification):
        _draw_matrix(widest_matrix(result), axes, lang)
    else:
        _draw_chart(charts[wanted](), model_names(result, lang), axes, lang)
    return axes


def _new_axes() -> Any:
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(6, 4.5), layout="constrained")[1]


def _draw_chart(chart: Chart, models: list[str], axes: Any, lang: str) -> None:
    """Over whatever earlier calls have drawn, in the colours that they left."""
    earlier = layers_on(axes)
    x, y = (earlier[-1].x.joined(chart.x), earlier[-1].y.joined(chart.y)) if earlier else (chart.x, chart.y)
    layer, taken = Layer(models, x, y), sum(len(each.curves) for each in earlier)
    colours = set()
    for series in chart.series:
        line = _draw_series(replace(series, colour=taken + series.colour), axes)
        name = "" if series.name is None else in_words(series.name, lang)
        if series.kind in ("guide", "band"):
            layer.guides.append((line, name))
        elif series.colour not in colours:
            colours.add(series.colour)
            layer.curves.append((line, name))
    layer.attach()
    for place in filter(None, map(chart.place_of, chart.marks)):
        if len(place) == 1:
            axes.axvline(place[0], color="black", linewidth=1)
        else:
            axes.plot(*place, "o", color="black")
    _draw_axis(x, "x", axes, lang, axes.bbox.width / axes.figure.dpi * _CHARACTERS_IN_AN_INCH)
    _draw_axis(y, "y", axes, lang, np.inf)
    axes.set_title(chart.title.text(lang))
    axes.grid(visible=True, alpha=0.3)
    draw_legend(axes, lang)


def _draw_series(series: Series, axes: Any) -> Any:
    colour, dashes = COLOURS[series.colour % len(COLOURS)], _DASHES[series.colour % len(_DASHES)]
    style = {
        "guide": {"color": "0.5", "linestyle": "--", "linewidth": 1},
        "dots": {"color": colour, "linestyle": "", "marker": "o", "markersize": 4, "alpha": 0.5, "markeredgewidth": 0},
        "points": {"color": colour, "linestyle": "", "marker": "o", "markersize": 5},
    }.get(series.kind, {"color": colour, "linestyle": dashes})
    if series.kind == "band":
        return axes.fill(series.x, series.y, color=colour, alpha=0.18, linewidth=0)[0]
    (line,) = axes.plot(series.x, series.y, clip_on=series.kind == "guide", **style)
    if series.kind == "area":
        axes.fill_between(series.x, series.y, color=colour, alpha=0.25, linewidth=0)
    return line


def _draw_axis(axis: Axis, side: str, axes: Any, lang: str, room: float) -> None:
    if axis.is_log:
        getattr(axes, f"set_{side}scale")("asinh", linear_width=axis.linear_width)
        getattr(axes, f"set_{side}ticks")([], minor=True)
    getattr(axes, f"set_{side}ticks")(*zip(*axis.ticks(lang, room), strict=True))
    getattr(axes, f"set_{side}lim")(axis.low, axis.high)
    getattr(axes, f"set_{side}label")(axis.label.text(lang), **AS_TEXT)


def _draw_matrix(matrix: Matrix, axes: Any, lang: str) -> None:
    cells, names = np.array(matrix.cells), [in_words(label, lang) for label in matrix.labels]
    totals = cells.sum(axis=1, keepdims=True)
    shares = cells / np.where(totals > 0, totals, 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if sum(map(len, names)) > 30 else {}
    size = {"fontsize": "x-small"} if len(names) > _MOST_NUMBERED else {}
    axes.set_xticks(range(len(names)), names, **slant, **size, **AS_TEXT)
    axes.set_yticks(range(len(names)), names, **size, **AS_TEXT)
    if len(names) <= _MOST_NUMBERED:
        for (row, column), amount in np.ndenumerate(cells):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, number(amount).text(lang), ha="center", va="center", color=colour)
    words = {"title": "metrics.matrix.title", "xlabel": "report.predicted", "ylabel": "report.truth"}
    axes.set(**{part: Message(key).text(lang) for part, key in words.items()})
