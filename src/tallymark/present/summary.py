"""The report on an evaluation: its conclusion, the metrics beside those with no model, and the warnings."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from tallymark.analysis import Classification, Evaluation, Labelled, Multilabel, Regression
from tallymark.analysis.lookup import class_of
from tallymark.catalogue.cost import COST, Cost
from tallymark.catalogue.definitions import BIAS, LOG_LOSS, R2, TOP_2_ACCURACY
from tallymark.catalogue.kinds import Average, Definition, TruthAverage
from tallymark.core.text import Message, Notice
from tallymark.present.calibration import calibration_blocks
from tallymark.present.classes import (
    asked_metrics,
    class_and_rest,
    class_blocks,
    f_score_of,
    matrix_blocks,
    shown_value,
)
from tallymark.present.conclusion import (
    conclusion,
    without_repeats,
)
from tallymark.present.document import Block, Document, Paragraph, Text, TextTable
from tallymark.present.forecasts import forecast_blocks, no_model_title
from tallymark.present.frame import framed
from tallymark.present.intervals import interval_header, methods_note, shown_interval, withheld_note
from tallymark.present.periods import period_blocks
from tallymark.present.reference import reference_blocks
from tallymark.present.segments import segment_blocks
from tallymark.present.sets import USUAL_METRICS, mistake_lists
from tallymark.present.units import metric_title, quantity
from tallymark.stats.results import Interval
from tallymark.tasks.multilabel.warnings import set_in_words
from tallymark.tasks.regression.warnings import rival_in_words


def summary(result: Evaluation, everything: bool = False) -> Document:
    return framed(result, "evaluate", _blocks(result, everything), shown_notices(result, everything), everything)


def _blocks(result: Evaluation, everything: bool) -> Iterator[Block]:
    if lead := conclusion(result):
        yield Paragraph(lead, "lead")
    metrics = _shown_metrics(result, everything)
    if isinstance(result, Regression):
        yield _metric_table(result, metrics)
        yield from forecast_blocks(result, everything)
    elif isinstance(result, Multilabel):
        yield from (_metric_table(result, metrics), *class_blocks(result, everything), *mistake_lists(result))
    else:
        yield from matrix_blocks(result, everything)
        yield _metric_table(result, metrics)
        yield from class_blocks(result, everything)
        yield from calibration_blocks(result.calibration, everything)
    yield from reference_blocks(result, metrics, everything)
    yield from period_blocks(result, everything)
    yield from segment_blocks(result, everything)
    last = interval_methods(result, metrics) if everything else [Message("report.see_all")]
    yield Paragraph([*footnotes(result, metrics), *last], "note")


def shown_notices(result: Evaluation, everything: bool) -> list[Notice]:
    metrics = _shown_metrics(result, everything)
    # The warning on averages would only puzzle a reader who is shown none.
    shows_averages = everything or any(isinstance(metric, Average) for metric in metrics)
    notices = [notice for notice in result.notices if shows_averages or notice.code != "undefined_in_average"]
    intervals = [result.interval(metric) for metric in metrics]
    # So would the one on small samples, where no interval shown is marked.
    if not (
        everything
        or result.segments
        or result.timeline
        or any(interval and interval.falls_short for interval in intervals)
    ):
        notices = [notice for notice in notices if notice.code != "small_sample"]
    return notices if everything else without_repeats(result, notices)


def footnotes(result: Evaluation, metrics: Sequence[Definition]) -> list[Message]:
    """How to read a table of these metrics."""
    return [*about_columns(result, metrics), *withheld_note(_intervals_of(result, metrics)), Message("report.rounded")]


def about_columns(result: Evaluation, metrics: Sequence[Definition]) -> list[Message]:
    """What the interval and the value with no model are."""
    has_intervals = result.intervals and not result.intervals.withheld
    return [*([Message("intervals.meaning")] if has_intervals else []), *_about_no_model(result, metrics)]


def _about_no_model(result: Evaluation, metrics: Sequence[Definition]) -> list[Message]:
    if isinstance(result, Regression):
        if result.guess_is:
            return [
                Message(
                    "forecast.no_model", title=no_model_title(result), rival=rival_in_words(result, result.guess_is)
                )
            ]
        of_quantiles = [Message("forecast.no_model_of_quantiles")] if any(each.parameter for each in metrics) else []
        return [Message("report.no_model.mean", mean=quantity(result, result.mean_truth)), *of_quantiles]
    if isinstance(result, Multilabel):
        return [Message("sets.no_model", answer=set_in_words(result.best_answer))]
    key = "commonest_and_shares" if LOG_LOSS.name in result.measured.overall else "commonest"
    has_cost = any(isinstance(each, Cost) for each in metrics)
    cost = [Message("report.no_model.cost")] if has_cost else []
    return [Message(f"report.no_model.{key}", label=result.commonest_label), *cost]


def interval_methods(result: Evaluation, metrics: Sequence[Definition]) -> list[Message]:
    return methods_note(_intervals_of(result, metrics))


def _intervals_of(result: Evaluation, metrics: Sequence[Definition]) -> list[tuple[Text, Interval | None]]:
    return [(metric.words("short"), result.interval(metric)) for metric in metrics]


def _shown_metrics(result: Evaluation, everything: bool) -> list[Definition]:
    names = result.measured.overall
    costs = [result.extras[COST.name]] if COST.name in names else []
    if not everything:
        return [*costs, *chosen_metrics(result, names)]
    # The averages stand under their classes instead, unless they were asked for.
    measured = [metric for metric in result.metrics.values() if metric.name in names]
    usual = chosen_metrics(result, names) if isinstance(result, Multilabel) else []
    others = (metric for metric in measured if metric.name in result.asked or not isinstance(metric, Average))
    return list(dict.fromkeys([*costs, *usual, *others]))


def chosen_metrics(result: Evaluation, names: Collection[str]) -> list[Definition]:
    """Of the metrics with these names, a short report shows the usual ones and then those that were asked for."""
    usual = [metric for metric in result.metrics.values() if _is_usual(result, metric)]
    if isinstance(result, Multilabel):
        usual = [result.metrics[name] for name in USUAL_METRICS]
    return [metric for metric in dict.fromkeys([*usual, *asked_metrics(result)]) if metric.name in names]


def _is_usual(result: Evaluation, metric: Definition) -> bool:
    if isinstance(result, Classification) and result.task == "binary":
        # Of two classes, the true one is always among the top two.
        if metric is TOP_2_ACCURACY:
            return False
        if result.classes.positive is not None and isinstance(metric, Average | TruthAverage):
            return False
    return metric.headline or metric is f_score_of(result)


def _metric_table(result: Evaluation, metrics: Sequence[Definition]) -> TextTable:
    rows: list[list[Text]] = []
    level = result.intervals.confidence if result.intervals and not result.intervals.withheld else None
    for metric in metrics:
        value, guess = result.measured.overall[metric.name], result.baseline.overall[metric.name]
        meaning = meaning_of(result, metric)
        spans = [shown_interval(metric, result.interval(metric))] if level else []
        rows.append(
            [metric_title(result, metric), shown_value(metric, value), *spans, shown_value(metric, guess), meaning]
        )
    headers = [Message(f"report.column.{name}") for name in ("metric", "model", "meaning")]
    headers.insert(2, no_model_title(result))
    headers[2:2] = [interval_header(level)] if level else []
    return TextTable(headers, rows, range(1, len(headers) - 1), wraps_headers=True)


def meaning_of(result: Evaluation, metric: Definition) -> Message:
    value = result.measured.overall[metric.name]
    details = details_of(result, metric, class_of(result, metric, None))
    number = value.number or 0
    size = quantity(result, abs(number)) if metric.has_unit else abs(number)
    if isinstance(result, Multilabel) and isinstance(metric, Average) and not value.reason:
        return Message(f"sets.meaning.{metric.how}")
    return value.reason or metric.words("meaning" + by_sign(metric, number), value=size, signed=number, **details)


def by_sign(metric: Definition, number: float) -> str:
    """The ending of the key, for the metrics whose words change with the sign of the value."""
    if metric is BIAS and number == 0:
        return "_at_zero"
    return "_below_zero" if number < 0 and metric in (R2, BIAS) else ""


def details_of(result: Evaluation, metric: Definition, index: int | None) -> dict[str, object]:
    """What the metric's words may speak of. A metric of the top speaks of the outcomes at its own cut."""
    if isinstance(result, Regression):
        return {}
    details = class_details(result, index)
    if index is not None and isinstance(result, Classification) and (cut := result.cuts.get(metric.name)):
        details |= outcome_details(*cut.outcomes(*class_and_rest(result, index)))
    return details


def class_details(result: Labelled, index: int | None) -> dict[str, object]:
    """What a metric's meaning may speak of."""
    details: dict[str, object] = {"label": None if index is None else result.classes.names[index]}
    if counts := result.counts:
        details |= {"right": counts.outcomes.tp.sum(), "total": counts.total}
        if index is not None:
            details |= outcome_details(*(amounts[index] for amounts in counts.outcomes))
    return details


def outcome_details(tp: Any, fp: Any, fn: Any, tn: Any) -> dict[str, object]:
    """From numbers, or from expressions."""
    sums = {"either": tp + fp + fn, "actual": tp + fn, "others": tn + fp, "called": tp + fp, "passed": tn + fn}
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn, **sums}
