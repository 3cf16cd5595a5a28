"""Which column holds each class's probability. Columns belong to classes by name, never by position."""

import math
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.errors import ColumnError, OptionError
from tallymark.core.labels import label_key, natural_order, polarity, spelling_of
from tallymark.core.options import Options, splits_of
from tallymark.data.roles.lookup import Pick, columns_meant, listed, pick
from tallymark.data.roles.tools import columns_like
from tallymark.data.tables.memory import as_table, has_default_names
from tallymark.data.tables.table import Table
from tallymark.data.whole import Texts, Whole

# How far a row's sum may be from 1. The last digits allow for adding in floats, so that 0.98 itself passes.
SUM_TOLERANCE = 0.02 + 1e-7


# On average, columns that nobody named must come this near to adding up.
_NEAR_ONE = 0.005


def pick_probabilities(
    table: Table, options: Options, labels: Iterable[str], taken: Collection[int], whole: Whole
) -> dict[str, Pick]:
    """Each class's column, in the order in which ties are won. `labels` are those seen or declared."""
    given = options.probabilities if options.probability is None else options.probability
    if isinstance(given, str):
        pairs: list[tuple[str, Pick]] = [
            *_with_prefix(table, given, labels, taken, whole, options.task != "multilabel")
        ]
    elif isinstance(given, Mapping):
        pairs = [_pair(table, spelling_of(label), values) for label, values in given.items()]
    elif options.probability is not None:
        pairs = [_pair(table, *_split(table, item)) for item in (given if np.iterable(given) else [given])]
    else:
        pairs = [_pair(table, label, values) for label, values in _side_by_side(given, options.labels)]

    picks = dict(pairs)
    if "" in picks:
        raise OptionError("empty_label", option="--probability")
    if len(picks) < len(pairs):
        raise ColumnError("two_columns_for_class", label=max(picks, key=[label for label, _ in pairs].count))
    if len(picks) < 2:
        raise ColumnError("one_probability_column", labels=list(picks))
    return {label: picks[label] for label in in_order_of_ties(picks, options)}


def find_probabilities(
    table: Table, templates: Iterable[str], labels: Collection[str], taken: Collection[int]
) -> dict[str, int]:
    """Columns that nobody named, but whose names fit one template and whose first rows add up to 1."""
    keys = {label_key(label).lower() for label in labels}
    for template in templates:
        endings = {index: label for index, label in columns_like(table, template).items() if index not in taken}
        known = [index for index, label in endings.items() if label_key(label).lower() in keys]
        # A class may be absent from the first rows, but under a loose template any column could pass for its.
        is_loose = len(template) <= len("p{label}")
        if is_loose and not known:
            continue
        every = [index for index in endings if _could_be_probabilities(table.head(index).numbers)]
        for indices in [known, every] if is_loose else [every, known]:
            found = {endings[index]: index for index in indices}
            fits = len(found) == len(indices) and {*known} <= {*indices} <= {*every}
            if fits and _miss([table.head(index).numbers for index in indices]) <= _NEAR_ONE:
                return found
    return {}


def in_order_of_ties(labels: Iterable[str], options: Options) -> list[str]:
    ordered = natural_order(labels)
    if len(ordered) == 2:
        # As at a threshold, an even chance goes to the positive class.
        positive = label_key(options.positive or "1").lower()
        ordered.sort(key=lambda label: label_key(label).lower() != positive and not _same_side(label, positive))
    return ordered


def probability_role(label: str) -> str:
    return f"probability[{label}]"


def _same_side(label: str, other: str) -> bool:
    return polarity(label) is not None and polarity(label) == polarity(other)


def _pair(table: Table, label: str, given: Any) -> tuple[str, Pick]:
    return label.strip(), pick(table, "probability", given, name=probability_role(label))


def _split(table: Table, item: Any) -> tuple[str, str]:
    """LABEL=COLUMN, where either may hold an equals sign itself, as in <=50K."""
    splits = splits_of(item if isinstance(item, str) else "")
    if not splits:
        raise OptionError("bad_probability", value=str(item))
    return next((split for split in splits if columns_meant(table, split[1])), splits[-1])


def _side_by_side(given: Any, labels: tuple[str, ...] | None) -> list[tuple[str, Any]]:
    """A table whose columns are named as the classes, or a two-dimensional array with `labels` for its columns."""
    frame = as_table(given)
    # Columns that a library numbered take their names from `labels`, unless those numbers are the labels.
    if frame and not (labels and has_default_names(given) and set(map(label_key, labels)) != set(frame.names)):
        return [(name, frame.values(index)) for index, name in enumerate(frame.names)]
    if labels is None:
        raise OptionError("probabilities_need_labels")
    array = np.asarray(given) if hasattr(given, "__array__") else np.array(given, object)
    if array.ndim != 2 or array.shape[1] != len(labels):
        raise OptionError("probabilities_shape", shape=str(array.shape), classes=len(labels))
    return [(label, array[:, index]) for index, label in enumerate(labels)]


def _with_prefix(
    table: Table, prefix: str, labels: Iterable[str], taken: Collection[int], whole: Whole, add_up: bool
) -> list[tuple[str, int]]:
    endings = {
        index: name.strip()[len(prefix) :].strip()
        for index, name in enumerate(table.names)
        if index not in taken and name.strip().lower().startswith(prefix.lower()) and name.strip()[len(prefix) :]
    }
    keys = {index: label_key(ending).lower() for index, ending in endings.items()}
    seen = Texts.of({label_key(label).lower() for label in labels}.intersection(keys.values()))
    heads = {index: table.head(index).numbers for index in endings}
    indices = whole.ask("prefixed columns", seen, partial(_prefixed_classes, bool(prefix), add_up, keys, heads))
    if not indices:
        raise ColumnError("no_prefixed_columns", source=table.title, prefix=prefix, columns=listed(table, endings))
    return [(endings[index], index) for index in indices]


def _prefixed_classes(
    has_prefix: bool, add_up: bool, keys: Mapping[int, str], heads: Mapping[int, Floats], seen: Texts
) -> tuple[int, ...]:
    """`keys` are the labels that the columns' names end in, and `heads` their first rows."""
    known = [index for index, key in keys.items() if key in seen.texts]
    # The rest may be classes that the truth lacks, or other columns that begin alike (p_value): the sums tell which.
    others = [index for index in keys if index not in known and _could_be_probabilities(heads[index])]
    choices = [known + others, known] if has_prefix else [known, known + others]
    if not add_up:
        return tuple(sorted(choices[0]))
    return tuple(sorted(min(choices, key=lambda choice: _miss([heads[index] for index in choice]))))


def _could_be_probabilities(values: Floats) -> bool:
    return bool(not np.isnan(values).all() and not ((values < 0) | (values > 1)).any())


def _miss(heads: list[Floats]) -> float:
    """How far the first rows are from adding up to 1. Every row is checked once the columns are chosen."""
    if len(heads) < 2 or len(set(map(len, heads))) > 1:
        return math.inf
    misses = np.abs(np.sum(heads, axis=0, dtype=np.float64) - 1)
    known = misses[~np.isnan(misses)]
    return round(float(known.mean()), 9) if len(known) else math.inf
