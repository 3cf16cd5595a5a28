"""However a table is cut into parts, it is read as it is whole: the same refusal, or the same account."""

import numpy as np
import pandas as pd
import pytest
from in_parts import account_of, cut_at_random
from support import library

import tallymark as tm

ROWS = 60


def labels(random):
    names = random.choice([["a", "b", "c"], ["NA", "EU", "US"], ["None", "low", "high"], ["0", "1", "2"]])
    truth = random.choice(names, ROWS, p=[0.06, 0.47, 0.47]).astype(object)
    said = np.where(random.random(ROWS) < 0.7, truth, random.choice(names[1:], ROWS))
    return {"y_true": truth, "y_pred": np.where(said == names[0], names[random.integers(2)], said)}, {}


def whole_numbers(random):
    truth = random.integers(0, random.choice([2, 5, 19, 30, 500]), ROWS)
    said = truth + random.integers(-2, 3, ROWS) * (random.random(ROWS) < random.choice([0.2, 0.95]))
    return {"y_true": truth, "y_pred": said}, {}


def quantities(random):
    truth = np.where(np.arange(ROWS) < 40, random.integers(0, 2, ROWS), random.random(ROWS).round(2) * 9 + 2)
    said = (truth + random.random(ROWS)).round(2)
    if random.random() < 0.3:
        truth[-1], said[-1] = truth[:-1].sum(), said[:-1].sum()
    return {"y_true": truth, "y_pred": said}, {}


def scores(random):
    truth = random.integers(0, random.choice([2, 2, 3]), ROWS)
    score = np.where(np.arange(ROWS) < 30, truth % 2, random.random(ROWS).round(2))
    if random.random() < 0.5:
        return {"y_true": truth, "y_pred": score}, {}
    return {"y_true": truth, "y_pred": random.integers(0, 2, ROWS), "score": score}, {}


def probabilities(random):
    shares = random.dirichlet(np.ones(3), ROWS)
    columns = {f"p_{index}": shares[:, index] for index in range(3)}
    columns["y_true"] = random.choice(4, ROWS, p=[0.4, 0.3, 0.29, 0.01])
    if random.random() < 0.5:
        return columns | {"p_value": random.random(ROWS)}, {"probabilities": "p_"}
    return columns | {"y_pred": shares.argmax(axis=1)}, {}


def confidences(random):
    names = random.choice([["no", "yes"], ["ham", "spam"]])
    sure = np.where(np.arange(ROWS) < 30, 1, random.uniform(0.5, 1, ROWS).round(2) * random.choice([1, 100]))
    columns = {"y_true": random.choice(names, ROWS), "y_pred": random.choice(names, ROWS), "confidence": sure}
    return columns, {"score_of": "predicted"} | ({"positive": names[1]} if random.random() < 0.5 else {})


def weak_truth(random):
    score = random.random(ROWS).round(3)
    columns = {"label": (score > 0.5 if random.random() < 0.7 else random.random(ROWS) > 0.5) * 1, "score": score}
    return columns | ({"churned": (score + random.random(ROWS) > 1) * 1} if random.random() < 0.5 else {}), {}


def awkward_table(seed):
    random = np.random.default_rng(seed)
    kinds = [labels, whole_numbers, quantities, scores, probabilities, confidences, weak_truth]
    columns, options = kinds[seed % len(kinds)](random)
    table = pd.DataFrame(columns).astype(str)
    for cell, chance in (("", 0.3), ("NA", 0.2), ("oops", 0.1)):
        if random.random() < chance:
            table.iloc[random.integers(ROWS), random.integers(len(columns))] = cell
    if random.random() < 0.25:
        table["w"], options["weight"] = random.choice(["0", "1", "2.5", "-1"], ROWS, p=[0.3, 0.4, 0.295, 0.005]), "w"
    if random.random() < 0.25:
        table["shop"] = np.sort(random.choice(["North", "north", "south"], ROWS))
        options |= [{"by": "shop"}, {"where": "shop=north"}, {"where": "shop=SOUTH"}, {"where": "shop=east"}][seed % 4]
    if random.random() < 0.2:
        table["fold"] = np.repeat(["1", "2", "3"], ROWS // 3)
    if random.random() < 0.5:
        table = table.sort_values(table.columns[0], kind="stable")
    return table, options | {"drop_missing": random.random() < 0.6, "intervals": False}, random


def outcome(data, options):
    try:
        return account_of(tm.evaluate(data, **options))
    except tm.TallymarkError as error:
        return error.code


@pytest.mark.parametrize("seed", range(42))
def test_chunks_and_files_are_read_as_the_whole(file, monkeypatch, seed):
    table, options, random = awkward_table(seed)
    expected = outcome(file(table.to_csv(index=False)), options)
    parts = [part for part in cut_at_random(table, random) if len(part)]
    names = [file(part.to_csv(index=False), f"{number}.csv") for number, part in enumerate(parts)]
    assert outcome(names, options) == expected
    monkeypatch.setattr("tallymark.data.parts.of_files.Files.fit_in_memory", lambda _: False)
    monkeypatch.setattr("tallymark.data.parts.of_files.rows_at_once", lambda *_: 13 + seed % 17)
    assert outcome(names if seed % 2 else "in.csv", options) == expected


@pytest.mark.parametrize("seed", range(100, 142))
def test_partitions_are_read_as_the_whole(seed):
    frames = library("dask.dataframe")
    table, options, random = awkward_table(seed)
    frame = frames.from_map(lambda part: part, cut_at_random(table, random), meta=table[:0])
    assert outcome(frame, options) == outcome(table, options)
