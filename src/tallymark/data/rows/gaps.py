"""The account of rows that were left out for a gap: in which segments and classes, and what they lacked."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.further import QUANTILE_ROLES
from tallymark.core.kernels import Coded
from tallymark.core.kernels.sets import LabelSets
from tallymark.data.reading import Gap, Gaps
from tallymark.data.roles.probabilities import probability_role
from tallymark.data.rows.grouping import TIME, is_segment
from tallymark.data.tables.column import Column

# With more true values than this among the rows, they are not told apart.
_MOST_CLASSES = 1000


def lacks_answer(gaps: Mapping[str, Mask]) -> Mask:
    """Given the gaps of each part: the rows that have their truth, and a gap in one of the model's columns."""
    found = np.zeros(len(next(iter(gaps.values()))), bool)
    for role, rows in gaps.items():
        if role in ("predicted", "score") or role.startswith((probability_role(""), QUANTILE_ROLES)):
            found |= rows
    return found & ~gaps["truth"] if "truth" in gaps else found


def gaps_by_segment(columns: Mapping[str, Column], rows: Integers, lacks: str, by_columns: int) -> Gaps:
    """The segments are known only if all their columns, `by_columns` in number, are among these."""
    by = [column.coded.take(rows) for role, column in columns.items() if is_segment(role) and role != TIME]
    counts, weights = (
        np.nan_to_num(columns[role].numbers[rows], nan=1, posinf=0).clip(0) if role in columns else np.ones(len(rows))
        for role in ("count", "weight")
    )
    truth = columns["truth"]
    if isinstance(truth.data, Coded):
        may_be_classes = not isinstance(truth.data.spellings, LabelSets)
    else:
        may_be_classes = not np.nan_to_num(truth.numbers[rows] % 1).any()
    labels = Column(truth.name, truth.take(rows).data).coded if may_be_classes else None
    return count_gaps(by if len(by) == by_columns else [], labels, counts, counts * weights, lacks)


def count_gaps(by: Sequence[Coded], truth: Coded | None, counts: Floats, weights: Floats, lacks: str) -> Gaps:
    """All are of the rows that were left out. `weights` are counts times weights."""
    if truth is None or len(truth.present()) > _MOST_CLASSES:
        truth = Coded(np.zeros(len(counts), np.uint8), ("",))
    columns = [truth, *by]
    combinations, indices = np.unique([column.codes for column in columns], axis=1, return_inverse=True)
    texts = [[column.spellings[code] for column, code in zip(columns, own, strict=True)] for own in combinations.T]
    kinds = [Gap(tuple(segment), label, lacks) for label, *segment in texts]
    cases, mass = (
        dict(zip(kinds, np.bincount(indices.ravel(), each).tolist(), strict=True)) for each in (counts, weights)
    )
    return Gaps(Counter(cases), Counter(mass))
