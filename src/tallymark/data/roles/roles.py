"""Which column plays which part: as the options say, as a known tool names it, or by its usual name."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from tallymark.core.errors import OptionError
from tallymark.core.options import CONFIDENCE, Options
from tallymark.data.roles.glances import MERIT_OF_A_MODEL, Glance, fit, is_plain_probability, may_be_confidence
from tallymark.data.roles.lookup import Pick, columns_named, other_columns, pick, usual_columns
from tallymark.data.roles.names import (
    MAIN_ROLES,
    ROLES,
    is_weak_name,
    names_confidence,
    role_in_words,
    subject_of,
    words_in,
)
from tallymark.data.roles.probabilities import find_probabilities
from tallymark.data.roles.suggestions import Questions
from tallymark.data.roles.tools import Layout, Tool, known_tools, layouts_of, probability_templates
from tallymark.data.tables.table import Table
from tallymark.data.tables.vectors import Vectors


@dataclass
class Roles:
    picks: dict[str, Pick | Vectors]
    # The parts that were found by name.
    inferred: set[str]
    # The columns of class probabilities that were found by name.
    probabilities: dict[str, int] = field(default_factory=dict)
    # The tool whose names were recognised.
    tool: Tool | None = None
    # Whether the score is the confidence in the predicted label.
    is_confidence: bool = False
    # Every column that has a part, or is known to have none.
    taken: Collection[int] = ()
    # The level of the quantile that stands in for the prediction, where there is no other.
    quantile_as_forecast: float | None = None


def pick_columns(
    table: Table, options: Options, apart: Mapping[str, str] | None = None, ids: Collection[int] = ()
) -> Roles:
    """`apart` names the columns that a truth file gives."""
    search = _Search(table, options, apart or {}, ids)
    if not search.has_model:
        search.find_model()
        search.fall_back_on_quantile()
    search.find_confidence()
    if search.needs_truth:
        search.find_truth()
    return search.settled()


class _Search:
    def __init__(self, table: Table, options: Options, apart: Mapping[str, str], ids: Collection[int]) -> None:
        self.table, self.options, self.apart = table, options, apart
        given = {role: value for role in ROLES if role not in apart and (value := getattr(options, role)) is not None}
        self.arrays = {
            role: vectors
            for role, value in given.items()
            if role in MAIN_ROLES and (vectors := Vectors.of(role, value))
        }
        self.known = {role: pick(table, role, value) for role, value in given.items() if role not in self.arrays}
        self.taken = [index for index in self.known.values() if isinstance(index, int)] + list(ids)
        self.needs_truth = "truth" not in given and not apart
        self.has_model = bool(given.keys() & {"predicted", "score"}) or options.has_probabilities
        self.candidates: dict[str, list[int]] = {}
        self.probabilities: dict[str, int] = {}
        self.layout: Layout | None = None
        self.is_confidence = options.score_of == CONFIDENCE
        self.has_longer_names = False
        self.stand_in: float | None = None

    def find_model(self) -> None:
        table, taken, found = self.table, self.taken, self.candidates
        roles = ["predicted"] if self.options.task == "regression" else ["predicted", "score"]
        found |= {role: usual_columns(table, role, taken) for role in roles}
        layouts = self._layouts(taken, may_yield=bool(found["predicted"]))
        if layouts:
            self.layout = layouts[0]
            found["predicted"] = [layout.predicted for layout in layouts]
            self.taken += self.layout.ignored
            if "score" in roles:
                found["score"] = [] if self.layout.score is None else [self.layout.score]
        if "score" in roles and not found["score"] and len(found["predicted"]) < 2:
            templates = self.layout.probabilities if self.layout else probability_templates()
            own_truth = [self.layout.truth] if self.layout and self.layout.truth is not None else []
            self.probabilities = self._probabilities(templates, *found["predicted"], *own_truth)
        if not self._found_model():
            found |= {role: self._with_longer_name(role) for role in roles}
            self.has_longer_names = any(found.values())
            if len(found["predicted"]) == 1 and len(found.get("score", ())) > 1:
                found["score"] = []
        if self.apart and not self._found_model():
            # A competition's submission names its column as the truth's, or has no other.
            alone = other_columns(table, taken)
            found["predicted"] = columns_named(table, self.apart["truth"]) or (alone if len(alone) == 1 else [])

    def fall_back_on_quantile(self) -> None:
        """A table of quantiles need not have a plain forecast. The one nearest the median then takes its place."""
        if (quantiles := self.options.quantile) and not self._found_model():
            self.stand_in = min(quantiles, key=lambda level: round(abs(level - 0.5), 12))
            self.known["predicted"], self.has_model = pick(self.table, "quantile", quantiles[self.stand_in]), True

    def find_confidence(self) -> None:
        """A confidence means nothing without its label, so the one is looked for even where the other was named."""
        options, known = self.options, self.known
        if options.task == "regression" or options.has_probabilities or options.score_of not in (None, CONFIDENCE):
            return
        # An invalid answer is neither class, so its confidence tells nothing of either.
        if options.invalid is not None:
            return
        if self.layout is None and (isinstance(known.get("score"), int) or self.is_confidence):
            others = [index for index in self.taken if index not in (known.get("predicted"), known.get("score"))]
            fitting = (
                layout
                for layout in self._layouts(others, may_yield=False)
                if known.get("predicted", layout.predicted) == layout.predicted
                and known.get("score", layout.confidence) == layout.confidence
            )
            self.layout = next((layout for layout in fitting if layout.confidence is not None), None)
        if self.layout and self.layout.confidence is not None and not self.probabilities:
            said, scores = (Glance.at(self.table, index) for index in (self.layout.predicted, self.layout.confidence))
            # People give a plain probability this tool's name too.
            if is_plain_probability(said, scores) and not self.is_confidence:
                if not self.has_model:
                    self._add("score", [self.layout.confidence])
                return
            self.is_confidence = True
            self._add("predicted", [self.layout.predicted])
            self._add("score", [self.layout.confidence])
        elif self.is_confidence and not self.probabilities:
            names = list(enumerate(self.table.names))
            weak = [index for index, name in names if is_weak_name(name) and not self.needs_truth]
            self._add("predicted", usual_columns(self.table, "predicted", ()) or weak)
            sure = [index for index, name in names if names_confidence(name)]
            self._add("score", sure or usual_columns(self.table, "score", ()))

    def find_truth(self) -> None:
        taken = self._all_taken()
        found = usual_columns(self.table, "truth", taken)
        if self.layout and self.layout.truth is not None:
            found = [self.layout.truth]
        elif not found or (self.has_longer_names and all(is_weak_name(self.table.names[index]) for index in found)):
            found = [index for index in self._with_longer_name("truth") if index not in taken] + found
        if not found and len(predicted := self.candidates.get("predicted", [])) == 1:
            found = self._named_in(predicted[0], taken)
        self.candidates = {"truth": found, **self.candidates}

    def settled(self) -> Roles:
        table, candidates = self.table, self.candidates
        needs_model = not (self.has_model or self._found_model())
        taken = [*self.taken, *self.probabilities.values()]
        # Naming one of the model's columns would end the search for its others.
        is_settled = bool(self.layout or self.probabilities) and len(candidates.get("predicted", ())) < 2
        # One class's probability shows which column is the truth, as a score does.
        known = {"score": max(self.probabilities.values())} if self.probabilities else {}
        questions = Questions(table, self.options, {**known, **self.known}, candidates, taken, is_settled)
        for role, indices in candidates.items():
            if len(indices) > 1:
                raise questions.which_of(role, needs_model)
        if self.needs_truth and not candidates["truth"]:
            raise questions.not_found("truth", needs_model)
        if needs_model:
            raise questions.not_found("predictions", needs_model)
        found = {role: indices[0] for role, indices in candidates.items() if indices}
        picks = {**self.known, **found}
        if self.is_confidence and not {"predicted", "score"} <= picks.keys():
            raise OptionError("confidence_needs_both")
        every = {**picks, **self.arrays}
        tool = self.layout.tool if self.layout and found else None
        ordered = {role: every[role] for role in ROLES if role in every}
        return Roles(
            ordered, set(found), self.probabilities, tool, self.is_confidence, self._all_taken(), self.stand_in
        )

    def _found_model(self) -> bool:
        return bool(self.probabilities or self.candidates.get("predicted") or self.candidates.get("score"))

    def _all_taken(self) -> list[int]:
        found = [index for indices in self.candidates.values() for index in indices]
        return [*self.taken, *found, *self.probabilities.values()]

    def _add(self, role: str, indices: list[int]) -> None:
        if role not in self.known and not self.candidates.get(role):
            self.candidates[role] = [index for index in indices if index not in self.taken]

    def _with_longer_name(self, role: str) -> list[int]:
        names = enumerate(self.table.names)
        return [index for index, name in names if role_in_words(name) == role and index not in self.taken]

    def _named_in(self, predicted: int, taken: Collection[int]) -> list[int]:
        """The column that a prediction's name speaks of, if it does predict it. "Model forecast" does not."""
        table, subject = self.table, subject_of(self.table.names[predicted])
        named = [index for index in other_columns(table, taken) if subject and words_in(table.names[index]) == subject]
        fits = ((index, fit(Glance.at(table, index), Glance.at(table, predicted))) for index in named)
        return [index for index, found in fits if found and found.merit >= MERIT_OF_A_MODEL]

    def _layouts(self, taken: Collection[int], may_yield: bool) -> list[Layout]:
        """Those of the first tool that has any."""
        for tool in known_tools():
            if tool.yields and may_yield:
                continue
            if found := [layout for layout in layouts_of(tool, self.table, taken) if self._is_borne_out(layout)]:
                return found
        return []

    def _is_borne_out(self, layout: Layout) -> bool:
        """A loose name is taken for the prediction only where the values show it."""
        table, tool = self.table, layout.tool
        if {*tool.needs} & {*tool.probabilities}:
            truth = [] if layout.truth is None else [layout.truth]
            return bool(self._probabilities(layout.probabilities, layout.predicted, *truth))
        if is_weak_name(table.names[layout.predicted]) and not tool.needs:
            has_truth = not self.needs_truth or len(usual_columns(table, "truth", self.taken)) > 1
            if has_truth and layout.confidence is not None:
                return may_be_confidence(Glance.at(table, layout.predicted), Glance.at(table, layout.confidence))
            return has_truth and bool(self._probabilities(layout.probabilities))
        return "{name}" not in tool.predicted or Glance.at(table, layout.predicted).is_numeric

    def _probabilities(self, templates: Collection[str], *predicted: int) -> dict[str, int]:
        sides = [*usual_columns(self.table, "truth", ()), *predicted]
        if isinstance(truth := self.known.get("truth"), int):
            sides.append(truth)
        labels = {cell for index in sides for cell in self.table.first_cells(index)}
        return find_probabilities(self.table, templates, labels, [*self.taken, *sides])
