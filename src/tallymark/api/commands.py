"""The commands as Python functions."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, Unpack, overload

from tallymark.analysis import Evaluation
from tallymark.analysis.changed_rows import changed_rows
from tallymark.analysis.comparison import compare_models, selection_notices, top_metrics
from tallymark.analysis.cutoff import find_cutoff, read_top, read_wishes
from tallymark.analysis.evaluation import in_full
from tallymark.analysis.gate import check_reference, read_max_missing, run_gate
from tallymark.analysis.lookup import check_asked
from tallymark.analysis.mistakes import cut_notices, find_mistakes, read_count
from tallymark.analysis.models import are_several, each_model, together
from tallymark.analysis.pairing import measure_models
from tallymark.analysis.reference import ShiftAlone, evaluate_against, with_reference
from tallymark.analysis.requirements import read_requirement, read_subject
from tallymark.analysis.routes import OF_PARTS, evaluating_any, measure_any, of_periods, reading_whole, stored_in
from tallymark.analysis.worst_rows import rows_to_keep
from tallymark.api.checking import Check
from tallymark.api.comparing import Comparison
from tallymark.api.decisions import Cutoff, Gate
from tallymark.api.explanation import Explanation
from tallymark.api.mistaking import Mistakes
from tallymark.api.open_files import taking_open_files
from tallymark.api.report import Report
from tallymark.api.shifts import Shift
from tallymark.api.storing import store_input
from tallymark.api.tallying import OF_REPORT, Tally, holding
from tallymark.catalogue.calibration import ECE
from tallymark.catalogue.cost import COST
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.names import find_metrics
from tallymark.core.errors import OptionError, errors_in
from tallymark.core.keywords import Keywords, ReportKeywords
from tallymark.core.options import OF_FORECASTS, Carry, Options, checked_language, flag
from tallymark.core.text import Notice
from tallymark.data.files import Identity, identities
from tallymark.data.gate_file import read_gate_file
from tallymark.present.claims.stated import read_digits
from tallymark.present.claims.typed import TypedClaim, read_claim, require_some
from tallymark.present.glossary import chosen_metrics, describe
from tallymark.present.lessons.plan import plan_for, subjects_named


@overload
def evaluate(
    data: Any = None, *, matrix: Any = None, reference: None = None, **options: Unpack[ReportKeywords]
) -> Report: ...
@overload
def evaluate(
    data: Any = None, *, matrix: Any = None, reference: object, **options: Unpack[ReportKeywords]
) -> Report | Shift: ...
@taking_open_files
def evaluate(
    data: Any = None, *, matrix: Any = None, reference: Any = None, **options: Unpack[ReportKeywords]
) -> Report | Shift:
    """How good are these predictions?

    `data` is the path of a CSV, Excel, Parquet or JSON file ("-" for standard input), such a file open, a list of
    files, a pandas, Polars, Arrow, Dask or Spark table, a dict of columns, or tallies. `truth`, `predicted`, `score`,
    `count` and `weight` each name a column of it, or are the values themselves as a list, array or series. Every option
    of `tallymark evaluate` is a keyword of the same name.

        evaluate("churn.csv", truth="churned", score="p")
        evaluate(truth=y, predicted=y_hat)
        evaluate(truth=y, probabilities=model.predict_proba(x), labels=model.classes_)

    `reference` is earlier data, in any of those forms, to set these rows against. If these have no truth yet, the
    answer is a `Shift`. Bad input raises a `TallymarkError`.
    """
    with errors_in(options.get("lang")):
        parsed = Options.parse({"matrix": matrix, "reference": reference, **options})
        parsed, inputs = _for_metrics(parsed, find_metrics(parsed.metric)), _input_files(data, parsed)
        result, lang = evaluate_against(data, parsed), checked_language(parsed.lang)
        if isinstance(result, ShiftAlone):
            return Shift(result, parsed.title, lang, inputs, parsed.all)
        check_asked(result)
        return Report(result, lang, parsed.all, inputs, reading_whole(data, parsed), parsed.spare_rows)


def from_matrix(matrix: Any, labels: Any = None, **options: Any) -> Report:
    """Evaluate a confusion matrix: rows of counts, text such as "11 0; 1 12", a file, or a labelled pandas table.

    Rows are the truth, unless `rows="predicted"`. The other keywords are those of `evaluate`.
    """
    report = evaluate(matrix=() if matrix is None else matrix, labels=labels, **options)
    assert isinstance(report, Report)
    return report


@taking_open_files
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
        asked = [subject for subject in subjects if isinstance(subject, Definition)]
        with _evaluated("explain", data, matrix, options, asked) as (result, lang, inputs):
            # Costs that were given are worked out too, but first, so that the last step is the one asked for.
            costs = ["cost"] if subjects and options.get("cost") is not None and "cost" not in subjects else []
            items = [
                *(plan_for(result, costs, None, "--class") if costs else []),
                *plan_for(result, subjects, label, "--class"),
            ]
            return Explanation(result, items, lang, inputs, bool(options.get("all")), steps)


@taking_open_files
def check(
    data: Any = None,
    *,
    matrix: Any = None,
    claim: str | Iterable[str] | Mapping[str, object] | None = None,
    digits: int | str | None = None,
    steps: bool = False,
    **options: Unpack[Keywords],
) -> Check:
    """Is my number right, and if not, where did I slip?

    The input is that of `evaluate`, or a `Report`. `claim` is one text or several, or a mapping from metric to number.
    `digits` is the fewest decimal places that an answer may have. A claim that cannot be read gets the verdict
    "unchecked"; only if that is true of them all is an error raised.

        check(matrix="50 10; 5 35", claim=["accuracy=85%", "precision[1]=7/9"])
    """
    with errors_in(_language_asked(data, options)):
        typed = [f"{name}={number}" for name, number in claim.items()] if isinstance(claim, Mapping) else _texts(claim)
        places = read_digits(digits)
        claims = [read_claim(text, places) for text in typed]
        require_some(claims)
        asked = [each.needed_metric for each in claims if isinstance(each, TypedClaim)]
        with _evaluated("check", data, matrix, options, asked) as (result, lang, inputs):
            return Check(result, claims, lang, inputs, bool(options.get("all")), steps)


@taking_open_files
def cutoff(
    data: Any = None,
    *,
    maximize: str | None = None,
    minimize: str | None = None,
    require: str | Iterable[str] | None = None,
    top: int | str | None = None,
    matrix: Any = None,
    **options: Unpack[Keywords],
) -> Cutoff:
    """Where should the threshold be, and what is it worth?

    The goal is the metric to `maximize` or `minimize`; else the least `cost`; else as many as `top` allows; else F1.

        cutoff("churn.csv", cost={"fp": 10, "fn": 200})
        cutoff(truth=y, score=p, maximize="recall", require="precision>=0.9")
    """
    with errors_in(options.get("lang")):
        parsed = Options.parse({"matrix": matrix, **options})
        _refuse(parsed, "cutoff", "metric", "bins", "spare_rows", "reference")
        wishes = read_wishes(maximize, minimize, _texts(require), top)
        named = [*([wishes.subject[0]] if wishes.subject else []), *(each.metric for each in wishes.requirements)]
        parsed = replace(parsed, metric=tuple(each.name for each in named if each not in (COST, ECE)))
        inputs = _input_files(data, parsed)
        return Cutoff(find_cutoff(data, parsed, wishes), checked_language(parsed.lang), inputs, parsed.all)


@taking_open_files
def compare(
    data: Any = None,
    *,
    metric: str | Iterable[str] | None = None,
    top: int | str | None = None,
    model: str | None = None,
    mistakes: bool = False,
    show: str | Iterable[str] | None = None,
    matrix: Any = None,
    **options: Unpack[Keywords],
) -> Comparison:
    """Which model is the best, and is each later one really better than the first?

    `predicted`, `score` or `probabilities` is a list with an item for each model, or a mapping from their names.
    Or else `data` is a list with a file or a table for each model, or `model` is the column that names each row's.
    `threshold` may be such a list or mapping too. With `top`, every model flags that many of its highest scores.
    `mistakes` lists the rows that each later model gets wrong or puts right, with the columns to `show`.

        compare(["old.csv", "new.csv"], id="id")
        compare("scores.csv", score=["old", "new"])
        compare(truth=y, predicted={"old": y_old, "new": y_new}, metric="mae")
    """
    with errors_in(options.get("lang")), ExitStack() as cleanup:
        parsed = Options.parse({"matrix": matrix, **options}, pairs_models=True)
        _refuse(parsed, "compare", "intervals", "spare_rows", "reference", *of_periods(parsed.has_series))
        if mistakes or _texts(show):
            parsed = replace(parsed, carry=Carry(tuple(_texts(show))))
        _refuse_pooled(data, parsed, "compare")
        subjects, capacity = [read_subject(text) for text in _texts(metric)], None if top is None else read_top(top)
        of_top = top_metrics(capacity) if capacity else []
        if capacity:
            parsed.refuse("threshold", beside="--top")
        parsed, inputs = _for_metrics(parsed, [*(each for each, _ in subjects), *of_top]), _input_files(data, parsed)
        paired = measure_models(data, replace(parsed, intervals=False), model, cleanup, next(iter(of_top), None))
        standings = compare_models(paired, subjects, capacity)
        result = together(paired.names, list(map(in_full, paired.models)), capacity)
        result = replace(result, notices=(*selection_notices(standings, result.cases, capacity), *result.notices))
        changed = changed_rows(paired, rows_to_keep(parsed)) if parsed.carry else []
        cut = [notice for own in changed for rows in own for notice in cut_notices(rows)]
        result, lang = replace(result, notices=(*result.notices, *cut)), checked_language(parsed.lang)
        return Comparison(result, standings, parsed.confidence, lang, inputs, parsed.all, changed)


@taking_open_files
def mistakes(
    data: Any = None,
    *,
    show: str | Iterable[str] | None = None,
    top: int | str | None = None,
    search: str | Iterable[str] | None = None,
    matrix: Any = None,
    **options: Unpack[Keywords],
) -> Mistakes:
    """Where does the model go wrong? Its `top` surest or largest mistakes, and the slices of rows where it is weak.

    `show` names the columns to list beside each mistake. `search` names those to look for slices in, which are
    otherwise all that are not used.

        mistakes("churn.csv", show="customer").save("mistakes.xlsx")
    """
    with errors_in(options.get("lang")):
        parsed = Options.parse({"matrix": matrix, **options})
        _refuse(parsed, "mistakes", "by", "every", "cost", "metric", "spare_rows", "reference", "intervals")
        _refuse_pooled(data, parsed, "mistakes")
        if matrix is not None:
            raise OptionError("command_needs_rows", wording="mistakes_need_rows")
        count, shown = read_count(top), _texts(show)
        shown += [each for each in (parsed.series, parsed.moment, parsed.time) if isinstance(each, str)]
        parsed = replace(parsed, carry=Carry(tuple(shown), tuple(_texts(search)) or None))
        inputs, found = _input_files(data, parsed), find_mistakes(data, parsed)
        return Mistakes(found, count, parsed.confidence, checked_language(parsed.lang), inputs, parsed.all)


@taking_open_files
def gate(
    data: Any = None,
    *,
    require: str | Iterable[str] | None = None,
    config: Any = None,
    point: bool = False,
    max_missing: float | str | None = None,
    model: str | None = None,
    reference: Any = None,
    matrix: Any = None,
    **options: Unpack[Keywords],
) -> Gate:
    """May this model ship? The answer is true only if every requirement is met beyond doubt.

    `config` is a TOML file of requirements and options. For a requirement on delta(…), give two models as to `compare`.
    One on change(…) needs a `reference`, and one on ratio(…) needs segments.

        assert gate("holdout.csv", require=["recall[fraud]>=0.8", "roc_auc>=0.9"], by="region")
    """
    with errors_in(options.get("lang")), ExitStack() as cleanup:
        stored = {} if config is None else read_gate_file(config)
        texts = dict.fromkeys([*_texts(stored.pop("require", None)), *_texts(require)])
        point = stored.pop("point", False) or point
        own = {"max_missing": max_missing, "model": model}
        given = {name: value for name, value in {**options, **own}.items() if value is not None}
        settings = {"matrix": matrix, "reference": reference, **stored, **given}
        limit, column = read_max_missing(settings.pop("max_missing", None)), settings.pop("model", None)
        parsed = Options.parse(settings, pairs_models=True)
        if not (requirements := list(map(read_requirement, texts))):
            raise OptionError("no_requirements")
        if point and "confidence" in given:
            raise OptionError("options_conflict", option="--point", other="--confidence")
        if not (point or parsed.intervals):
            raise OptionError("gate_needs_intervals")
        _refuse(parsed, "gate", "metric", "spare_rows", *of_periods(parsed.has_series))
        check_reference(requirements, parsed)
        inputs = _input_files(data, parsed) | identities(config)
        parsed = _for_metrics(replace(parsed, intervals=not point), [each.metric for each in requirements])
        paired = None
        if are_several(parsed, column, any(each.is_delta for each in requirements)):
            _refuse_pooled(data, parsed, "gate")
            paired = measure_models(data, parsed, column, cleanup)
            if len(paired.models) > 2:
                raise OptionError("gate_takes_two_models")
        elif parsed.thresholds is not None:
            raise OptionError("threshold_for_one_model")
        if paired:
            judged, result = paired.models[-1], in_full(paired.models[-1])
        else:
            judged, result = measure_any(data, each_model(parsed, True)[0][1], cleanup)
        if parsed.reference is not None:
            result = with_reference(data, judged, result, cleanup, with_drift=False)
        rulings, names = run_gate(result, paired, parsed, requirements, limit), paired.names if paired else [""]
        if overruled := [flag(name) for name in stored if name in given]:
            result = replace(result, notices=(Notice.of("gate_file_overruled", options=overruled), *result.notices))
        return Gate(result, names, rulings, None if point else parsed.confidence, checked_language(parsed.lang), inputs)


@taking_open_files
def tally(data: Any = None, *, matrix: Any = None, **options: Unpack[Keywords]) -> Tally:
    """Count this part now, and merge it with others later. The input is that of `evaluate`.

    tally("day1.parquet", by="region").save("day1.tally")
    evaluate(["day1.tally", "day2.tally"])
    """
    with errors_in(options.get("lang")):
        parsed = Options.parse({"matrix": matrix, **options})
        for name in ("matrix", "reference", "spare_rows", *OF_REPORT):
            if getattr(parsed, name) is not None and (
                name in ("matrix", "reference") or getattr(parsed, name) != getattr(Options, name)
            ):
                raise OptionError("option_not_for_command", option=flag(name), command="tally")
        _refuse(parsed, "tally", *OF_FORECASTS)
        return holding(store_input(data, replace(parsed, for_tally=True)), parsed, _input_files(data, parsed))


def metrics(*names: str, lang: str | None = None) -> list[dict[str, Any]]:
    """What each named metric tells, with its formula, range and pitfalls; every metric if none is named."""
    with errors_in(lang):
        return [describe(metric, checked_language(lang)) for metric in chosen_metrics(names)]


@contextmanager
def _evaluated(
    command: str, data: Any, matrix: Any, given: Keywords, asked: Iterable[Definition]
) -> Iterator[tuple[Evaluation, str, set[Identity]]]:
    """The result, the language, and the files that no output may replace."""
    options = Options.parse({"matrix": matrix, **given})
    _refuse(options, command, "by", "metric", "spare_rows", "reference", *of_periods(options.has_series), *OF_PARTS)
    options = _for_metrics(options, asked)
    if isinstance(data, Report):
        for name, value in {"matrix": matrix, **given}.items():
            if value is not None and name not in ("lang", "all"):
                raise OptionError("options_beside_report", option=f"{name}=…")
        yield data._result, data._language(options.lang), data._inputs
    else:
        inputs = _input_files(data, options)
        with evaluating_any(data, options, lasting=False) as result:
            yield result, checked_language(options.lang), inputs


def _for_metrics(options: Options, asked: Iterable[Definition]) -> Options:
    asked = list(asked)
    names = tuple(each.name for each in asked if each not in (COST, ECE))
    options, tasks = replace(options, metric=names, wants_calibration_error=ECE in asked), {each.task for each in asked}
    return replace(options, task_of_metrics=tasks.pop()) if len(tasks) == 1 else options


def _refuse(options: Options, command: str, *names: str) -> None:
    """An option that would be ignored is refused, lest the user believe that it took effect."""
    for name in names:
        if getattr(options, name) is not getattr(Options, name):
            raise OptionError("option_not_for_command", option=flag(name), command=command)


def _refuse_pooled(data: Any, options: Options, command: str) -> None:
    """Neither a tally nor a band of scores tells which of one model's rows goes with which of another's."""
    _refuse(options, command, "bins")
    if stored_in(data):
        raise OptionError(
            "command_needs_rows", None, "mistakes_need_rows" if command == "mistakes" else None, command=command
        )


def _input_files(data: Any, options: Options) -> set[Identity]:
    matrix = options.matrix if isinstance(options.matrix, str | os.PathLike) else None
    return identities(data, options.truth_file, options.reference, matrix)


def _language_asked(data: Any, options: Keywords) -> str | None:
    return options.get("lang") or (data._lang if isinstance(data, Report) else None)


def _texts(given: object) -> list[str]:
    if given is None:
        return []
    return list(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]
