"""Small inputs of every kind, rich in ties, zeros and absent classes. Each is a dict of `evaluate`'s keywords."""

import math

from hypothesis import strategies as st

CLASSES = ["a", "b", "c", "d"]
WEIGHTS = st.sampled_from([0.25, 0.5, 1.0, 1.5, 3.0, 40.0])
CHANCES = st.sampled_from([0.0, 0.125, 0.25, 0.5, 0.625, 0.875, 1.0])
LOGITS = st.sampled_from([-math.inf, -2.5, -0.0, 0.0, 0.5, 0.5000000001, 47.0, math.inf])
AMOUNTS = st.sampled_from([-7.5, -0.25, 0.0, 0.1, 1.0, 2.75, 12.0, 300.5])
ROW_KEYWORDS = ("truth", "predicted", "score", "probabilities", "weight", "count")


@st.composite
def _columns(draw, constants, **cells):
    size = draw(st.integers(1, 14))
    if draw(st.booleans()):
        cells["weight"] = WEIGHTS
    return {name: draw(st.lists(cell, min_size=size, max_size=size)) for name, cell in cells.items()} | constants


def _eighths(cuts):
    edges = [0, *sorted(cuts), 8]
    return [(edges[place + 1] - edges[place]) / 8 for place in range(len(CLASSES))]


_CLASS, _BIT = st.sampled_from(CLASSES), st.sampled_from(["0", "1"])
labels = _columns({"labels": CLASSES, "beta": 2}, truth=_CLASS, predicted=_CLASS)
chances = _columns({}, truth=_BIT, score=CHANCES)
logits = _columns({"threshold": 0.0}, truth=_BIT, score=LOGITS)
probabilities = _columns(
    {"labels": CLASSES},
    truth=_CLASS,
    predicted=_CLASS,
    probabilities=st.lists(st.integers(0, 8), min_size=3, max_size=3).map(_eighths),
)
quantities = st.one_of(
    _columns({"task": "regression"}, truth=cell, predicted=cell) for cell in (AMOUNTS, AMOUNTS.map(abs).filter(bool))
)
KINDS = {
    "labels": labels,
    "chances": chances,
    "logits": logits,
    "probabilities": probabilities,
    "quantities": quantities,
}


def weights_of(data):
    return data.get("weight", [1] * len(data["truth"]))


def rows_of(data, rows):
    return {name: [value[row] for row in rows] if name in ROW_KEYWORDS else value for name, value in data.items()}
