"""The best threshold for a goal, what it is worth, and how sure that is."""

import math
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tallymark.analysis.evaluation import in_full, with_rows
from tallymark.analysis.held_out import held_out_outcomes
from tallymark.analysis.lookup import find_value
from tallymark.analysis.requirements import Requirement, read_requirement, read_subject
from tallymark.analysis.routes import read_input, stored_in
from tallymark.analysis.sweeping import MOST_ROWS_SWEPT_WHOLE, sweep_ranges, thinned
from tallymark.analysis.thresholds import Goal, Measure, Sweep, as_typed, reaching
from tallymark.catalogue.cost import cost_metric
from tallymark.catalogue.definitions import F1
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.cells import Cells
from tallymark.catalogue.measures.labels import LabelMetrics
from tallymark.catalogue.over_classes import is_of_labels
from tallymark.catalogue.scores import ScoreColumns
from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError, OptionError
from tallymark.core.options import Options, typed_number
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Message, Notice
from tallymark.data.tallies.stored import agreed
from tallymark.stats.distributions import critical
from tallymark.stats.slopes import STEP
from tallymark.tasks.classification.settling import in_scores_units
from tallymark.tasks.classification.task import ClassificationTask
from tallymark.tasks.results import Classification
from tallymark.tasks.task import Model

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


def find_cutoff(data: Any, options: Options, wishes: Wishes) -> CutoffResult:
    with ExitStack() as cleanup:
        task, options = _task(data, options, cleanup)
        columns, positive, support = task.columns, task.classes.positive, task.support[WHOLE]
        if not (columns and task.ranges and positive in columns.columns and np.count_nonzero(support) > 1):
            raise DataError("cutoff_needs_both_classes", label=task.classes.names[int(support.argmax())])
        goal = _goal(task.without_rows(), wishes, options, float(support.sum()))
        given = None if options.threshold is None else in_scores_units(options.threshold, columns, task.reading)
        named = [columns.oriented(each) for each in (given, _USUAL_THRESHOLD) if each is not None]

        # The ranges serve both to choose the threshold and to measure the model at it.
        ranges = cleanup.enter_context(task.ranges.kept_for(positive))
        keeps_all = task.counts.amount("rows").sum() <= MOST_ROWS_SWEPT_WHOLE
        swept = sweep_ranges(ranges, goal, named, keeps_all)
        if (best := goal.best(swept.sweep)) is None:
            raise _impossible(goal, swept.sweep, columns.oriented(swept.scores))
        if not keeps_all:
            chosen, swept = swept.scores[best - 1], thinned(swept, named, best)
            best = best and int(reaching(swept.scores, chosen))
        # These are in the file's own units, which run the other way if low scores are positive.
        scores, sweep = columns.oriented(swept.scores), swept.sweep

        # Nothing reaches a threshold of NaN, not even an infinite score.
        task.threshold, task.options = float(scores[best - 1]) if best else math.nan, replace(options, threshold=None)
        model = task.measure()
        result = with_rows(model, in_full(model), lasting=True)
        assert isinstance(result, Classification)
        held_out = held_out_outcomes(model.data, task.reading.weighted, swept.scores, sweep, goal)
        notices = [notice for notice in result.notices if notice.code not in _BESIDE_THE_POINT]
        if held_out is not None and (
            missed := [each.text for each, measure in goal.constraints if not each.is_met(measure.of(*held_out))]
        ):
            notices.append(Notice.of("constraint_missed_on_new_rows", requirements=missed))
        return CutoffResult(
            replace(result, threshold=None, notices=tuple(notices)),
            goal,
            _choices(sweep, scores, best, given, columns),
            _about_as_good(goal, sweep, scores, best, model),
            None if held_out is None else tuple(held_out.tolist()),
            _deciles(sweep, scores),
        )


