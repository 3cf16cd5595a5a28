"""The commands and their options."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import click

from tallymark.analysis.models import Names
from tallymark.api import commands as api
from tallymark.api.readable import Readable
from tallymark.api.report import Report
from tallymark.api.tallying import Tally
from tallymark.cli.console import screen, show, show_error, show_json
from tallymark.cli.usage import Command, Group
from tallymark.core.errors import OptionError
from tallymark.core.options import CHOICES, checked_language, flag
from tallymark.data.files import identities
from tallymark.output.files import EXTENSIONS, check_outputs, write_outputs
from tallymark.output.html.shell import page
from tallymark.output.json_report import FORMAT_VERSION, to_json
from tallymark.output.markdown import to_markdown
from tallymark.output.terminal import to_terminal
from tallymark.present.glossary import glossary
from tallymark.version import __version__

WRONG_CLAIM, BAD_INPUT = 1, 2
# As the object of Click's context: the command is only being tried out, and prints and writes nothing.
TRIAL = "trial"
GATE_STATUSES = {"pass": 0, "fail": 1, "inconclusive": 3}
_OF_AN_ANSWER = (*EXTENSIONS, ".csv")
Answer = TypeVar("Answer", bound=Report | Readable | Tally)


def build_commands(lang: str) -> Group:
    output = [_switch("all"), _switch("json"), _repeated("output", "FILE", "-o"), _single("lang")]
    files, names = (click.Argument([name], nargs=-1) for name in ("files", "names"))
    explained = [_repeated("metric", "NAME"), _single("class", "LABEL"), _switch("steps")]
    checked = [_repeated("claim", "METRIC=X"), _single("digits", "N"), _switch("steps")]
    chosen = [
        _single("maximize", "METRIC"),
        _single("minimize", "METRIC"),
        _repeated("require", "METRIC>=X"),
        _single("top", "N|N%"),
    ]
    compared = [_repeated("metric", "NAME"), _single("top", "N|N%"), _single("model", "COL")]
    compared += [_switch("mistakes"), _repeated("show", "COL")]
    listed = [_repeated("show", "COL"), _single("top", "N"), _repeated("search", "COL")]
    reported = [_repeated("metric", "NAME"), _repeated("reference", "FILE"), _single("spare_rows", "N")]
    gated = [
        _repeated("require", "METRIC>=X"),
        _single("config", "FILE"),
        _switch("point"),
        _single("max_missing", "N%"),
        _single("model", "COL"),
        _repeated("reference", "FILE"),
    ]

    def on_data(
        name: str, callback: Callable[..., object], own: list[click.Parameter], models: bool = False
    ) -> Command:
        shown = [files, _single("title", "TEXT"), _single("unit", "TEXT"), *output]
        return Command(name, lang, {name: own, **_input_options(models), "output": shown}, callback=callback)

    commands = [
        on_data("evaluate", _evaluate, reported),
        on_data("mistakes", _mistakes, listed),
        on_data("explain", _explain, explained),
        on_data("check", _check, checked),
        on_data("cutoff", _cutoff, chosen),
        on_data("compare", _compare, compared, models=True),
        on_data("gate", _gate, gated, models=True),
        on_data("tally", _tally, []),
        Command("metrics", lang, {"output": [names, *output]}, callback=_metrics),
    ]
    version = click.Option(["--version"], is_flag=True, is_eager=True, expose_value=False, callback=_version)
    return Group("tallymark", lang, {"options": [_single("lang"), version]}, commands=commands)


def _input_options(several_models: bool) -> dict[str, list[click.Parameter]]:
    """Values stay text here, and are checked with those of Python calls, in `Options`."""
    of_model = _of_each_model if several_models else _single
    return {
        "columns": [
            _single("truth", "COL"),
            *(of_model(name, "COL") for name in ("predicted", "score")),
            _repeated("probability", "LABEL=COL"),
            of_model("probabilities", "PREFIX"),
            *(_single(name, "COL") for name in ("count", "weight", "cluster")),
            _repeated("by", "COL"),
            _repeated("bands", "N|A,B,C"),
            _repeated("where", "COL=VALUE"),
        ],
        "time": [_single("time", "COL"), _single("every"), _single("date_order")],
        "forecasts": [
            _single("baseline", "COL"),
            _repeated("quantile", "0.9=COL"),
            _single("series", "COL"),
            _single("season", "N"),
            _single("origin", "COL"),
            _single("horizon", "COL"),
        ],
        "files": [
            _single("sheet", "NAME"),
            _switch("no_header"),
            _single("encoding", "NAME"),
            _single("delimiter", "MARK"),
            _single("decimal"),
        ],
        "truth_file": [_single("truth_file", "FILE"), _repeated("id", "COL"), _single("truth_sheet", "NAME")],
        "matrix": [_single("matrix", '"1 2; 3 4"|FILE'), _single("rows")],
        "meaning": [
            _single("task"),
            _single("positive", "LABEL"),
            of_model("threshold", "X"),
            _single("score_of", "LABEL|predicted"),
            _single("separator", "MARK"),
            _single("labels", "A,B,C"),
            _repeated("map", "FROM=TO"),
            _single("label_case"),
            _single("missing", "NA,null"),
            _switch("drop_missing"),
            _single("invalid"),
            _single("beta", "B"),
            _single("undefined"),
            _single("cost", "fp=X,fn=X"),
        ],
        "intervals": [
            _single("confidence", "LEVEL"),
            _single("auc_interval"),
            _single("seed", "N"),
            _switch("no_intervals"),
        ],
        "large": [_single("memory", "SIZE"), _single("bins", "N"), _single("scheduler", "ADDRESS")],
    }


def _single(name: str, metavar: str | None = None) -> click.Parameter:
    def only_value(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> str | None:
        # Click would keep the last of several without a word.
        if len(set(values)) > 1:
            raise OptionError("option_repeated", option=flag(name))
        return values[0] if values else None

    return click.Option([flag(name)], metavar=metavar or "|".join(CHOICES[name]), multiple=True, callback=only_value)


def _of_each_model(name: str, metavar: str | None = None) -> click.Parameter:
    return click.Option(
        [flag(name)], metavar=metavar, multiple=True, callback=lambda _context, _option, names: Names(names) or None
    )


def _repeated(name: str, metavar: str, *short: str) -> click.Parameter:
    return click.Option([*short, flag(name)], metavar=metavar, multiple=True)


def _switch(name: str) -> click.Parameter:
    return click.Option([flag(name)], is_flag=True)


def _version(context: click.Context, _option: click.Parameter, asked: bool) -> None:
    if asked:
        show(f"tallymark {__version__}")
        context.exit()


def _evaluate(**options: Any) -> None:
    if options["spare_rows"] is not None and not any(name.lower().endswith(".xlsx") for name in options["output"]):
        raise OptionError("spare_rows_need_workbook")
    _answer(api.evaluate, (*_OF_AN_ANSWER, ".xlsx"), **options)


def _mistakes(**options: Any) -> None:
    _answer(api.mistakes, (*_OF_AN_ANSWER, ".xlsx"), **options)


def _explain(**options: Any) -> None:
    _answer(api.explain, label=options.pop("class"), **options)


def _check(**options: Any) -> int:
    checked = _answer(api.check, **options)
    faults = [claim.message for claim in checked.claims if claim.message]
    if not faults:
        return 0 if checked else WRONG_CLAIM
    # They are said again last, where neither the long steps nor a redirection can hide them.
    if click.get_current_context().obj != TRIAL:
        show_error("\n".join(faults))
    return BAD_INPUT


def _cutoff(**options: Any) -> None:
    _answer(api.cutoff, **options)


def _compare(**options: Any) -> None:
    lists_rows = options["mistakes"] or options["show"]
    _answer(api.compare, (*_OF_AN_ANSWER, ".xlsx") if lists_rows else _OF_AN_ANSWER, **options)


def _gate(**options: Any) -> int:
    # An option that was not given must not overrule the file.
    options |= {name: options[name] or None for name in ("drop_missing", "no_header", "where", "map", "id")}
    gate = _answer(api.gate, (*_OF_AN_ANSWER, ".xml"), **options)
    return GATE_STATUSES[gate.verdict]


def _tally(**options: Any) -> None:
    if not options["output"]:
        raise OptionError("tally_needs_output")
    _answer(api.tally, (".tally",), **options)


def _answer(
    function: Callable[..., Answer],
    extensions: Sequence[str] = _OF_AN_ANSWER,
    *,
    files: tuple[str, ...],
    json: bool,
    output: tuple[str, ...],
    **options: Any,
) -> Answer:
    if not files and options["matrix"] is None:
        raise OptionError("no_input")
    others = [options.get(name) for name in ("truth_file", "matrix", "config", "reference")]
    check_outputs(output, identities(*files, *others), extensions)
    options |= {name: options[name] or None for name in ("bands", "reference", "quantile") if name in options}
    options |= {"intervals": not options.pop("no_intervals"), "by": options["by"] or None}
    options |= {"probability": options["probability"] or None, "lang": _language(options["lang"])}
    answer = function(files[0] if len(files) == 1 else files or None, **options)
    if click.get_current_context().obj == TRIAL:
        return answer
    answer.save(*output)
    if json:
        show_json(answer.to_dict())
    else:
        show(answer.to_text(**screen()))
    return answer


def _metrics(names: tuple[str, ...], json: bool, output: tuple[str, ...], all: bool, lang: str | None) -> None:
    lang = _language(lang)
    document = glossary(names, lang, all)
    entries = {"format_version": FORMAT_VERSION, "metrics": api.metrics(*names, lang=lang)}
    as_text = {".md": partial(to_markdown, document, lang), ".html": partial(page, document, lang)}
    write_outputs(output, {".json": partial(to_json, entries), **as_text}, set())
    if json:
        show_json(entries)
    else:
        show(to_terminal(document, lang, **screen()))


def _language(asked: str | None) -> str:
    """--lang may stand before the command or after it."""
    return checked_language(asked or click.get_current_context().find_root().params["lang"])
