"""Amounts and the titles of metrics as they stand in sentences and tables, with the unit that the user gave."""

import unicodedata
from dataclasses import dataclass

from tallymark.analysis import Evaluation
from tallymark.catalogue.kinds import Definition
from tallymark.core.formula import Expr
from tallymark.core.text import Message, Wording
from tallymark.present.document import number


@dataclass(frozen=True)
class _Money:
    """English puts a currency sign before the digits, and Russian after them."""

    value: float
    sign: str

    def text(self, lang: str) -> str:
        if lang != "en":
            return _unit_after(self.value, self.sign).text(lang)
        shown = number(self.value).text(lang)
        digits = shown.lstrip("≈-")
        return shown.removesuffix(digits) + self.sign + digits


def quantity(result: Evaluation, value: float | Expr) -> Wording:
    """An amount for a sentence. An expression stands for a value that changes on the page."""
    unit = result.unit
    if unit is None:
        return number(value)
    is_currency_sign = len(unit) == 1 and unicodedata.category(unit) == "Sc"
    return _Money(value, unit) if is_currency_sign and not isinstance(value, Expr) else _unit_after(value, unit)


def with_unit(result: Evaluation, title: Message) -> Message:
    """The title of a row, a column or an axis whose numbers are in the unit."""
    return title if result.unit is None else Message("report.unit.in_title", title=title, unit=result.unit)


def metric_title(result: Evaluation, metric: Definition, part: str = "title") -> Message:
    """For a table, whose cells hold bare numbers."""
    return with_unit(result, metric.words(part)) if metric.has_unit else metric.words(part)


def _unit_after(value: float | Expr, unit: str) -> Message:
    return Message("report.unit.after", value=value, unit=unit)
