"""Cases with enough rows, classes or ties to overflow a 32-bit integer, which is NumPy's usual one in the browser.

This file runs both here and in Pyodide, where it writes its answers to /answers.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

import tallymark as tm

ROWS = 150_000


def columns():
    random = np.random.default_rng(0)
    truth = (random.random(ROWS) < 0.5).astype(np.int64)
    score = (random.random(ROWS) + 0.4 * truth) / 1.4
    classes = (random.random(ROWS) ** 2 * 300).astype(np.int64)
    amount = np.floor(random.random(ROWS) ** 4 * 4e9)
    return {
        "truth": truth,
        "score": score,
        "tied": score.round(1),
        "rival": ((random.random(ROWS) + 0.39 * truth) / 1.39).round(4),
        "rare": (random.random(ROWS) < 0.001 * score).astype(np.int64),
        "said": (score > 0.5).astype(np.int64),
        "other": (score + 0.1 * random.random(ROWS) > 0.55).astype(np.int64),
        "class": classes,
        "guess": np.where(random.random(ROWS) < 0.7, classes, classes[::-1]),
        "amount": amount,
        "forecast": np.floor(amount * (0.5 + random.random(ROWS))),
        "region": (random.random(ROWS) * 5).astype(np.int64),
        "person": (random.random(ROWS) * 70_000).astype(np.int64),
        "weight": random.random(ROWS),
        "count": np.floor(random.random(ROWS) * 100_000),
        "tags": [f"t{one}|t{one % 7}" for one in classes.tolist()],
        "tagged": [f"t{one}|t{row % 7}" for row, one in enumerate(classes.tolist())],
        "rare tags": [f"t{row % 20_000}" for row in range(ROWS)],
        "shop": np.arange(ROWS) // 100,
        "day": np.datetime64("2026-01-01") + np.arange(ROWS) % 100,
        "ahead": np.arange(ROWS) % 3 + 1,
        "id": np.arange(ROWS, dtype=np.int64) * 1_000_003 + 10**12,
    }


def saved(path, table, names):
    rows = (",".join(map(repr, row)) for row in zip(*(table[name].tolist() for name in names), strict=True))
    path.write_text("\n".join([",".join(names), *rows]))
    return path


def calls(folder):
    table = columns()
    scores = {"data": table, "truth": "truth", "score": "score"}
    many = {"data": table, "truth": "class", "predicted": "guess", "task": "classification"}
    amounts = {"data": table, "truth": "amount", "predicted": "forecast", "task": "regression"}
    sets = {"data": table, "truth": "tags", "predicted": "tagged", "separator": "|"}
    series = {**amounts, "series": "shop", "time": "day"}
    chances = np.random.default_rng(1).random((ROWS, 5)) + np.eye(5)[table["region"]] / 2
    few = {name: column[:300] for name, column in table.items()}
    backwards = {name: column[::-1] for name, column in table.items()}
    predictions = saved(folder / "predictions.csv", table, ["id", "rival", "region"])
    outcomes = saved(folder / "outcomes.csv", backwards, ["id", "truth"])
    return {
        "scores": (tm.evaluate, {**scores, "by": "region", "cost": "fp=1,fn=5", "metric": ["precision@10%"]}),
        "ties": (tm.evaluate, {**scores, "score": "tied"}),
        "rare": (tm.evaluate, {**scores, "truth": "rare"}),
        "weights": (tm.evaluate, {**scores, "weight": "weight"}),
        "counts": (tm.evaluate, {**scores, "count": "count"}),
        "clusters": (tm.evaluate, {**scores, "cluster": "person"}),
        "labels": (tm.evaluate, {"data": table, "truth": "truth", "predicted": "said"}),
        "many classes": (tm.evaluate, {**many, "by": "region"}),
        "probabilities": (
            tm.evaluate,
            {"truth": table["region"], "probabilities": chances / chances.sum(axis=1)[:, None], "labels": range(5)},
        ),
        "amounts": (tm.evaluate, {**amounts, "by": "region"}),
        "matrix": (tm.evaluate, {"matrix": [[5 * 10**9, 3 * 10**9], [10**9, 7 * 10**9]]}),
        "joined": (tm.evaluate, {"data": predictions, "truth_file": outcomes, "score": "rival", "by": "region"}),
        "cutoff": (tm.cutoff, {**scores, "cost": "fp=1,fn=3"}),
        "compare scores": (tm.compare, {**scores, "score": ["score", "rival"]}),
        "compare labels": (tm.compare, {"data": table, "truth": "truth", "predicted": ["said", "other"]}),
        "compare amounts": (tm.compare, {**amounts, "predicted": ["forecast", "count"]}),
        "periods": (tm.evaluate, {**scores, "time": 46_000 + table["person"] // 200, "by": "amount", "bands": 3}),
        "reference": (tm.evaluate, {**amounts, "reference": few}),
        "mistakes": (tm.mistakes, {**scores, "show": "id", "search": ["region", "amount", "tied", "person"]}),
        "lesson": (tm.explain, {**scores, "metric": ["roc_auc", "mcc", "kappa", "average_precision", "ks"]}),
        "check": (tm.check, {**scores, "claim": ["roc_auc=0.3", "mcc=0.1"]}),
        "sets": (tm.evaluate, {**sets, "by": "region", "cluster": "person"}),
        "few sets": (tm.evaluate, {**sets, "data": few, "weight": "weight"}),
        "sets of many labels": (tm.evaluate, {**sets, "truth": "rare tags", "intervals": False}),
        "scored sets": (tm.evaluate, {"truth": chances[:5000] > 0.7, "score": chances[:5000].round(1) / 1.5}),
        "compare sets": (tm.compare, {**sets, "data": few, "predicted": ["tagged", "tags"]}),
        "mistakes of sets": (tm.mistakes, {**sets, "search": ["region", "tied"]}),
        "lesson of sets": (tm.explain, {**sets, "data": few}),
        "series": (tm.evaluate, {**series, "horizon": "ahead", "quantile": {0.9: "count"}, "by": "region"}),
        "lesson of series": (tm.explain, {**series, "metric": ["mase", "relative_mae"]}),
        "baseline": (tm.evaluate, {**amounts, "baseline": "count", "cluster": "person"}),
        "prices": (tm.evaluate, {**scores, "cost": "fp=5,fn=amount", "by": "region"}),
        "cutoff with prices": (tm.cutoff, {**scores, "cost": "fp=count,fn=0.001*amount"}),
        "few scores": (tm.evaluate, {**scores, "data": few, "by": "region"}),
        "few amounts": (tm.evaluate, {**amounts, "data": few}),
    }


def answers():
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (function, keywords) in calls(Path(folder)).items():
            answer = function(**keywords, lang="en")
            found[name] = json.loads(json.dumps(answer.to_dict()).replace(folder, ""))
    return found


if __name__ == "__main__":
    Path("/answers/answers.json").write_text(json.dumps({"bytes in an index": np.intp().itemsize, **answers()}))
