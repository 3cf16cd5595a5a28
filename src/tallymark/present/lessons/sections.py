"""A section for each item of a plan: its question, its work, and what the result means."""

from collections.abc import Callable, Sequence

from tallymark.analysis import Classification, Evaluation, Multilabel, Regression
from tallymark.catalogue.cost import cost_metric
from tallymark.catalogue.definitions import ACCURACY, MAE, MSE, PRECISION, RECALL, RMSE, ROC_AUC, has_averages
from tallymark.catalogue.kinds import (
    TP,
    Average,
    CountMetric,
    Definition,
    LossMetric,
    MatrixMetric,
    PairwiseArea,
    RankingMetric,
    RegressionMetric,
    RowAverage,
    TopMetric,
    TopTwo,
    TruthAverage,
)
from tallymark.catalogue.results import Value
from tallymark.core.text import Message, Notice
from tallymark.present.classes import shown_value
from tallymark.present.document import Heading, Paragraph
from tallymark.present.lessons.averages import class_areas, class_values, label_ranks, work_average, work_pairwise_area
from tallymark.present.lessons.cutoff import show_cutoffs
from tallymark.present.lessons.matrix import show_class, show_matrix
from tallymark.present.lessons.one_class import FROM_RATES, show_betas, work_cost, work_count_metric
from tallymark.present.lessons.plan import Item, can_work_out
from tallymark.present.lessons.probabilities import work_loss, work_top_two
from tallymark.present.lessons.ranking import work_ranking
from tallymark.present.lessons.regression import work_regression
from tallymark.present.lessons.sets import work_label_rank, work_row_average
from tallymark.present.lessons.sheet import Sheet, words
from tallymark.present.lessons.top import work_top
from tallymark.present.lessons.whole_matrix import show_lazy_accuracy, work_matrix_metric
from tallymark.present.lessons.wilson import show_wilson
from tallymark.present.summary import by_sign, details_of
from tallymark.present.units import quantity
from tallymark.tasks.regression.warnings import rival_in_words

# The work behind each kind of metric. It takes the sheet and the metric, and for a kind of one class that class too.
LESSONS: dict[type[Definition], Callable[..., None]] = {
    CountMetric: work_count_metric,
    MatrixMetric: work_matrix_metric,
    Average: work_average,
    TruthAverage: work_average,
    RankingMetric: work_ranking,
    TopMetric: work_top,
    LossMetric: work_loss,
    PairwiseArea: work_pairwise_area,
    TopTwo: work_top_two,
    RegressionMetric: work_regression,
    RowAverage: work_row_average,
}


def write_sections(sheet: Sheet, items: Sequence[Item]) -> None:
    for number, item in enumerate(items, 1):
        heading = name_of(sheet.result, item)
        sheet.add(Heading(words("numbered", number=number, title=heading) if len(items) > 1 else heading, 2))
        answer(sheet, item)
        if isinstance(item.subject, Definition):
            _aside(sheet, item.subject, item.class_index)
            show_wilson(sheet, item.subject, item.class_index)


def answer(sheet: Sheet, item: Item) -> None:
    """The item's question, and the work that answers it."""
    subject, index = item
    question = Message(f"metrics.{subject}.question") if isinstance(subject, str) else subject.words("question")
    sheet.add(Paragraph([question], attached=True))
    if isinstance(subject, Definition):
        work(sheet, subject, index)
    elif subject == "cutoff" and index is not None:
        show_cutoffs(sheet, index)
    elif subject == "cost" and index is not None:
        assert sheet.classification.prices
        work_cost(sheet, cost_metric(sheet.classification.prices), index)
    elif index is None:
        show_matrix(sheet)
    else:
        show_class(sheet, index)


def name_of(result: Evaluation, item: Item) -> Message:
    subject, index = item.subject, item.class_index
    name = Message(f"metrics.{subject}.title") if isinstance(subject, str) else subject.words("title")
    if index is None or isinstance(result, Regression):
        return name
    return words("for_class", title=name, label=result.classes.names[index])


