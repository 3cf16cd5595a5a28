"""A column of segments that --bands cuts into bands of its numbers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.bands import Cuts, band_names
from tallymark.core.errors import ColumnError, DataError
from tallymark.core.floats import widened
from tallymark.core.histogram import Histogram
from tallymark.core.kernels import Coded
from tallymark.core.options import Options
from tallymark.data.numbers.number_notes import refuse_doubt
from tallymark.data.reading import Reading
from tallymark.data.roles.glances import Glance
from tallymark.data.roles.lookup import Pick
from tallymark.data.roles.names import folded
from tallymark.data.rows.share import Share


def cuts_by_role(by: Mapping[str, tuple[Share, Pick]], options: Options) -> dict[str, Cuts]:
    """How each of these columns is cut, if it is. The names and the first rows tell."""
    if not options.bands:
        return {}
    names = {role: share.table.names[at] if isinstance(at, int) else at.name for role, (share, at) in by.items()}
    found: dict[str, Cuts] = {}
    for name, cuts in sorted(options.bands.items()):
        if name:
            meant = [role for role in by if folded(names[role]) == folded(name)]
        else:
            meant = [role for role, (share, at) in by.items() if _holds_numbers(share, at)]
        if not meant:
            wording = "bands_of_other_column" if name else None
            raise ColumnError("bands_need_numbers", None, wording, name=name, columns=list(names.values()))
        found |= dict.fromkeys(meant, cuts)
    return found


def _holds_numbers(share: Share, given: Pick) -> bool:
    return (Glance.at(share.table, given) if isinstance(given, int) else Glance(given)).is_numeric


def settle_bands(share: Share, role: str, rows: Integers | None, reading: Reading) -> None:
    """Only these rows have a say in the edges. None stands for all. A cell with no number is in the blank segment."""
    column, edges = share.columns[role], share.cuts[role]
    share.whole.next_step()
    refuse_doubt(column)
    if isinstance(edges, int):
        histogram = Histogram.of(column.numbers if rows is None else column.numbers[rows])
        edges = share.whole.ask(f"bands of {role}", histogram, partial(_edges, column.name, edges))
    names = band_names(edges)
    codes = np.where(np.isnan(column.numbers), len(names), np.searchsorted(edges, widened(column.numbers), "right"))
    share.columns[role] = replace(column, data=Coded(codes, (*names, "")), original=None)
    reading.band_edges[column.name] = edges


def _edges(column: str, count: int, histogram: Histogram) -> tuple[float, ...]:
    if not (edges := histogram.edges(count)):
        raise DataError("nothing_to_band", column=column)
    return tuple(edges)
