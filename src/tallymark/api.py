"""The commands as Python functions."""

import os
from typing import Any, Unpack

from tallymark.analysis import evaluate_input
from tallymark.errors import errors_in
from tallymark.options import Keywords, Options, checked_language
from tallymark.render.glossary import chosen_metrics, describe
from tallymark.report import Report
from tallymark.sources.files import identities


def evaluate(data: Any = None, *, matrix: Any = None, **options: Unpack[Keywords]) -> Report:
    """How good are these predictions?

    `data` is the path of a CSV, Excel, Parquet or JSON file ("-" for standard input), a list of paths, a pandas,
    Polars or Arrow table, or a dict of columns. `truth`, `predicted`, `score`, `count` and `weight` each name a column
    of it, or are the values themselves as a list, array or series. Every option of `tallymark evaluate` is a keyword
    of the same name.

        evaluate("churn.csv", truth="churned", score="p")
        evaluate(truth=y, predicted=y_hat)
        evaluate(truth=y, probabilities=model.predict_proba(x), labels=model.classes_)

    Bad input raises a `TallymarkError`.
    """
    with errors_in(options.get("lang")):
        parsed = Options.parse({"matrix": matrix, **options})
        inputs = identities(data, parsed.truth_file, matrix if isinstance(matrix, str | os.PathLike) else None)
        return Report(evaluate_input(data, parsed), checked_language(parsed.lang), parsed.all, inputs)


def from_matrix(matrix: Any, labels: Any = None, **options: Any) -> Report:
    """Evaluate a confusion matrix: rows of counts, text such as "11 0; 1 12", a path, or a labelled pandas table.

    Rows are the truth, unless `rows="predicted"`. The other keywords are those of `evaluate`.
    """
    return evaluate(matrix=() if matrix is None else matrix, labels=labels, **options)


def metrics(*names: str, lang: str | None = None) -> list[dict[str, Any]]:
    """What each named metric tells, with its formula, range and pitfalls; every metric if none is named."""
    with errors_in(lang):
        return [describe(metric, checked_language(lang)) for metric in chosen_metrics(names)]
