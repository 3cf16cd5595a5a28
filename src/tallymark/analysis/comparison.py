"""Models on the same rows: how much they differ, and whether that is more than noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tallymark.analysis.differences import Difference, PairedModels, Question, differences
from tallymark.catalogue.kinds import Definition, TopMetric
from tallymark.core.ranges import WHOLE
from tallymark.stats.distributions import critical, holm, normal_quantile
from tallymark.tasks.results import Evaluation

# The rows needed are those that would show the difference four times in five.
_POWER = 0.8
Subject = tuple[Definition, str | None]


@dataclass(frozen=True)
class Finding:
    # The index of the model that is set against the baseline.
    model: int
    difference: Difference
    # Holm's, across the models.
    p_value: float | None
    verdict: Literal["better", "worse", "differs", "cannot_tell"]
    rows_needed: int | None


def usual_subjects(results: Sequence[Evaluation]) -> list[Subject]:
    shared = set.intersection(*({*result.measured.overall} for result in results))
    wanted = ["roc_auc" if "roc_auc" in shared else "macro_roc_auc", "accuracy", "f1" if "f1" in shared else "macro_f1"]
    if all((loss := result.measured.overall.get("log_loss")) and loss.number is not None for result in results):
        wanted.append("log_loss")
    return [(results[0].metrics[name], None) for name in (*wanted, "mae", "rmse") if name in shared]


def compare_models(paired: PairedModels, subjects: Sequence[Subject]) -> list[Finding]:
    data, later = paired.models[0].data, range(1, len(paired.models))
    confidence, findings = data.settings.confidence, []
    found = iter(differences(paired, [Question(model, *subject, WHOLE) for subject in subjects for model in later]))
    for _ in subjects:
        own = [next(found) for _ in later]
        for model, difference, p_value in zip(later, own, holm([each.p_value for each in own]), strict=True):
            if p_value is not None and p_value < 1 - confidence:
                findings.append(Finding(model, difference, p_value, _verdict(difference), None))
            else:
                needed = _rows_needed(difference, data.sizes[WHOLE].cases, 1 - (1 - confidence) / len(later))
                findings.append(Finding(model, difference, p_value, "cannot_tell", needed))
    return findings


def _verdict(difference: Difference) -> Literal["better", "worse", "differs", "cannot_tell"]:
    before, after = difference.first.number or 0, difference.second.number or 0
    if difference.metric.better == "neither":
        return "differs"
    if difference.metric.better == "zero":
        # Biases of opposite signs differ, but that does not tell which is the smaller.
        return "cannot_tell" if before * after < 0 else "better" if abs(after) < abs(before) else "worse"
    return "better" if (after > before) == (difference.metric.better == "higher") else "worse"


def _rows_needed(difference: Difference, cases: float, confidence: float) -> int | None:
    """If the true difference is the one seen. To two digits, which is already more than it knows."""
    if not difference.value or not difference.interval.error:
        return None
    if isinstance(difference.metric, TopMetric) and not difference.metric.top.is_share:
        # However many rows there were, it would look at the same few.
        return None
    reach = (critical(confidence) + normal_quantile(_POWER)) * difference.interval.error / abs(difference.value)
    if reach > 1e6:
        return None
    rows = cases * max(reach * reach, 1.5)
    unit = 10 ** max(math.floor(math.log10(rows)) - 1, 0)
    return int(math.ceil(rows / unit) * unit)
