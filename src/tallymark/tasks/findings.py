"""What a report finds beyond the metrics of its rows: over time, between segments, and against a reference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message, Notice
from tallymark.data import Reading
from tallymark.stats.results import Interval

if TYPE_CHECKING:
    from tallymark.tasks.results import Evaluation, Segment


class Stretch(NamedTuple):
    """Some periods, and a metric's value in them."""

    periods: Sequence[str]
    value: float


@dataclass(frozen=True)
class Decline:
    """By one metric, the model was worse in some periods than before them, beyond chance."""

    metric: Definition
    periods: tuple[str, ...]
    before: float
    during: float
    # None if it has lasted to the latest period that was judged.
    after: float | None
    # It allows for every start and every metric that was tried.
    p_value: float
    # The first and the last period in which it may well have begun.
    may_start: tuple[str, str]
    # Where it has been gradual: the earliest periods, and the latest.
    gradual: tuple[Stretch, Stretch] | None = None


class Doubt(NamedTuple):
    """Why a period is not judged. `kind` is "starts_late", "ends_early" or "lacks_truth"."""

    kind: str
    message: Message


@dataclass(frozen=True, eq=False)
class Timeline:
    unit: str
    # In order of time.
    periods: tuple[Segment, ...]
    # By a period's name. One whose rows all lack the truth is here too, and is not among the periods.
    doubts: Mapping[str, Doubt]
    # The metrics that could be tested, and the declines from the surest.
    tested: Sequence[Definition]
    declines: Sequence[Decline]
    # Unless a decline has lasted anyway: one that shows only in the periods that are not whole.
    so_far: Decline | None
    # The period since which positives have been few, as if they were still on their way, and what the report says.
    late_positives: tuple[str, Notice] | None

    @property
    def judged(self) -> list[Segment]:
        return [period for period in self.periods if period.name not in self.doubts]


class Standing(NamedTuple):
    segment: str
    value: float
    # Whether it has so few cases that chance may have put it anywhere.
    is_small: bool


@dataclass(frozen=True)
class Disparity:
    """How far apart the segments are by one metric."""

    metric: Definition
    lowest: Standing
    highest: Standing
    # None where there are no intervals.
    of_gap: Interval | None
    of_ratio: Interval | None
    # The segments in which the metric has no value.
    left_out: tuple[str, ...]
    # Where a small segment is at one end: the lowest and the highest of those that are not small, if there are two.
    without_small: tuple[Standing, Standing] | None

    @property
    def gap(self) -> float:
        return self.highest.value - self.lowest.value

    @property
    def ratio(self) -> float | None:
        return self.lowest.value / self.highest.value if self.highest.value else None


@dataclass(frozen=True)
class Change:
    """One metric here and in the reference. Its `difference` is None unless both values are finite."""

    metric: Definition
    value: float | None
    reference: float | None
    difference: float | None
    interval: Interval | None
    p_value: float | None


class Band(NamedTuple):
    """A band of the predictions, or a predicted class, with its share of the reference and of these rows."""

    # None for the rare classes, taken together.
    name: str | None
    reference: float
    share: float
    # What it adds to the PSI.
    term: float


class Moved(NamedTuple):
    """A small group that has grown or shrunk a great deal, which the PSI would hardly show."""

    # It is "class", "from" or "under". The name is that of the class, or the edge.
    kind: str
    name: str | float
    reference: float
    share: float


@dataclass(frozen=True)
class Drift:
    # What was compared: "scores", "values" or "classes".
    subject: str
    bands: Sequence[Band]
    # The PSI that chance alone would give on average, and how often it would give as much as was found.
    by_chance: float
    p_value: float
    moved: Moved | None

    @property
    def psi(self) -> float:
        return sum(band.term for band in self.bands)


@dataclass(frozen=True, eq=False)
class Against:
    """The reference, and what has changed since."""

    reading: Reading
    # None if it has no truth.
    result: Evaluation | None
    # By the name of the segment, or None for all the rows, and then by that of the metric.
    changes: Mapping[str | None, Mapping[str, Change]]
    # Or else why there is none.
    drift: Drift | Message
