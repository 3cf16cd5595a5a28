"""How much one model differs from another on the same rows, with the interval and the test of that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from tallymark.analysis.lookup import class_of, find_value
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.influences import Models, spreads_of
from tallymark.catalogue.measures.kind import Gap, MetricRef, PairedTest, rows_to_resample
from tallymark.catalogue.measures.rows import Coding, Rows
from tallymark.catalogue.results import Value
from tallymark.core.arrays import Floats
from tallymark.core.batch import Batch
from tallymark.core.dataset import Dataset
from tallymark.stats.results import Interval
from tallymark.tasks.results import Labelled
from tallymark.tasks.task import Model


@dataclass(frozen=True, eq=False)
class PairedModels:
    names: Sequence[str]
    models: Sequence[Model]
    # Each part has the same rows for every model.
    batches: Dataset[tuple[Batch, ...]]


class Question(NamedTuple):
    """How does the model with this index differ from the `base` one, by this metric and in this group?"""

    model: int
    metric: Definition
    label: str | None
    group: int
    base: int = 0


@dataclass(frozen=True)
class Difference:
    """The second model's value less the first's."""

    metric: Definition
    label: str | None
    first: Value
    second: Value
    value: float | None
    interval: Interval
    p_value: float | None = None

    @property
    def infinite(self) -> float | None:
        """The difference, where just one of the values is infinite."""
        first, second = self.first.number, self.second.number
        if first is None or second is None or math.isinf(first) == math.isinf(second):
            return None
        return second - first


class _Test(NamedTuple):
    # The question's index, and the class that its metric belongs to in the base model.
    question: int
    index_of_class: int | None
    base: int
    model: int
    test: PairedTest


def differences(paired: PairedModels, questions: Sequence[Question]) -> list[Difference]:
    """All the questions are answered in one pass over the rows."""
    first, found, tests = paired.models[0], [], dict[int, list[_Test]]()
    for number, question in enumerate(questions):
        pair = paired.models[question.base], paired.models[question.model]
        difference, refs = _untested(*pair, question)
        found.append(difference)
        if refs:
            kind, later = (model.kind_of(difference.metric) for model in pair)
            test = kind.paired_test(later, question.group, *refs)
            tests.setdefault(question.group, []).append(
                _Test(number, refs[0].index_of_class, question.base, question.model, test)
            )

    data, codings = first.data, [model.data.coding for model in paired.models]
    rows = paired.batches.map(partial(_rows_of_each, codings))
    spreads = spreads_of(
        rows, {group: partial(_influences, own) for group, own in tests.items()}, data.sizes, data.parts
    )
    small = {
        group
        for group, own in tests.items()
        if group in data.groups_to_resample and any(each.test.resamples for each in own)
    }
    small_rows = rows_to_resample(rows, small, codings)

    for group, own in tests.items():
        size, remaining = data.sizes[group], iter(spreads[group])
        for number, index_of_class, base, model, test in own:
            difference, (low, high) = found[number], found[number].metric.bounds
            gap = Gap(difference.value or 0, (low - high, high - low), size, data.settings)
            both = (small_rows[group][base], small_rows[group][model]) if group in small_rows else None
            interval, p_value = test.result(gap, [next(remaining) for _ in range(test.count(size))], both)
            is_short = test.falls_short(size, index_of_class)
            found[number] = replace(difference, interval=interval.short_if(is_short), p_value=p_value)
    return found


def _untested(first: Model, second: Model, question: Question) -> tuple[Difference, tuple[MetricRef, ...]]:
    """The difference with no test yet and, if it can have one, its metric in each model."""
    name, label, group = question.metric.name, question.label, question.group
    before, after = (
        find_value(model.results[group], question.metric, label, f"{name}[…]") for model in (first, second)
    )
    metric, result = before.metric, first.result
    if isinstance(result, Labelled) and before.class_index is not None:
        label = result.classes.names[before.class_index]
    difference = partial(Difference, metric, label, before.value, after.value)
    if before.value.finite is None or after.value.finite is None:
        return difference(None, Interval(None, reason=before.value.reason or after.value.reason)), ()
    value = after.value.finite - before.value.finite
    if metric.is_extreme or first.data.sizes[group].units < 2:
        return difference(value, Interval.withheld("extreme" if metric.is_extreme else "one_unit")), ()
    if not first.kind_of(metric).has_paired_test:
        return difference(value, Interval.withheld("no_test")), ()
    refs = (
        MetricRef(metric, class_of(model.result, metric, own.class_index))
        for model, own in ((first, before), (second, after))
    )
    return difference(value, Interval(None)), tuple(refs)


def _rows_of_each(codings: Sequence[Coding], batches: tuple[Batch, ...]) -> Models:
    return tuple(coding.rows(batch) for coding, batch in zip(codings, batches, strict=True))


def _influences(tests: Sequence[_Test], *models: Rows) -> list[Floats]:
    return [influence for each in tests for influence in each.test.influences(models[each.base], models[each.model])]
