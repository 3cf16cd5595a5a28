"""How far apart the segments are by a metric: the gap between the highest and the lowest, and their ratio."""

from tallymark.catalogue.definitions import FPR, RECALL, SELECTION_RATE
from tallymark.catalogue.kinds import Definition
from tallymark.stats.results import Interval
from tallymark.stats.unpaired import METHOD, Estimate, range_bounds, ratio_bounds
from tallymark.tasks.findings import Disparity, Standing
from tallymark.tasks.results import Evaluation

# Equal values of these are known as demographic parity, equal opportunity and predictive equality.
_OF_FAIRNESS = (SELECTION_RATE, RECALL, FPR)


def disparities_in(result: Evaluation) -> tuple[Disparity, ...]:
    measured = [metric for metric in _OF_FAIRNESS if metric.name in result.measured.overall]
    return tuple(filter(None, (disparity_of(result, metric) for metric in measured)))


def disparity_of(result: Evaluation, metric: Definition, index: int | None = None) -> Disparity | None:
    """`index` is the class that the metric belongs to. None unless two segments have a value."""
    values = {each.name: each.result.value(metric, index).finite for each in result.segments}
    standings = [Standing(name, value) for name, value in sorted(values.items()) if value is not None]
    if len(standings) < 2:
        return None
    lowest, *_, highest = sorted(standings, key=lambda standing: standing.value)
    of_gap = of_ratio = None
    if estimates := estimates_in_segments(result, metric, index):
        of_gap = of_ratio = next((each.interval for each in estimates if each.interval.bounds is None), None)
        if of_gap is None:
            tail, is_short = (1 - estimates[0].confidence) / 2, any(each.interval.falls_short for each in estimates)
            low, high = metric.bounds
            of_gap = Interval.of(*range_bounds(estimates, tail), (0, high - low), METHOD, 0).short_if(is_short)
            of_ratio = Interval.of(*ratio_bounds(estimates, tail), (0, 1), METHOD, 0).short_if(is_short)
    left_out = tuple(name for name, value in values.items() if value is None)
    return Disparity(metric, lowest, highest, of_gap, of_ratio if highest.value else None, left_out)


def estimates_in_segments(result: Evaluation, metric: Definition, index: int | None) -> list[Estimate]:
    return list(filter(None, (segment.result.estimate(metric, index) for segment in result.segments)))
