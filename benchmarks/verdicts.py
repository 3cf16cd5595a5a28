"""How often is a verdict wrong: a gate's pass, a segment's flag, a model's lead, a warning, a range of thresholds?

`python benchmarks/verdicts.py` prints Markdown tables. At the full number of trials it exits with 1 if a rate misses
its target by more than chance.
"""

import argparse
import math
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import norm
from small_samples import Classes, Ranking, trials_as_segments

import tallymark as tm

FULL_TRIALS = 2000
# A call for each trial is slow, so those cases get this share of the trials.
SHARE_OF_CALLS = 0.25
Random = np.random.Generator


class Case(NamedTuple):
    title: str
    # Gives the rate in so many trials.
    rate: Callable[[Random, int], float]
    # The rate should lie between these.
    target: tuple[float, float] = (0, 0.05)
    share_of_trials: float = 1


def passes(given: dict, requirement: str, **options: object) -> float:
    """Each trial is a segment."""
    found = tm.gate(**given, require=requirement, **options).requirements
    return float(np.mean([each.verdict == "pass" for each in found if each.segment is not None]))


def recall_of_few(positives: int, recall: float, random: Random, trials: int) -> float:
    truth = np.broadcast_to(np.arange(positives + 20) < positives, (trials, positives + 20))
    said = truth & (random.random(truth.shape) < recall)
    return passes(trials_as_segments(random, "plain", truth=truth, predicted=said), f"recall>{recall}")


def wrong_clusters(requirement: str, random: Random, trials: int) -> float:
    """40 clusters of 10. One in 25 is wholly wrong, and the accuracy is 0.95. The baseline is never wrong."""
    truth, clusters = random.random((trials, 400)) < 0.5, np.arange(trials * 400) // 10
    is_bad = (random.random(trials * 40) < 0.04)[clusters].reshape(truth.shape)
    said = truth ^ (is_bad | (random.random(truth.shape) < 0.01 / 0.96))
    given = trials_as_segments(random, "plain", truth=truth, predicted=said)
    if "delta" in requirement:
        given["predicted"] = [given["truth"], given["predicted"]]
    return passes(given, requirement, cluster=clusters)


def heavy_weights(random: Random, trials: int) -> float:
    truth = random.random((trials, 300)) < 0.5
    given = trials_as_segments(random, "plain", truth=truth, predicted=truth ^ (random.random(truth.shape) < 0.1))
    return passes(given, "accuracy>0.9", weight=random.lognormal(0, 2, truth.size))


def log_normal_errors(rows: int, spread: float, metric: str, random: Random, trials: int) -> float:
    truth = random.normal(100, 15, (trials, rows))
    given = trials_as_segments(random, "plain", truth=truth, predicted=truth + random.lognormal(0, spread, truth.shape))
    true = math.exp(spread**2 if metric == "rmse" else spread**2 / 2)
    return passes(given, f"{metric}<{true}")


def area(setting: Ranking, _random: Random, trials: int) -> float:
    return passes(setting.draw(trials), f"roc_auc>{setting.true_area}")


def of_classes(setting: Classes, metric: str, _random: Random, trials: int) -> float:
    given = setting.draw(trials, sum(setting.sizes), setting.design, 1)
    return passes(given, f"{metric}{'<' if metric == 'log_loss' else '>'}{setting.truths()[metric]}")


def two_scores(positives: int, gap: float, metric: str, random: Random, trials: int) -> float:
    """The later model's positives lie `gap` lower, and the requirement is its true difference."""
    truth = np.broadcast_to(np.arange(10 * positives) < positives, (trials, 10 * positives))
    shared = random.normal(size=truth.shape)
    scores = [(shared + random.normal(size=truth.shape)) / 2**0.5 + truth * apart for apart in (2, 2 - gap)]
    before, after = (norm.cdf(apart / 2**0.5 if metric == "roc_auc" else apart - 1) for apart in (2, 2 - gap))
    given = trials_as_segments(random, "plain", truth=truth) | {"score": [each.ravel() for each in scores]}
    return passes(given, f"delta({metric})>{after - before}", threshold=1)


def rare_cost(random: Random, trials: int) -> float:
    """Of 1,000 rows, 1% are positive. A fifth of those are missed, and 5% of the rest are false alarms."""
    truth = random.random((trials, 1000)) < 0.01
    said = random.random(truth.shape) < np.where(truth, 0.8, 0.05)
    given = trials_as_segments(random, "plain", truth=truth, predicted=said)
    return passes(given, f"cost<{1000 * (0.01 * 0.2 * 200 + 0.99 * 0.05 * 5)}", cost="fp=5,fn=200")


def calibration_error(random: Random, trials: int) -> float:
    """Every score is a tenth too high, which makes the error 0.05."""
    scores = random.random((trials, 500))
    given = trials_as_segments(random, "plain", truth=random.random(scores.shape) < 0.9 * scores, score=scores)
    return passes(given, "ece<0.05")


def by_calls(trial: Callable[..., bool], *settings: object) -> dict:
    """The keywords of a case that calls the library once for each trial."""
    return {"rate": partial(_mean_of, partial(trial, *settings)), "share_of_trials": SHARE_OF_CALLS}


