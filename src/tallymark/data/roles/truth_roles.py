"""Which columns join a truth file to the predictions, and which parts that file plays."""

from tallymark.core.errors import BLANK, ColumnError, OptionError
from tallymark.core.options import Options
from tallymark.data.roles.hints import hints_on
from tallymark.data.roles.lookup import columns_named, find_column, listed, name_for, other_columns, usual_columns
from tallymark.data.roles.names import MAIN_ROLES, folded, has_usual_name, is_id_name, role_in_words
from tallymark.data.tables.table import Table


def pick_ids(table: Table, truth: Table, options: Options) -> tuple[list[int], list[int]]:
    """No columns, where the rows are to be paired by position."""
    if not table.names:
        raise OptionError("values_beside_truth_file")
    if options.id is None and not (columns_named(table, "id") and columns_named(truth, "id")):
        _refuse_unnamed_ids(table, truth, options)
        return [], []

    def places_in(side: Table) -> list[int]:
        with hints_on(side):
            return [find_column(side, name, "id") for name in options.id or ("id",)]

    return places_in(table), places_in(truth)


def _refuse_unnamed_ids(table: Table, truth: Table, options: Options) -> None:
    """Position is trusted only where no column could show that the files are in different orders."""
    given = {folded(str(name)) for role in MAIN_ROLES if isinstance(name := getattr(options, role), str | int)}
    shared = {
        index: others[0]
        for index, name in enumerate(table.names)
        if (others := columns_named(truth, name))
        and folded(name) not in given
        and not any(has_usual_name(name, role) for role in MAIN_ROLES)
        and min(len(table.names), len(truth.names)) > 1
    }
    keys = []
    for index, other in shared.items():
        ours, theirs = table.first_cells(index), truth.first_cells(other)
        # An index that pandas wrote is no id if it only counts the rows of one file.
        is_index = not table.names[index].strip()
        if not is_index or (ours != theirs and set(ours) == set(theirs)):
            keys.append(index)
    unique = [index for index in keys if _tell_rows_apart(table, [index])]
    if unique or (keys and _tell_rows_apart(table, keys)):
        unique.sort(key=lambda index: not is_id_name(table.names[index]))
        answer = [name_for(table, index) for index in unique[:1] or keys]
        error = ColumnError("no_id_column", {"id": answer if len(answer) > 1 else answer[0]}, file=truth.title)
        raise error.offering(*({"id": name_for(table, index)} for index in unique))
    if any(table.first_cells(index) != truth.first_cells(shared[index]) for index in keys):
        raise ColumnError("no_id_column", {"id": BLANK}, file=truth.title)
    for side in (table, truth):
        if own := [
            name
            for name in side.names
            if is_id_name(name) and not columns_named(table, name) * len(columns_named(truth, name))
        ]:
            raise ColumnError("no_id_column", None, "id_on_one_side", file=side.title, column=own[0])


def _tell_rows_apart(table: Table, indices: list[int]) -> bool:
    rows = list(zip(*map(table.first_cells, indices), strict=True))
    return len(set(rows)) == len(rows)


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
    others = other_columns(truth, ids)
    usual = usual_columns(truth, "truth", ids) or [at for at in others if role_in_words(truth.names[at]) == "truth"]
    indices = usual or others
    if len(indices) == 1:
        return indices[0]
    choices = [{"truth": name_for(truth, index)} for index in indices]
    if usual:
        names = [truth.names[index] for index in usual]
        raise ColumnError("two_could_be_truth", choices[0], source=truth.title, columns=names).offering(*choices)
    error = ColumnError("no_truth_column", {"truth": BLANK}, source=truth.title, columns=listed(truth, others[::-1]))
    raise error.offering(*choices)
