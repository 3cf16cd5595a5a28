"""Read the used columns, from one table or two, and leave out the rows that are not data or were not asked for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.errors import ColumnError, OptionError
from tallymark.core.kernels import Coded
from tallymark.core.labels import label_key
from tallymark.core.options import NOT_FOR_SETS, Options
from tallymark.core.text import Message, Notice
from tallymark.data.joins.truth import Side, pair_rows
from tallymark.data.reading import Gaps, Reading
from tallymark.data.roles.column_checks import column_notices, repeated_id_notices
from tallymark.data.roles.further import further_columns
from tallymark.data.roles.hints import check_header, hints_on
from tallymark.data.roles.lookup import Pick, columns_meant, columns_named, find_column, pick, usual_columns
from tallymark.data.roles.names import MAIN_ROLES, has_usual_name, is_weak_name
from tallymark.data.roles.probabilities import (
    SUM_TOLERANCE,
    in_order_of_ties,
    pick_probabilities,
    probability_role,
)
from tallymark.data.roles.roles import Roles, pick_columns
from tallymark.data.roles.stacking import stacking_notices
from tallymark.data.roles.truth_roles import pick_ids, pick_truth_columns
from tallymark.data.roles.weak_truth import weak_truth_notices
from tallymark.data.rows.banding import cuts_by_role, settle_bands
from tallymark.data.rows.carrying import Plan, carrying_plan
from tallymark.data.rows.dating import settle_dates
from tallymark.data.rows.gaps import gaps_by_segment
from tallymark.data.rows.grouping import CLUSTER, TIME, grouping_columns, is_segment, option_of, segment_values
from tallymark.data.rows.respelling import Respelling
from tallymark.data.rows.screening import Screen
from tallymark.data.rows.set_columns import are_sets, labels_of
from tallymark.data.rows.share import Share, owner_of
from tallymark.data.tables.column import Column
from tallymark.data.tables.memory import days_in
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tables.table import Table
from tallymark.data.tables.vectors import Vectors, are_lists
from tallymark.data.tables.workspace import Workspace
from tallymark.data.whole import Whole

# Stands for the name and the labels of a truth that is not read.
_NO_TRUTH = "—"


class Found(NamedTuple):
    roles: Roles
    # These are empty unless the truth is in a table of its own.
    truth_picks: dict[str, int]
    ids: list[int]
    truth_ids: list[int]

    @property
    def taken(self) -> tuple[list[int], list[int]]:
        """In the predictions' table, and in the truth's. An id counts as free, so that a search can name it."""
        return [at for at in self.roles.taken if at not in self.ids], [*self.truth_picks.values(), *self.truth_ids]


def gather(
    table: Table, truth_table: Table | None, options: Options, workspace: Workspace, reading: Reading, whole: Whole
) -> tuple[Screen, Plan | None]:
    reading.weighted = options.weight is not None
    model = Share(table, options, whole)
    truth = model if truth_table is None else Share(truth_table, options, whole.about("truth file"))
    roles, truth_picks, ids, truth_ids = found = find_roles(model, truth, options)
    if model.has_sets:
        options.refuse(*NOT_FOR_SETS, beside="--task multilabel")
    if truth_table is not None:
        reading.inferred |= {name for name in ("truth", "id") if getattr(options, name) is None}
        reading.notices += check_header(truth_table, truth_picks)
        truth.read(truth_picks)
    reading.notices += check_header(table, {role: at for role, at in roles.picks.items() if isinstance(at, int)})
    model.read(roles.picks)
    respelling = Respelling(options, roles.tool, whole)
    if not model.has_sets:
        _look_at_labels(model, truth, roles, respelling, reading)
    _account_for_roles(model, truth, roles, options, reading)
    reading.notes += respelling.notes()
    groupings = _read_groupings(model, truth, options, reading)
    _read_further(model, truth, options, reading)
    if options.lacks_truth:
        model.columns["truth"] = _in_place_of_truth(model, roles)
    if model.has_sets:
        _read_label_scores(model, truth, ids, options, reading)
    elif (len(truth.columns["truth"]) or whole.is_part) and (
        picks := _find_probabilities(model, truth, ids, roles, options)
    ):
        by_label = {respelling.of_label(label): given for label, given in picks.items()}
        _read_probabilities(model, truth, by_label, options, reading)
    reading.files = table.accounts() + (truth_table.accounts() if truth_table else [])
    if whole.wants_remarks:
        reading.notices += _about_columns(model, truth, found, options)
    if truth is model:
        rows = model.chosen_rows(model.data_rows(reading), reading)
        if rows is not None:
            model.keep(rows)
        _settle_groupings(model, None, options, reading)
    else:
        rows = _join(model, truth, (ids, truth_ids), options, reading, workspace)
    reading.notices += stacking_notices(table, model.taken + ids, truth.columns["truth"], rows, whole)
    reading.rows_read = len(truth.columns["truth"]) + sum(reading.left_out.values())
    tables = dict.fromkeys(truth.columns, truth.table)
    missing = MissingWords(options.missing, answers_may_lack=options.invalid is not None)
    columns = truth.columns | model.columns
    # The columns of segments stay in the order in which they were named, whichever table has each.
    columns |= {role: columns.pop(role) for role in groupings}
    plan = carrying_plan(model, truth, found.taken, options)
    return Screen(table, columns, missing, tables, reading, whole, model.has_sets), plan


def _look_at_labels(model: Share, truth: Share, roles: Roles, respelling: Respelling, reading: Reading) -> None:
    if "truth" in roles.inferred and "truth" in model.columns and is_weak_name(model.columns["truth"].name):
        reading.notices += weak_truth_notices(model, roles)
    for share, role in ((truth, "truth"), (model, "predicted")):
        if role in share.columns:
            share.columns[role] = respelling.of_column(role, share.columns[role])


def _read_label_scores(model: Share, truth: Share, ids: list[int], options: Options, reading: Reading) -> None:
    """Those that one array or one column of lists holds, or those that the options name."""
    if vectors := Vectors.of("probabilities", options.probabilities):
        model.read({"score": vectors})
    picks: Mapping[str, Pick] = {}
    for vectors in model.probability_vectors.values():
        picks = {label: vectors.as_numbers(position) for position, label in enumerate(vectors.labels(options))}
    if not picks and options.has_probabilities:
        seen = [*labels_of(truth.columns["truth"], options), *(options.labels or ())]
        picks = pick_probabilities(
            model.table, replace(options, task="multilabel"), seen, model.taken + ids, model.whole
        )
    if "score" in reading.inferred and "predicted" in model.columns:
        model.forget("score")
        reading.columns.pop("score", None)
    model.read({probability_role(label): given for label, given in picks.items()})
    reading.probability_columns = {label: model.columns[probability_role(label)].name for label in picks}


def _about_columns(model: Share, truth: Share, found: Found, options: Options) -> Iterator[Notice]:
    yield from column_notices(model, truth, found.ids, found.roles.is_confidence or options.score_of is not None)
    if options.cluster is None and options.count is None and options.series is None:
        yield from repeated_id_notices(model, found.ids)


def _in_place_of_truth(model: Share, roles: Roles) -> Column:
    """Where only the predictions are wanted, a copy of them or a blank label lets the usual checks go on."""
    if "predicted" in model.columns:
        return model.columns["predicted"]
    rows = len(model.columns["score"]) if "score" in model.columns else model.table.row_count
    if not rows and model.table.names:
        rows = len(model.table.read([(next(iter(roles.probabilities.values()), 0), "either")])[0])
    return Column("truth", Coded(np.zeros(rows, np.uint8), (_NO_TRUTH,)))


def find_roles(model: Share, truth: Share, options: Options) -> Found:
    """This looks only at the names and the first rows. The shares are one, unless the truth is apart.

    They learn whether their cells are sets.
    """
    found = _roles_in(model, truth, options)
    every = {**found.roles.picks, **found.truth_picks}
    picks = [(share, every[role]) for share, role in ((truth, "truth"), (model, "predicted")) if role in every]
    sides = (given if isinstance(given, Vectors) else share.first_cells(given) for share, given in picks)
    model.has_sets = truth.has_sets = are_sets(sides, options)
    return found


def _roles_in(model: Share, truth: Share, options: Options) -> Found:
    table = model.table
    further = further_picks(model, truth, options).values()
    ours, theirs = ([at for own, at in further if own is share and isinstance(at, int)] for share in (model, truth))
    if truth is model:
        _place_conditions([model], options)
        with hints_on(table):
            apart = {"truth": _NO_TRUTH} if options.lacks_truth else None
            return Found(pick_columns(table, options, apart, [*ours, *_only_for_choosing(model)]), {}, [], [])
    _place_conditions([model, truth], options)
    ids, truth_ids = pick_ids(table, truth.table, options)
    with hints_on(truth.table):
        truth_picks = pick_truth_columns(truth.table, table, [*truth_ids, *theirs, *_only_for_choosing(truth)], options)
    with hints_on(table):
        apart = {role: truth.table.names[index] for role, index in truth_picks.items()}
        roles = pick_columns(table, options, apart, [*ids, *ours, *_only_for_choosing(model)])
    return Found(roles, truth_picks, ids, truth_ids)


def _place_conditions(shares: Sequence[Share], options: Options) -> None:
    """Each condition of --where is on the predictions' own table, or else on the truth's."""
    for splits in options.where or ():
        found = ((share, split) for share in shares for split in splits if columns_meant(share.table, split[0]))
        share, (name, value) = next(found, (shares[0], splits[0]))
        share.conditions.setdefault(find_column(share.table, name, "where"), []).append(value.strip())


def _only_for_choosing(share: Share) -> list[int]:
    """The columns of --where, but for those that may well play a part too."""
    names = share.table.names
    is_only_truth = len(usual_columns(share.table, "truth", ())) == 1
    return [
        index
        for index in share.conditions
        if not any(has_usual_name(names[index], role) for role in MAIN_ROLES)
        or (is_weak_name(names[index]) and not is_only_truth)
    ]


def _account_for_roles(model: Share, truth: Share, roles: Roles, options: Options, reading: Reading) -> None:
    reading.inferred |= roles.inferred
    reading.score_is_confidence = roles.is_confidence
    if roles.is_confidence and options.score_of is None:
        reading.inferred.add("score_of")
    reading.columns = {
        role: column.name if role in share.indices else None
        for share in (truth, model)
        for role, column in share.columns.items()
    }
    if roles.quantile_as_forecast is not None:
        reading.quantile_as_forecast = roles.quantile_as_forecast
        reading.inferred.discard("predicted")
    if roles.tool:
        reading.notes.append(Message("report.note.tool", tool=roles.tool.name))


def grouping_picks(model: Share, truth: Share, options: Options) -> dict[str, tuple[Share, Pick]]:
    """Each is in the predictions' own table, or else in the truth's. The shares learn which are cut into bands."""
    found: dict[str, tuple[Share, Pick]] = {}
    for role, (name, given) in grouping_columns(options, [model.table, truth.table]).items():
        share = owner_of(given, model, truth)
        days = days_in(name, given) if role == TIME else None
        found[role] = share, days or pick(share.table, option_of(role), given, name)
    by = {role: each for role, each in found.items() if is_segment(role) and role != TIME}
    for role, cuts in cuts_by_role(by, options).items():
        found[role][0].cuts[role] = cuts
    return found


def further_picks(model: Share, truth: Share, options: Options) -> dict[str, tuple[Share, Pick]]:
    found = {}
    for role, (option, given) in further_columns(options).items():
        share = owner_of(given, model, truth)
        found[role] = share, pick(share.table, option, given)
    return found


def _read_further(model: Share, truth: Share, options: Options, reading: Reading) -> None:
    reading.quantile_levels = tuple(options.quantile or ())
    for role, (share, given) in further_picks(model, truth, options).items():
        share.read({role: given})
        reading.further_columns[role] = share.columns[role].name


def _read_groupings(model: Share, truth: Share, options: Options, reading: Reading) -> list[str]:
    """Gives their parts, in order."""
    picks = grouping_picks(model, truth, options)
    for role, (share, given) in picks.items():
        if role == TIME:
            share.read_dates(role, given)
            reading.time_column = share.columns[role].name
            continue
        share.read({role: given})
        if is_segment(role):
            reading.segment_columns.append(share.columns[role].name)
        elif role == CLUSTER:
            reading.columns[role] = share.columns[role].name if role in share.indices else None
    return list(picks)


def _settle_groupings(share: Share, rows: Integers | None, options: Options, reading: Reading) -> None:
    """Numbers become bands, and dates become periods."""
    for role in share.cuts:
        settle_bands(share, role, rows, reading)
    if TIME in share.columns:
        settle_dates(share, rows, options, reading)


def _find_probabilities(
    model: Share, truth: Share, ids: list[int], roles: Roles, options: Options
) -> Mapping[str, Pick]:
    """Those that one column holds in lists, those that the options name, or those that were found by name."""
    prefix, table = options.probabilities, model.table
    if (
        isinstance(prefix, str)
        and (named := columns_named(table, prefix))
        and are_lists(table.first_cells(named[0]), ())
    ):
        model.read({"score": named[0]})
    for vectors in model.probability_vectors.values():
        return {label: vectors.as_numbers(position) for position, label in enumerate(vectors.labels(options))}
    if not options.has_probabilities:
        return roles.probabilities
    columns = truth.columns | model.columns
    seen = [text for role in ("truth", "predicted") if role in columns for text in columns[role].coded.present()]
    return pick_probabilities(table, options, [*seen, *(options.labels or ())], model.taken + ids, model.whole)


def _read_probabilities(
    model: Share, truth: Share, picks: Mapping[str, Pick], options: Options, reading: Reading
) -> None:
    by_role = {label: probability_role(label) for label in in_order_of_ties(picks, options)}
    model.read({role: picks[label] for label, role in by_role.items()})
    names = {label: model.columns[role].name for label, role in by_role.items()}
    columns, in_lists = list(dict.fromkeys(names.values())), model.probability_vectors.keys()
    is_inferred = in_lists <= reading.inferred and not options.has_probabilities
    reading.inferred -= in_lists
    covers_truth = model.whole.in_all("probabilities cover the truth", _are_classes(truth, names, options))
    may_be_spared = is_inferred and "predicted" in model.columns
    if may_be_spared and not (
        covers_truth and model.whole.in_all("probabilities add up", _add_up(model, by_role, options))
    ):
        # Columns that nobody asked for must not stand in the way of the report on the predicted labels.
        for role in by_role.values():
            model.forget(role)
        reading.notes.append(Message("report.note.probabilities_not_used", columns=columns))
        return
    if in_lists and not covers_truth:
        raise OptionError("probabilities_need_labels", None, "vectors_need_labels", column=columns[0], size=len(names))
    if "score" in model.columns:
        raise ColumnError("predicted_is_second_score", column=columns[0], other=[model.columns["score"].name])
    reading.probability_columns = names
    if in_lists:
        reading.notes.append(Message("report.note.vectors", column=columns[0]))
    if is_inferred:
        reading.inferred.add("probabilities")


def _are_classes(truth: Share, labels: dict[str, str], options: Options) -> bool:
    """Whether every true class is among these labels."""
    keys, missing = {label_key(label).lower() for label in labels}, MissingWords(options.missing)
    column = truth.columns["truth"]
    return all(label_key(text).lower() in keys for text in missing.without_gaps(column.coded.present()))


def _add_up(model: Share, by_role: Mapping[str, str], options: Options) -> bool:
    """In every row that has a predicted label, or that counts without one."""
    lines = np.array([model.columns[role].numbers for role in by_role.values()], np.float64)
    is_valid = (np.abs(lines.sum(axis=0) - 1) <= SUM_TOLERANCE) & (lines.min(axis=0) >= 0) & (lines.max(axis=0) <= 1)
    if is_valid.all() or options.invalid is not None:
        return bool(is_valid.all())
    return not MissingWords().without_gaps(model.columns["predicted"].take(np.flatnonzero(~is_valid)).coded.present())


def _join(
    model: Share,
    truth: Share,
    ids: tuple[list[int], list[int]],
    options: Options,
    reading: Reading,
    workspace: Workspace,
) -> Integers:
    """Gives the positions of the predictions that were paired."""
    given = [
        role for role in model.columns if getattr(options, role, None) is not None or role in reading.further_columns
    ]
    if any(role not in model.indices for role in given):
        raise OptionError("values_beside_truth_file")
    sides = []
    for share, indices in zip((model, truth), ids, strict=True):
        rows = share.data_rows(reading)
        rows = np.arange(share.table.row_count) if rows is None else rows
        # The rows that --where leaves out are counted below, with their partners.
        account = Reading(reading.source, None)
        chosen = share.chosen_rows(rows, account)
        assert chosen is not None
        reading.notes += account.notes
        sides.append(Side(share.table, indices, chosen, np.setdiff1d(rows, chosen, assume_unique=True)))
        _settle_groupings(share, chosen, options, reading)
        reading.segments_read |= segment_values(share.columns, chosen)
    pairs = pair_rows(sides[0], sides[1], options.drop_missing, workspace, model.whole)
    reading.gaps += gaps_by_segment(truth.columns, pairs.unanswered, "answer", len(reading.segment_columns))
    reading.gaps += Gaps.of_unknown_rows("other", pairs.left_out.get("no_truth", 0) + pairs.left_out.get("missing", 0))
    model.keep(pairs.predictions)
    truth.keep(pairs.truths)
    for reason, count in pairs.left_out.items():
        reading.leave_out(reason, count)
    reading.id_columns = [model.table.names[index] for index in ids[0]]
    if ids[0]:
        reading.notes.append(Message("report.note.joined", file=truth.table.title, ids=reading.id_columns))
    else:
        reading.inferred.discard("id")
        reading.notes.append(Message("report.note.joined_by_position", file=truth.table.title))
    if pairs.lone_truths:
        reading.notes.append(Message("report.note.truths_count_as_read"))
    return pairs.predictions