def _mean_of(trial: Callable[[Random], bool], random: Random, trials: int) -> float:
    return float(np.mean([trial(random) for _ in range(trials)]))


def warned(report: tm.Report, code: str) -> bool:
    return code in [warning.code for warning in report.warnings]


def flags_two_classes(times_the_alarms: float, random: Random) -> bool:
    """Four segments of 500 rows, with 5% to 50% of positives. The first may have more false alarms."""
    by = np.arange(2000) // 500
    truth = random.random(2000) < np.array([0.5, 0.3, 0.1, 0.05])[by]
    said = random.random(2000) < np.where(truth, 0.7, np.where(by == 0, 0.04 * times_the_alarms, 0.04))
    return warned(tm.evaluate(truth=truth, predicted=said, by=by), "segment_is_worse")


def flags_several_classes(random: Random) -> bool:
    """Each class has its own recall, the same in all four segments, and each segment has its own mix of classes."""
    by, mixes = np.arange(2000) // 500, np.array([[0.8, 0.9], [0.1, 0.2], [0.3, 0.7], [0.1, 0.9]])
    truth = (random.random((2000, 1)) > mixes[by]).sum(axis=1)
    said = np.where(random.random(2000) < np.array([0.95, 0.8, 0.5])[truth], truth, (truth + 1) % 3)
    return warned(tm.evaluate(truth=truth, predicted=said, by=by), "segment_is_worse")


def flags_quantities(times_the_error: float, random: Random) -> bool:
    """Four segments of 200 rows, each ten times the scale of the last. The smallest may have larger errors."""
    by = np.arange(800) // 200
    truth = random.lognormal(0, 0.7, 800) * 10.0**by
    said = truth * (1 + random.normal(0, np.where(by == 0, 0.2 * times_the_error, 0.2)))
    return warned(tm.evaluate(truth=truth, predicted=said, by=by), "segment_is_worse")


def lead_is_sure(likenesses: tuple[float, ...], random: Random) -> bool:
    """Equally good models. Each shares so much of its noise with the others."""
    truth, shared = random.random(400) < 0.3, random.normal(size=400)
    scores = [truth + each**0.5 * shared + (1 - each) ** 0.5 * random.normal(size=400) for each in likenesses]
    return tm.compare(truth=truth, score=scores, metric="roc_auc").best.is_sure


