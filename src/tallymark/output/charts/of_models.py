"""The curves of several models on one chart."""

from tallymark.analysis.comparison import Standings
from tallymark.output.charts.of_scores import curve, overlaid
from tallymark.output.charts.shapes import COLOURS, Chart, words


def model_charts(standings: Standings) -> list[Chart]:
    """Of the models that have scores, from the best."""
    order = standings.lead.order if standings.lead else range(len(standings.names))
    scored = [(standings.names[index], sweep) for index in order if (sweep := standings.sweeps[index])]
    if len(scored) < 2:
        return []
    shown = scored[: len(COLOURS)]
    notes = [words("some_models", shown=len(shown), models=len(order))] if len(shown) < len(order) else []
    return [overlaid([curve(name, *model) for model in shown], notes) for name in ("roc", "precision_recall")]
