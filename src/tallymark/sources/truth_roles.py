"""Which columns join a truth file to the predictions, and which parts that file plays."""

from tallymark.errors import ColumnError, OptionError
from tallymark.options import Options
from tallymark.sources.hints import hints_on
from tallymark.sources.roles import columns_named, find_column, other_columns, usual_columns
from tallymark.sources.table import Table


def pick_ids(table: Table, truth: Table, options: Options) -> tuple[list[int], list[int]]:
    if not table.names:
        raise OptionError("values_beside_truth_file")
    if options.id is None and not (columns_named(table, "id") and columns_named(truth, "id")):
        shared = [name for name in table.names if name.strip() and columns_named(truth, name)]
        raise ColumnError("no_id_column", {"id": shared[0] if shared else "COLUMN"}, file=truth.title)

    def places_in(side: Table) -> list[int]:
        with hints_on(side):
            return [find_column(side, name, "id") for name in options.id or ("id",)]

    return places_in(table), places_in(truth)


def pick_truth_columns(truth: Table, table: Table, ids: list[int], options: Options) -> dict[str, int]:
    """The truth, and a count or a weight that the predictions' own table lacks."""
    picks = {"truth": _truth_column(truth, ids, options)}
    for role in ("count", "weight"):
        name = getattr(options, role)
        if isinstance(name, str) and not columns_named(table, name) and columns_named(truth, name):
            picks[role] = find_column(truth, name, role)
    return picks


def _truth_column(truth: Table, ids: list[int], options: Options) -> int:
    if isinstance(options.truth, str | int):
        return find_column(truth, str(options.truth), "truth")
    if options.truth is not None:
        raise OptionError("values_beside_truth_file")
    usual = usual_columns(truth, "truth", ids)
    places = usual or other_columns(truth, ids)
    if len(places) == 1:
        return places[0]
    names = [truth.names[place] for place in usual] or list(truth.names)
    code = "two_could_be_truth" if usual else "no_truth_column"
    raise ColumnError(code, {"truth": names[0] if usual else "COLUMN"}, source=truth.title, columns=names)
