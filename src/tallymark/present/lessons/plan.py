"""What goes on the sheet and in what order: the metrics asked for, or a short lesson on the data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.analysis.lookup import find_class, find_value, own_metric
from tallymark.catalogue.definitions import (
    ACCURACY,
    F1,
    MACRO_F1,
    MAE,
    MAPE,
    PRECISION,
    R2,
    RECALL,
    RMSE,
    ROC_AUC,
    SPECIFICITY,
    WAPE,
    WEIGHTED_F1,
)
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.names import find_metric, find_topic
from tallymark.core.errors import OptionError
from tallymark.present.classes import f_score_of


class Item(NamedTuple):
    """A metric or a topic. A metric of one class with no `class_index` is worked out for every class."""

    subject: Definition | str
    class_index: int | None = None
    in_lesson: bool = False


def subjects_named(names: Sequence[str]) -> list[Definition | str]:
    return list(dict.fromkeys(find_topic(name) or find_metric(name) for name in names))


def plan_for(result: Evaluation, subjects: Sequence[Definition | str], label: object, option: str) -> list[Item]:
    """`label` goes to those subjects that belong to a class, and one of them must."""
    index = None if label is None else find_class(result, label, option)[1]
    if not subjects:
        return [item._replace(in_lesson=True) for item in _lesson(result, index)]
    items = [_item(result, subject, index, option) for subject in subjects]
    if label is not None and all(item.class_index is None for item in items) and isinstance(subjects[0], Definition):
        find_value(result, subjects[0], label, option)
    return items


def can_work_out(result: Evaluation, metric: Definition) -> bool:
    """Not where the data came in parts and left only its sums."""
    if not metric.steps_need_rows:
        return True
    return result.rows is not None if isinstance(result, Regression) else result.scores is not None


def _item(result: Evaluation, subject: Definition | str, index: int | None, option: str) -> Item:
    positive = result.classes.positive if isinstance(result, Classification) else None
    if isinstance(subject, str):
        return _topic(result, subject, index, option)
    subject = own_metric(result, subject)
    if subject.name in (*result.measured.overall, *result.measured.by_class) and not can_work_out(result, subject):
        raise OptionError("steps_need_rows", name=subject.name)
    if subject.name in result.measured.by_class:
        return Item(subject, positive if index is None else index)
    if not (subject.is_of_one_class and isinstance(result, Classification)):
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


def _lesson(result: Evaluation, index: int | None) -> list[Item]:
    measured = result.measured
    if isinstance(result, Regression):
        if result.rows is None:
            raise OptionError("steps_need_rows", name="mae")
        relative = WAPE if measured.overall[MAPE.name].reason else MAPE
        return [Item(metric) for metric in (MAE, RMSE, R2, relative)]
    if index is None:
        index = hardest_class(result) if result.classes.positive is None else result.classes.positive
    items = []
    if result.confusion:
        of_class = dict.fromkeys([RECALL, PRECISION, SPECIFICITY, F1, f_score_of(result)])
        items += [Item("matrix"), Item(ACCURACY), *(Item(metric, index) for metric in of_class)]
        items += [Item(MACRO_F1), Item(WEIGHTED_F1)]
    if result.cost is not None:
        items.append(Item("cost", result.classes.positive))
    if result.scores:
        scored = index if index in result.scores.columns else next(iter(result.scores.columns))
        items += [Item("cutoff", scored), Item(ROC_AUC, scored)]
    return items


def hardest_class(result: Classification) -> int:
    """Of the classes in the truth, the one with the lowest F1."""
    return int(np.where(result.support > 0, result.measured.by_class[F1.name].numbers, np.inf).argmin())
