"""What each outcome costs: one price for every case, or each row's own price from a column."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tallymark.core.errors import OptionError

OUTCOME_NAMES = ("tp", "fp", "fn", "tn")
_LARGEST_PRICE = 1e100
# A column may have a minus or a factor before it, as in -amount and 0.8*amount.
_OF_COLUMN = re.compile(
    r"(?:(?P<factor>[-+−]?[0-9.,]+%?)\s*[*×]|(?P<minus>[-−]))?\s*(?P<column>.*[^\W\d].*)", re.DOTALL
)
_NUMBER = re.compile(r"(?i)[-+−]?(?:[0-9.,]+e[-+]?[0-9]+|inf(?:inity)?|nan)")


class Prices(dict[str, float]):
    """The price of each of `OUTCOME_NAMES`. For an outcome that has a column, it is the factor of that column."""

    def __init__(self, prices: Mapping[str, float], columns: Mapping[str, Any] | None = None) -> None:
        super().__init__(prices)
        # By outcome: the name of the column or, in the options, perhaps its values.
        self.columns = dict(columns or {})


def price_role(outcome: str) -> str:
    """The key of its column among the rows."""
    return f"price:{outcome}"


def read_prices(given: Any, read_number: Callable[[object], float]) -> Prices:
    """A comma parts two prices only before a name, so that fp=0,5 is a half."""
    parts = re.split(r"[,;\s]+(?=[^\W\d]+\s*[=:])", "" if isinstance(given, Mapping) else str(given).strip(" ,;"))
    pairs = given.items() if isinstance(given, Mapping) else [re.split("[=:]", part, maxsplit=1) for part in parts]
    names = [str(pair[0]).strip().lower() for pair in pairs]
    if not names or min(map(len, pairs)) < 2 or len({*names} & {*OUTCOME_NAMES}) < len(names):
        raise OptionError("bad_cost", value=str(given))
    prices = Prices(dict.fromkeys(OUTCOME_NAMES, 0.0))
    for name, (_, price) in zip(names, pairs, strict=True):
        if (
            isinstance(price, str)
            and not _NUMBER.fullmatch(price.strip())
            and (found := _OF_COLUMN.fullmatch(price.strip()))
        ):
            prices[name] = read_number(found["factor"] or ("-1" if found["minus"] else "1"))
            prices.columns[name] = found["column"]
        elif not isinstance(price, str) and np.ndim(price):
            prices[name], prices.columns[name] = 1.0, price
        else:
            prices[name] = read_number(price)
    if max(map(abs, prices.values())) > _LARGEST_PRICE:
        raise OptionError("bad_cost", value=str(given))
    return prices
