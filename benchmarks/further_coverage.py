"""How often do the intervals of forecasts, sets of labels and prices by the row hold the true value?

`python benchmarks/further_coverage.py` prints a Markdown table. The true value is taken from one huge sample, without
tallymark.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import metrics

import tallymark as tm

DAYS = 28
Columns = dict[str, Any]


class Setting(NamedTuple):
    name: str
    # The rows, or the series, in a sample and in the huge one.
    size: int
    huge: int
    draw: Callable[[np.random.Generator, int], Columns]
    oracle: Callable[[Columns], dict[str, float]]


def forecasts(spread: float, random: np.random.Generator, series: int) -> Columns:
    """`spread` is that of the logarithms of the series' sizes. The model suits some series better than others."""
    size, skill = (np.repeat(random.lognormal(0, each, series), DAYS) for each in (spread, 0.3))
    noise, own, other = random.normal(size=(3, series * DAYS))
    predicted = size * (10 + own * skill * 0.7)
    return {
        "truth": size * (10 + noise),
        "predicted": predicted,
        "baseline": size * (10 + other),
        "quantile": {0.1: predicted - 1.5 * size, 0.9: predicted + 1.5 * size},
        "series": np.repeat(np.arange(series), DAYS),
    }


def of_forecasts(rows: Columns) -> dict[str, float]:
    truth, (low, high) = rows["truth"], rows["quantile"].values()
    own, other = (metrics.mean_absolute_error(truth, rows[name]) for name in ("predicted", "baseline"))
    return {
        "relative_mae": own / other,
        "interval_coverage(0.8)": np.mean((low <= truth) & (truth <= high)),
        "pinball(0.9)": metrics.mean_pinball_loss(truth, high, alpha=0.9),
    }


def tags(labels: int, random: np.random.Generator, rows: int) -> Columns:
    """Some rows are hard, and all their labels then go wrong more often."""
    shares = 0.5 / np.arange(1, labels + 1)
    truth, hardness = random.random((rows, labels)) < shares, random.beta(1, 3, (rows, 1))
    is_wrong = random.random((rows, labels)) < hardness * np.where(truth, 1, shares)
    return {"truth": sparse.csr_array(truth), "predicted": sparse.csr_array(truth ^ is_wrong)}


def of_tags(rows: Columns) -> dict[str, float]:
    sides = rows["truth"], rows["predicted"]
    found = {
        f"{how}_f1": metrics.f1_score(*sides, average=how, zero_division=0) for how in ("micro", "macro", "samples")
    }
    return found | {"exact_match": metrics.accuracy_score(*sides), "hamming_loss": metrics.hamming_loss(*sides)}


def payments(spread: float, random: np.random.Generator, rows: int) -> Columns:
    score = 1 / (1 + np.exp(-random.normal(-5, 2, rows)))
    amount = random.lognormal(4, spread, rows)
    return {"truth": random.random(rows) < score, "score": score, "threshold": 0.2, "cost": {"fp": 5, "fn": amount}}


def of_payments(rows: Columns) -> dict[str, float]:
    flagged = rows["score"] >= rows["threshold"]
    return {"cost": np.mean(np.where(rows["truth"], rows["cost"]["fn"] * ~flagged, 5 * flagged))}


SETTINGS = [
    *(
        Setting(f"{series} series, sizes of spread {spread}", series, 200_000, partial(forecasts, spread), of_forecasts)
        for series in (12, 100)
        for spread in (0.5, 1.5)
    ),
    *(
        Setting(f"{rows:,} rows, {labels} labels", rows, 400_000, partial(tags, labels), of_tags)
        for rows, labels in ((100, 5), (2000, 5), (2000, 100))
    ),
    *(
        Setting(
            f"{rows:,} payments, amounts of spread {spread}", rows, 20_000_000, partial(payments, spread), of_payments
        )
        for rows in (1000, 20_000)
        for spread in (1, 2)
    ),
]


@cache
def true_values(index: int) -> dict[str, float]:
    setting = SETTINGS[index]
    return setting.oracle(setting.draw(np.random.default_rng([index, 1]), setting.huge))


def line_for(trials: int, index: int) -> str:
    setting, random, true = SETTINGS[index], np.random.default_rng([index, 0]), true_values(index)
    held: dict[str, list[bool]] = {name: [] for name in true}
    for _ in range(trials):
        document = tm.evaluate(**setting.draw(random, setting.size)).to_dict()
        for name, value in true.items():
            if name == "cost":
                low, high = np.divide(document["cost_interval"], setting.size)
            else:
                low, high = document["metrics"][name]["interval"]
            held[name].append(low <= value <= high)
    shares = ", ".join(f"`{name}` {100 * np.mean(own):.0f}" for name, own in held.items())
    return f"| {setting.name} | {shares} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print("| data | held the true value, % |\n| --- | --- |")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(partial(line_for, trials), range(len(SETTINGS))):
            print(line, flush=True)


if __name__ == "__main__":
    main()