def _task(data: Any, options: Options, cleanup: ExitStack) -> tuple[ClassificationTask, Options]:
    """With the options that tallies remember."""
    if options.matrix is not None:
        raise OptionError("cutoff_needs_scores")
    if tallies := stored_in(data):
        options = agreed(tallies, options)
        if summed := [each for each in tallies if each.summary]:
            raise OptionError("tally_lacks_scores", source=summed[0].reading.source)
    # Any threshold will do to have the scores read, and not a column of predictions beside them.
    given, for_reading = read_input(data, replace(options, threshold=0.0, task="classification"), cleanup)
    if given.shape.has_predicted or not given.shape.has_scores:
        raise OptionError("cutoff_needs_scores")
    if len(given.shape.column_labels) > 2:
        raise OptionError("cutoff_needs_two_classes", labels=given.shape.column_labels)
    notes = [note for note in given.reading.notes if not note.key.startswith("report.note.predicted_not_")]
    return ClassificationTask(
        replace(given, reading=replace(given.reading, notes=notes)), for_reading, cleanup
    ), options


def _goal(result: Classification, wishes: Wishes, options: Options, total: float) -> Goal:
    def measure_of(metric: Definition, label: str | None) -> Measure:
        if not is_of_labels(metric):
            raise OptionError("metric_ignores_threshold", name=metric.name)
        metric, index, _ = find_value(result, metric, label, f"{metric.name}[…]")
        return Measure(metric, index not in (None, result.classes.positive), result.skip_undefined)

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
    return Measure(cost_metric(prices), False, False)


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
            if (nearest := goal.nearest(sweep, count)) is None:
                break
            threshold = _threshold(scores, nearest)
            return DataError(
                "constraint_impossible",
                requirement=requirement.text,
                others=Message("errors.beside_the_others") if count or goal.budget is not None else "",
                nearest=Message(
                    f"report.number.{requirement.metric.shown_as}", value=measure.of(*sweep.outcomes(nearest))
                ),
                where=Message("cutoff.at_nobody" if threshold is None else "cutoff.at", threshold=threshold),
            )
    return DataError("constraint_impossible", wording="no_usable_threshold")


def _threshold(scores: Floats, index: int) -> float | None:
    return as_typed(scores[index - 1]) if index else None


def _choices(sweep: Sweep, scores: Floats, best: int, given: float | None, kind: ScoreColumns) -> list[Choice]:
    def choice(name: str, threshold: float | None, index: int) -> Choice:
        return Choice(name, threshold, tuple(map(float, sweep.outcomes(index))))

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
    goal: Goal, sweep: Sweep, scores: Floats, best: int, model: Model
) -> tuple[float | None, float | None] | None:
    if goal.measure is None:
        return None
    labels, result = model.kind_of(F1), model.result
    assert isinstance(labels, LabelMetrics)
    assert isinstance(result, Classification)
    # This is the complex-step derivative by a little more of one outcome, with the total kept the same.
    outcomes = np.array(sweep.outcomes(best))
    stepped = outcomes[:, np.newaxis] * (1 - 1j * STEP) + 1j * STEP * sweep.total * np.eye(4)
    with np.errstate(all="ignore"):
        slopes = np.nan_to_num(np.imag(goal.measure.of(*stepped)) / STEP)
    error = labels.spreads_by_cell(partial(_by_outcome, slopes, result.classes.positive))[WHOLE].error
    merits = goal.merits(sweep)
    worse = np.flatnonzero(~(goal.allowed(sweep) & (merits >= merits[best] - error - 1e-12 * abs(merits[best]))))
    highest, lowest = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(merits)) - 1
    # Two thresholds differ only in the rows between them, so their difference is known far better than either value.
    near, unlike = np.arange(highest, lowest + 1), (slopes[:2] - slopes[2:]) ** 2
    between = unlike @ np.abs([sweep.tp[near] - outcomes[0], sweep.fp[near] - outcomes[1]])
    of_all = slopes**2 @ outcomes
    reach = critical(model.data.settings.confidence) * error * np.sqrt(between / of_all) if of_all else 0
    near = near[merits[near] >= merits[best] - reach - 1e-12 * abs(merits[best])]
    return _threshold(scores, int(near[-1])), _threshold(scores, int(near[0]))


def _by_outcome(values: Floats, positive: int | None, cells: Cells) -> Floats:
    """For each cell, the value of its outcome. They come as TP, FP, FN and TN."""
    return np.asarray(values[2 * (cells.predicted != positive) + (cells.truth != positive)])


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
