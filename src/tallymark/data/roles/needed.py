"""Which columns the options name, and which a reading may need, before any row is seen."""

from collections.abc import Collection, Mapping
from typing import Any

from tallymark.core.options import CONFIDENCE, Options, splits_of
from tallymark.data.roles.further import further_columns
from tallymark.data.roles.lookup import columns_meant, usual_columns
from tallymark.data.roles.names import ROLES, folded, is_weak_name, names_confidence
from tallymark.data.roles.tools import columns_like, known_tools, layouts_of, probability_templates
from tallymark.data.tables.table import Table

# A longer list holds values, and not the names of columns.
_MOST_NAMES = 100


def given_names(options: Options) -> list[set[str]]:
    """For each column that was named, the names that may be meant: "a,b" may be two, and "cat=p" a class and one."""
    texts = [
        each for each in _given_columns(options) if isinstance(each, str | int) and each is not options.probabilities
    ]
    named = [_names_in(str(text)) for text in texts]
    return named + [{name for name, _ in splits} for splits in options.where or ()]


def probability_names(options: Options) -> set[str]:
    """The names that --probability may mean."""
    return {name for given in _given_probabilities(options) for name in _names_in(str(given))}


def _names_in(text: str) -> set[str]:
    return {text, *text.split(","), *(name for split in splits_of(text) for name in split), *text.split("=")}


def are_all_named(options: Options) -> bool:
    """Whether no column was passed as values."""
    return all(isinstance(each, str | int) for each in _given_columns(options))


def likely_columns(table: Table, options: Options) -> list[int]:
    """By their names alone, those that may be used. All, if a wanted one is absent, for the message to list."""
    named = [[index for name in names for index in columns_meant(table, name)] for names in given_names(options)]
    prefix = options.probabilities if isinstance(options.probabilities, str) else None
    usual = {role: usual_columns(table, role, ()) for role in ROLES if getattr(options, role) is None}
    prefixed = [
        index
        for index, name in enumerate(table.names)
        if prefix is not None and folded(name).startswith(folded(prefix))
    ]
    has_model = prefixed or options.probability or any(usual.get(role, True) for role in ("predicted", "score"))
    is_all_searched = options.carry is not None and options.carry.searched is None
    if is_all_searched or not (all(named) and usual.get("truth", True) and has_model):
        return list(range(len(table.names)))
    if options.score_of == CONFIDENCE:
        names = enumerate(table.names)
        usual["confidence"] = [index for index, name in names if names_confidence(name) or is_weak_name(name)]
    return sorted({index for indices in (*named, *usual.values(), prefixed, _of_tools(table)) for index in indices})


def _of_tools(table: Table) -> list[int]:
    """But for names so loose that any column fits them."""
    tools = [tool for tool in known_tools() if "{name}" not in tool.predicted]
    layouts = [layout for tool in tools for layout in layouts_of(tool, table, ())]
    templates = [*probability_templates(), *(each for layout in layouts for each in layout.probabilities)]
    groups = [columns_like(table, template) for template in templates if template != "{label}"]
    own = [index for each in layouts for index in (each.predicted, each.truth, each.score, each.confidence)]
    return [index for index in own if index is not None] + [at for group in groups if len(group) > 1 for at in group]


def _given_probabilities(options: Options) -> list[Any]:
    pairs = options.probability.values() if isinstance(options.probability, Mapping) else options.probability
    if pairs is None:
        return []
    return list(pairs) if isinstance(pairs, Collection) and not isinstance(pairs, str) else [pairs]


def _given_columns(options: Options) -> list[Any]:
    by = options.by if isinstance(options.by, list | tuple) and len(options.by) <= _MOST_NAMES else [options.by]
    given = [*(getattr(options, role) for role in ROLES), options.probabilities, options.cluster, *by]
    given += [options.time, options.series, options.moment, options.origin, options.horizon]
    given += [each.given for each in further_columns(options).values()]
    if options.carry:
        given += [*options.carry.shown, *(options.carry.searched or ())]
    return [each for each in given if each is not None] + _given_probabilities(options)
