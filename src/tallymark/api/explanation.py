"""The work behind some numbers, as Python programs see it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from tallymark.analysis import Evaluation
from tallymark.api.readable import Readable
from tallymark.catalogue.results import Value
from tallymark.core.formula import Number, write
from tallymark.data.files import Identity
from tallymark.output.tidy import Json, Tables, listed
from tallymark.present.frame import framed
from tallymark.present.lessons.lesson import write_lesson
from tallymark.present.lessons.plan import LESSON, Item
from tallymark.present.lessons.sections import lesson_notices, write_sections
from tallymark.present.lessons.sheet import Sheet

_MOST_EXACT_DIGITS = 40


@dataclass(frozen=True, kw_only=True)
class Step:
    """One value worked out. `exact` is a fraction in lowest terms, where there is one of at most 40 digits."""

    metric: str
    label: str | None
    formula: str
    substituted: str | None
    exact: str | None
    value: float | None
    reason: str | None


class Explanation(Readable):
    """Made by `explain` and `Metric.explain`. Print it to read it."""

    def __init__(
        self, result: Evaluation, items: Sequence[Item], lang: str, inputs: set[Identity], everything: bool, moves: bool
    ) -> None:
        sheet = Sheet(result, everything, moves)
        if items[0].subject == LESSON:
            write_lesson(sheet, items[0].class_index)
        else:
            write_sections(sheet, items)
        document = framed(result, "explain", sheet.blocks, lesson_notices(result), everything)
        super().__init__(result, document, lang, inputs)
        self._steps = [
            (step, None if step.class_index is None else sheet.label(step.class_index)) for step in sheet.steps
        ]

    @property
    def steps(self) -> list[Step]:
        """The value asked for comes last. The short lesson gives its main values, in a fixed order."""
        return self._steps_in(self._lang)

    def _steps_in(self, lang: str) -> list[Step]:
        return [
            Step(
                metric=step.metric.name,
                label=label,
                formula=write(step.formula, lang),
                substituted=write(step.equation.substituted, lang) if step.equation else None,
                exact=exact_text(step.number),
                value=step.measured.number,
                reason=step.measured.reason.text(lang) if step.measured.reason else None,
            )
            for step, label in self._steps
        ]

    def _findings(self, lang: str) -> dict[str, Any]:
        return {"steps": [asdict(step) | {"value": Value(step.value).finite} for step in self._steps_in(lang)]}

    def _tables(self, document: Json) -> Tables:
        return {"steps": listed(document, "steps")}

    def _scalars(self, document: Json, everything: bool) -> Json:
        return {"/".join(filter(None, [step["metric"], step["label"]])): step["value"] for step in document["steps"]}


def exact_text(number: Number | None) -> str | None:
    if number is None or not number.exact:
        return None
    if max(abs(number.value.numerator), number.value.denominator) >= 10**_MOST_EXACT_DIGITS:
        return None
    text = str(number.value)
    return text if sum(map(str.isdigit, text)) <= _MOST_EXACT_DIGITS else None
