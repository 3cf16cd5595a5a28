"""What goes on the sheet and in what order: the metrics asked for, or a short lesson on the data."""

from collections.abc import Sequence
from typing import NamedTuple

from tallymark.analysis import Classification, Evaluation, Labelled, Multilabel, Regression
from tallymark.analysis.lookup import find_class, find_value, own_metric
from tallymark.catalogue.kinds import Definition, LossMetric
from tallymark.catalogue.names import find_metric, find_topic
from tallymark.core.errors import OptionError

# The topic that stands for the whole short lesson.
LESSON = "lesson"


class Item(NamedTuple):
    """A metric or a topic. A metric of one class with no `class_index` is worked out for every class."""

    subject: Definition | str
    class_index: int | None = None


def subjects_named(names: Sequence[str]) -> list[Definition | str]:
    return list(dict.fromkeys(find_topic(name) or find_metric(name) for name in names))


def plan_for(result: Evaluation, subjects: Sequence[Definition | str], label: object, option: str) -> list[Item]:
    """`label` goes to those subjects that belong to a class, and one of them must."""
    index = None if label is None else find_class(result, label, option)[1]
    if not subjects:
        if isinstance(result, Regression) and result.rows is None:
            raise OptionError("steps_need_rows", name="mae")
        return [Item(LESSON, index)]
    items = [_item(result, subject, index, option) for subject in subjects]
    if label is not None and all(item.class_index is None for item in items) and isinstance(subjects[0], Definition):
        find_value(result, subjects[0], label, option)
    return items


def can_work_out(result: Evaluation, metric: Definition) -> bool:
    """Not where the data came in parts and left only its sums, and not a loss in a segment, which keeps no rows."""
    if not metric.steps_need_rows or isinstance(result, Multilabel):
        return True
    if isinstance(result, Regression):
        return result.rows is not None
    return result.scores is not None and (result.rows is not None or not isinstance(metric, LossMetric))


def _item(result: Evaluation, subject: Definition | str, index: int | None, option: str) -> Item:
    positive = result.classes.positive if isinstance(result, Classification) else None
    if isinstance(subject, str):
        return _topic(result, subject, index, option)
    subject = own_metric(result, subject)
    if subject.name in (*result.measured.overall, *result.measured.by_class) and not can_work_out(result, subject):
        raise OptionError("steps_need_rows", name=subject.name)
    if subject.name in result.measured.by_class:
        return Item(subject, positive if index is None else index)
    if not (subject.is_of_one_class and isinstance(result, Labelled)):
        find_value(result, subject, None, option)
        return Item(subject)
    find_value(result, subject, None if index is None else result.classes.names[index], option)
    return Item(subject, positive)


def _topic(result: Evaluation, topic: str, index: int | None, option: str) -> Item:
    if topic == "cost":
        if not isinstance(result, Classification) or result.cost is None:
            raise OptionError("no_cost_to_explain")
        return Item(topic, result.classes.positive)
    if not isinstance(result, Classification) or not (result.confusion if topic == "matrix" else result.scores):
        raise OptionError(f"no_{topic}_to_explain")
    if topic == "cutoff" and result.scores:
        index = result.classes.positive if index is None else index
        if index not in result.scores.columns:
            labels = [result.classes.names[scored] for scored in result.scores.columns]
            raise OptionError("cutoff_needs_class", option=option, labels=labels)
    return Item(topic, index)
