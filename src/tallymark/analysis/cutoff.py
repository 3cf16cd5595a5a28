"""The best threshold for a goal, what it is worth, and how sure that is."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from tallymark.analysis.evaluation import in_full, with_rows
from tallymark.analysis.expected_loss import ByExpectedLoss, by_expected_loss
from tallymark.analysis.forward import forward_trial
from tallymark.analysis.held_out import held_out_outcomes
from tallymark.analysis.lookup import find_value
from tallymark.analysis.near_best import near_the_best
from tallymark.analysis.requirements import Requirement, read_requirement, read_subject
from tallymark.analysis.routes import read_input, stored_in
from tallymark.analysis.sweeping import MOST_ROWS_SWEPT_WHOLE, Swept, sweep_ranges, thinned
from tallymark.analysis.thresholds import Goal, Measure, Sweep, as_typed, reaching, short_threshold
from tallymark.catalogue.cost import cost_metric, cost_of, extra_prices
from tallymark.catalogue.definitions import F1
from tallymark.catalogue.kinds import Definition, Top
from tallymark.catalogue.measures.row_costs import layers_by_cell
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.over_classes import is_of_labels
from tallymark.catalogue.scores import ScoreColumns
from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError, OptionError
from tallymark.core.options import Options, typed_number
from tallymark.core.prices import OUTCOME_NAMES, Prices
from tallymark.core.ranges import WHOLE, Ranges
from tallymark.core.text import Message, Notice
from tallymark.data.tallies.stored import agreed
from tallymark.tasks.classification.settling import in_scores_units
from tallymark.tasks.classification.task import ClassificationTask
from tallymark.tasks.classification.warnings import weighs_unlike_rows
from tallymark.tasks.results import Classification
from tallymark.tasks.task import Model

_USUAL_THRESHOLD = 0.5
_DECILES = 10
# The best of all thresholds saves something even with useless scores, but seldom this many standard errors.
_ERRORS_OF_PICKING = 2.5
# A budget is underused if tied scores keep the flagged under this share of it.
_MOST_OF_BUDGET = 0.9
# These judge the threshold that the user gave, or accuracy, neither of which is the question here.
_BESIDE_THE_POINT = ("below_baseline", "class_never_predicted", "undefined_in_average", "poorly_calibrated")


@dataclass(frozen=True)
class Wishes:
    subject: tuple[Definition, str | None] | None
    requirements: Sequence[Requirement]
    top: Top | None


class Choice(NamedTuple):
    name: str
    # None for flagging nobody.
    threshold: float | None
    # The same with the fewest digits that flag the same rows.
    short: float | None
    outcomes: tuple[float, ...]


class Cheapest(NamedTuple):
    # None for flagging nobody.
    threshold: float | None
    cost: float
    # Whether it beats having no model by more than the luck of having been picked on these rows.
    is_sure: bool


class Stretch(NamedTuple):
    """A range of thresholds, from the one that flags the most to the one that flags the fewest; None for nobody."""

    ends: tuple[float | None, float | None]
    short_ends: tuple[float | None, float | None]


class Decile(NamedTuple):
    lowest_score: float
    amount: float
    positives: float
    lift: float
    gain: float
    cumulative_lift: float


class Forward(NamedTuple):
    """The names of the periods on each side, and the latest periods' outcomes at three thresholds."""

    earlier: list[str]
    latest: list[str]
    from_earlier: Choice
    from_all: Choice
    best_lately: Choice
    # With prices: what the latest periods cost by flagging nobody, and by flagging everybody.
    plain_costs: tuple[float, float] | None

    @property
    def choices(self) -> tuple[Choice, ...]:
        return self.from_earlier, self.from_all, self.best_lately


@dataclass(frozen=True, eq=False)
class CutoffResult:
    # At the chosen threshold.
    result: Classification
    goal: Goal
    # The chosen one first.
    choices: list[Choice]
    # The thresholds that do about as well on these rows, and those among which the best for new rows may be.
    about_as_good: Stretch | None
    may_be_best: Stretch | None
    # How many cases the chosen threshold flags, whatever they weigh.
    cases_flagged: float
    held_out: tuple[float, ...] | None
    deciles: list[Decile]
    # With dates, this takes the place of cross-validation, and `held_out` are the outcomes of the latest periods.
    forward: Forward | None = None
    # Where a price is a column: flagging by expected loss on the same held-out rows, or why that cannot be tried.
    by_loss: ByExpectedLoss | Message | None = None

    @property
    def plain_costs(self) -> tuple[float, float]:
        return _plain_costs_held_out(self.result, self.forward)

    @property
    def threshold(self) -> float | None:
        return self.choices[0].threshold

    @property
    def short_threshold(self) -> float | None:
        return self.choices[0].short


