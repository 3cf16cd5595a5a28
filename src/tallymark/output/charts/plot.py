"""Charts drawn by Matplotlib, for slides."""

from typing import Any

import numpy as np

from tallymark.analysis import Classification, Evaluation
from tallymark.core.errors import OptionError
from tallymark.core.text import Message
from tallymark.output.charts import charts_of
from tallymark.output.charts.shapes import Chart
from tallymark.present.document import Matrix, in_words, number
from tallymark.present.matrix import widest_matrix

# Okabe and Ito's colours, which most colour-blind readers tell apart. The dashes tell the lines apart in grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
_DASHES = ("-", "--", ":", "-.", (0, (8, 2)))
_MOST_NUMBERED = 15
_OTHER_NAMES = {"pr": "precision_recall", "confusion_matrix": "matrix"}
# Without this, a label between dollar signs would be read as a formula.
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def plot(result: Evaluation, name: str, index: int | None, axes: Any, lang: str) -> Any:
    charts = charts_of(result, index)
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
        raise OptionError("unknown_chart", name=str(name), names=names)
    axes = _new_axes() if axes is None else axes
    if wanted == "matrix" and isinstance(result, Classification):
        _draw_matrix(widest_matrix(result), axes, lang)
    else:
        _draw_chart(charts[wanted](), axes, lang)
    return axes


def _new_axes() -> Any:
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(6, 4.5), layout="constrained")[1]


def _draw_chart(chart: Chart, axes: Any, lang: str) -> None:
    named = []
    for series in chart.series:
        colour, dashes = _COLOURS[series.colour], _DASHES[series.colour]
        style = {
            "guide": {"color": "0.5", "linestyle": "--", "linewidth": 1},
            "dots": {
                "color": colour,
                "linestyle": "",
                "marker": "o",
                "markersize": 4,
                "alpha": 0.5,
                "markeredgewidth": 0,
            },
        }.get(series.kind, {"color": colour, "linestyle": dashes})
        (line,) = axes.plot(series.x, series.y, clip_on=series.kind == "guide", **style)
        if series.kind == "area":
            axes.fill_between(series.x, series.y, color=colour, alpha=0.25, linewidth=0)
        if series.name is not None:
            named.append((line, in_words(series.name, lang)))
    for index in filter(None, map(chart.place_of, chart.marks)):
        if len(index) == 1:
            axes.axvline(index[0], color="black", linewidth=1)
        else:
            axes.plot(*index, "o", color="black")
    for side, axis in (("x", chart.x), ("y", chart.y)):
        getattr(axes, f"set_{side}ticks")(*zip(*axis.ticks(lang), strict=True))
        axes.set(**{f"{side}lim": (axis.low, axis.high), f"{side}label": axis.title.text(lang)})
    axes.set_title(chart.title.text(lang))
    axes.grid(alpha=0.3)
    if named:
        # The names go in afterwards, as a legend would leave out one that starts with an underscore.
        legend = axes.legend([line for line, _ in named], ["·"] * len(named))
        for text, (_, name) in zip(legend.get_texts(), named, strict=True):
            text.set(text=name, **_AS_TEXT)


def _draw_matrix(matrix: Matrix, axes: Any, lang: str) -> None:
    cells, names = np.array(matrix.cells), [in_words(label, lang) for label in matrix.labels]
    totals = cells.sum(axis=1, keepdims=True)
    shares = cells / np.where(totals > 0, totals, 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if sum(map(len, names)) > 30 else {}
    size = {"fontsize": "x-small"} if len(names) > _MOST_NUMBERED else {}
    axes.set_xticks(range(len(names)), names, **slant, **size, **_AS_TEXT)
    axes.set_yticks(range(len(names)), names, **size, **_AS_TEXT)
    if len(names) <= _MOST_NUMBERED:
        for (row, column), amount in np.ndenumerate(cells):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, number(amount).text(lang), ha="center", va="center", color=colour)
    words = {"title": "metrics.matrix.title", "xlabel": "report.predicted", "ylabel": "report.truth"}
    axes.set(**{part: Message(key).text(lang) for part, key in words.items()})
