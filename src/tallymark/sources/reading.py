"""The account of what was read, what was inferred and what was left out."""

from dataclasses import dataclass, field

from tallymark.text import Message, Notice


@dataclass
class Reading:
    source: Message
    # None for a matrix of shares or weights, which does not tell how many rows it stands for.
    rows_read: int | None
    left_out: dict[str, int] = field(default_factory=dict)
    # The name of the column that plays each part; None where the values were passed directly.
    columns: dict[str, str | None] = field(default_factory=dict)
    probability_columns: dict[str, str] = field(default_factory=dict)
    # The options whose values were inferred and not given.
    inferred: set[str] = field(default_factory=set)
    weighted: bool = False
    notes: list[Message] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    @property
    def rows_used(self) -> int | None:
        return None if self.rows_read is None else self.rows_read - sum(self.left_out.values())
