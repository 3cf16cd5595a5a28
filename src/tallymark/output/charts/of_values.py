"""The charts of a regression."""

from dataclasses import replace

import numpy as np

from tallymark.analysis import Regression
from tallymark.core.arrays import Floats
from tallymark.core.text import Message
from tallymark.output.charts.axes import Axis
from tallymark.output.charts.shapes import Chart, Charts, Series, words
from tallymark.present.units import with_unit

_WORST_ROWS = 10


def value_charts(result: Regression) -> Charts:
    truth, predicted = shown = result.scatter
    if not len(truth):
        return {}
    rows = result.reading.rows_used or 0
    dots = words("dots.some", shown=len(truth), rows=rows) if len(truth) < rows else words("dots.all")

    if len(truth) < rows and result.rows and result.rows.is_whole:
        # A sample would hide the very errors that the report tells its reader to watch.
        every = np.array([result.rows.truth, result.rows.model[0]], np.float64)
        with np.errstate(over="ignore"):
            worst = np.argsort(-np.abs(every[1] - every[0]))[:_WORST_ROWS]
        truth, predicted = shown = np.concatenate([shown, every[:, worst]], axis=1)
        dots = words("dots.some_and_worst", shown=len(result.scatter[0]), rows=rows, worst=_WORST_ROWS)

    def title(name: str) -> Message:
        return with_unit(result, words(f"axis.{name}"))

    def chart(name: str, x: Axis, y: Axis, across: Floats, up: Floats, perfect: Series) -> Chart:
        series = [Series(None, across.clip(x.low, x.high), up.clip(y.low, y.high), "dots"), perfect]
        caption = [words(f"{name}.caption"), dots]
        caption += [words("dots.log")] if x.is_log or y.is_log else []
        caption += [words("dots.trimmed")] if x.is_trimmed or y.is_trimmed else []
        return Chart(words(f"{name}.title"), caption, x, y, series)

    def against_truth() -> Chart:
        x = Axis.showing_bulk(title("truth"), shown)
        diagonal = Series.guide(words("perfect"), (x.low, x.low), (x.high, x.high))
        return chart("predicted", x, replace(x, title=title("predicted")), truth, predicted, diagonal)

    def residuals() -> Chart:
        with np.errstate(over="ignore"):
            errors = (predicted - truth).clip(-1e300, 1e300)
        x, y = Axis.showing_bulk(title("predicted"), predicted), Axis.showing_bulk(title("error"), [errors, -errors])
        return chart("residuals", x, y, predicted, errors, Series.guide(words("perfect"), (x.low, 0), (x.high, 0)))

    return {"predicted": against_truth, "residuals": residuals}
