"""Click's help pages and usage errors, in the user's language."""

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import Any

import click

from tallymark.analysis.routes import OF_PARTS
from tallymark.core.errors import OptionError
from tallymark.core.options import OF_FORECASTS
from tallymark.core.text import Message
from tallymark.output.terminal import WIDTH

# A word in capitals that the user replaces with a value. NA is a value itself.
_PLACEHOLDER = re.compile(r"\b(?!NA\b)[A-Z]{2,}\b")
# Options that mean something else, or more, in one command.
_OWN_WORDS = (
    "compare_metric",
    "compare_id",
    "compare_top",
    "compare_threshold",
    "gate_threshold",
    "cutoff_require",
    "cutoff_threshold",
    "evaluate_metric",
    "evaluate_output",
    "gate_output",
    "tally_output",
    "compare_output",
    "gate_reference",
    "mistakes_output",
    "mistakes_time",
    "mistakes_top",
    "cutoff_time",
)
# The commands that have no periods, and take dates only to put series in order.
_WITHOUT_PERIODS = ("explain", "check", "compare", "gate")
# The five options that a command's help lists first, as most people need no others.
_OF_ONE_MODEL = ("truth", "predicted", "score")
_FIRST = {
    "evaluate": (*_OF_ONE_MODEL, "by", "output"),
    "mistakes": (*_OF_ONE_MODEL, "show", "output"),
    "explain": ("metric", "class", *_OF_ONE_MODEL),
    "check": ("claim", *_OF_ONE_MODEL, "matrix"),
    "cutoff": ("truth", "score", "cost", "maximize", "require"),
    "compare": (*_OF_ONE_MODEL, "metric", "output"),
    "gate": ("require", "config", *_OF_ONE_MODEL),
    "tally": (*_OF_ONE_MODEL, "by", "output"),
}
# Options that a command takes only to say why it refuses them.
_UNLISTED = {
    "mistakes": (
        "by",
        "bands",
        "every",
        "cost",
        "bins",
        "matrix",
        "rows",
        "beta",
        "undefined",
        "auc_interval",
        "no_intervals",
    ),
    "explain": ("by", "bands", "every", *OF_PARTS),
    "check": ("by", "bands", "every", *OF_PARTS),
    "cutoff": (*OF_PARTS, *OF_FORECASTS, "separator"),
    "compare": ("no_intervals", "every", *OF_PARTS),
    "gate": ("no_intervals", "every"),
    "tally": (
        *OF_FORECASTS,
        "matrix",
        "rows",
        "cluster",
        "beta",
        "undefined",
        "cost",
        "confidence",
        "auc_interval",
        "seed",
        "no_intervals",
        "title",
        "unit",
        "all",
    ),
}


class Command(click.Command):
    """Its words are under its name in `text/messages/help.toml`."""

    def __init__(self, name: str, lang: str, sections: Mapping[str, Sequence[click.Parameter]], **rest: Any) -> None:
        self.lang, self.sections = lang, sections
        parameters = [parameter for section in sections.values() for parameter in section]
        super().__init__(name, params=parameters, context_settings={"help_option_names": ["-h", "--help"]}, **rest)

    def words(self, key: str) -> str:
        return Message(f"help.{key}").text(self.lang)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.width = WIDTH
        formatter.write(f"{self.words(f'{self.name}.usage')}\n\n")
        formatter.write_text(self.words(f"{self.name}.about"))
        for heading, rows in self.listing().items():
            if rows:
                with formatter.section(self.words(f"section.{heading}")):
                    formatter.write_dl(rows, col_max=26)
        with formatter.section(self.words("section.examples")):
            for line in self.words(f"{self.name}.examples").splitlines():
                formatter.write(f"  {line}\n")

    def about(self, option: click.Option) -> str:
        if option.name == "time" and self.name in _WITHOUT_PERIODS:
            return self.words("option.time_of_series")
        return self.words(
            f"option.{self.name}_{option.name}"
            if f"{self.name}_{option.name}" in _OWN_WORDS
            else f"option.{option.name}"
        )

    def placeholder(self, option: click.Option) -> str:
        return _PLACEHOLDER.sub(lambda word: self.words(f"placeholder.{word[0]}"), option.metavar or "")

    def listing(self) -> dict[str, list[tuple[str, str]]]:
        first, unlisted = (names.get(self.name or "", ()) for names in (_FIRST, _UNLISTED))
        options = {each.name: each for each in self.params if isinstance(each, click.Option)}
        others = options.keys() - {*first, *unlisted}
        sections = {"first": [options[name] for name in first]} | {
            heading: [options[each.name] for each in section if each.name in others]
            for heading, section in self.sections.items()
        }
        return {
            heading: [
                (f"{', '.join(each.opts)} {self.placeholder(each)}".strip(), self.about(each)) for each in section
            ]
            for heading, section in sections.items()
        }


class Group(Command, click.Group):
    def listing(self) -> dict[str, list[tuple[str, str]]]:
        return {"commands": [(name, self.words(f"{name}.summary")) for name in self.commands]} | super().listing()

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands:
            nearest = difflib.get_close_matches(args[0], self.commands, n=1) or ["evaluate"]
            raise OptionError("unknown_command", name=args[0], commands=list(self.commands), nearest=nearest[0])
        return super().resolve_command(ctx, args)


def usage_error(error: click.UsageError) -> OptionError:
    command = error.ctx.command_path if error.ctx else "tallymark"
    if isinstance(error, click.NoSuchOption):
        code = "unknown_option_near" if error.possibilities else "unknown_option"
        return OptionError(code, option=error.option_name, nearest=list(error.possibilities or ()), command=command)
    if isinstance(error, click.BadOptionUsage):
        return OptionError("option_value", option=error.option_name)
    return OptionError("usage", command=command)
