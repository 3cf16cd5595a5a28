"""The commands as Python functions."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Unpack

from tallymark.analysis import Evaluation, evaluate_input, evaluating
from tallymark.checking import Check
from tallymark.claims.stated import read_claim
from tallymark.errors import OptionError, errors_in
from tallymark.explanation import Explanation
from tallymark.lessons.plan import plan_for, subjects_named
from tallymark.options import Keywords, Options, checked_language
from tallymark.render.glossary import chosen_metrics, describe
from tallymark.report import Report
from tallymark.sources.files import Identity, identities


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
        inputs = _input_files(data, parsed)
        return Report(evaluate_input(data, parsed), checked_language(parsed.lang), parsed.all, inputs)


def from_matrix(matrix: Any, labels: Any = None, **options: Any) -> Report:
    """Evaluate a confusion matrix: rows of counts, text such as "11 0; 1 12", a path, or a labelled pandas table.

    Rows are the truth, unless `rows="predicted"`. The other keywords are those of `evaluate`.
    """
    return evaluate(matrix=() if matrix is None else matrix, labels=labels, **options)


def explain(
    data: Any = None,
    *,
    matrix: Any = None,
    metric: str | Iterable[str] | None = None,
    label: object = None,
    steps: bool = False,
    **options: Unpack[Keywords],
) -> Explanation:
    """How is that number worked out? With no `metric`, a short lesson on this data.

    The input is that of `evaluate`, or a `Report`. `label` is the command's --class, and `steps` draws the ROC
    staircase after each move.

        explain(matrix="11 0 0; 0 12 1; 0 0 6", metric="recall", label=1)
    """
    with errors_in(_language_asked(data, options)):
        subjects = subjects_named(_texts(metric))
        with _evaluated(data, matrix, options) as (result, lang, inputs):
            items = plan_for(result, subjects, label, "--class")
            return Explanation(result, items, lang, inputs, bool(options.get("all")), steps)


def check(
    data: Any = None,
    *,
    matrix: Any = None,
    claim: str | Iterable[str] | Mapping[str, object] | None = None,
    steps: bool = False,
    **options: Unpack[Keywords],
) -> Check:
    """Is my number right, and if not, where did I slip?

    The input is that of `evaluate`, or a `Report`. `claim` is one text or several, or a mapping from metric to number.

        check(matrix="50 10; 5 35", claim=["accuracy=85%", "precision[1]=7/9"])
    """
    with errors_in(_language_asked(data, options)):
        typed = [f"{name}={number}" for name, number in claim.items()] if isinstance(claim, Mapping) else _texts(claim)
        if not (claims := [read_claim(text) for text in typed]):
            raise OptionError("no_claims")
        with _evaluated(data, matrix, options) as (result, lang, inputs):
            return Check(result, claims, lang, inputs, bool(options.get("all")), steps)


def metrics(*names: str, lang: str | None = None) -> list[dict[str, Any]]:
    """What each named metric tells, with its formula, range and pitfalls; every metric if none is named."""
    with errors_in(lang):
        return [describe(metric, checked_language(lang)) for metric in chosen_metrics(names)]


@contextmanager
def _evaluated(data: Any, matrix: Any, given: Keywords) -> Iterator[tuple[Evaluation, str, set[Identity]]]:
    """The result, the language, and the files that no output may replace."""
    options = Options.parse({"matrix": matrix, **given})
    if isinstance(data, Report):
        for name, value in {"matrix": matrix, **given}.items():
            if value is not None and name not in ("lang", "all"):
                raise OptionError("options_beside_report", option=f"{name}=…")
        yield data._result, data._language(options.lang), data._inputs
    else:
        inputs = _input_files(data, options)
        with evaluating(data, options) as result:
            yield result, checked_language(options.lang), inputs


def _input_files(data: Any, options: Options) -> set[Identity]:
    matrix = options.matrix if isinstance(options.matrix, str | os.PathLike) else None
    return identities(data, options.truth_file, matrix)


def _language_asked(data: Any, options: Keywords) -> str | None:
    return options.get("lang") or (data._lang if isinstance(data, Report) else None)


def _texts(given: object) -> list[str]:
    if given is None:
        return []
    return list(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]
