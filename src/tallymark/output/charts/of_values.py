"""The charts of a regression."""

import numpy as np

from tallymark.analysis import Regression
from tallymark.output.charts.shapes import Axis, Chart, Charts, Series, words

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

    def against_truth() -> Chart:
        x, y = (Axis.spanning(words(f"axis.{name}"), shown) for name in ("truth", "predicted"))
        series = [
            Series(None, truth, predicted, "dots"),
            Series.guide(words("perfect"), (x.low, x.low), (x.high, x.high)),
        ]
        return Chart(words("predicted.title"), words("predicted.caption", dots=dots), x, y, series)

    def residuals() -> Chart:
        with np.errstate(over="ignore"):
            errors = (predicted - truth).clip(-1e300, 1e300)
        x, y = Axis.spanning(words("axis.predicted"), predicted), Axis.spanning(words("axis.error"), [errors, -errors])
        series = [Series(None, predicted, errors, "dots"), Series.guide(words("perfect"), (x.low, 0), (x.high, 0))]
        return Chart(words("residuals.title"), words("residuals.caption", dots=dots), x, y, series)

    return {"predicted": against_truth, "residuals": residuals}
