"""The best threshold for a goal, what it is worth, and how sure that is."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tallymark.analysis.classification import in_scores_units
from tallymark.analysis.evaluation import in_full
from tallymark.analysis.held_out import held_out_outcomes
from tallymark.analysis.intervals import label_cells
from tallymark.analysis.lookup import find_value
from tallymark.analysis.model import measure_model, settings_of, with_rows
from tallymark.analysis.observed import Observed
from tallymark.analysis.requirements import Requirement, read_requirement, read_subject
from tallymark.analysis.results import Classification
from tallymark.analysis.thresholds import Goal, Measure, Sweep, as_typed, reaching
from tallymark.catalogue.cost import cost_metric
from tallymark.catalogue.definitions import F1
from tallymark.catalogue.from_scores import ClassScores
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.over_classes import is_of_labels
from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError, OptionError
from tallymark.core.options import Options, typed_number
from tallymark.core.text import Message, Notice
from tallymark.data import LabelRows, Reading, Rows, Workspace
from tallymark.stats.distributions import critical

_USUAL_THRESHOLD = 0.5
_DECILES = 10
# These judge the threshold that the user gave, or accuracy, neither of which is the question here.
_BESIDE_THE_POINT = ("below_baseline", "class_never_predicted", "undefined_in_average", "poorly_calibrated")


@dataclass(frozen=True)
class Wishes:
    subject: tuple[Definition, str | None] | None
    requirements: Sequence[Requirement]
    top: object


class Choice(NamedTuple):
    name: str
    # None for flagging nobody.
    threshold: float | None
    outcomes: tuple[float, ...]


class Decile(NamedTuple):
    lowest_score: float
    amount: float
    positives: float
    lift: float
    gain: float
    cumulative_lift: float


@dataclass(frozen=True, eq=False)
class CutoffResult:
    # At the chosen threshold.
    result: Classification
    goal: Goal
    # The chosen one first.
    choices: list[Choice]
    # The widest and the narrowest threshold that are not clearly worse than the best; None for nobody.
    about_as_good: tuple[float | None, float | None] | None
    held_out: tuple[float, ...] | None
    deciles: list[Decile]

    @property
    def threshold(self) -> float | None:
        return self.choices[0].threshold


def read_wishes(maximize: str | None, minimize: str | None, require: Sequence[str], top: object) -> Wishes:
    if maximize is not None and minimize is not None:
        raise OptionError("options_conflict", option="--maximize", other="--minimize")
    named = minimize if maximize is None else maximize
    subject = None if named is None else read_subject(str(named))
    if subject and subject[0].better == "neither":
        raise OptionError("goal_has_no_direction", name=subject[0].name)
    if subject and (subject[0].better == "higher") != (maximize is not None):
        raise OptionError("goal_is_backwards", name=subject[0].name, option="--maximize" if minimize else "--minimize")
    return Wishes(subject, list(map(read_requirement, require)), top)


def find_cutoff(
    data: Any, options: Options, wishes: Wishes, read: Callable[[Any, Options, Workspace], tuple[Rows, Reading]]
) -> CutoffResult:
    if options.matrix is not None:
        raise OptionError("cutoff_needs_scores")
    with Workspace() as workspace:
        # Any threshold will do to have the scores read, and not a column of predictions beside them.
        reading_options = replace(options, threshold=0.0, task="classification")
        rows, reading = read(data, reading_options, workspace)
        if not isinstance(rows, LabelRows) or rows.scores is None or rows.predicted is not None:
            raise OptionError("cutoff_needs_scores")
        reading.notes = [note for note in reading.notes if not note.key.startswith("report.note.predicted_not_")]
        if len(rows.column_labels) > 2:
            raise OptionError("cutoff_needs_two_classes", labels=rows.column_labels)
        first = measure_model(rows, reading, reading_options).result
        assert isinstance(first, Classification)
        positive = first.classes.positive
        if first.scores is None or positive not in first.scores.columns or np.count_nonzero(first.support) < 2:
            raise DataError("cutoff_needs_both_classes", label=first.commonest_label)
        ranked, sweep = Sweep.of(*first.scores.against_rest(positive))
        # In the file's own units, which run the other way if low scores are positive.
        scores = first.scores.oriented(ranked)
        goal = _goal(first, wishes, options, sweep.total)
        if (best := goal.best(sweep)) is None:
            raise _impossible(goal, sweep, scores)
        # Nothing reaches a threshold of NaN, not even an infinite score.
        chosen = replace(first, threshold=float(scores[best - 1]) if best else math.nan)
        model = measure_model(rows, reading, options, chosen)
        result, observed = in_full(model, replace(options, threshold=None)), model.observed
        assert isinstance(result, Classification)
        assert isinstance(observed, Observed)
        held_out = held_out_outcomes(observed, ranked, sweep, goal, options.seed)
        notices = tuple(notice for notice in result.notices if notice.code not in _BESIDE_THE_POINT)
        if held_out is not None and (
            missed := [each.text for each, measure in goal.constraints if not each.is_met(measure.of(*held_out))]
        ):
            notices = (*notices, Notice.of("constraint_missed_on_new_rows", requirements=missed))
        given = None if options.threshold is None else in_scores_units(options.threshold, first.scores, reading)
        return CutoffResult(
            replace(with_rows(model, result, lasting=True), threshold=None, notices=notices),
            goal,
            _choices(sweep, scores, best, given, first.scores),
            _about_as_good(goal, sweep, scores, best, observed, options),
            None if held_out is None else tuple(held_out.tolist()),
            _deciles(sweep, scores),
        )


def _goal(result: Classification, wishes: Wishes, options: Options, total: float) -> Goal:
    def measure_of(metric: Definition, label: str | None) -> Measure:
        if not is_of_labels(metric):
            raise OptionError("metric_ignores_threshold", name=metric.name)
        metric, place, _ = find_value(result, metric, label, f"{metric.name}[…]")
        return Measure(metric, place not in (None, result.classes.positive), result.skip_undefined)

    measure = None
    if wishes.subject:
        measure = measure_of(*wishes.subject)
    elif options.cost is not None:
        measure = cost_measure(options.cost)
    elif wishes.top is None:
        measure = measure_of(F1, None)
    if wrapped := [each.text for each in wishes.requirements if each.is_delta or each.is_overall]:
        raise OptionError("bad_requirement", requirement=wrapped[0])
    constraints = [(each, measure_of(each.metric, each.label)) for each in wishes.requirements]
    return Goal(measure, constraints, None if wishes.top is None else min(_budget(wishes.top, total), 1))


def cost_measure(prices: dict[str, float]) -> Measure:
    return Measure(cost_metric(prices), False, False, prices)


def _budget(top: object, total: float) -> float:
    text = str(top).strip()
    is_share = text.endswith("%")
    amount = typed_number("top", text if is_share else re.sub(r"(?<=\d)[,\s](?=\d{3}\b)", "", text))
    if not (0 < amount <= 1 if is_share else amount >= 1 and amount.is_integer()):
        raise OptionError("bad_top", value=text)
    return amount if is_share else amount / total


def _impossible(goal: Goal, sweep: Sweep, scores: Floats) -> DataError:
    """Names the first constraint that cannot be met beside those before it."""
    for count, (requirement, measure) in enumerate(goal.constraints):
        if not goal.allowed(sweep, count + 1).any():
            values = np.where(goal.allowed(sweep, count), sweep.values(measure), np.nan)
            if np.isnan(values).all():
                break
            nearest = int(np.nanargmax(requirement.margin(values)))
            threshold = _threshold(scores, nearest)
            return DataError(
                "constraint_impossible",
                requirement=requirement.text,
                others=Message("errors.beside_the_others") if count or goal.budget is not None else "",
                nearest=Message(f"report.number.{requirement.metric.shown_as}", value=values[nearest]),
                where=Message("cutoff.at_nobody" if threshold is None else "cutoff.at", threshold=threshold),
            )
    return DataError("constraint_impossible", wording="no_usable_threshold")


def _threshold(scores: Floats, place: int) -> float | None:
    return as_typed(scores[place - 1]) if place else None


def _choices(sweep: Sweep, scores: Floats, best: int, given: float | None, kind: ClassScores) -> list[Choice]:
    def choice(name: str, threshold: float | None, place: int) -> Choice:
        return Choice(name, threshold, tuple(map(float, sweep.outcomes(place))))

    def at(name: str, threshold: float) -> Choice:
        return choice(name, threshold, int(reaching(kind.oriented(scores), kind.oriented(threshold))))

    return [
        choice("chosen", _threshold(scores, best), best),
        *([] if given is None else [at("given", given)]),
        *([at("usual", _USUAL_THRESHOLD)] if kind.in_unit_range and given != _USUAL_THRESHOLD else []),
        choice("nobody", None, 0),
        choice("everybody", _threshold(scores, len(scores)), len(scores)),
    ]


def _about_as_good(
    goal: Goal, sweep: Sweep, scores: Floats, best: int, observed: Observed, options: Options
) -> tuple[float | None, float | None] | None:
    if goal.measure is None:
        return None
    sample, truth, predicted = label_cells(observed.result, observed, settings_of(options))
    positive = observed.result.classes.positive
    # A little more of one outcome, with the total kept the same, by an imaginary step.
    outcomes, step = np.array(sweep.outcomes(best)), 1e-30
    nudged = outcomes[:, np.newaxis] * (1 - 1j * step) + 1j * step * sweep.total * np.eye(4)
    with np.errstate(all="ignore"):
        slopes = np.nan_to_num(np.imag(goal.measure.of(*nudged)) / step)
        kinds = np.where(predicted == positive, np.where(truth == positive, 0, 1), np.where(truth == positive, 2, 3))
        error = sample.spread(slopes[kinds]).error
    merits = goal.merits(sweep)
    worse = np.flatnonzero(~(goal.allowed(sweep) & (merits >= merits[best] - error - 1e-12 * abs(merits[best]))))
    highest, lowest = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(merits)) - 1
    # Two thresholds differ only in the rows between them, so their difference is known far better than either value.
    near, unlike = np.arange(highest, lowest + 1), (slopes[:2] - slopes[2:]) ** 2
    between = unlike @ np.abs([sweep.tp[near] - outcomes[0], sweep.fp[near] - outcomes[1]])
    of_all = slopes**2 @ outcomes
    reach = critical(options.confidence) * error * np.sqrt(between / of_all) if of_all else 0
    near = near[merits[near] >= merits[best] - reach - 1e-12 * abs(merits[best])]
    return _threshold(scores, int(near[-1])), _threshold(scores, int(near[0]))


def _deciles(sweep: Sweep, scores: Floats) -> list[Decile]:
    """Tenths of the data, from the highest scores. Tied rows that span two tenths are shared between them."""
    flagged, shares = sweep.tp + sweep.fp, np.arange(_DECILES + 1) / _DECILES
    found = np.interp(shares * sweep.total, flagged, sweep.tp)
    ends = np.minimum(flagged.searchsorted(shares * sweep.total * (1 - 1e-12)), len(scores))
    return [
        Decile(
            _threshold(scores, int(ends[tenth])) or 0.0,
            sweep.total / _DECILES,
            float(found[tenth] - found[tenth - 1]),
            float((found[tenth] - found[tenth - 1]) / sweep.tp[-1] * _DECILES),
            float(found[tenth] / sweep.tp[-1]),
            float(found[tenth] / sweep.tp[-1] / shares[tenth]),
        )
        for tenth in range(1, _DECILES + 1)
    ]
