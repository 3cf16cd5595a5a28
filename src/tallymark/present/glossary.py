"""The catalogue of metrics as a document and as JSON."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from tallymark.catalogue.cost import Cost
from tallymark.catalogue.definitions import GLOSSARY
from tallymark.catalogue.kinds import (
    Average,
    CountMetric,
    Definition,
    LossMetric,
    MatrixMetric,
    PairwiseArea,
    RankingMetric,
    RegressionMetric,
    RowAverage,
    TopMetric,
    TopTwo,
    TruthAverage,
)
from tallymark.catalogue.names import find_entry, synonyms
from tallymark.core.formula import Aggregate, write
from tallymark.core.text import Message
from tallymark.present.document import Block, Document, Heading, Paragraph, Text, TextTable


def chosen_metrics(names: Sequence[str]) -> list[Definition]:
    return [find_entry(name) for name in names] or list(GLOSSARY)


def glossary(names: Sequence[str], lang: str, everything: bool) -> Document:
    """The named metrics in full; with no names, a list of them all."""
    if names:
        return [block for metric in chosen_metrics(names) for block in _entry(metric, lang, level=1)]
    blocks: list[Block] = [Heading(Message("glossary.title"))]
    if everything:
        blocks.append(Paragraph([Message("glossary.symbols")]))
    for group, members in groupby(GLOSSARY, lambda metric: metric.group):
        metrics = list(members)
        blocks.append(Heading(Message(f"glossary.group.{group}"), 2))
        if averages := [metric for metric in metrics if isinstance(metric, Average)]:
            blocks += _averages(averages, everything)
        elif everything:
            blocks += [block for metric in metrics for block in _entry(metric, lang, level=3)]
        else:
            blocks.append(TextTable(None, [[metric.name, metric.words("question")] for metric in metrics]))
    return blocks if everything else [*blocks, Paragraph([Message("glossary.see_more")], "note")]


def describe(metric: Definition, lang: str) -> dict[str, Any]:
    return {
        "name": metric.name,
        "aliases": list(metric.aliases),
        "synonyms": synonyms(metric, lang),
        "group": metric.group,
        "title": metric.words("title").text(lang),
        "question": metric.words("question").text(lang),
        "formula": formula_in_symbols(metric, lang),
        "range": [bound if math.isfinite(bound) else None for bound in metric.bounds],
        "better": metric.better,
        "misleads": metric.words("misleads").text(lang),
    }


def _entry(metric: Definition, lang: str, level: int) -> Iterator[Block]:
    low, high = metric.bounds
    facts: dict[str, Text] = {
        "names": ", ".join((metric.name, *metric.aliases, *synonyms(metric, lang))),
        "question": metric.words("question"),
        "formula": formula_in_symbols(metric, lang),
        "range": Message(f"glossary.better.{metric.better}", low=low, high=high),
        "misleads": metric.words("misleads"),
    }
    yield Heading(metric.words("title"), level)
    yield TextTable(None, [[Message(f"glossary.fact.{name}"), text] for name, text in facts.items()])


def _averages(averages: Sequence[Average], everything: bool) -> Iterator[Block]:
    for how in dict.fromkeys(average.how for average in averages):
        facts: dict[str, Text] = {
            "names": ", ".join(average.name for average in averages if average.how == how),
            "question": Message(f"metrics.{how}.question", base=Message("glossary.the_metric")),
        }
        if everything:
            yield Heading(Message(f"glossary.average.{how}"), 3)
            facts |= {part: Message(f"metrics.{how}.{part}", base="m") for part in ("formula", "misleads")}
        yield TextTable(None, [[Message(f"glossary.fact.{name}"), text] for name, text in facts.items()])


def formula_in_symbols(metric: Definition, lang: str) -> str:
    return FORMULAS[type(metric)](metric, lang)


def _from_expression(metric: CountMetric | MatrixMetric | RegressionMetric, lang: str) -> str:
    return write(metric.expression, lang)


def _from_top(metric: TopMetric, lang: str) -> str:
    return Message("glossary.in_top", formula=write(metric.expression, lang), top=metric.shown_top).text(lang)


def _from_term(metric: LossMetric, lang: str) -> str:
    return write(Aggregate("mean", metric.term), lang)


def _from_row(metric: RowAverage, lang: str) -> str:
    return Message("sets.formula", term=write(metric.expression, lang)).text(lang)


def _from_words(metric: Definition, lang: str) -> str:
    return metric.words("formula").text(lang)


# How the formula of each kind of metric is written.
FORMULAS: dict[type[Definition], Callable[[Any, str], str]] = {
    CountMetric: _from_expression,
    Cost: _from_expression,
    MatrixMetric: _from_expression,
    Average: _from_words,
    TruthAverage: _from_words,
    RankingMetric: _from_words,
    TopMetric: _from_top,
    LossMetric: _from_term,
    PairwiseArea: _from_words,
    TopTwo: _from_words,
    RegressionMetric: _from_expression,
    RowAverage: _from_row,
}
