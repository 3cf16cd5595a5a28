"""How often do the intervals hold the true value on small samples?

`python benchmarks/small_samples.py` prints Markdown tables. At the full number of trials it exits with 1 if ROC-AUC's
interval misses its target. Each trial is a segment of one evaluation, which is much quicker than a call for each.
"""

import argparse
import itertools
import math
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn import metrics

import tallymark as tm

FULL_TRIALS = 2000
# Nine settings in ten must reach the first, and all of them the second.
USUAL_TARGET, LOWEST_TARGET = 0.92, 0.88
CLASS_SIZES = ((10, 40), (25, 25), (20, 180), (100, 100), (50, 950))
AREAS = (0.7, 0.85, 0.95)
# The spread of the positives' scores. A mixture has easy positives, and hopeless ones that score as negatives do.
SHAPES = {"same": 1.0, "twice": 2.0, "half": 0.5, "mixture": 1.0}
DESIGNS = ("plain", "ties", "weighted", "clustered")
ROWS_IN_CLUSTER, CORRELATION, WEIGHT_SPREAD = 3, 0.5, 0.7
# With ties, a score is only which of these it passes.
GRADES = np.array([-1.0, 0.0, 1.0, 2.0, 3.0])
EASY_SHIFT, TRUE_ROWS = 5.0, 2_000_000


