"""Where one model goes wrong: its worst rows, and its weak slices."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tallymark.analysis.grading import Sureness, errors_in
from tallymark.analysis.routes import measure_any
from tallymark.analysis.slices.conditions import Bands, Condition
from tallymark.analysis.slices.finding import SliceSearch, find_slices, membership
from tallymark.analysis.thresholds import as_typed
from tallymark.analysis.worst_rows import WorstRows, rows_to_keep
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats
from tallymark.core.errors import OptionError
from tallymark.core.options import Options
from tallymark.core.text import Notice
from tallymark.tasks.results import Evaluation

# The key under which a wrong row has a bit for each weak slice that it is in.
SLICES = "slices"
_USUALLY_LISTED = 10
# These are about the metrics of a report, none of which is shown here.
_BESIDE_THE_POINT = ("below_baseline", "undefined_in_average", "poorly_calibrated", "small_sample")


@dataclass(frozen=True, eq=False)
class MistakesFound:
    result: Evaluation
    sureness: Sureness
    worst: WorstRows
    search: SliceSearch
    # By slice and condition: the lowest and the highest number among the slice's rows, or NaN.
    extremes: Floats


def read_count(given: object) -> int:
    """How many mistakes to list."""
    if given is None:
        return _USUALLY_LISTED
    if not re.fullmatch("[0-9]{1,9}", text := str(given).strip()):
        raise OptionError("bad_top", wording="bad_count", value=text)
    return int(text)


def find_mistakes(data: Any, options: Options) -> MistakesFound:
    assert options.carry
    with ExitStack() as cleanup:
        model, result = measure_any(data, replace(options, intervals=False), cleanup)
        sureness = Sureness.of(model)
        search = find_slices(model, is_chosen=options.carry.searched is not None)
        slices = [each.conditions for each in search.slices]
        assert model.data.rows
        worst, extremes = model.data.rows.fold(partial(_gathered, slices, sureness, rows_to_keep(options)), _merged)
    notices = [notice for notice in result.notices if notice.code not in _BESIDE_THE_POINT]
    result = replace(result, notices=(*notices, *cut_notices(worst)))
    return MistakesFound(result, sureness, worst.settled(), search, extremes * [1, -1])


def cut_notices(worst: WorstRows) -> list[Notice]:
    return [Notice.of("list_is_cut", rows=worst.count, kept=worst.kept)] if worst.kept < worst.count else []


def _gathered(
    slices: Sequence[Sequence[Condition]], sureness: Sureness, limit: int, rows: Rows
) -> tuple[WorstRows, Floats]:
    """The highest numbers are negated, so that both extremes merge alike."""
    bits, wrong = membership(slices, rows.batch), np.flatnonzero(errors_in(rows))
    extremes = np.full((len(slices), 2, 2), np.nan)
    for index, conditions in enumerate(slices):
        own = np.flatnonzero(bits >> index & 1)
        for place, condition in enumerate(conditions):
            if isinstance(condition.column, Bands) and len(own):
                numbers = rows.batch.numbers(condition.column.role)[own]
                extremes[index, place] = as_typed(numbers.min()), -as_typed(numbers.max())
    return WorstRows.of(listed(rows, sureness).take(wrong), sureness, limit, {SLICES: bits[wrong]}), extremes


def listed(rows: Rows, sureness: Sureness) -> Rows:
    """Without the columns that were only searched, which would take long to copy."""
    batch = rows.batch
    spare = {role for kind in ("numbers", "dates", "names") for role in batch.roles(kind)} - {sureness.role}
    return replace(
        rows, batch=replace(batch, keys={role: key for role, key in batch.keys.items() if role not in spare})
    )


def _merged(first: tuple[WorstRows, Floats], second: tuple[WorstRows, Floats]) -> tuple[WorstRows, Floats]:
    return first[0] + second[0], np.fmin(first[1], second[1])
