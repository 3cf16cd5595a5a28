"""What the outcomes cost in all. It depends on the user's prices, and so is no entry of the catalogue."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from tallymark.catalogue.kinds import OUTCOMES, CountMetric
from tallymark.core.formula import Expr, Number, Term, compute
from tallymark.core.formula.exact import substitute, written_sum
from tallymark.core.options import OUTCOME_NAMES
from tallymark.core.text import Message

PRICES: dict[str, Expr] = {name: Term(Message("metrics.cost.price", outcome=name.upper())) for name in OUTCOME_NAMES}


@dataclass(frozen=True)
class Cost(CountMetric):
    """The total price of the positive class's outcomes. Its parameters are the prices."""

    # Each outcome's name with its price.
    prices: tuple[tuple[str, float], ...]

    @property
    def parameters(self) -> dict[Expr, float]:
        return {PRICES[name]: price for name, price in self.prices}


def cost_metric(prices: Mapping[str, float]) -> Cost:
    """Its expression leaves out the outcomes that cost nothing."""
    terms = [PRICES[name] * outcome for name, outcome in zip(OUTCOME_NAMES, OUTCOMES, strict=True) if prices[name]]
    expression = written_sum(terms or [PRICES["fp"] * OUTCOMES[1]])
    return Cost(
        "cost", expression, tuple(prices.items()), better="lower", bounds=(-inf, inf), shown_as="amount", has_unit=True
    )


# The cost before any prices are known, with every outcome in its expression. A result has its own.
COST = cost_metric(dict.fromkeys(OUTCOME_NAMES, 1.0))


def plain_costs(prices: Mapping[str, float], positives: float, negatives: float) -> tuple[float, float]:
    """Of flagging nobody, and of flagging everybody. The cheaper one is the cost of having no model."""
    return float(cost_of(prices, 0, 0, positives, negatives)), float(cost_of(prices, positives, negatives, 0, 0))


def extra_prices(prices: Mapping[str, float]) -> tuple[dict[str, float], dict[str, float]]:
    """How much more each outcome costs than the same case would by flagging nobody, and by flagging everybody."""
    for_positive, for_negative = prices["tp"] - prices["fn"], prices["fp"] - prices["tn"]
    over_nobody = {"tp": for_positive, "fp": for_negative, "fn": 0.0, "tn": 0.0}
    over_everybody = {"tp": 0.0, "fp": 0.0, "fn": -for_positive, "tn": -for_negative}
    return over_nobody, over_everybody


def cost_of(prices: Mapping[str, float], *outcomes: Any) -> Any:
    """From TP, FP, FN and TN, as numbers or arrays."""
    metric = cost_metric(prices)
    return compute(metric.expression, metric.parameters | dict(zip(OUTCOMES, outcomes, strict=True)))


def priced(prices: Mapping[str, float]) -> Expr:
    """The expression of the cost, with the prices as numbers."""
    metric = cost_metric(prices)
    return substitute(metric.expression, {symbol: Number.typed(price) for symbol, price in metric.parameters.items()})