def flags_small_segments(random: Random) -> bool:
    """Thirty equally good segments of 12 rows."""
    truth = random.random(360) < 0.4
    said = truth ^ (random.random(360) < 0.2)
    return warned(tm.evaluate(truth=truth, predicted=said, by=np.arange(360) // 12), "segment_is_worse")


def promises_a_win(rows: int, random: Random) -> bool:
    """The scores are useless, and the prices make both fixed answers cost the same, which gives luck the most room."""
    report = tm.evaluate(truth=random.random(rows) < 0.2, score=random.random(rows) / 2, cost="fp=1,fn=4")
    return "would win" in " ".join(report.to_text().split())


def calls_poorly_calibrated(rows: int, times: float, random: Random) -> bool:
    """About 0.9% of the rows are positive."""
    chances = expit(random.normal(-5.4, 1.2, rows))
    truth = np.append(random.random(rows - 1) < chances[1:], True)
    scores = np.append(np.minimum(chances[1:] * times, 1), 0.9)
    return warned(tm.evaluate(truth=truth, score=scores, intervals=False), "poorly_calibrated")


def holds_best_threshold(rows: int, goal: dict, key: str, random: Random) -> bool:
    """The scores are true probabilities, so the best threshold is known: fp / (fp + fn), or half the best F1."""
    scores = expit(random.normal(-1.2, 1.5, rows))
    found = tm.cutoff(truth=random.random(rows) < scores, score=scores, intervals=False, **goal).to_dict()
    low, high = (1 if end is None else end for end in found[key])
    return low <= (1 / 6 if "cost" in goal else _half_the_best_f1()) <= high


def _half_the_best_f1() -> float:
    scores = expit(norm.ppf(np.linspace(1e-5, 1 - 1e-5, 20_001), -1.2, 1.5))[::-1]
    return float((np.cumsum(scores) / (np.arange(1, len(scores) + 1) + scores.sum())).max())


ANY, MOSTLY = (0, 1), (0.9, 1)
GOALS = {"the least cost": {"cost": "fp=1,fn=5"}, "the best F1": {"maximize": "f1"}}
TABLES = {
    "a model that just misses the limit | passes": [
        Case("`recall` of 0.2, from 1 positive", partial(recall_of_few, 1, 0.2)),
        Case("`recall` of 0.43, from 3 positives", partial(recall_of_few, 3, 0.43)),
        Case("`recall` of 0.88, from 30 positives", partial(recall_of_few, 30, 0.88)),
        Case("`accuracy`, 40 clusters of 10, 4% of them wholly wrong", partial(wrong_clusters, "accuracy>0.95")),
        Case("`macro_f1`, the same", partial(wrong_clusters, "macro_f1>0.95")),
        Case("`delta(accuracy)`, the same", partial(wrong_clusters, "delta(accuracy)>-0.05")),
        Case("`accuracy`, 300 rows, log-normal weights, σ = 2", heavy_weights),
        Case("`roc_auc` of 0.85, 10/40, some hopeless", partial(area, Ranking(10, 40, 0.85, "mixture", "plain"))),
        Case("`roc_auc` of 0.95, 50/950, some hopeless", partial(area, Ranking(50, 950, 0.95, "mixture", "plain"))),
        Case("`delta(roc_auc)`, 30 positives", partial(two_scores, 30, 0.3, "roc_auc")),
        Case("`delta(recall)`, 30 positives", partial(two_scores, 30, 0.3, "recall")),
        Case("`macro_f1`, 11/13/6, 95% right", partial(of_classes, Classes((11, 13, 6), 0.95), "macro_f1")),
        Case("`log_loss`, the same", partial(of_classes, Classes((11, 13, 6), 0.95), "log_loss")),
        Case("`macro_f1`, 20 classes of 5, 70% right", partial(of_classes, Classes((5,) * 20, 0.7), "macro_f1")),
        Case("`cost`, 10 positives in 1,000 rows", rare_cost),
        Case("`ece`, 500 rows", calibration_error),
        *(
            Case(f"`{metric}`, {rows:,} rows, log-normal errors, σ = {spread}", rate, target)
            for metric, rows, spread, target in (
                ("mae", 80, 1, (0, 0.05)),
                ("rmse", 1500, 0.5, (0, 0.05)),
                ("rmse", 1500, 1, (0, 0.05)),
                ("rmse", 1500, 1.5, (0, 0.05)),
                ("rmse", 80, 1, ANY),
            )
            for rate in [partial(log_normal_errors, rows, spread, metric)]
        ),
    ],
    "verdict | given": [
        Case("A segment is flagged: only the base rates differ", **by_calls(flags_two_classes, 1)),
        Case("… one has 4 times the false-positive rate", **by_calls(flags_two_classes, 4), target=MOSTLY),
        Case("… three classes, and only their mix differs", **by_calls(flags_several_classes)),
        Case("… 30 equal segments of 12 rows", **by_calls(flags_small_segments)),
        Case("… a regression, and only the scales differ", **by_calls(flags_quantities, 1)),
        Case("… the smallest has twice the relative error", **by_calls(flags_quantities, 2), target=MOSTLY),
        Case("A lead is sure: 2 equal models", **by_calls(lead_is_sure, (0.5,) * 2)),
        Case("… 4 equal models", **by_calls(lead_is_sure, (0.5,) * 4)),
        Case("… 6 equal models, 5 of them near copies", **by_calls(lead_is_sure, (0, *[0.99] * 5))),
        Case("Another threshold would win: useless scores, 500 rows", **by_calls(promises_a_win, 500)),
        Case("… 20,000 rows", **by_calls(promises_a_win, 20_000)),
        Case("`poorly_calibrated`: true probabilities, 500 rows", **by_calls(calls_poorly_calibrated, 500, 1)),
        Case("… true probabilities, 8,000 rows", **by_calls(calls_poorly_calibrated, 8000, 1)),
        Case("… twice too high, 8,000 rows", **by_calls(calls_poorly_calibrated, 8000, 2), target=MOSTLY),
        Case("… five times too high, 2,000 rows", **by_calls(calls_poorly_calibrated, 2000, 5), target=MOSTLY),
    ],
    "range of `cutoff` | holds the true best threshold": [
        Case(f"`{key}`, {name}, {rows:,} rows", **by_calls(holds_best_threshold, rows, goal, key), target=target)
        for key, target in (("about_as_good", ANY), ("may_be_best", MOSTLY))
        for name, goal in GOALS.items()
        for rows in (60, 300, 3000)
    ],
}


def measure(case: Case, trials: int) -> tuple[float, bool]:
    """The rate, and whether it is within two standard errors of its target."""
    trials = max(round(trials * case.share_of_trials), 1)
    rate, (low, high) = case.rate(np.random.default_rng(0), trials), case.target
    below, above = (2 * math.sqrt(end * (1 - end) / trials) for end in case.target)
    return rate, low - below <= rate <= high + above


def main(tables: dict[str, list[Case]] = TABLES, about: str = __doc__) -> int:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--trials", type=int, default=FULL_TRIALS)
    parser.add_argument("--only", default="", help="run only the tables whose heading has this text")
    arguments = parser.parse_args()
    trials, faults = arguments.trials, []
    with ProcessPoolExecutor() as pool:
        for heading, cases in tables.items():
            if arguments.only not in heading:
                continue
            print(f"| {heading} |\n| --- | ---: |")
            for case, (rate, is_met) in zip(cases, pool.map(measure, cases, [trials] * len(cases)), strict=True):
                print(f"| {case.title} | {rate * 100:.1f} |", flush=True)
                faults += [] if is_met else [f"{case.title}: {rate:.1%}"]
            print()
    print(*(faults or ["Every target is met."]), sep="\n")
    return 1 if faults and trials >= FULL_TRIALS else 0


if __name__ == "__main__":
    sys.exit(main())
