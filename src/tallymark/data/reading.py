"""The account of what was read, what was inferred and what was left out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from tallymark.core.options import DELIMITER_NAMES
from tallymark.core.text import Message, Notice

if TYPE_CHECKING:
    from tallymark.data.files.stamp import Stamp


@dataclass(frozen=True)
class FileAccount:
    """How one file was read. What its format lacks is None."""

    name: str
    title: Message
    format: str
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    # All the sheets of its workbook that could be read instead.
    sheets: tuple[str, ...] = field(default=(), compare=False)
    header_row: int | None = None
    rows: int | None = None
    # The option that named it: "data" for the first argument, "truth_file" or "matrix".
    option: str = "data"
    # A workbook whose formulas have no results yet.
    is_uncalculated: bool = False
    # How many matrices a tool's printed report holds. The last is read.
    matrices: int = 1
    # What the file was like when it was opened.
    stamp: "Stamp | None" = field(default=None, compare=False, repr=False)

    def description(self) -> Message:
        parts: list[object] = [Message(f"report.file.{self.format}")]
        if self.encoding is not None:
            parts.append(self.encoding.upper() if self.encoding.startswith("utf") else self.encoding)
        if self.delimiter is not None:
            parts.append(Message(f"report.file.{DELIMITER_NAMES.get(self.delimiter, 'other')}", mark=self.delimiter))
        if self.sheet is not None:
            parts.append(Message("report.file.sheet", sheet=self.sheet))
        if self.header_row is not None:
            parts.append(Message("report.file.header", row=self.header_row))
        return Message("report.file.parts", parts=parts)


class Gap(NamedTuple):
    """A kind of row that was left out. Its segment's values and its true label are empty where they are unknown."""

    segment: tuple[str, ...]
    label: str
    # This model's "answer", "another" model's, or some "other" value.
    lacks: str


@dataclass(frozen=True)
class Gaps:
    cases: Counter[Gap] = field(default_factory=Counter)
    weights: Counter[Gap] = field(default_factory=Counter)

    @classmethod
    def of_unknown_rows(cls, lacks: str, rows: int) -> "Gaps":
        return cls(Counter({Gap((), "", lacks): rows}))

    def __add__(self, other: "Gaps") -> "Gaps":
        return Gaps(self.cases + other.cases, self.weights + other.weights)

    def __bool__(self) -> bool:
        return self.cases.total() > 0


@dataclass(frozen=True)
class WordsSeen:
    """Those of NA, None and the like that the truth has, and that the model has, in any letter case."""

    truth: frozenset[str] = frozenset()
    model: frozenset[str] = frozenset()

    def __add__(self, other: "WordsSeen") -> "WordsSeen":
        return WordsSeen(self.truth | other.truth, self.model | other.model)


@dataclass(frozen=True)
class Carried:
    """The names of the columns that went along with the rows."""

    shown: tuple[str, ...] = ()
    searched: tuple[str, ...] = ()
    # The key of each searched column.
    roles: tuple[str, ...] = ()
    # Those that were not even read for the search, each with the reason.
    passed_over: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Lookback:
    """How the naive forecasts were made from earlier rows."""

    # What the dates are apart by: "hour", "day", "working_day", "week", "month", "quarter", "year" or just "step".
    step: str
    # In steps. None where too few rows have a value one season before.
    season: int | None
    # MASE is scaled by the changes over so many steps, in the rows before the first forecast or else in all.
    lag: int
    is_scaled_by_history: bool


@dataclass
class Reading:
    source: Message
    # None for a matrix of shares or weights, which does not tell how many rows it stands for.
    rows_read: int | None
    left_out: dict[str, int] = field(default_factory=dict)
    gaps: Gaps = field(default_factory=Gaps)
    files: list[FileAccount] = field(default_factory=list)
    # The name of the column that plays each part; None where the values were passed directly.
    columns: dict[str, str | None] = field(default_factory=dict)
    probability_columns: dict[str, str] = field(default_factory=dict)
    # By their keys among the rows, the names of the columns of prices, of a baseline and of quantiles.
    further_columns: dict[str, str] = field(default_factory=dict)
    # The levels of those quantiles, whether they were assumed, and the one that stands in for the prediction.
    quantile_levels: tuple[float, ...] = ()
    is_level_assumed: bool = False
    quantile_as_forecast: float | None = None
    # By option, the names of the columns that place the rows of a forecast.
    series_columns: dict[str, str] = field(default_factory=dict)
    lookback: Lookback | None = None
    # Where each label's scores gave the predicted sets, the threshold at which they were cut.
    set_threshold: float | None = None
    id_columns: list[str] = field(default_factory=list)
    segment_columns: list[str] = field(default_factory=list)
    # Each of those columns' values before any row was dropped, and those that then had no row left.
    segments_read: dict[str, set[str]] = field(default_factory=dict)
    lost_segments: list[str] = field(default_factory=list)
    # The edges of those that were cut into bands.
    band_edges: dict[str, tuple[float, ...]] = field(default_factory=dict)
    # The column of --time, and how many rows had each day before any was dropped. A date may also be a longer period.
    time_column: str | None = None
    rows_by_date: Counter[str] = field(default_factory=Counter)
    carried: Carried = Carried()
    # The options whose values were inferred and not given.
    inferred: set[str] = field(default_factory=set)
    weighted: bool = False
    # Whether the score column is the confidence in the predicted label.
    score_is_confidence: bool = False
    # Seen before any row was dropped. A tally keeps them, to be judged with those of the tallies that it is added to.
    words_seen: WordsSeen = WordsSeen()
    # The sizes in bytes of the scores of data in parts.
    score_sizes: frozenset[int] = frozenset()
    notes: list[Message] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    def leave_out(self, reason: str, rows: int) -> None:
        if rows:
            self.left_out[reason] = self.left_out.get(reason, 0) + rows

    def add_remarks(self, notes: Iterable[Message], notices: Iterable[Notice]) -> None:
        """Each once, though several periods or files may have the same to say."""
        self.notes += {note.text("en"): note for note in notes}.values()
        self.notices += {notice.message.text("en"): notice for notice in notices}.values()

    @property
    def rows_used(self) -> int | None:
        return None if self.rows_read is None else self.rows_read - sum(self.left_out.values())
