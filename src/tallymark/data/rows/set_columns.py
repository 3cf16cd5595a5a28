"""Whether the truth and the predictions are sets of labels, and indicators as such sets."""

from collections.abc import Iterable, Sequence

from tallymark.core.errors import DataError, OptionError
from tallymark.core.kernels.sets import LabelSets, as_column
from tallymark.core.labels.spelling import number_in, whole_number
from tallymark.core.options import Options
from tallymark.data.tables.column import Column, code_text
from tallymark.data.tables.label_lists import labels_in
from tallymark.data.tables.vectors import Vectors, are_lists, looks_like_list, vectors_in


def vectors_among(cells: Sequence[str]) -> Vectors | None:
    """For the first cells of a column: their lists of numbers, if all have the same length over 1."""
    vectors = vectors_in(Column("", code_text(list(cells)))) if are_lists(cells, ()) else None
    return vectors if vectors and vectors.cells.shape[1] > 1 else None


def are_sets(sides: Iterable[Vectors | Sequence[str]], options: Options) -> bool:
    """`sides` are the truth and the predictions, each as an array or as its first cells."""
    if options.separator is not None or options.task is not None:
        return options.separator is not None or options.task == "multilabel"
    for side in sides:
        if vectors := side if isinstance(side, Vectors) else vectors_among(side):
            # Lists of one length may as well be a class's one-hot code, or several quantities.
            if vectors.is_sparse or (vectors.are_indicators and not vectors.are_one_hot):
                return True
        elif not isinstance(side, Vectors) and are_lists(side, options.labels or ()):
            lists = [labels_in(text, None) for text in side if looks_like_list(text)]
            labels = {label for each in lists for label in each or ()}
            has_fractions = any(number_in(label) is not None and whole_number(label) is None for label in labels)
            if None not in lists and any(len(each or ()) != 1 for each in lists) and not has_fractions:
                return True
    return False


def of_indicators(vectors: Vectors, options: Options) -> Column:
    if not vectors.are_indicators or vectors.has_gaps:
        raise DataError("not_indicators", name=vectors.name)
    if options.labels is not None and len(options.labels) != vectors.cells.shape[1]:
        raise OptionError(
            "labels_do_not_fit", name=vectors.name, columns=vectors.cells.shape[1], labels=len(options.labels)
        )
    return Column(vectors.name, as_column(LabelSets.of_matrix(vectors.cells, vectors.labels(options))))


def labels_of(column: Column, options: Options) -> set[str]:
    """Those that a column has, whether or not its cells are sets yet."""
    if isinstance(sets := column.coded.spellings, LabelSets):
        return set(sets.labels)
    return {label for text in sets for label in labels_in(text, options.separator) or ()}
