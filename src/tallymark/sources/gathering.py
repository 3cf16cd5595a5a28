"""Read the used columns, from one table or two, and leave out the rows that are not data."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tallymark.arrays import Integers
from tallymark.errors import OptionError
from tallymark.options import Options
from tallymark.sources.column import Column, as_names
from tallymark.sources.grouping import CLUSTER, grouping_columns, is_grouping, segment_values
from tallymark.sources.hints import hints_on
from tallymark.sources.join import Side, pair_rows
from tallymark.sources.memory import in_another_order
from tallymark.sources.missing import MissingWords
from tallymark.sources.probabilities import pick_probabilities, probability_role
from tallymark.sources.reading import Reading
from tallymark.sources.roles import Pick, columns_named, pick, pick_columns, usual_columns
from tallymark.sources.screening import Screen
from tallymark.sources.styling import styled
from tallymark.sources.table import Form, Table
from tallymark.sources.task import asks_for_classes
from tallymark.sources.truth_roles import pick_ids, pick_truth_columns
from tallymark.sources.workspace import Workspace
from tallymark.text import Message, Notice


class _Share:
    """The columns that one table gives."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        self.columns: dict[str, Column] = {}
        self.wanted: dict[str, tuple[int, Form]] = {}
        self._forms: dict[str, Form] = {}
        if options.task != "regression":
            self._forms = {"truth": "labels" if asks_for_classes(options) else "either", "predicted": "either"}

    @property
    def places(self) -> list[int]:
        return [place for place, _ in self.wanted.values()]

    def read(self, picks: Mapping[str, Pick]) -> None:
        forms: dict[str, Form] = {
            role: "names" if is_grouping(role) else self._forms.get(role, "numbers") for role in picks
        }
        wanted = {role: (place, forms[role]) for role, place in picks.items() if isinstance(place, int)}
        read = dict(zip(wanted, self.table.read(list(wanted.values())), strict=True))
        self.wanted |= wanted
        for role, given in picks.items():
            if isinstance(given, int):
                self.columns[role] = read[role]
            elif forms[role] == "names":
                self.columns[role] = as_names(given)
            else:
                self.columns[role] = styled(given, self.table.rules, forms[role] == "numbers")

    def data_rows(self, reading: Reading) -> Integers | None:
        """The positions of the rows that are data, or None if all are. The others are counted in `reading`."""
        fillers = self.table.fillers([key for role, key in self.wanted.items() if not is_grouping(role)])
        reading.notices += fillers.notices
        left_out = Counter(reading.left_out) + Counter(fillers.apart)
        keep = np.ones(self.table.row_count if fillers.among_rows else 0, bool)
        for reason, rows in fillers.among_rows.items():
            left_out[reason] += int(keep[rows].sum())
            keep[rows] = False
        reading.left_out = dict(+left_out)
        return np.flatnonzero(keep) if fillers.among_rows else None

    def keep(self, rows: Integers) -> None:
        """Values passed beside a file may be for all its rows, or for those that are data."""
        for role, column in self.columns.items():
            if len(column) == self.table.row_count:
                self.columns[role] = column.take(rows)
            elif len(column) == len(rows):
                self.columns[role] = replace(column, positions=rows)


