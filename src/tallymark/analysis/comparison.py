"""Models on the same rows: how much they differ, whether that is more than noise, and which is the best."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tallymark.analysis.coarse_sweep import coarse_sweep
from tallymark.analysis.differences import Difference, PairedModels, Question, differences
from tallymark.analysis.rows_needed import rows_to_tell_apart
from tallymark.analysis.thresholds import Sweep
from tallymark.catalogue.cost import COST
from tallymark.catalogue.definitions import ACCURACY, F1, SELECTION_RATE, TOP_METRICS
from tallymark.catalogue.kinds import Definition, Top
from tallymark.catalogue.results import Value
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Notice
from tallymark.stats.distributions import holm
from tallymark.tasks.results import Classification, Evaluation, Labelled, Multilabel

Subject = tuple[Definition, str | None]
Verdict = Literal["better", "worse", "differs", "cannot_tell"]
# Two models flag very different shares if one flags, or passes over, this many times as much, and so many more cases.
_TIMES_AS_MANY, _FEWEST_MORE = 1.5, 10


@dataclass(frozen=True)
class Finding:
    # The index of the model that is set against the baseline.
    model: int
    difference: Difference
    # Holm's, across the models and, for a segment, across the segments too.
    p_value: float | None
    verdict: Verdict
    rows_needed: int | None


@dataclass(frozen=True)
class Lead:
    """The best model by the metric that decides, against the next best. Models are named by their indices."""

    # All the models, from the best.
    order: list[int]
    difference: Difference
    # The largest of those against every other model.
    p_value: float | None
    # The models that are not surely behind, from the better.
    rivals: list[int]
    rows_needed: int | None

    @property
    def best(self) -> int:
        return self.order[0]

    @property
    def next_best(self) -> int:
        return self.order[1]


@dataclass(frozen=True)
class Standings:
    names: Sequence[str]
    # For each subject, a finding for each model after the first.
    findings: list[list[Finding]]
    # The index of the subject that decides.
    deciding: int
    lead: Lead | None
    # The same as `findings`, under the name of each segment.
    segments: dict[str, list[list[Finding]]]
    # Each model's threshold and the share of the cases that it flags, where it has them.
    thresholds: list[float | None]
    selection_rates: list[float | None]
    # For the curves of each model that has scores.
    sweeps: list[Sweep | None]


def top_metrics(top: Top) -> list[Definition]:
    """Precision and recall at that capacity."""
    return [family.at(top) for family in TOP_METRICS[:2]]


def values_of(findings: Sequence[Finding]) -> list[Value]:
    """Every model's, from the findings of one subject."""
    return [findings[0].difference.first, *(finding.difference.second for finding in findings)]


def compare_models(paired: PairedModels, asked: Sequence[Subject], top: Top | None) -> Standings:
    """With no subjects `asked`, it takes the usual ones. The first of them decides, unless it would mislead."""
    results = [model.result for model in paired.models]
    subjects = list(asked) or _usual_subjects(results, top)
    deciding = next((index for index, (metric, _) in enumerate(subjects) if metric.better != "neither"), 0)
    if not asked and subjects[0][0] is ACCURACY and (F1, None) in subjects and _has_rare_positives(results[0]):
        deciding = subjects.index((F1, None))
    whole, *of_segments = _findings(paired, subjects)
    return Standings(
        paired.names,
        whole,
        deciding,
        _lead(paired, subjects[deciding], values_of(whole[deciding])),
        dict(zip(paired.models[0].task.segments.names, of_segments, strict=True)),
        [result.threshold if isinstance(result, Labelled) else None for result in results],
        [result.measured.overall.get(SELECTION_RATE.name, Value(None)).number for result in results],
        list(map(coarse_sweep, results)),
    )


def selection_notices(standings: Standings, cases: float, top: Top | None) -> Iterator[Notice]:
    """A model that flags more finds more, however poor it is."""
    rates = [rate for rate in standings.selection_rates if rate is not None]
    judged = [own[0].difference.metric for own in standings.findings]
    if len(rates) < len(standings.names) or not any(
        each.needs == "labels" and each.better != "neither" for each in judged
    ):
        return
    low, high = min(rates), max(rates)
    is_far = high > _TIMES_AS_MANY * low or 1 - low > _TIMES_AS_MANY * (1 - high)
    if is_far and (high - low) * cases >= _FEWEST_MORE:
        fewest, most = (standings.names[rates.index(rate)] for rate in (low, high))
        key = "ties" if top else "labels" if None in standings.thresholds else "scores"
        yield Notice.of(f"selection_rates_differ.{key}", low=low, high=high, fewest=fewest, most=most)


