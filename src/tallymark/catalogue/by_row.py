"""Each row's own term in the metrics of probabilities. `truth` holds the places of the true classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.from_scores import ClassScores, loss_terms
from tallymark.catalogue.kinds import LossMetric, P, Y
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import compute


def row_losses(
    loss: LossMetric, scores: ClassScores, positive: int | None, truth: NDArray[Any], lines: Floats
) -> Floats:
    losses = np.zeros(len(truth))
    for place in np.flatnonzero(np.bincount(truth)).tolist():
        in_class = np.flatnonzero(truth == place)
        for columns, outcome, share in loss_terms(loss, scores, place, positive):
            chances = lines[columns, in_class].astype(np.float64, copy=False)
            losses[in_class] += share * compute(loss.term, {P: chances, Y: outcome}).sum(axis=0)
    return losses


def true_class_ranks(scores: ClassScores, truth: NDArray[Any], lines: Floats) -> tuple[Floats, Integers, Integers]:
    """The true class's probability, how many classes have more, and how many have the same, itself included."""
    columns = np.array([scores.columns.get(place, 0) for place in range(len(scores.names))])
    own = lines[columns[truth], np.arange(len(truth))]
    return own, (lines > own).sum(axis=0), (lines == own).sum(axis=0)


def top_two_places(ahead: Integers, level: Integers) -> Integers:
    """How many of the first two places are left for the classes that are level with the true one."""
    return np.clip(2 - ahead, 0, level)
