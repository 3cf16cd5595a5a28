"""How often do the intervals hold the true value, and equal models get called different?

`python benchmarks/interval_coverage.py` prints Markdown tables. At the full number of trials it exits with 1 if a
figure misses its target where the rarer class has 100 rows or more.
"""

import argparse
import math
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np
from sklearn import metrics

import tallymark as tm

FULL_TRIALS = 2000
COVERAGE_TARGET, FALSE_FINDINGS_TARGET = (0.93, 0.97), 0.06
ROWS_IN_CLUSTER, CORRELATION = 5, 0.5
OF_CLASSES = ("accuracy", "recall", "f1", "roc_auc", "mcc", "macro_f1", "average_precision", "log_loss")
OF_VALUES = ("mae", "rmse", "r2", "mape", "bias", "median_ae")
COMPARED = ("roc_auc", "accuracy", "f1", "log_loss", "mae")


@dataclass(frozen=True)
class Scenario:
    rows: int
    share: float
    design: str
    area: float = 0.85

    def __str__(self) -> str:
        return f"{self.rows:,} | {self.share:.0%} | {self.design}" + (f", AUC {self.area}" if self.area != 0.85 else "")

    @property
    def is_held_to_target(self) -> bool:
        return self.rows * self.share >= 100 and self.area <= 0.9

    def draw(self, random: np.random.Generator) -> tuple[dict, list[dict], list[dict]]:
        """The sampling options, two equally good classifiers, and two equally good regressions."""

        def noise() -> np.ndarray:
            own = random.normal(size=self.rows)
            if self.design != "clustered":
                return own
            shared = np.repeat(random.normal(size=self.rows // ROWS_IN_CLUSTER), ROWS_IN_CLUSTER)
            return math.sqrt(CORRELATION) * shared + math.sqrt(1 - CORRELATION) * own

        def two_errors() -> list[np.ndarray]:
            shared = noise()
            return [(shared + noise()) / math.sqrt(2) for _ in range(2)]

        truth = (noise() < NormalDist().inv_cdf(self.share)).astype(int)
        apart = math.sqrt(2) * NormalDist().inv_cdf(self.area)
        prior = math.log(self.share / (1 - self.share))
        odds = [prior + apart * (apart * (truth - 0.5) + error) for error in two_errors()]
        amounts = 100 + 15 * noise()
        sampling = {
            "plain": {},
            "weighted": {"weight": random.lognormal(0, 0.5, self.rows)},
            "clustered": {"cluster": np.arange(self.rows) // ROWS_IN_CLUSTER},
        }[self.design]
        classifiers = [{"truth": truth, "score": 1 / (1 + np.exp(-each))} for each in odds]
        return sampling, classifiers, [{"truth": amounts, "predicted": amounts + 8 * error} for error in two_errors()]


SCENARIOS = [
    *(
        Scenario(rows, share, design)
        for rows in (200, 2000)
        for share in (0.5, 0.1)
        for design in ("plain", "weighted", "clustered")
    ),
    Scenario(200, 0.5, "plain", 0.9),
    Scenario(200, 0.5, "plain", 0.95),
    Scenario(200, 0.1, "plain", 0.95),
]


@cache
def true_values(share: float, area: float, rows: int) -> dict[str, float]:
    """By scikit-learn, on so many rows that their own error hardly counts."""
    _, (classes, _), (values, _) = Scenario(rows, share, "plain", area).draw(np.random.default_rng(0))
    truth, score, said = classes["truth"], classes["score"], classes["score"] >= 0.5
    pair = values["truth"], values["predicted"]
    return {
        "accuracy": metrics.accuracy_score(truth, said),
        "recall": metrics.recall_score(truth, said),
        "f1": metrics.f1_score(truth, said),
        "roc_auc": area,
        "mcc": metrics.matthews_corrcoef(truth, said),
        "macro_f1": metrics.f1_score(truth, said, average="macro"),
        "average_precision": metrics.average_precision_score(truth, score),
        "log_loss": metrics.log_loss(truth, score),
        "mae": metrics.mean_absolute_error(*pair),
        "rmse": metrics.root_mean_squared_error(*pair),
        "r2": metrics.r2_score(*pair),
        "mape": metrics.mean_absolute_percentage_error(*pair),
        "bias": 0.0,
        "median_ae": metrics.median_absolute_error(*pair),
    }


def trial(scenario: Scenario, number: int, truths: dict[str, float]) -> dict[str, bool]:
    """Under a metric's name, whether its interval held; after "≠", whether the models were called different."""
    sampling, classifiers, regressions = scenario.draw(np.random.default_rng([number, scenario.rows]))
    found = {}
    kinds = [(classifiers, "score", OF_CLASSES)] + [(regressions, "predicted", OF_VALUES)] * (scenario.share == 0.5)
    for models, option, names in kinds:
        report = tm.evaluate(**models[0], **sampling, seed=number)
        for name in names:
            if interval := report.metric(name).interval:
                found[name] = interval[0] <= truths[name] <= interval[1]
        both = {"truth": models[0]["truth"], option: [model[option] for model in models]}
        compared = tm.compare(**both, **sampling, metric=[name for name in COMPARED if name in names], seed=number)
        found |= {f"≠ {each.metric}": each.verdict != "cannot_tell" for each in compared.comparisons}
    return found


def rates(scenario: Scenario, trials: int, true_rows: int = 4_000_000) -> dict[str, float]:
    """Among the trials that gave an interval."""
    truths = true_values(scenario.share, scenario.area, true_rows)
    outcomes = [trial(scenario, number, truths) for number in range(trials)]
    names = dict.fromkeys(name for outcome in outcomes for name in outcome)
    return {name: float(np.mean([outcome[name] for outcome in outcomes if name in outcome])) for name in names}


def misses_target(name: str, rate: float) -> bool:
    return rate > FALSE_FINDINGS_TARGET if "≠" in name else not COVERAGE_TARGET[0] <= rate <= COVERAGE_TARGET[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=FULL_TRIALS)
    trials = parser.parse_args().trials
    with ProcessPoolExecutor() as pool:
        found = dict(zip(SCENARIOS, pool.map(rates, SCENARIOS, [trials] * len(SCENARIOS)), strict=True))
    for names in (OF_CLASSES, OF_VALUES, [f"≠ {name}" for name in COMPARED]):
        print(f"| rows | positive | sample | {' | '.join(f'`{name.split()[-1]}`' for name in names)} |")
        print("| ---: | ---: | --- |" + " ---: |" * len(names))
        for scenario, rate in found.items():
            if names[0] in rate and (names is not OF_VALUES or scenario.area == 0.85):
                print(f"| {scenario} | {' | '.join(f'{rate[n] * 100:.1f}' if n in rate else '' for n in names)} |")
        print()
    faults = [
        f"{scenario}: {name} {rate:.1%}"
        for scenario, each in found.items()
        for name, rate in each.items()
        if scenario.is_held_to_target and misses_target(name, rate)
    ]
    print(*(faults or ["Every target is met."]), sep="\n")
    return 1 if faults and trials >= FULL_TRIALS else 0


if __name__ == "__main__":
    sys.exit(main())
