"""Find one value in a result, by its metric and class."""

from typing import NamedTuple

from tallymark.catalogue.calibration import ECE
from tallymark.catalogue.cost import Cost
from tallymark.catalogue.definitions import FORECAST_METRICS, MEAN_AVERAGE_PRECISION, SET_METRICS, has_averages
from tallymark.catalogue.kinds import Definition, MatrixMetric, RegressionMetric
from tallymark.catalogue.measures.set_ranks import SetRanks
from tallymark.catalogue.results import Value
from tallymark.core.errors import OptionError
from tallymark.core.labels import spelling_of
from tallymark.core.text import Message
from tallymark.tasks.results import Classification, Evaluation, Labelled, Multilabel, Regression, Segment


class Found(NamedTuple):
    metric: Definition
    # None for an overall value, which for a metric of one class is the positive class's.
    class_index: int | None
    value: Value


def own_metric(result: Evaluation, metric: Definition) -> Definition:
    """The result's metric of that name. Its fbeta differs from the catalogue's where --beta was given."""
    if metric.name in result.definitions:
        return result.definitions[metric.name]
    if metric in SET_METRICS or metric is MEAN_AVERAGE_PRECISION or metric in FORECAST_METRICS:
        # These are known only to the task that has them, and the caller will say what they need.
        return metric
    if isinstance(metric, Cost):
        raise OptionError("cost_needs_prices")
    if metric is ECE:
        return metric
    raise OptionError("metric_not_measured", wording="metric_not_asked", name=metric.name)


def check_asked(result: Evaluation) -> None:
    """Refuse a metric that was asked for and that this input cannot give, either overall or for each class."""
    for name in result.asked:
        if name not in result.measured.by_class:
            find_value(result, result.metrics[name], None)


def class_of(result: Evaluation, metric: Definition, index: int | None) -> int | None:
    """The class that a value belongs to. Where none is named, a metric of one class is the positive one's."""
    if index is None and metric.is_of_one_class and isinstance(result, Classification):
        return result.classes.positive
    return index


def find_value(result: Evaluation, metric: Definition, label: object, option: str = "label=…") -> Found:
    """`option` is how the caller names a class. The metric that comes back is the result's own, with its β."""
    metric = own_metric(result, metric)
    name, measured = metric.name, result.measured
    is_positive = False
    if label is not None:
        labelled, index = find_class(result, label, option)
        if name in measured.by_class:
            return Found(metric, index, measured.by_class[name][index])
        is_positive = index == labelled.classes.positive and metric.group == "scores"
        if name in measured.overall and not is_positive:
            wording = "score_is_for_positive" if metric.is_of_one_class else None
            details = {"name": name, "label": labelled.classes.names[index], "positive": labelled.positive_label}
            raise OptionError("metric_has_no_class", None, wording, option=option, **details)
    if name in measured.overall:
        return Found(metric, None, measured.overall[name])
    if name in measured.by_class and isinstance(result, Labelled):
        wording = None if has_averages(metric) else "metric_without_average"
        raise OptionError("metric_needs_label", None, wording, name=name, labels=result.classes.names, option=option)
    available = [known for known in result.metrics if known in measured.overall]
    code = "metric_not_measured" if label is None or is_positive else "metric_has_no_class"
    needs = Message(f"errors.needs.{_needs(result, metric)}")
    raise OptionError(code, wording="metric_not_measured", name=name, needs=needs, available=available)


def _needs(result: Evaluation, metric: Definition) -> str:
    if isinstance(result, Multilabel) and metric.needs != "regression":
        return "scores_of_labels" if SetRanks.takes(metric) else "one_label"
    if isinstance(metric, MatrixMetric) and metric.of_invalid:
        return "invalid"
    if isinstance(metric, RegressionMetric) and metric.further and isinstance(result, Regression):
        return metric.further
    if metric.needs == "scores" and isinstance(result, Classification) and (result.scores or result.bands):
        return "positive"
    return metric.needs


def find_class(result: Evaluation, label: object, option: str = "label=…") -> tuple[Labelled, int]:
    if not isinstance(result, Labelled):
        raise OptionError("regression_has_no_classes", option=option)
    if (index := result.classes.find(spelling_of(label))) is None:
        raise OptionError("unknown_label", label=spelling_of(label), labels=result.classes.names)
    return result, index


def find_segment(result: Evaluation, name: object) -> Segment:
    """By its name, or by a tuple of its values."""
    values = tuple(spelling_of(value).strip() for value in (name if isinstance(name, tuple) else [name]))
    for segment in result.segments:
        if values in (segment.values, (segment.name,)):
            return segment
    raise OptionError("unknown_segment", name=str(name), segments=[segment.name for segment in result.segments])


def find_period(result: Evaluation, name: object) -> Segment:
    periods = {period.name: period for period in result.timeline.periods} if result.timeline else {}
    if str(name) not in periods:
        raise OptionError(
            "unknown_period", None, None if periods else "no_periods", name=str(name), periods=list(periods)
        )
    return periods[str(name)]
