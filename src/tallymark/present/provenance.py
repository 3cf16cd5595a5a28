"""What was read and what was inferred, in words: the part that the numbers depend on, and the rest for the footer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tallymark.analysis import Classification, Evaluation, Multilabel, Regression
from tallymark.core.prices import Prices
from tallymark.core.text import Message, Wording
from tallymark.data.reading import FileAccount, Reading
from tallymark.present.forecasts import forecast_premises, forecast_provenance
from tallymark.present.sets import set_premises
from tallymark.present.units import quantity

# These notes tell which cases the report is about, how a matrix or two files were lined up, and what each model flags.
_OF_SCOPE = re.compile(
    r"report\.note\.(where|subtotals|periods|one_period|matrix_rows_\w+|joined_by_position)|compare\.\w+"
)
# What is left out for these reasons was a case, and not a blank line or a total.
_NOT_SCORED = ("missing", "no_truth", "no_prediction")
# The options that a reader is told how to change, where their values were inferred.
_CHANGEABLE = ("rows", "labels", "positive", "threshold")


def premises(result: Evaluation) -> Iterator[Message]:
    """What a reader must know to read the numbers rightly. It stands under the conclusion, and names no option."""
    reading = result.reading
    yield from filter(_is_of_scope, reading.notes)
    if unscored := sum(reading.left_out.get(reason, 0) for reason in _NOT_SCORED):
        yield Message("report.left_out.unscored", dropped=unscored, rows=reading.rows_read)
    if isinstance(result, Classification):
        yield from _about_classes(result)
    if isinstance(result, Regression):
        yield from forecast_premises(result)
    if isinstance(result, Multilabel):
        yield from set_premises(result)
    if reading.weighted:
        yield Message("report.weighted")
        yield from [Message("report.segments_unweighted")] if result.segments or result.timeline else []
    elif "count" in reading.columns:
        yield Message(
            "report.counted", total=result.support.sum() if isinstance(result, Classification) else result.total
        )


def provenance(result: Evaluation) -> Iterator[Wording]:
    """For the footer: how the input was read, and the options that would read it otherwise."""
    reading = result.reading
    yield from _about_columns(reading)
    if isinstance(result, Regression):
        yield from forecast_provenance(result)
    if reading.probability_columns and isinstance(result, Multilabel):
        yield Message("sets.scores", labels=list(reading.probability_columns))
    elif reading.probability_columns:
        source = "predicted" in reading.columns or (isinstance(result, Classification) and result.threshold is not None)
        key = "probabilities" if source else "probabilities_alone"
        yield Message(f"report.{key}", labels=list(reading.probability_columns))
    yield from (_Note(note) for note in reading.notes if not _is_of_scope(note))
    if isinstance(result, Regression) and "task" in reading.inferred and not _has_other_grounds(reading):
        yield Message("report.regression_inferred")
    yield from _about_rows(reading)
    yield from _ways_to_change(result)


def about_reading(reading: Reading) -> Iterator[Wording]:
    """Where there is no result yet."""
    yield from _about_columns(reading)
    yield from map(_Note, reading.notes)
    yield from _about_rows(reading)


def _is_of_scope(note: Message) -> bool:
    return bool(_OF_SCOPE.fullmatch(note.key))


@dataclass(frozen=True)
class _Note:
    """In a language that writes numbers as the file does, it would say that "600,5" was read as 600,5."""

    note: Message

    def text(self, lang: str) -> str:
        details = self.note.details
        if self.note.key == "report.note.typed_number":
            as_read = Message("report.number.exact", value=details["value"]).text(lang)
            if as_read.split() == str(details["cell"]).split():
                return ""
        return self.note.text(lang)


def _ways_to_change(result: Evaluation) -> Iterator[Message]:
    reading = result.reading
    inferred = set(reading.inferred)
    if isinstance(result, Classification):
        if result.threshold is None:
            inferred.discard("threshold")
        if result.classes.positive is None:
            inferred.discard("positive")
            yield from [Message("report.to_change.no_positive")] if result.classes.count == 2 else []
    yield from (Message(f"report.to_change.{option}") for option in _CHANGEABLE if option in inferred)
    for note in reading.notes:
        if note.key == "report.note.periods" and not result.segments:
            yield Message("report.to_change.periods", column=note.details["column"])


def _about_columns(reading: Reading) -> Iterator[Message]:
    yield from _about_files(reading)
    named = {role: name for role, name in reading.columns.items() if name is not None}
    for key, found in (("columns", False), ("columns_found", True)):
        parts = [
            Message(f"report.role.{role}", column=name)
            for role, name in named.items()
            if (role in reading.inferred) == found
        ]
        if parts:
            yield Message(f"report.{key}", parts=parts)


def _about_rows(reading: Reading) -> Iterator[Message]:
    if reading.left_out:
        reasons = [Message(f"report.left_out.{reason}", rows=rows) for reason, rows in reading.left_out.items()]
        yield Message("report.left_out.all", read=reading.rows_read, used=reading.rows_used, reasons=reasons)
    elif any(file.rows for file in reading.files):
        yield Message("report.left_out.none")


def _about_files(reading: Reading) -> Iterator[Message]:
    """Files that were read alike share a sentence."""
    alike: dict[tuple[object, ...], list[FileAccount]] = {}
    for file in reading.files:
        alike.setdefault((file.format, file.encoding, file.delimiter, file.sheet, file.header_row), []).append(file)
    for files in alike.values():
        key = "one" if len(alike) == 1 else "several"
        yield Message(f"report.file.{key}", files=[file.title for file in files], how=files[0].description())


def _about_classes(result: Classification) -> Iterator[Message]:
    if result.positive_label is not None:
        yield Message("report.positive", label=result.positive_label)
    if result.classes.is_reversed and result.threshold is None:
        yield Message("report.low_scores")
    if result.threshold is not None:
        yield Message(
            result.worded_by_score("report.threshold"), threshold=result.threshold, label=result.positive_label
        )
        if "threshold" in result.reading.inferred and result.rare_class is not None and result.cost is None:
            yield Message("report.default_for_rare")
    if result.prices:
        priced = [name for name, price in result.prices.items() if price] or ["fp"]
        shown = [Message(f"report.price.{name}", price=_price(result, result.prices, name)) for name in priced]
        yield Message("report.prices", prices=shown)
    if result.classes.invalid is not None:
        yield Message("report.invalid", sign=result.classes.names[-1])


def _price(result: Classification, prices: Prices, outcome: str) -> Wording:
    if outcome not in prices.columns:
        return quantity(result, prices[outcome])
    key = "of_column" if prices[outcome] == 1 else "times_column"
    return Message(f"report.price.{key}", column=prices.columns[outcome], factor=prices[outcome])


def _has_other_grounds(reading: Reading) -> bool:
    """Than fractions, for a regression. A saved tally does not keep its grounds."""
    is_saved = any(file.format == "tally" for file in reading.files)
    return is_saved or any("whole_quantities" in note.key for note in reading.notes)