def _has_rare_positives(result: Evaluation) -> bool:
    return isinstance(result, Classification) and result.rare_class == result.classes.positive


def _usual_subjects(results: Sequence[Evaluation], top: Top | None) -> list[Subject]:
    shared = set.intersection(*({*result.measured.overall} for result in results))
    area = "roc_auc" if "roc_auc" in shared else "macro_roc_auc"
    if isinstance(results[0], Multilabel):
        wanted = ["micro_f1", "macro_f1", "exact_match", "hamming_loss", "mean_average_precision"]
    elif top:
        wanted = [*(metric.name for metric in top_metrics(top)), area]
    else:
        wanted = [area, "accuracy", "f1" if "f1" in shared else "macro_f1"]
    if all((loss := result.measured.overall.get("log_loss")) and loss.number is not None for result in results):
        wanted.append("log_loss")
    return [(results[0].definitions[name], None) for name in (COST.name, *wanted, "mae", "rmse") if name in shared]


def _findings(paired: PairedModels, subjects: Sequence[Subject]) -> list[list[list[Finding]]]:
    """By group, subject and model."""
    data, later = paired.models[0].data, range(1, len(paired.models))
    confidence, found = data.settings.confidence, [[list[Finding]() for _ in subjects] for _ in data.groups]
    # The tests in one family are adjusted for one another.
    families = [
        (index, [Question(model, *subject, group) for group in groups for model in later])
        for groups in (data.groups[:1], data.groups[1:])
        for index, subject in enumerate(subjects)
    ]
    answers = iter(differences(paired, [question for _, family in families for question in family]))
    for index, family in families:
        own = [next(answers) for _ in family]
        for question, difference, p_value in zip(family, own, holm([each.p_value for each in own]), strict=True):
            verdict, needed = _verdict(difference, p_value, confidence), None
            if not _is_significant(p_value, confidence):
                cases = data.sizes[question.group].cases
                needed = _rows_needed(difference, cases, 1 - (1 - confidence) / len(family))
            found[question.group][index].append(Finding(question.model, difference, p_value, verdict, needed))
    return found


def _lead(paired: PairedModels, subject: Subject, values: Sequence[Value]) -> Lead | None:
    """It is sure only if the best beats every other model in a two-sided test.

    That is all the allowance for having picked the best that is needed, however many models there are and however
    alike they are (Gutmann and Maymin, 1987; Sood, 2025).
    """
    merits = [_merit(subject[0], value) for value in values]
    best, *others = sorted(range(len(values)), key=lambda index: -merits[index])
    if subject[0].better == "neither" or values[best].finite is None:
        return None
    data, confidence = paired.models[0].data, paired.models[0].data.settings.confidence
    gaps = differences(paired, [Question(best, *subject, WHOLE, other) for other in others])
    is_open = [_verdict(gap, gap.p_value, confidence) != "better" for gap in gaps]
    needed = [
        _rows_needed(gap, data.sizes[WHOLE].cases, confidence) for gap, own in zip(gaps, is_open, strict=True) if own
    ]
    return Lead(
        [best, *others],
        gaps[0],
        max((gap.p_value for gap in gaps if gap.p_value is not None), default=None),
        [other for other, own in zip(others, is_open, strict=True) if own],
        max(filter(None, needed)) if needed and all(needed) else None,
    )


def _merit(metric: Definition, value: Value) -> float:
    """Higher is better."""
    if value.number is None:
        return -math.inf
    return (
        value.number if metric.better == "higher" else -abs(value.number) if metric.better == "zero" else -value.number
    )


def _is_significant(p_value: float | None, confidence: float) -> bool:
    return p_value is not None and p_value < 1 - confidence


def _verdict(difference: Difference, p_value: float | None, confidence: float) -> Verdict:
    # One certain answer that was wrong makes the expected loss infinite too, so that needs no test.
    if not (difference.infinite or _is_significant(p_value, confidence)):
        return "cannot_tell"
    metric, before, after = difference.metric, difference.first, difference.second
    if metric.better == "neither":
        return "differs"
    # Biases of opposite signs differ, but that does not tell which is the smaller.
    if metric.better == "zero" and (before.number or 0) * (after.number or 0) < 0:
        return "cannot_tell"
    return "better" if _merit(metric, after) > _merit(metric, before) else "worse"


def _rows_needed(difference: Difference, cases: float, confidence: float) -> int | None:
    return rows_to_tell_apart(difference.metric, difference.value or 0, difference.interval.error, cases, confidence)
