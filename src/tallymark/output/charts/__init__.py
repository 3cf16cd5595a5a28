"""Charts as data, for the page and for Matplotlib alike."""

from tallymark.analysis import Evaluation, Multilabel, Regression
from tallymark.output.charts.of_scores import score_charts
from tallymark.output.charts.of_values import value_charts
from tallymark.output.charts.shapes import Charts


def charts_of(result: Evaluation, index: int | None = None) -> Charts:
    """Those that the input allows, by name. `index` is the class to set against the rest."""
    if isinstance(result, Multilabel):
        return {}
    return value_charts(result) if isinstance(result, Regression) else score_charts(result, index)
