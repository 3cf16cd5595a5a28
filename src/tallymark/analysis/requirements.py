"""A requirement as typed: "recall[fraud] >= 0.8". It is matched against a pattern, and never run."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallymark.catalogue.cost import Cost
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.names import find_judged
from tallymark.core.errors import OptionError
from tallymark.core.options import typed_number

# A label may hold any character, so it runs to the last bracket.
_SUBJECT = r"(?P<name>[^\[\]<>=≥≤]+?)\s*(?:\[(?P<label>.+)\])?"
_REQUIREMENT = re.compile(r"(?P<subject>.+?)\s*(?P<sign>>=|<=|≥|≤|>|<)\s*(?P<number>[^<>=\[\]]+)", re.DOTALL)
_WRAPPED = re.compile(r"(delta|change|ratio|overall)\s*\((.+)\)", re.IGNORECASE | re.DOTALL)
# A value this near the limit is at it: 0.1 + 0.7 is not under 0.8.
_NOISE = 1e-12


@dataclass(frozen=True)
class Requirement:
    text: str
    metric: Definition
    label: str | None
    at_least: bool
    is_strict: bool
    limit: float
    # It is on the metric's "value", its "delta" from the baseline model, its "change" from the reference, or its
    # "ratio" between the lowest segment and the highest.
    form: str
    # Whether segments are spared it.
    is_overall: bool

    @property
    def is_delta(self) -> bool:
        return self.form == "delta"

    def is_met(self, values: Any) -> Any:
        """False for NaN."""
        margin = self.margin(values)
        noise = _NOISE * max(abs(self.limit), self.metric.shown_as != "amount")
        return margin > noise if self.is_strict else margin >= -noise

    def margin(self, values: Any) -> Any:
        return np.subtract(values, self.limit) * (1 if self.at_least else -1)


def read_subject(text: str) -> tuple[Definition, str | None]:
    """A metric, perhaps with a class in square brackets."""
    found = re.fullmatch(_SUBJECT, text.strip(), re.DOTALL)
    return (find_judged(found["name"]), found["label"]) if found else (find_judged(text), None)


def read_requirement(text: str) -> Requirement:
    if not (found := _REQUIREMENT.fullmatch(text.strip())):
        raise OptionError("bad_requirement", requirement=text)
    subject, wrappers = found["subject"], set()
    while wrapped := _WRAPPED.fullmatch(subject.strip()):
        wrappers.add(wrapped[1].lower())
        subject = wrapped[2]
    if not re.fullmatch(_SUBJECT, subject.strip(), re.DOTALL):
        raise OptionError("bad_requirement", requirement=text)
    metric, label = read_subject(subject)
    limit, (low, high) = typed_number("require", found["number"]), metric.bounds
    form, *others = sorted(wrappers - {"overall"}) or ["value"]
    if others or (form == "ratio" and "overall" in wrappers):
        raise OptionError("bad_requirement", requirement=text)
    # A cost is a total, which grows with the number of rows.
    if (form == "ratio" and low < 0) or (form in ("change", "ratio") and isinstance(metric, Cost)):
        raise OptionError("bad_requirement", wording=f"metric_has_no_{form}", requirement=text)
    if form != "value":
        low, high = (0, 1) if form == "ratio" else (low - high, high - low)
    if not low <= limit <= high:
        raise OptionError("limit_out_of_range", requirement=text, low=low, high=high)
    if metric.shown_as == "percent" and abs(limit) > 1 and "%" not in found["number"]:
        raise OptionError("limit_needs_percent_sign", requirement=text, limit=limit, share=limit * 100)
    sign = found["sign"]
    return Requirement(text, metric, label, sign[0] in ">≥", sign in ("<", ">"), limit, form, "overall" in wrappers)
