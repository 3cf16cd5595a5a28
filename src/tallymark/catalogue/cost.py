"""What the outcomes cost in all. It depends on the user's prices, and so is no entry of the catalogue."""

from collections.abc import Mapping
from math import inf
from typing import Any

from tallymark.catalogue.kinds import OUTCOMES, CountMetric
from tallymark.core.formula import Expr, Number, Term, compute
from tallymark.core.formula.exact import substitute, written_sum
from tallymark.core.options import OUTCOME_NAMES
from tallymark.core.text import Message

PRICES: dict[str, Expr] = {name: Term(Message("metrics.cost.price", outcome=name.upper())) for name in OUTCOME_NAMES}


def cost_metric(prices: Mapping[str, float]) -> CountMetric:
    """Without the outcomes that cost nothing."""
    terms = [PRICES[name] * outcome for name, outcome in zip(OUTCOME_NAMES, OUTCOMES, strict=True) if prices[name]]
    expression = written_sum(terms or [PRICES["fp"] * OUTCOMES[1]])
    return CountMetric("cost", expression, better="lower", bounds=(-inf, inf), shown_as="amount")


def cost_of(prices: Mapping[str, float], *outcomes: Any) -> Any:
    """From TP, FP, FN and TN, as numbers or arrays."""
    known = {PRICES[name]: price for name, price in prices.items()} | dict(zip(OUTCOMES, outcomes, strict=True))
    return compute(cost_metric(prices).expression, known)


def priced(prices: Mapping[str, float]) -> Expr:
    """With the prices as numbers."""
    return substitute(
        cost_metric(prices).expression, {PRICES[name]: Number.typed(price) for name, price in prices.items()}
    )
