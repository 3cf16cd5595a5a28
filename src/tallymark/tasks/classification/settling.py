"""What the score columns mean, and which threshold they are cut at. It is settled once, for the whole data."""

import operator
import re

import numpy as np

from tallymark.catalogue.scores import ScoreColumns
from tallymark.core.arrays import Floats
from tallymark.core.batch import SCORE, Batch
from tallymark.core.dataset import Dataset
from tallymark.core.errors import ColumnError, DataError, OptionError
from tallymark.core.labels import Classes
from tallymark.core.options import Options, Percent
from tallymark.core.text import Choice
from tallymark.data import Reading
from tallymark.data.numbers.numerals import is_numeral
from tallymark.data.tables.profile import FEW_VALUES

DEFAULT_THRESHOLD = 0.5
# With more of the rows than this, a third label is a real class.
_MOST_STRAY_SHARE = 0.2
_PERCENT_IN_NAME = re.compile(r"(?i)%|percent|pct|процент")


def columns_of_classes(
    column_labels: tuple[str, ...], classes: Classes, support: Floats, reading: Reading, data: Dataset[Batch]
) -> dict[int, int]:
    """The score column of each class that has one."""
    in_truth = [classes.names[index] for index in np.flatnonzero(support)]
    if not column_labels:
        # Beside predicted labels a third class may stand, so long as the truth lacks it.
        if len(in_truth if "predicted" in reading.columns and classes.positive is not None else classes.names) > 2:
            error = DataError("score_needs_two_classes", _as_forecast(classes, reading), labels=classes.names)
            raise error.offering(*_of_two_commonest(classes, support, reading))
        if classes.positive is None:
            raise _which_is_positive(classes, _highest_scoring(classes, data))
        return {classes.positive: 0}

    indices = [classes.index_of(label) for label in column_labels]
    columns = {index: column for column, index in enumerate(indices)}
    if len(columns) < len(indices):
        raise ColumnError("two_columns_for_class", label=classes.names[max(indices, key=indices.count)])
    if lacking := [name for name in in_truth if classes.index_of(name) not in columns]:
        raise ColumnError("class_without_column", labels=lacking, have=column_labels)
    return columns


def _highest_scoring(classes: Classes, data: Dataset[Batch]) -> int:
    """The score is likelier to be that of the class that gets the higher ones. The parts' medians tell well enough."""

    def medians_in(batch: Batch) -> Floats:
        truth = np.array(classes.indices_of(batch.coded("truth").spellings))[batch.coded("truth").codes]
        sides = [batch.numbers(SCORE)[truth == index].clip(-1e30, 1e30) for index in range(classes.count)]
        return np.array([[len(side) * float(np.median(side)), len(side)] if len(side) else [0, 0] for side in sides])

    sums, rows = data.fold(medians_in, operator.add).T
    return int(np.divide(sums, rows, np.full(len(rows), -np.inf), where=rows > 0).argmax())


def threshold_of(
    scores: ScoreColumns | None, classes: Classes, support: Floats, reading: Reading, options: Options
) -> float | None:
    """The threshold from which the matrix comes; None where it has another source, or none."""
    if scores is None:
        if options.threshold is not None:
            raise OptionError("threshold_without_score")
        return None
    if "predicted" in reading.columns:
        return None
    if options.threshold is not None:
        if len(classes.names) > 2:
            raise OptionError("threshold_needs_two_classes", labels=classes.names)
        if classes.positive is None:
            raise _which_is_positive(classes, int(support.argmin()))
        return in_scores_units(options.threshold, scores, reading)
    if scores.has_probabilities:
        return None
    # The bands of --bins need not start at 50.
    is_named_percent = _is_named_percent(reading) and are_percents(scores, reading) and options.bins is None
    if not (scores.in_unit_range or is_named_percent):
        return None
    reading.inferred.add("threshold")
    return in_scores_units(Percent(DEFAULT_THRESHOLD), scores, reading)


def are_percents(scores: ScoreColumns, reading: Reading) -> bool:
    """Whether they lie from 0 to 100, and are more than probabilities that overshoot 1 a little."""
    lowest, highest = scores.bounds
    return lowest >= 0 and (1 if _is_named_percent(reading) else 2) < highest <= 100


def in_scores_units(threshold: float, scores: ScoreColumns, reading: Reading) -> float:
    """50% is 0.5 among probabilities, and 50 among percents."""
    return threshold.points if isinstance(threshold, Percent) and are_percents(scores, reading) else float(threshold)


def _is_named_percent(reading: Reading) -> bool:
    return _PERCENT_IN_NAME.search(reading.columns.get("score") or "") is not None


def _which_is_positive(classes: Classes, likeliest: int) -> OptionError:
    labels = classes.names[: classes.count]
    error = OptionError("positive_is_unknown", {"positive": classes.names[likeliest]}, labels=labels)
    return error.offering(*({"positive": label} for label in labels))


def _of_two_commonest(classes: Classes, support: Floats, reading: Reading) -> list[Choice]:
    """The other labels may be slips or words such as "unknown", whose rows the user may choose to leave out."""
    if (truth := reading.columns.get("truth")) is None or not 2 < np.count_nonzero(support) <= FEW_VALUES:
        return []
    order = np.argsort(-support, kind="stable")
    if support[order[2:]].sum() > _MOST_STRAY_SHARE * support.sum():
        return []
    commonest = sorted(order[:2])
    return [{"truth": truth, "where": [f"{truth}={classes.names[index]}" for index in commonest]}]


def _as_forecast(classes: Classes, reading: Reading) -> dict[str, str | None] | None:
    """Some tools call a forecast its score."""
    score = reading.columns.get("score")
    are_quantities = len(classes.names) > FEW_VALUES and all(map(is_numeral, classes.names))
    if score is None or "predicted" in reading.columns or not are_quantities:
        return None
    return {"score": None, "predicted": score, "task": "regression"}