def read_wishes(maximize: str | None, minimize: str | None, require: Sequence[str], top: object) -> Wishes:
    if maximize is not None and minimize is not None:
        raise OptionError("options_conflict", option="--maximize", other="--minimize")
    named = minimize if maximize is None else maximize
    subject = None if named is None else read_subject(str(named))
    if subject and subject[0].better == "neither":
        raise OptionError("goal_has_no_direction", name=subject[0].name)
    if subject and (subject[0].better == "higher") != (maximize is not None):
        raise OptionError("goal_is_backwards", name=subject[0].name, option="--maximize" if minimize else "--minimize")
    return Wishes(subject, list(map(read_requirement, require)), None if top is None else read_top(top))


def find_cutoff(data: Any, options: Options, wishes: Wishes) -> CutoffResult:
    with ExitStack() as cleanup:
        task, options = _task(data, options, cleanup)
        columns, positive, support = task.columns, task.classes.positive, task.support[WHOLE]
        if not (columns and task.ranges and positive in columns.columns and np.count_nonzero(support) > 1):
            raise DataError("cutoff_needs_both_classes", label=task.classes.names[int(support.argmax())])
        goal = _goal(task.without_rows(), wishes, float(support.sum()))
        given = None if options.threshold is None else in_scores_units(options.threshold, columns, task.reading)
        named = [columns.oriented(each) for each in (given, _USUAL_THRESHOLD) if each is not None]

        # The ranges serve both to choose the threshold and to measure the model at it.
        ranges = cleanup.enter_context(task.ranges.kept_for(positive))
        swept, best = _best_of_sweep(task, ranges, goal, named)
        # These are in the file's own units, which run the other way if low scores are positive.
        scores, sweep = columns.oriented(swept.scores), swept.sweep

        # Nothing reaches a threshold of NaN, not even an infinite score.
        task.threshold, task.options = float(scores[best - 1]) if best else math.nan, replace(options, threshold=None)
        model = task.measure()
        result = with_rows(model, in_full(model, for_report=True), lasting=True)
        assert isinstance(result, Classification)
        notices = [notice for notice in result.notices if notice.code not in _BESIDE_THE_POINT]
        if forward := _forward(model, result, swept.scores, goal, best, columns):
            held_out: Floats | None = np.array(forward.from_earlier.outcomes)
        else:
            held_out = held_out_outcomes(model, task.prices, swept.scores, sweep, goal)
            notices += [Notice.of("too_few_periods_to_try")] if task.given.shape.has_time else []
        if held_out is not None and (
            missed := [each.text for each, measure in goal.constraints if not each.is_met(measure.of(*held_out))]
        ):
            notices.append(Notice.of("constraint_missed_on_new_rows", requirements=missed))
        notices += _about_budget(goal, sweep, best)
        if result.prices and held_out is not None and goal.is_free and 0 < best < len(sweep.tp) - 1:
            notices += _about_saving(result.prices, held_out, _plain_costs_held_out(result, forward))
        by_loss = None
        if sweep.layers and goal.is_free and goal.is_of_cost and held_out is not None:
            by_loss = by_expected_loss(model, result, forward.latest if forward else [])
        flagged = _cases_flagged(model)
        if wishes.top and not wishes.top.is_share and weighs_unlike_rows(result):
            notices.append(Notice.of("top_is_weight.budget", top=wishes.top.amount, rows=flagged))
        as_good, may_be_best = (
            ends and _stretch(columns, swept.scores, ends) for ends in near_the_best(goal, sweep, best, model)
        )
        return CutoffResult(
            replace(result, threshold=None, notices=tuple(notices)),
            goal,
            _choices(sweep, scores, best, given, columns),
            as_good,
            may_be_best,
            flagged,
            None if held_out is None else tuple(held_out.tolist()),
            _deciles(sweep, scores),
            forward,
            by_loss,
        )


