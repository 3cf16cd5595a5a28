"""A forecast against its rivals: the user's baseline, and the naive forecasts that earlier rows give."""

from dataclasses import dataclass
from typing import NamedTuple

from tallymark.catalogue.kinds import RegressionMetric
from tallymark.stats.results import Interval


class Rival(NamedTuple):
    # It is "baseline", "naive" or "seasonal_naive".
    name: str
    # The model's relative MAE against it.
    metric: RegressionMetric
    # The rows that it has a forecast for, and the two mean absolute errors there.
    rows: int
    model_error: float
    error: float


class Contest(NamedTuple):
    """The model against the main rival in one series, or at one horizon."""

    name: str
    rows: int
    model_error: float
    error: float
    mase: float | None = None
    interval: Interval | None = None

    @property
    def ratio(self) -> float | None:
        return self.model_error / self.error if self.error else None

    @property
    def outcome(self) -> str:
        """Errors that differ only by the order in which floats were added are level."""
        if abs(self.model_error - self.error) <= 1e-12 * self.error:
            return "tied"
        return "won" if self.model_error < self.error else "lost"


@dataclass(frozen=True)
class Rivalry:
    # The main one first: the user's own, or else the better of the naive ones.
    rivals: list[Rival]
    # From the model's worst, and from the nearest.
    series: list[Contest]
    horizons: list[Contest]
    # Of the share of the series that the model wins.
    of_share_won: Interval | None

    @property
    def main(self) -> Rival:
        return self.rivals[0]

    def count(self, outcome: str) -> int:
        return sum(each.outcome == outcome for each in self.series)
