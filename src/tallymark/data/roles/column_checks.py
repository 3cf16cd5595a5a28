"""Warnings about the columns that were chosen, and about those that were passed over."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from tallymark.core.options import CONFIDENCE
from tallymark.core.text import Notice
from tallymark.data.numbers.numerals import unit_in_name
from tallymark.data.roles.glances import Glance, may_be_confidence
from tallymark.data.roles.lookup import name_for, usual_columns
from tallymark.data.roles.names import is_weak_name, names_subjects
from tallymark.data.rows.share import Share
from tallymark.data.tables.memory import in_another_order
from tallymark.data.tables.period_names import periods_in

# A closer look at a column with more is spared, as it would be taken again for every chunk of a large file.
_MOST_SPELLINGS_OF_TWO_CLASSES = 20
_FEWEST_SUBJECTS = 5


def column_notices(model: Share, truth: Share, ids: Sequence[int], is_score_known: bool) -> Iterator[Notice]:
    table, columns, taken = model.table, truth.columns | model.columns, [*model.taken, *ids]
    for role in ("count", "weight"):
        if role not in columns:
            for index in usual_columns(table, role, taken)[:1]:
                notice = Notice.of(f"unused_column.{role}", column=table.names[index])
                yield notice.offering({role: name_for(table, index)})
    shuffled = [column.name for column in columns.values() if in_another_order(columns["truth"], column)]
    if shuffled and not ids:
        yield Notice.of("index_order_differs", truth=columns["truth"].name, others=shuffled)
    if "score" in columns and not is_score_known:
        yield from _about_confidence(model, taken)
    if "predicted" in columns:
        units = [_unit_of(truth, "truth"), _unit_of(model, "predicted")]
        if all(units) and len({re.sub(r"[\s.]", "", unit).replace("₽", "руб") for unit in units}) > 1:
            yield Notice.of("units_differ", truth=units[0], predicted=units[1])
        names = [columns[role].name for role in ("truth", "predicted")]
        # Columns that are called by nothing but their years were chosen for those years.
        periods = [periods_in(name) - {name.strip()} for name in names]
        if all(periods) and periods[0] != periods[1]:
            yield Notice.of("periods_differ", truth=names[0], predicted=names[1])
    if truth is model and "truth" in model.indices and (files := table.twin_files(model.indices["truth"])):
        yield Notice.of("rows_may_be_stacked.files", first=files[0], second=files[1])


def repeated_id_notices(model: Share, ids: Sequence[int]) -> Iterator[Notice]:
    """The first rows tell. An id with only a few values names a region or a model, and not whom the rows are about."""
    table = model.table
    for index, name in enumerate(table.names):
        if index in (*model.taken, *ids) or not names_subjects(name):
            continue
        # An id may well come once for each of the models or splits among which --where chooses.
        rows = Counter(zip(*map(table.first_cells, (index, *model.conditions)), strict=True))
        repeats = [count for (cell, *_), count in rows.items() if cell.strip()]
        # One value that stands for "unknown" may repeat where nothing else does.
        if len(repeats) >= _FEWEST_SUBJECTS and sum(count > 1 for count in repeats) > 1:
            yield Notice.of("id_repeats", column=name).offering({"cluster": name})
            return


def _about_confidence(model: Share, taken: Sequence[int]) -> Iterator[Notice]:
    """Under a tuned threshold a confidence falls below a half, and then only the predicted label gives it away."""
    table = model.table
    weak = [index for index, name in enumerate(table.names) if is_weak_name(name) and index not in taken]
    unused = next(iter([*usual_columns(table, "predicted", taken), *weak]), None)
    if (label := model.start_of("predicted") if "predicted" in model.columns else unused) is None:
        return
    if isinstance(label, int) and len(set(table.first_cells(label))) > _MOST_SPELLINGS_OF_TWO_CLASSES:
        return
    said, scores = Glance.at(table, label), Glance(model.start_of("score"))
    if not (said.holds_classes and len(said.values) == 2 and may_be_confidence(said, scores)):
        return
    # Where no score is under a half, the report says so itself.
    if np.nanmin(scores.numbers) < (50 if np.nanmax(scores.numbers) > 1 else 0.5):
        notice = Notice.of("score_may_be_confidence.tuned", column=model.columns["score"].name)
        yield notice.offering({"score_of": CONFIDENCE})


def _unit_of(share: Share, role: str) -> str:
    """That of its cells, or else the one after its name or under it."""
    column = share.columns[role]
    return column.style.unit or unit_in_name(column.name) or share.table.units.get(share.indices.get(role, -1), "")
