"""The sheet on which the work is written: blocks for people, and steps for programs."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from tallymark.analysis import Classification, Evaluation, Labelled
from tallymark.catalogue.cost import Cost
from tallymark.catalogue.definitions import ROC_AUC
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.results import Value
from tallymark.core.formula import Expr, Number, Term
from tallymark.core.formula.equation import Equation, ShownAs
from tallymark.core.formula.exact import Known, add_up, substitute, written_sum
from tallymark.core.text import Message
from tallymark.data.parts.summary import FEW_ROWS
from tallymark.present.document import Block, Paragraph
from tallymark.present.lessons.amounts import Counts
from tallymark.present.lessons.descent import Descents

# A longer list is cut down to a few from each end, or to the few that matter most.
FEW = 5
_LONGEST_WITH_ALL = 2000
MOST_TERMS = FEW_ROWS


@dataclass(frozen=True)
class WorkedStep:
    metric: Definition
    class_index: int | None
    formula: Expr
    equation: Equation | None
    measured: Value
    # Each way to the value that a person might take, with the numbers that they would round on the way.
    routes: Sequence[Expr]

    @property
    def number(self) -> Number | None:
        return self.equation.value if self.equation else None


@dataclass
class Sheet:
    result: Evaluation
    everything: bool = False
    draws_moves: bool = False
    descents: Descents = field(default_factory=Descents)
    blocks: list[Block] = field(default_factory=list)
    steps: list[WorkedStep] = field(default_factory=list)
    # What is already on the sheet, with what came of it.
    shown: dict[Hashable, Expr | None] = field(default_factory=dict)
    # The short lesson covers many metrics, and so leaves out the tables that would only show a few of many rows.
    is_brief: bool = False

    @property
    def longest(self) -> int:
        """How many rows or classes are listed whole."""
        return _LONGEST_WITH_ALL if self.everything else FEW_ROWS

    @property
    def classification(self) -> Classification:
        assert isinstance(self.result, Classification)
        return self.result

    @property
    def labelled(self) -> Labelled:
        assert isinstance(self.result, Labelled)
        return self.result

    @cached_property
    def counts(self) -> Counts:
        assert self.labelled.counts
        return Counts(self.labelled.counts)

    def label(self, index: int) -> str:
        return self.labelled.classes.names[index]

    def about_scores(self, key: str, /, **details: object) -> Message:
        """Words that call the scores probabilities where they are. Russian needs the genitive too."""
        kind = self.classification.score_kind
        return words(key, score=words(f"kind.{kind}"), of_score=words(f"kind.of_{kind}"), **details)

    @property
    def score_header(self) -> Message:
        return words(f"column.{self.classification.score_kind}")

    def is_new(self, *key: Hashable) -> bool:
        """True the first time that it is asked."""
        is_new = key not in self.shown
        self.shown.setdefault(key, None)
        return is_new

    def add(self, block: Block) -> None:
        self.blocks.append(block)

    def say(self, *sentences: Message, style: Literal["plain", "lead", "note"] = "plain") -> None:
        self.add(Paragraph(sentences, style))

    def equate(self, *sides: Expr, shown_as: ShownAs = "interim") -> Number | None:
        self.add(equation := Equation(sides, shown_as))
        return equation.value

    def total(self, name: Expr, terms: Sequence[Expr], values: Sequence[Number]) -> Number:
        """A sum, term by term if they are few."""
        total = add_up(values)
        self.equate(name, *([written_sum(terms)] if len(terms) <= MOST_TERMS else []), total)
        return total

    def measured(self, metric: Definition, index: int | None) -> Value:
        if isinstance(metric, Cost):
            return Value(self.classification.cost)
        by_class = self.result.measured.by_class
        if index is not None and metric.name in by_class:
            return by_class[metric.name][index]
        return self.result.measured.overall[metric.name]

    def step(
        self,
        metric: Definition,
        index: int | None,
        formula: Expr,
        known: Known | None,
        name: Expr | None = None,
        routes: Sequence[Expr] = (),
    ) -> Number | None:
        """The line that gives a metric its value. Without `known`, there are no numbers to put in."""
        name = name or Term(metric.words("short"))
        measured, equation = self.measured(metric, index), None
        if known is not None:
            equation = Equation([name, formula, substitute(formula, known)], shown_as(metric))
            # Fractions go on where floats run out of range, but a lesson gives no value that the report withholds.
            if measured.number is None and equation.value is not None:
                equation = None
        self.add(equation or Equation([name, formula]))
        routes = [equation.sides[-1], *routes] if equation else []
        self.steps.append(WorkedStep(metric, index, formula, equation, measured, routes))
        return self.steps[-1].number


def has_scores(result: Classification) -> bool:
    """Whether the model gave any, even if they were not kept."""
    return ROC_AUC.name in (*result.measured.overall, *result.measured.by_class)


def shown_as(metric: Definition) -> ShownAs:
    # An area is a share of the grid, and people quote it in both ways.
    return "percent" if metric.is_roc_area else metric.shown_as


def words(key: str, /, **details: object) -> Message:
    return Message(f"lessons.{key}", **details)


def term(key: str, /, **details: object) -> Term:
    return Term(words(f"term.{key}", **details))


def of_class(metric: Definition, label: str) -> Term:
    return term("of_class", metric=metric.words("short"), label=label)