def _best_of_sweep(task: ClassificationTask, ranges: Ranges, goal: Goal, named: list[float]) -> tuple[Swept, int]:
    """The sweep gives exact outcomes at the `named` thresholds too."""
    assert task.ranges
    keeps_all = task.counts.amount("rows").sum() <= MOST_ROWS_SWEPT_WHOLE
    has_columns = bool(task.prices and task.prices.columns)
    if has_columns:
        # Sorted scores have lost their rows' prices, so the thresholds to try are settled first.
        swept = sweep_ranges(ranges, Goal(None, (), None), named, keeps_all)
        swept = swept if keeps_all else thinned(swept, named, 0)
        layers = task.ranges.rows.fold(partial(layers_by_cell, task.prices, swept.scores), operator.add)[0]
        swept = Swept(swept.scores, replace(swept.sweep, layers=Sweep.of_cells(layers).layers))
    else:
        swept = sweep_ranges(ranges, goal, named, keeps_all)
    if (best := goal.best(swept.sweep)) is None:
        assert task.columns
        raise _impossible(goal, swept.sweep, task.columns.oriented(swept.scores))
    if keeps_all or has_columns:
        return swept, best
    chosen, swept = swept.scores[best - 1], thinned(swept, named, best)
    return swept, best and int(reaching(swept.scores, chosen))


def _forward(
    model: Model, result: Classification, ranked: Floats, goal: Goal, best: int, kind: ScoreColumns
) -> Forward | None:
    if result.timeline is None or (trial := forward_trial(model, result.timeline, result.prices, ranked, goal)) is None:
        return None

    def choice(name: str, index: int) -> Choice:
        outcomes = tuple(map(float, trial.sweep.outcomes(index)))
        return Choice(name, _threshold(kind.oriented(ranked), index), _short(kind.oriented, ranked, index), outcomes)

    indices = {"from_earlier": trial.chosen, "from_all": best, "best_lately": trial.best_lately}
    from_earlier, from_all, best_lately = starmap(choice, indices.items())
    plain = _plain_costs(result.prices, trial.sweep) if result.prices else None
    return Forward(trial.earlier, trial.latest, from_earlier, from_all, best_lately, plain)


def _plain_costs_held_out(result: Classification, forward: Forward | None) -> tuple[float, float]:
    """Of flagging nobody and of flagging everybody, among the rows that are held out."""
    return (forward and forward.plain_costs) or result.plain_costs


def _plain_costs(prices: Prices, sweep: Sweep) -> tuple[float, float]:
    return float(cost_of(prices, *sweep.outcomes(0))), float(cost_of(prices, *sweep.outcomes(-1)))


def _about_budget(goal: Goal, sweep: Sweep, best: int) -> Iterator[Notice]:
    if goal.budget is None or goal.measure is not None or goal.constraints or best + 1 == len(sweep.tp):
        return
    budget = goal.budget * sweep.total
    flagged, with_next = (float(sweep.tp[index] + sweep.fp[index]) for index in (best, best + 1))
    if flagged < min(_MOST_OF_BUDGET * budget, budget - 1) and with_next > budget:
        yield Notice.of("budget_underused", flagged=flagged, budget=budget, with_next=with_next)


def _about_saving(prices: Prices, held_out: Floats, plain: tuple[float, float]) -> Iterator[Notice]:
    if (cost := float(cost_of(prices, *held_out))) >= min(plain):
        yield Notice.of("below_baseline.held_out", cost=cost, guess=min(plain))


def _task(data: Any, options: Options, cleanup: ExitStack) -> tuple[ClassificationTask, Options]:
    """With the options that tallies remember."""
    if options.matrix is not None:
        raise OptionError("cutoff_needs_scores")
    if options.separator is not None or options.task == "multilabel":
        raise OptionError("cutoff_needs_two_classes", wording="cutoff_of_sets")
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


def _goal(result: Classification, wishes: Wishes, total: float) -> Goal:
    def measure_of(metric: Definition, label: str | None) -> Measure:
        if not is_of_labels(metric):
            raise OptionError("metric_ignores_threshold", name=metric.name)
        metric, index, _ = find_value(result, metric, label, f"{metric.name}[…]")
        return Measure(metric, index not in (None, result.classes.positive), result.skip_undefined)

    measure = None
    if wishes.subject:
        measure = measure_of(*wishes.subject)
    elif result.prices is not None:
        measure = cost_measure(result.prices)
    elif wishes.top is None:
        measure = measure_of(F1, None)
    if wrapped := [each.text for each in wishes.requirements if each.form != "value" or each.is_overall]:
        raise OptionError("bad_requirement", requirement=wrapped[0])
    constraints = [(each, measure_of(each.metric, each.label)) for each in wishes.requirements]
    if (top := wishes.top) is None:
        return Goal(measure, constraints, None)
    return Goal(measure, constraints, min(top.amount if top.is_share else top.amount / total, 1))