def lesson_notices(result: Evaluation) -> list[Notice]:
    """The work itself says what became of an average's undefined classes, and which intervals are too narrow."""
    return [notice for notice in result.notices if notice.code not in ("undefined_in_average", "small_sample")]


def work(sheet: Sheet, metric: Definition, index: int | None) -> None:
    """The work and its meaning. The metric's own step is the last."""
    if not can_work_out(sheet.result, metric):
        sheet.say(Message("large.needs_rows"))
        return
    if index is None and metric.is_of_one_class:
        _work_every_class(sheet, metric)
        return
    is_rank_of_label = isinstance(sheet.result, Multilabel) and isinstance(metric, RankingMetric)
    lesson: Callable[..., None] = work_label_rank if is_rank_of_label else LESSONS[type(metric)]
    if metric.is_of_one_class:
        lesson(sheet, metric, index)
    else:
        lesson(sheet, metric)
    value = sheet.measured(metric, index)
    if value.reason:
        remedy = words(f"remedy.{value.reason.key.partition('.')[2]}", **value.reason.details)
        sheet.say(words("no_value", reason=value.reason), remedy, style="lead")
    elif value.number is not None:
        weights = [words("by_weight")] if sheet.result.reading.weighted and not sheet.is_brief else []
        sheet.say(_meaning(sheet.result, metric, index, value), *weights, style="lead")


def _meaning(result: Evaluation, metric: Definition, index: int | None, value: Value) -> Message:
    assert value.number is not None
    guess = result.baseline.overall.get(metric.name)
    if isinstance(result, Multilabel) and isinstance(metric, RankingMetric | Average):
        # The usual sentences speak of classes, and of what no model gives one class.
        how = Message(f"sets.meaning.{metric.how if isinstance(metric, Average) else 'one'}")
        return Message("sets.lesson.result", metric=metric.words("title"), shown=shown_value(metric, value), how=how)
    numbers = {"value": abs(value.number), "signed": value.number, "guess": (guess and guess.number) or 0}
    if isinstance(result, Regression) and result.guess_is and metric in (MAE, RMSE, MSE):
        # The usual sentences of these three set them against the mean.
        amounts = {
            name: quantity(result, numbers[name]) if metric.has_unit else numbers[name] for name in ("value", "guess")
        }
        return Message(
            "forecast.beside_rival",
            metric=metric.words("short"),
            rival=rival_in_words(result, result.guess_is),
            **amounts,
        )
    return metric.words(
        "sentence" + by_sign(metric, value.number),
        shown=shown_value(metric, value),
        **{name: quantity(result, number) if metric.has_unit else number for name, number in numbers.items()},
        **details_of(result, metric, index),
    )


def _work_every_class(sheet: Sheet, metric: Definition) -> None:
    """A metric of one class is worked out for each, where none is named and none is positive."""
    if isinstance(metric, CountMetric):
        show_matrix(sheet)
        class_values(sheet, metric, range(len(sheet.labelled.classes.names)))
    elif isinstance(sheet.result, Multilabel):
        assert isinstance(metric, RankingMetric)
        label_ranks(sheet, metric)
    else:
        assert metric is ROC_AUC
        class_areas(sheet, ROC_AUC)
    sheet.say(words("no_class" if has_averages(metric) else "no_class_or_average", name=metric.name), style="note")


def _aside(sheet: Sheet, metric: Definition, index: int | None) -> None:
    """What else a reader of this metric should know."""
    if metric is ACCURACY:
        show_lazy_accuracy(sheet)
    elif index is None:
        return
    elif metric.family in FROM_RATES:
        # A reader who asked for plain F1 has no use for β yet.
        is_wanted = metric.parameter or sheet.everything
        if is_wanted and sheet.counts.of(index)[TP].value and sheet.is_new("betas", index):
            show_betas(sheet, index)
    elif metric in (PRECISION, RECALL) and _is_cut_by_score(sheet, index):
        show_cutoffs(sheet, index)


def _is_cut_by_score(sheet: Sheet, index: int) -> bool:
    result = sheet.result
    if not isinstance(result, Classification):
        return False
    return result.threshold is not None and bool(result.scores) and index == result.classes.positive
