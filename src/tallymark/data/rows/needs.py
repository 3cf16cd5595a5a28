"""What the reader will want of a table, found from its names and first rows before any other row is read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from tallymark.core.options import Options
from tallymark.data.roles.lookup import columns_meant, other_columns
from tallymark.data.roles.names import folded, is_weak_name
from tallymark.data.roles.needed import probability_names
from tallymark.data.roles.stacking import suspect_columns
from tallymark.data.roles.weak_truth import may_be_rival
from tallymark.data.rows.carrying import carrying_plan
from tallymark.data.rows.gathering import find_roles, further_picks, grouping_picks
from tallymark.data.rows.grouping import is_grouping
from tallymark.data.rows.share import Share
from tallymark.data.tables.table import Form, Table
from tallymark.data.tables.vectors import are_lists
from tallymark.data.whole import Whole


@dataclass
class Needs:
    # The truth and the model's columns, by which totals and blank rows are known.
    scored: list[tuple[int, Form]] = field(default_factory=list)
    others: list[tuple[int, Form]] = field(default_factory=list)
    ids: list[int] = field(default_factory=list)
    # The values that --where wants in each of these columns.
    conditions: dict[int, list[str]] = field(default_factory=dict)
    # The column that names each row's model, where they are stacked.
    owner: int | None = None
    drops_gaps: bool = False

    @property
    def columns(self) -> list[tuple[int, Form]]:
        return list(dict.fromkeys([*self.scored, *self.others]))

    @property
    def indices(self) -> list[int]:
        return sorted({*(index for index, _ in self.columns), *self.ids})

    def add(self, other: Needs) -> None:
        """For several models that are read from one table."""
        self.scored = list(dict.fromkeys([*self.scored, *other.scored]))
        self.others += other.others
        self.ids, self.conditions, self.drops_gaps = other.ids, other.conditions, other.drops_gaps


def needs_of(table: Table, truth_table: Table | None, options: Options) -> tuple[Needs, Needs]:
    """Those of the predictions' table, and those of the truth's if it is apart."""
    model = Share(table, options, Whole())
    truth = model if truth_table is None else Share(truth_table, options, Whole())
    found = find_roles(model, truth, options)
    roles = found.roles
    ours = Needs(ids=found.ids, conditions=model.conditions, drops_gaps=options.drop_missing)
    theirs = Needs(ids=found.truth_ids, conditions=truth.conditions, drops_gaps=options.drop_missing)
    for share, needs, picks in ((model, ours, roles.picks), (truth, theirs, found.truth_picks)):
        for role, index in picks.items():
            if isinstance(index, int):
                _add(needs, share.table, index, share.form_of(role))
        needs.others += [(index, "names") for index in share.conditions]
    for role, (share, index) in (further_picks(model, truth, options) | grouping_picks(model, truth, options)).items():
        if isinstance(index, int):
            needs = ours if share is model else theirs
            (needs.others if is_grouping(role) else needs.scored).append((index, share.form_of(role)))
    named = [index for index in _named_probabilities(table, options) if index not in ours.indices]
    for index in dict.fromkeys([*roles.probabilities.values(), *named]):
        _add(ours, table, index, "numbers")
    if plan := carrying_plan(model, truth, found.taken, options):
        for each in (*plan.shown, *plan.searched):
            (ours if each.table is table else theirs).others.append((each.place, each.form))
    ours.others += [(index, "names") for index in suspect_columns(table, ours.indices)]
    truth_place = roles.picks.get("truth")
    if "truth" in roles.inferred and isinstance(truth_place, int) and is_weak_name(table.names[truth_place]):
        rivals = [index for index in other_columns(table, roles.taken) if may_be_rival(table.first_cells(index))]
        ours.others += [(index, "either") for index in rivals]
    return ours, theirs


def _add(needs: Needs, table: Table, index: int, form: Form) -> None:
    if form != "sets" and are_lists(dict.fromkeys(table.first_cells(index)), table.rules.named):
        needs.others.append((index, "names"))
    else:
        needs.scored.append((index, form))


def _named_probabilities(table: Table, options: Options) -> Iterable[int]:
    if isinstance(prefix := options.probabilities, str):
        return [index for index, name in enumerate(table.names) if folded(name).startswith(folded(prefix))]
    return [index for name in probability_names(options) for index in columns_meant(table, name)]
