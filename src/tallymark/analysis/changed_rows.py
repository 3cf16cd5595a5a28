"""The rows that a later model gets wrong and the first got right, and the other way round."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tallymark.analysis.differences import PairedModels
from tallymark.analysis.grading import Sureness, errors_in
from tallymark.analysis.worst_rows import WorstRows, labelled
from tallymark.catalogue.measures.rows import Coding
from tallymark.core.arrays import Floats
from tallymark.core.batch import Batch

# The key under which a changed row has the first model's answer.
BEFORE = "before"


class ChangedRows(NamedTuple):
    """Of a regression: the rows whose error grew, and those whose error shrank."""

    broken: WorstRows
    mended: WorstRows


def changed_rows(paired: PairedModels, limit: int) -> list[ChangedRows]:
    """For each model after the first."""
    codings = [model.data.coding for model in paired.models]
    start = partial(_in_part, codings, list(map(Sureness.of, paired.models)), limit)
    found = paired.batches.fold(start, lambda first, second: list(map(operator.add, first, second)))
    return [
        ChangedRows(broken.settled(), mended.settled()) for broken, mended in zip(found[::2], found[1::2], strict=True)
    ]


def _in_part(
    codings: Sequence[Coding], sure: Sequence[Sureness], limit: int, batches: Sequence[Batch]
) -> list[WorstRows]:
    first, *later = (coding.rows(batch) for coding, batch in zip(codings, batches, strict=True))
    found = []
    for rows, sureness in zip(later, sure[1:], strict=True):
        growth = errors_in(rows) - errors_in(first)
        for sign in (1, -1):
            chosen = np.flatnonzero(growth * sign > 0)
            own, before = rows.take(chosen), first.take(chosen)
            severity: Floats | None = None
            if own.coding.classes is None:
                severity = growth[chosen] * sign
            elif sign < 0:
                # The mistakes that the first model was surest of are those most worth having put right.
                severity = sure[0].of_rows(before)[0]
            found.append(WorstRows.of(own, sureness, limit, {BEFORE: labelled(before, "predicted")}, severity))
    return found