def cost_measure(prices: Prices) -> Measure:
    return Measure(cost_metric(prices), False, False)


def cheapest_threshold(result: Classification) -> Cheapest | None:
    """It takes prices, and every score in memory."""
    positive, scores = result.classes.positive, result.scores
    if result.prices is None or scores is None or positive is None or positive not in scores.columns:
        return None
    if len(result.support) != 2 or not result.support.all():
        return None
    measure, (ranked, sweep) = cost_measure(result.prices), Sweep.of_class(result, positive)
    if (best := Goal(measure, (), None).best(sweep)) is None:
        return None
    outcomes = sweep.outcomes(best)
    if result.price_sums:
        dearest = (result.price_sums.highest - result.price_sums.lowest) * result.total / result.size.effective_units
        errors = np.sqrt(sweep.squares_between([0, -1], best) + dearest**2)
        is_sure = bool((np.subtract(result.plain_costs, measure.of(*outcomes)) > _ERRORS_OF_PICKING * errors).all())
    else:
        is_sure = all(_surely_saves(extra, outcomes, result) for extra in extra_prices(result.prices))
    return Cheapest(_short(scores.oriented, ranked, best), float(measure.of(*outcomes)), is_sure)


def _surely_saves(extra: Prices, outcomes: Sequence[Any], result: Classification) -> bool:
    """`extra` is what each outcome costs over a fixed answer. The spread allows for one more of the dearest."""
    units = [float(amount) / result.total * result.size.effective_units for amount in outcomes]
    moves = [extra[name] * math.sqrt(count) for name, count in zip(OUTCOME_NAMES, units, strict=True)]
    error = math.hypot(*moves, max(map(abs, extra.values())))
    return bool(-cost_of(extra, *units) > _ERRORS_OF_PICKING * error)


def read_top(given: object) -> Top:
    text = str(given).strip()
    is_share = text.endswith("%")
    amount = typed_number("top", text if is_share else re.sub(r"(?<=\d)[,\s](?=\d{3}\b)", "", text))
    if not (0 < amount <= 1 if is_share else amount >= 1 and amount.is_integer()):
        raise OptionError("bad_top", value=text)
    return Top(amount, is_share)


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


def _short(oriented: Callable[[Any], Any], ranked: Floats, index: int) -> float | None:
    """`ranked` are the sweep's scores, which are oriented."""
    return float(oriented(short_threshold(ranked, index - 1))) if index else None


def _stretch(columns: ScoreColumns, ranked: Floats, ends: tuple[int, int]) -> Stretch:
    most, fewest = ends
    scores = columns.oriented(ranked)
    short = _short(columns.oriented, ranked, most), _short(columns.oriented, ranked, fewest)
    return Stretch((_threshold(scores, most), _threshold(scores, fewest)), short)


def _choices(sweep: Sweep, scores: Floats, best: int, given: float | None, kind: ScoreColumns) -> list[Choice]:
    ranked = kind.oriented(scores)

    def from_score(name: str, index: int) -> Choice:
        outcomes = tuple(map(float, sweep.outcomes(index)))
        return Choice(name, _threshold(scores, index), _short(kind.oriented, ranked, index), outcomes)

    def at(name: str, threshold: float) -> Choice:
        same_rows = from_score(name, int(reaching(ranked, kind.oriented(threshold))))
        return same_rows._replace(threshold=threshold, short=threshold)

    return [
        from_score("chosen", best),
        *([] if given is None else [at("given", given)]),
        *([at("usual", _USUAL_THRESHOLD)] if kind.in_unit_range and given != _USUAL_THRESHOLD else []),
        from_score("nobody", 0),
        from_score("everybody", len(scores)),
    ]


def _cases_flagged(model: Model) -> float:
    result = model.result
    assert isinstance(result, Classification)
    assert result.confusion
    assert model.data.rows
    if result.reading.weighted:
        return float(model.data.rows.fold(partial(_cases_called, result.classes.positive), operator.add))
    return float((result.confusion.outcomes.tp + result.confusion.outcomes.fp)[result.classes.positive])


def _cases_called(label: int | None, rows: Rows) -> float:
    return float(rows.batch.amount("cases")[rows.predicted == label].sum())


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
