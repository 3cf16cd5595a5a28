"""The options as a type checker sees them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict


class Keywords(TypedDict, total=False):
    """The options as Python keywords. A column is a name in the table, or the values themselves."""

    truth: Any
    predicted: Any
    score: Any
    probability: Mapping[Any, Any] | Iterable[str] | None
    probabilities: Any
    count: Any
    weight: Any
    positive: object
    threshold: float | Sequence[float] | Mapping[str, float] | None
    task: Literal["classification", "regression", "multilabel"] | None
    rows: Literal["truth", "predicted"] | None
    labels: Iterable[object] | None
    drop_missing: bool
    missing: Iterable[object] | None
    label_case: Literal["fold", "keep"] | None
    where: Mapping[Any, Any] | Iterable[str] | None
    map: Mapping[Any, Any] | Iterable[str] | None
    score_of: object
    invalid: Literal["wrong"] | None
    separator: str | None
    no_header: bool
    truth_file: Any
    id: Any
    sheet: str | int | None
    truth_sheet: str | int | None
    encoding: str | None
    delimiter: str | None
    decimal: Literal["point", "comma"] | None
    beta: float | None
    undefined: Literal["zero", "skip"] | None
    by: Any
    bands: int | str | Iterable[float] | Mapping[str, int | Iterable[float]] | None
    time: Any
    every: Literal["day", "week", "month", "quarter", "year"] | None
    date_order: Literal["dmy", "mdy"] | None
    cluster: Any
    baseline: Any
    quantile: Mapping[float, Any] | Iterable[str] | None
    series: Any
    season: int | None
    origin: Any
    horizon: Any
    cost: str | Mapping[str, Any] | None
    confidence: float | str | None
    auc_interval: Literal["delong"] | None
    seed: int | None
    intervals: bool
    memory: int | str | None
    bins: int | None
    scheduler: str | None
    title: str | None
    unit: str | None
    lang: str | None
    all: bool


class ReportKeywords(Keywords, total=False):
    """The keywords of a report. In `explain` and `compare`, `metric` has a meaning of its own."""

    metric: str | Iterable[str] | None
    spare_rows: int | None