def noise(random: np.random.Generator, trials: int, rows: int, design: str) -> np.ndarray:
    own = random.normal(size=(trials, rows))
    if design != "clustered":
        return own
    shared = random.normal(size=(trials, rows))[:, np.arange(rows) // ROWS_IN_CLUSTER]
    return math.sqrt(CORRELATION) * shared + math.sqrt(1 - CORRELATION) * own


def trials_as_segments(random: np.random.Generator, design: str, **columns: np.ndarray) -> dict:
    """The keywords for all the trials at once. Each column has a row for each trial."""
    trials, rows = columns["truth"].shape
    given = {name: column.ravel() for name, column in columns.items()} | {"by": np.repeat(np.arange(trials), rows)}
    if design == "weighted":
        given["weight"] = random.lognormal(0, WEIGHT_SPREAD, trials * rows)
    if design == "clustered":
        given["cluster"] = given["by"] * rows + np.tile(np.arange(rows) // ROWS_IN_CLUSTER, trials)
    return given


def coverage(given: dict, truths: dict[str, float], **options: object) -> dict[str, tuple[float, float]]:
    """For each metric: how often an interval with no star held the truth, and how often there was no such interval."""
    segments = tm.evaluate(**given, **options).to_dict()["segments"].values()
    found = {}
    for name, true in truths.items():
        entries = [segment["metrics"][name] for segment in segments]
        trusted = [each["interval"] for each in entries if each["interval"] and not each["falls_short"]]
        held = np.mean([low <= true <= high for low, high in trusted]) if trusted else math.nan
        found[name] = float(held), 1 - len(trusted) / len(entries)
    return found


@dataclass(frozen=True)
class Ranking:
    positives: int
    negatives: int
    area: float
    shape: str
    design: str

    @property
    def parts(self) -> list[tuple[float, float]]:
        """The positives' scores are a mixture of normals with these shares and means. The negatives' are standard."""
        if self.shape != "mixture":
            return [(1.0, norm.ppf(self.area) * math.hypot(1, SHAPES[self.shape]))]
        easy = (self.area - 0.5) / (norm.cdf(EASY_SHIFT / math.sqrt(2)) - 0.5)
        return [(easy, EASY_SHIFT), (1 - easy, 0.0)]

    @property
    def true_area(self) -> float:
        if self.design != "ties":
            return self.area
        edges = [-math.inf, *GRADES, math.inf]
        positives = sum(share * np.diff(norm.cdf(edges, mean, SHAPES[self.shape])) for share, mean in self.parts)
        negatives = np.diff(norm.cdf(edges))
        return float(positives @ (np.cumsum(negatives) - negatives / 2))

    def draw(self, trials: int) -> dict:
        random, rows = np.random.default_rng([self.positives, round(self.area * 100)]), self.positives + self.negatives
        truth = np.broadcast_to(np.arange(rows) < self.positives, (trials, rows))
        (share, mean), *_ = self.parts
        shifts = mean * (norm.cdf(noise(random, trials, rows, self.design)) < share)
        scores = noise(random, trials, rows, self.design) * np.where(truth, SHAPES[self.shape], 1) + truth * shifts
        scores = GRADES.searchsorted(scores) + 2.0 if self.design == "ties" else scores
        return trials_as_segments(random, self.design, truth=truth, score=scores)

    def coverage(self, trials: int, **options: object) -> float:
        """A trial with no interval counts as a miss."""
        report = tm.evaluate(**self.draw(trials), **options)
        found, true = [report.metric("roc_auc", segment=each).interval for each in range(trials)], self.true_area
        return float(np.mean([each is not None and each[0] <= true <= each[1] for each in found]))


@dataclass(frozen=True)
class Classes:
    """Each class has its probability from a softmax, and the likeliest is the answer."""

    sizes: tuple[int, ...]
    accuracy: float
    design: str = "plain"

    def __str__(self) -> str:
        sizes = "/".join(map(str, self.sizes)) if len(self.sizes) < 5 else f"{len(self.sizes)} × {self.sizes[0]}"
        return f"{sizes} | {self.accuracy:.0%} | {self.design}"

    def draw(self, trials: int, rows: int, design: str, seed: int) -> dict:
        random, count, shares = np.random.default_rng(seed), len(self.sizes), np.divide(self.sizes, sum(self.sizes))
        grid = np.linspace(-8, 8, 801)
        # With equal classes, this distance gives the accuracy asked for.
        apart = brentq(lambda d: norm.pdf(grid) @ norm.cdf(grid + d) ** (count - 1) * 0.02 - self.accuracy, 0, 9)
        truth = np.cumsum(shares)[:-1].searchsorted(norm.cdf(noise(random, trials, rows, design)))
        signals = [noise(random, trials, rows, design).ravel() + apart * (truth.ravel() == k) for k in range(count)]
        odds = np.exp(apart * np.transpose(signals)) * shares
        given = trials_as_segments(random, design, truth=truth)
        return given | {"probabilities": odds / odds.sum(axis=1, keepdims=True), "labels": range(count)}

    def truths(self) -> dict[str, float]:
        """By scikit-learn, on so many rows that their own error hardly counts."""
        large = self.draw(1, TRUE_ROWS // len(self.sizes), "plain", 0)
        truth, probabilities = large["truth"], large["probabilities"]
        said, is_binary = probabilities.argmax(axis=1), len(self.sizes) == 2
        truths = {
            "accuracy": metrics.accuracy_score(truth, said),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, said),
            "macro_f1": metrics.f1_score(truth, said, average="macro"),
            "mcc": metrics.matthews_corrcoef(truth, said),
            "macro_roc_auc": np.mean([metrics.roc_auc_score(truth == k, own) for k, own in enumerate(probabilities.T)]),
            "log_loss": metrics.log_loss(truth, probabilities),
        }
        if is_binary:
            truths["average_precision"] = metrics.average_precision_score(truth, probabilities[:, 1])
        return truths

    def coverage(self, trials: int) -> dict[str, tuple[float, float]]:
        # Many classes times many segments would take minutes.
        trials = min(trials, 20_000 // len(self.sizes))
        return coverage(self.draw(trials, sum(self.sizes), self.design, 1), self.truths())


@dataclass(frozen=True)
class Quantities:
    rows: int
    errors: str
    design: str = "plain"

    def __str__(self) -> str:
        return f"{self.rows:,} | {self.errors} | {self.design}"

    def draw(self, trials: int, rows: int, design: str, seed: int) -> dict:
        random = np.random.default_rng(seed)
        truth, errors = 100 + 15 * noise(random, trials, rows, design), noise(random, trials, rows, design)
        if self.errors == "log-normal":
            errors = np.exp(errors) * random.choice([-0.4, 0.4], errors.shape)
        return trials_as_segments(random, design, truth=truth, predicted=truth + 8 * errors)

    def coverage(self, trials: int) -> dict[str, tuple[float, float]]:
        large = self.draw(1, 4 * TRUE_ROWS, "plain", 0)
        pair = large["truth"], large["predicted"]
        truths = {
            "mae": metrics.mean_absolute_error(*pair),
            "rmse": metrics.root_mean_squared_error(*pair),
            "r2": metrics.r2_score(*pair),
            "wape": metrics.mean_absolute_error(*pair) / np.abs(pair[0]).mean(),
            "bias": 0.0,
            "median_ae": metrics.median_absolute_error(*pair),
        }
        return coverage(self.draw(trials, self.rows, self.design, 1), truths)


def rankings(design: str) -> list[Ranking]:
    return [
        Ranking(*sizes, area, shape, design) for sizes, area, shape in itertools.product(CLASS_SIZES, AREAS, SHAPES)
    ]


CLASSES = [
    *(
        Classes(sizes, accuracy)
        for sizes in ((11, 13, 6), (40, 10), (180, 20), (150, 40, 10), (10,) * 10, (5,) * 20, (30,) * 50)
        for accuracy in (0.7, 0.95)
    ),
    *(Classes(sizes, 0.85, design) for sizes in ((20, 20, 20), (80, 20)) for design in DESIGNS[2:]),
]
QUANTITIES = [
    *(Quantities(rows, "normal") for rows in (12, 30, 80)),
    *(Quantities(60, "normal", design) for design in DESIGNS[2:]),
    *(Quantities(rows, "log-normal") for rows in (30, 80, 1500)),
]


def run(job: tuple) -> object:
    setting, trials, options = job
    return setting.coverage(trials, **options)


def print_table(heading: str, settings: list, found: list[dict[str, tuple[float, float]]]) -> None:
    def cell(held: float, starred: float) -> str:
        return "*" if starred > 0.9 else f"{held * 100:.0f}" + (f" ({starred:.0%} *)" if starred >= 0.05 else "")

    names = list(max(found, key=len))
    print(
        f"\n| {heading} | {' | '.join(f'`{name}`' for name in names)} |\n| ---: | ---: | --- |{' ---: |' * len(names)}"
    )
    for setting, own in zip(settings, found, strict=True):
        print(f"| {setting} | {' | '.join(cell(*own[name]) if name in own else '' for name in names)} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=FULL_TRIALS)
    trials, is_met = parser.parse_args().trials, True
    with ProcessPoolExecutor() as pool:
        print("| sample | settings at 92% or more | lowest | mean |\n| --- | ---: | ---: | ---: |")
        for design, options in [*((each, {}) for each in DESIGNS), ("plain", {"auc_interval": "delong"})]:
            held = np.array(list(pool.map(run, [(each, trials, options) for each in rankings(design)])))
            name, usual = design + ", `--auc-interval delong`" * bool(options), held >= USUAL_TARGET
            print(f"| {name} | {usual.sum()} of {len(held)} | {held.min() * 100:.1f} | {held.mean() * 100:.1f} |")
            is_met &= bool(options) or (usual.mean() >= 0.9 and held.min() >= LOWEST_TARGET)
        for heading, settings in (("classes | right | sample", CLASSES), ("rows | errors | sample", QUANTITIES)):
            print_table(heading, settings, list(pool.map(run, [(each, trials, {}) for each in settings])))
    print("\nROC-AUC's interval", "meets its target." if is_met else "misses its target.")
    return 1 if not is_met and trials >= FULL_TRIALS else 0


if __name__ == "__main__":
    sys.exit(main())
