"""How often is a weak slice or a decline reported where there is none, and how often is a real one found?

`python benchmarks/where_and_when.py` prints Markdown tables, as `verdicts.py` does. It also measures the intervals of
gaps between segments and of changes since a reference.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit
from scipy.stats import norm
from verdicts import Case, Random, main

import tallymark as tm

NINE_IN_TEN, ANY, COVERS = (0.9, 1), (0, 1), (0.93, 1)
DAY_ONE = np.datetime64("2025-01-01")
# A call for each trial is slow, so each case gets a share of the trials.
OF_SLICES, OF_SERIES = 0.15, 0.2


def share_of(trial: Callable[..., bool], *arguments: object, **keywords: object) -> Callable[[Random, int], float]:
    return partial(_share, partial(trial, *arguments, **keywords))


def _share(trial: Callable[[Random], bool], random: Random, trials: int) -> float:
    return float(np.mean([trial(random) for _ in range(trials)]))


def features(random: Random, rows: int, count: int = 10) -> dict[str, np.ndarray]:
    """Half of them are numbers, and half are categories with 2 to 10 values."""
    table = {"age": random.integers(18, 80, rows), "plan": random.choice(["a", "b", "c"], rows, p=[0.2, 0.5, 0.3])}
    for index in range(2, count):
        values = np.array(list("abcdefghij"[: 2 + index % 9]))
        table[f"f{index}"] = random.choice(values, rows) if index % 2 else random.lognormal(3, 1, rows).round(2)
    return table


def is_planted(table: dict[str, np.ndarray]) -> np.ndarray:
    """A twentieth of the rows."""
    return (table["plan"] == "a") & (table["age"] >= 64)


def with_mistakes(
    random: Random, rows: int, rate: float, times: float = 1, cluster_size: int = 1, columns: int = 10
) -> dict[str, np.ndarray]:
    """Half of the columns describe the cluster, and each cluster has a rate of mistakes of its own."""
    table, clusters = features(random, rows, columns), np.arange(rows) // cluster_size
    chances = np.full(rows, rate)
    if cluster_size > 1:
        table |= {name: table[name][clusters] for name in list(table)[columns // 2 :]}
        table["patient"] = clusters
        # The mistakes within a cluster have a correlation of 0.3.
        chances = random.beta(rate * 7 / 3, (1 - rate) * 7 / 3, rows)[clusters]
    truth, is_wrong = random.random(rows) < 0.4, random.random(rows) < chances
    is_wrong |= is_planted(table) & (random.random(rows) < rate * (times - 1) / (1 - rate))
    return table | {"truth": truth, "predicted": truth ^ is_wrong}


def with_errors(random: Random, rows: int, tail: float, times: float = 1) -> dict[str, np.ndarray]:
    """Skewed amounts, whose size follows one of the columns, and whose errors grow with them."""
    table = features(random, rows)
    expected = table["f2"] * random.lognormal(0, 0.5, rows)
    noise = random.lognormal(0, tail, rows) * random.choice([-0.05, 0.05], rows) * np.where(is_planted(table), times, 1)
    return table | {"truth": expected, "predicted": expected * (1 + noise)}


def with_rare_class(random: Random, rows: int, times: float = 1) -> dict[str, np.ndarray]:
    """5% are positive, of which 20% are missed. 3% of the others raise a false alarm."""
    table, truth = features(random, rows), random.random(rows) < 0.05
    chances = np.where(truth, np.where(is_planted(table), 0.2 * times, 0.2), 0.03)
    return table | {"truth": truth, "predicted": truth ^ (random.random(rows) < chances)}


def slices_in(make: Callable[..., dict], random: Random, **options: object) -> tuple[dict, list[tm.Slice]]:
    weighted = options.pop("weighted", False)
    table = make(random, **options)
    weights = random.lognormal(0, 1, len(table["truth"])) if weighted else None
    return table, tm.mistakes(table, cluster="patient" if "patient" in table else None, weight=weights).slices


def finds_any(make: Callable[..., dict], random: Random, **options: object) -> bool:
    return bool(slices_in(make, random, **options)[1])


def finds_planted(make: Callable[..., dict], random: Random, **options: object) -> bool:
    table, slices = slices_in(make, random, **options)
    return matches_planted([rows_in(each, table) for each in slices], table)


def matches_planted(slices: list[np.ndarray], table: dict[str, np.ndarray]) -> bool:
    """A slice counts if it shares at least half of the rows that it or the planted one has."""
    planted = is_planted(table)
    return any(2 * (rows & planted).sum() >= (rows | planted).sum() for rows in slices)


def rows_in(found: tm.Slice, table: dict[str, np.ndarray]) -> np.ndarray:
    tests = [
        table[name] == value if isinstance(value, str) else (table[name] >= value[0]) & (table[name] <= value[1])
        for name, value in found.where.items()
    ]
    return np.logical_and.reduce(tests)


def series(
    random: Random,
    periods: int,
    size: int,
    positives: float = 0.3,
    drop: float = 0,
    wobble: float = 0,
    lasting: int = 0,
    tail: float | None = None,
) -> dict[str, np.ndarray]:
    """A period is a day. Its last quarter is worse by `drop`. Each cluster has a row in `lasting` periods in a row."""
    days = np.repeat(np.arange(periods), size)
    table, skill = (
        {"date": DAY_ONE + days},
        1.5 - drop * (days >= periods * 0.75) + random.normal(0, wobble, periods)[days],
    )
    if tail is not None:
        truth = random.lognormal(3, 1, len(days))
        noise = random.lognormal(0, tail, len(days)) * random.choice([-0.1, 0.1], len(days))
        return table | {"truth": truth, "predicted": truth * (1 + noise * (2.5 - skill))}
    chances, noise = random.random(len(days)), random.normal(size=len(days))
    if lasting:
        places = np.arange(len(days)) % size
        table["patient"] = clusters = (days + places % lasting * (lasting < periods)) // lasting * size + places
        chances, noise = chances[clusters % len(days)], 0.6 * noise + 0.8 * random.normal(size=2 * len(days))[clusters]
    truth = chances < positives
    return table | {"truth": truth, "score": expit(skill * (truth - 0.5) + noise - 0.3)}


def declines(random: Random, is_placed: bool = False, **options: object) -> bool:
    table = series(random, **options)
    report = tm.evaluate(table, time="date", every="day", cluster="patient" if "patient" in table else None)
    found = report.to_dict()["time"]["declines"]
    start = str(DAY_ONE + int(np.ceil(options["periods"] * 0.75)))
    return bool(found) and (not is_placed or found[0]["may_start"][0] <= start <= found[0]["may_start"][1])


def covers_ratio(rates: list[float], size: int, kind: str, random: Random) -> bool:
    groups = np.repeat(np.arange(len(rates)), size)
    flagged = random.random(len(groups)) < np.array(rates)[groups]
    report = tm.evaluate(truth=np.arange(len(groups)) % 2, predicted=flagged.astype(int), by=groups)
    interval = report.to_dict()["fairness"]["selection_rate"][kind]["interval"]
    true = min(rates) / max(rates) if kind == "ratio" else max(rates) - min(rates)
    return interval is None or interval[0] <= true <= interval[1]


def covers_change(size: int, metric: str, random: Random) -> bool:
    """The scores of the two classes are normal, 1.5 apart in the reference and 1 apart now."""
    truth = np.arange(size) % 4 == 0
    earlier, now = ({"truth": truth, "score": skill * truth + random.normal(size=size)} for skill in (1.5, 1))
    interval = tm.evaluate(now, reference=earlier, threshold=0.5).to_dict()["changes"][metric]["interval"]
    true = norm.cdf(1 / 2**0.5) - norm.cdf(1.5 / 2**0.5) if metric == "roc_auc" else norm.cdf(0.5) - norm.cdf(1)
    return interval[0] <= true <= interval[1]


def of_slices(title: str, trial: Callable, make: Callable, target: tuple = (0, 0.05), **options: object) -> Case:
    return Case(title, share_of(trial, make, **{"rows": 20_000, **options}), target, OF_SLICES)


def of_series(title: str, target: tuple = (0, 0.05), **options: object) -> Case:
    return Case(title, share_of(declines, **options), target, OF_SERIES)


TABLES = {
    "no weak slice, in 20,000 rows and 10 columns | one is reported, %": [
        of_slices("10% wrong", finds_any, with_mistakes, rate=0.1),
        of_slices("1% wrong", finds_any, with_mistakes, rate=0.01),
        of_slices("only 300 rows, 30% wrong", finds_any, with_mistakes, rate=0.3, rows=300),
        of_slices("log-normal weights", finds_any, with_mistakes, rate=0.1, weighted=True),
        of_slices("2,000 clusters of 10", finds_any, with_mistakes, rate=0.1, cluster_size=10),
        of_slices("50 clusters of 400", finds_any, with_mistakes, rate=0.1, cluster_size=400),
        of_slices("a rare class", finds_any, with_rare_class),
        of_slices("skewed amounts, heavy-tailed errors", finds_any, with_errors, tail=1.2),
    ],
    "a weak slice of 5% of 20,000 rows, with 2.5 times the errors | it is found, %": [
        of_slices("10% wrong elsewhere", finds_planted, with_mistakes, NINE_IN_TEN, rate=0.1, times=2.5),
        of_slices("5% wrong elsewhere", finds_planted, with_mistakes, NINE_IN_TEN, rate=0.05, times=2.5),
        of_slices("2% wrong elsewhere", finds_planted, with_mistakes, ANY, rate=0.02, times=2.5),
        of_slices("10% wrong, 20 columns", finds_planted, with_mistakes, NINE_IN_TEN, rate=0.1, times=2.5, columns=20),
        of_slices(
            "10% wrong, clusters of 10", finds_planted, with_mistakes, NINE_IN_TEN, rate=0.1, times=2.5, cluster_size=10
        ),
        of_slices("skewed amounts", finds_planted, with_errors, ANY, tail=0.5, times=2.5),
    ],
    "no decline | one is reported, %": [
        of_series("3 periods of 1,000 rows", periods=3, size=1000),
        of_series("12 periods of 500", periods=12, size=500),
        of_series("52 periods of 100", periods=52, size=100),
        of_series("120 periods of 200, 1% positive", periods=120, size=200, positives=0.01),
        of_series("12 periods of 500, the last quarter better", periods=12, size=500, drop=-0.8),
        of_series("12 periods of 5,000, which wobble by 1.5 standard errors", periods=12, size=5000, wobble=0.05),
        of_series("12 periods of 5,000, which wobble by 4 standard errors", periods=12, size=5000, wobble=0.13),
        of_series("12 periods, the same 300 clusters throughout", periods=12, size=300, lasting=12),
        of_series("24 periods, clusters that last for 6", periods=24, size=300, lasting=6),
        of_series("12 periods of 200 skewed amounts", periods=12, size=200, tail=1),
        of_series("120 periods of one skewed amount", periods=120, size=1, tail=1),
    ],
    "a decline in the last quarter of 12 periods | it is found, %": [
        of_series("ROC-AUC from 0.86 to 0.80, 500 rows in a period", ANY, periods=12, size=500, drop=0.3),
        of_series("the same, 2,000 rows in a period", NINE_IN_TEN, periods=12, size=2000, drop=0.3),
        of_series(
            "the same, and its start is in the stated range",
            NINE_IN_TEN,
            periods=12,
            size=2000,
            drop=0.3,
            is_placed=True,
        ),
        of_series(
            "errors half as large again, 200 skewed amounts in a period", ANY, periods=12, size=200, drop=0.5, tail=0.5
        ),
    ],
    "a 95% interval | it has the true value, %": [
        *(
            Case(f"{kind} of {title}", share_of(covers_ratio, rates, size, kind), COVERS, OF_SERIES)
            for kind in ("gap", "ratio")
            for title, rates, size in (
                ("2 segments of 50, at 20% and 40%", [0.2, 0.4], 50),
                ("10 equal segments of 200", [0.3] * 10, 200),
            )
        ),
        *(
            Case(f"change in {name}, 120 rows a side", share_of(covers_change, 120, name), COVERS, OF_SERIES)
            for name in ("roc_auc", "recall")
        ),
    ],
}

if __name__ == "__main__":
    sys.exit(main(TABLES, __doc__))
