"""What the answers of `compare` and `gate` share: which warnings they show, and their records in JSON."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from tallymark.analysis import Evaluation
from tallymark.catalogue.definitions import ACCURACY
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.results import Value
from tallymark.core.text import Message, Notice
from tallymark.stats.results import Interval


def bears_on(notice: Notice, metrics: Sequence[Definition]) -> bool:
    """A warning about a metric would only puzzle a reader who is not shown that metric."""
    if notice.code == "undefined_in_average":
        return any(metric.group == "averages" for metric in metrics)
    # A comparison wraps a model's warning in its name.
    message = notice.message.details.get("warning", notice.message)
    is_about_accuracy = isinstance(message, Message) and message.key.startswith("warnings.below_baseline.but_")
    return ACCURACY in metrics or not is_about_accuracy


def record_as_json(record: Any, *may_be_infinite: str) -> dict[str, Any]:
    fields = asdict(record)
    finite = {name: Value(fields[name]).finite for name in may_be_infinite}
    return fields | finite | {"interval": record.interval and list(record.interval)}


def with_sample_warning(result: Evaluation, intervals: Sequence[Interval | None]) -> Evaluation:
    """It is about the intervals that are shown, and not about those of a report."""
    others = [notice for notice in result.notices if notice.code != "small_sample"]
    is_small = any(interval and interval.falls_short for interval in intervals)
    return replace(result, notices=(*others, *([Notice.of("small_sample")] if is_small else [])))
