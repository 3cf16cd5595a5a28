"""What the outcomes cost in all. It depends on the user's prices, and so is no entry of the catalogue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from tallymark.catalogue.kinds import OUTCOMES, CountMetric
from tallymark.core.formula import Expr, Number, Term, compute, walk
from tallymark.core.formula.exact import substitute, written_sum
from tallymark.core.prices import OUTCOME_NAMES, Prices
from tallymark.core.text import Message

PRICES: dict[str, Expr] = {name: Term(Message("metrics.cost.price", outcome=name.upper())) for name in OUTCOME_NAMES}


# For an outcome that is priced by a column: the sum of that column over the rows that have the outcome.
SUMS: dict[str, Expr] = {name: Term(Message("metrics.cost.sum", outcome=name.upper())) for name in OUTCOME_NAMES}
# TP, FP, FN and TN are followed by those four sums, wherever some price is a column.
PRICED_OUTCOMES = (*OUTCOMES, *SUMS.values())


@dataclass(frozen=True)
class Cost(CountMetric):
    """The total price of the positive class's outcomes. Its parameters are the prices."""

    # Each outcome's name with its price.
    prices: tuple[tuple[str, float], ...]

    @property
    def parameters(self) -> dict[Expr, float]:
        return {PRICES[name]: price for name, price in self.prices}

    @property
    def has_columns(self) -> bool:
        return not {*SUMS.values()}.isdisjoint(walk(self.expression))


def cost_metric(prices: Prices) -> Cost:
    """Its expression leaves out the outcomes that cost nothing."""

    def term(name: str, outcome: Expr) -> Expr:
        if name not in prices.columns:
            return PRICES[name] * outcome
        return SUMS[name] if prices[name] == 1 else PRICES[name] * SUMS[name]

    terms = [term(name, outcome) for name, outcome in zip(OUTCOME_NAMES, OUTCOMES, strict=True) if prices[name]]
    expression = written_sum(terms or [PRICES["fp"] * OUTCOMES[1]])
    return Cost(
        "cost", expression, tuple(prices.items()), better="lower", bounds=(-inf, inf), shown_as="amount", has_unit=True
    )


# The cost before any prices are known, with every outcome in its expression. A result has its own.
COST = cost_metric(Prices(dict.fromkeys(OUTCOME_NAMES, 1.0)))


def plain_costs(prices: Prices, positives: float, negatives: float, sums: Sequence[float] = ()) -> tuple[float, float]:
    """Of flagging nobody, and of flagging everybody. The cheaper one is the cost of having no model.

    `sums` are those of each outcome's column over all the rows that could have that outcome.
    """
    tp, fp, fn, tn = sums or (0, 0, 0, 0)
    nobody, everybody = (0, 0, positives, negatives, 0, 0, fn, tn), (positives, negatives, 0, 0, tp, fp, 0, 0)
    return float(cost_of(prices, *nobody)), float(cost_of(prices, *everybody))


def extra_prices(prices: Mapping[str, float]) -> tuple[Prices, Prices]:
    """How much more each outcome costs than the same case would by flagging nobody, and by flagging everybody."""
    for_positive, for_negative = prices["tp"] - prices["fn"], prices["fp"] - prices["tn"]
    over_nobody = {"tp": for_positive, "fp": for_negative, "fn": 0.0, "tn": 0.0}
    over_everybody = {"tp": 0.0, "fp": 0.0, "fn": -for_positive, "tn": -for_negative}
    return Prices(over_nobody), Prices(over_everybody)


def cost_of(prices: Prices, *outcomes: Any) -> Any:
    """From `PRICED_OUTCOMES`, as numbers or arrays."""
    metric = cost_metric(prices)
    return compute(metric.expression, metric.parameters | dict(zip(PRICED_OUTCOMES, outcomes, strict=False)))


def priced(prices: Prices) -> Expr:
    """The expression of the cost, with the prices as numbers."""
    metric = cost_metric(prices)
    return substitute(metric.expression, {symbol: Number.typed(price) for symbol, price in metric.parameters.items()})
