"""The further numbers that a row may have: their variables in a formula, and their keys in a batch."""

from tallymark.core.formula import Var
from tallymark.core.prices import price_role

_NUMBER = "number:"
QUANTILE_ROLES = f"{_NUMBER}q("

# The user's own baseline, the last known value, and the value one season before.
BASELINE, NAIVE, SEASONAL = Var("b"), Var("a"), Var("c")
# It is 1 in a row that has a naive forecast, and 0 in one that has no earlier row to make it from.
HAS_NAIVE = Var("k")
# The mean change within the row's series, which MASE divides by. It is 0 where that is unknown.
SCALE = Var("s")


def quantile_of(level: float) -> Var:
    return Var(f"q({level!r})")


def role_of(variable: Var) -> str:
    return _NUMBER + variable.symbol


def variable_of(role: str) -> Var | None:
    return Var(role.removeprefix(_NUMBER)) if role.startswith(_NUMBER) else None


def is_further(role: str) -> bool:
    return role.startswith((_NUMBER, price_role("")))