def gather(table: Table, truth_table: Table | None, options: Options, workspace: Workspace, reading: Reading) -> Screen:
    reading.weighted = options.weight is not None
    model = truth = _Share(table, options)
    ids: list[int] = []
    truth_ids: list[int] = []
    if truth_table is None:
        with hints_on(table):
            picks, reading.inferred = pick_columns(table, options)
    else:
        truth = _Share(truth_table, options)
        ids, truth_ids = pick_ids(table, truth_table, options)
        with hints_on(truth_table):
            truth_picks = pick_truth_columns(truth_table, table, truth_ids, options)
        with hints_on(table):
            apart = {role: truth_table.names[place] for role, place in truth_picks.items()}
            picks, reading.inferred = pick_columns(table, options, apart, ids)
        reading.inferred |= {name for name in ("truth", "id") if getattr(options, name) is None}
        truth.read(truth_picks)
    model.read(picks)
    named = truth.wanted | model.wanted
    reading.columns = {
        role: column.name if role in named else None for role, column in (truth.columns | model.columns).items()
    }
    _read_groupings(model, truth, options, reading)
    if options.has_probabilities and len(truth.columns["truth"]):
        _read_probabilities(model, truth, ids, options, reading)

    unpaired_truths = 0
    if truth is not model:
        unpaired_truths = _join(model, truth, (ids, truth_ids), options, reading, workspace)
    elif (rows := model.data_rows(reading)) is not None:
        model.keep(rows)
    tables = dict.fromkeys(truth.columns, truth.table)
    reading.rows_read = len(truth.columns["truth"]) + sum(reading.left_out.values())
    reading.files = table.accounts() + (truth_table.accounts() if truth_table else [])
    screen = Screen(table, truth.columns | model.columns, MissingWords(options.missing), tables)
    screen.left_out = reading.left_out
    if unpaired_truths:
        reading.notes.append(Message("report.note.truths_count_as_read"))
    _warn_of_columns(screen, model.places + ids, reading)
    return screen


def _read_groupings(model: _Share, truth: _Share, options: Options, reading: Reading) -> None:
    """Each is in the predictions' own table, or else in the truth's."""
    for role, (name, given) in grouping_columns(options, [model.table, truth.table]).items():
        is_apart = (
            isinstance(given, str) and not columns_named(model.table, given) and columns_named(truth.table, given)
        )
        share = truth if is_apart else model
        share.read({role: pick(share.table, role.partition(":")[0], given, name)})
        if role == CLUSTER:
            reading.columns[role] = share.columns[role].name if role in share.wanted else None
        else:
            reading.segment_columns.append(share.columns[role].name)


def _read_probabilities(model: _Share, truth: _Share, ids: list[int], options: Options, reading: Reading) -> None:
    columns = truth.columns | model.columns
    seen = [text for role in ("truth", "predicted") if role in columns for text in columns[role].coded.present()]
    picks = pick_probabilities(model.table, options, [*seen, *(options.labels or ())], model.places + ids)
    model.read({probability_role(label): pick for label, pick in picks.items()})
    reading.probability_columns = {label: model.columns[probability_role(label)].name for label in picks}


def _join(
    model: _Share,
    truth: _Share,
    ids: tuple[list[int], list[int]],
    options: Options,
    reading: Reading,
    workspace: Workspace,
) -> int:
    if model.wanted.keys() != model.columns.keys():
        raise OptionError("values_beside_truth_file")
    sides = []
    for share, places in zip((model, truth), ids, strict=True):
        rows = share.data_rows(reading)
        sides.append(Side(share.table, places, np.arange(share.table.row_count) if rows is None else rows))
        reading.segments_read |= segment_values(share.columns, rows)
    pairs = pair_rows(sides[0], sides[1], options.drop_missing, workspace)
    model.keep(pairs.predictions)
    truth.keep(pairs.truths)
    reading.left_out |= pairs.left_out
    reading.id_columns = [model.table.names[place] for place in ids[0]]
    reading.notes.append(Message("report.note.joined", file=truth.table.title, ids=reading.id_columns))
    return pairs.lone_truths


def _warn_of_columns(screen: Screen, taken: list[int], reading: Reading) -> None:
    table, truth = screen.table, screen.columns["truth"]
    for role in ("count", "weight"):
        for place in usual_columns(table, role, taken)[:1] if role not in screen.columns else ():
            reading.notices.append(Notice.of(f"unused_column.{role}", column=table.names[place]))
    shuffled = [column.name for column in screen.columns.values() if in_another_order(truth, column)]
    if shuffled and not reading.id_columns:
        reading.notices.append(Notice.of("index_order_differs", truth=truth.name, others=shuffled))
