"""TP, FP, FN and TN as things to claim. No report has them among its metrics, so they are added to a result here."""

from dataclasses import dataclass, replace

from tallymark.analysis import Evaluation, Labelled
from tallymark.catalogue.kinds import FN, FP, TN, TP, Definition
from tallymark.catalogue.names import is_named
from tallymark.catalogue.results import ClassValues, Measured
from tallymark.core.formula import Var
from tallymark.core.formula.equation import Equation, Figure
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.confusion import LabelCounts
from tallymark.core.text import Message
from tallymark.present.lessons.matrix import show_class
from tallymark.present.lessons.sheet import Sheet, WorkedStep


@dataclass(frozen=True)
class Count(Definition):
    group = "classes"
    is_of_one_class = True
    outcome: Var

    def words(self, part: str, /, **details: object) -> Message:
        return Message(f"claims.count.{self.name}.{part}", **details)


COUNTS = tuple(Count(outcome.symbol.lower(), outcome, shown_as="amount") for outcome in (TP, FP, FN, TN))


def find_count(name: str) -> Count | None:
    return next((count for count in COUNTS if is_named(count, name)), None)


def with_counts(result: Evaluation) -> Evaluation:
    measured = result.measured
    if isinstance(result, Labelled) and result.counts:
        measured |= measure_outcomes(result.counts, result.classes.positive)
    return replace(result, measured=measured, extras=result.extras | {count.name: count for count in COUNTS})


def measure_outcomes(confusion: Confusion | LabelCounts, positive: int | None) -> Measured:
    # A count is never undefined, so its reason is never asked for.
    by_class = {
        count.name: ClassValues(amounts, lambda _: Message("claims.undefined"))
        for count, amounts in zip(COUNTS, confusion.outcomes, strict=True)
    }
    return Measured({} if positive is None else {name: each[positive] for name, each in by_class.items()}, by_class)


def work_count(sheet: Sheet, count: Count, index: int) -> None:
    show_class(sheet, index)
    number = sheet.counts.of(index)[count.outcome]
    details = {"symbol": count.outcome.symbol, "label": sheet.label(index), "value": Figure(number)}
    sheet.say(Message("claims.counted", **details), style="lead")
    sheet.steps.append(WorkedStep(count, index, count.outcome, Equation([number]), sheet.measured(count, index), []))
