"""Find one value in a result, by its metric and class."""

from typing import NamedTuple

from tallymark.analysis.results import Classification, Evaluation, Segment
from tallymark.catalogue.definitions import CATALOGUE
from tallymark.catalogue.kinds import Average, Definition, MatrixMetric, RankingMetric
from tallymark.catalogue.results import Value
from tallymark.core.errors import OptionError
from tallymark.core.labels import spelling_of
from tallymark.core.text import Message


class Found(NamedTuple):
    metric: Definition
    # None for an overall value, which for a metric of one class is the positive class's.
    place: int | None
    value: Value


def find_value(result: Evaluation, metric: Definition, label: object, option: str = "label=…") -> Found:
    """`option` is how the caller names a class."""
    name, measured = metric.name, result.measured
    is_positive = False
    if label is not None:
        result, place = find_class(result, label, option)
        if name in measured.by_class:
            return Found(metric, place, measured.by_class[name][place])
        is_positive = place == result.classes.positive and metric.group == "scores"
        if name in measured.overall and not is_positive:
            wording = "score_is_for_positive" if isinstance(metric, RankingMetric) else None
            details = {"name": name, "label": result.classes.names[place], "positive": result.positive_label}
            raise OptionError("metric_has_no_class", None, wording, option=option, **details)
    if name in measured.overall:
        return Found(metric, None, measured.overall[name])
    if name in measured.by_class and isinstance(result, Classification):
        raise OptionError("metric_needs_label", name=name, labels=result.classes.names, option=option)
    available = [known for known in CATALOGUE if known in measured.overall]
    code = "metric_not_measured" if label is None or is_positive else "metric_has_no_class"
    needs = Message(f"errors.needs.{_needs(result, metric)}")
    raise OptionError(code, wording="metric_not_measured", name=name, needs=needs, available=available)


def _needs(result: Evaluation, metric: Definition) -> str:
    if isinstance(metric, MatrixMetric) and metric.of_invalid:
        return "invalid"
    if metric.group in ("scores", "probabilities", "regression"):
        has_scores = isinstance(result, Classification) and result.scores
        return "positive" if metric.group == "scores" and has_scores else metric.group
    return "probabilities" if isinstance(metric, Average) and isinstance(metric.base, RankingMetric) else "labels"


def find_class(result: Evaluation, label: object, option: str = "label=…") -> tuple[Classification, int]:
    if not isinstance(result, Classification):
        raise OptionError("regression_has_no_classes", option=option)
    if (place := result.classes.find(spelling_of(label))) is None:
        raise OptionError("unknown_label", label=spelling_of(label), labels=result.classes.names)
    return result, place


def find_segment(result: Evaluation, name: object) -> Segment:
    """By its name, or by a tuple of its values."""
    values = tuple(spelling_of(value).strip() for value in (name if isinstance(name, tuple) else [name]))
    for segment in result.segments:
        if values in (segment.values, (segment.name,)):
            return segment
    raise OptionError("unknown_segment", name=str(name), segments=[segment.name for segment in result.segments])
