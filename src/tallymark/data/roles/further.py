"""Further columns of numbers that some metrics need: each row's prices, a rival's predictions, and quantiles."""

from typing import Any, NamedTuple

from tallymark.core.further import BASELINE, quantile_of, role_of
from tallymark.core.options import Options
from tallymark.core.prices import price_role


class Further(NamedTuple):
    # The option that gave it, and its name or its values.
    option: str
    given: Any


def further_columns(options: Options) -> dict[str, Further]:
    """By their keys among the rows."""
    prices = options.cost.columns if options.cost else {}
    found = {price_role(outcome): Further("cost", given) for outcome, given in prices.items()}
    if options.baseline is not None:
        found[role_of(BASELINE)] = Further("baseline", options.baseline)
    for level, given in (options.quantile or {}).items():
        found[role_of(quantile_of(level))] = Further("quantile", given)
    return found
