"""How far apart the segments are by a metric: the gap between the highest and the lowest, and their ratio."""

from tallymark.analysis.standings import is_small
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
    small = {each.name for each in result.segments if is_small(each.result, metric)}
    standings = [Standing(name, value, name in small) for name, value in sorted(values.items()) if value is not None]
    if len(standings) < 2:
        return None
    standings.sort(key=lambda standing: standing.value)
    lowest, highest, large = standings[0], standings[-1], [each for each in standings if not each.is_small]
    without_small = (large[0], large[-1]) if len(large) > 1 and (lowest.is_small or highest.is_small) else None
    of_gap = of_ratio = None
    if estimates := estimates_in_segments(result, metric, index):
        of_gap = of_ratio = next((each.interval for each in estimates if each.interval.bounds is None), None)
        if of_gap is None:
            tail, is_short = (1 - estimates[0].confidence) / 2, any(each.interval.falls_short for each in estimates)
            low, high = metric.bounds
            of_gap = Interval.of(*range_bounds(estimates, tail), (0, high - low), METHOD, 0).short_if(is_short)
            of_ratio = Interval.of(*ratio_bounds(estimates, tail), (0, 1), METHOD, 0).short_if(is_short)
    left_out = tuple(name for name, value in values.items() if value is None)
    return Disparity(metric, lowest, highest, of_gap, of_ratio if highest.value else None, left_out, without_small)


def estimates_in_segments(result: Evaluation, metric: Definition, index: int | None) -> list[Estimate]:
    return list(filter(None, (segment.result.estimate(metric, index) for segment in result.segments)))
