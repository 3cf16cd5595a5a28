"""How far the predictions have shifted from those of the reference: the population stability index, or PSI."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.bands import band_names
from tallymark.core.batch import SCORE, Batch
from tallymark.core.histogram import Histogram, rounded_edge
from tallymark.core.labels import label_key, natural_order
from tallymark.core.text import Message
from tallymark.data.parts.survey import Input
from tallymark.stats.distributions import chi_square_tail, two_sided
from tallymark.tasks.findings import Band, Drift, Moved

# The edges are round numbers that lie within the slack of the reference's deciles.
_BANDS, _SLACK = 10, 0.01
# Classes with fewer cases than this in the two samples together are taken as one.
_FEWEST_IN_A_CLASS = 20
# An empty band would make the index infinite, so it is given this much of a case.
_IN_AN_EMPTY_BAND = 0.5
# Without a threshold, these ends of the predictions are watched.
_TAILS = (0.01, 0.99)
# A group has moved if its share has changed by this factor, which chance would do only so often.
_MOVED, _CHANCE_OF_MOVED = 1.5, 0.005


def drift_between(reference: Input, present: Input, threshold: float | None) -> Drift | Message:
    """Or else why it cannot be told."""
    sides = reference, present
    sizes = [_effective_cases(side.summary.counts) for side in sides]
    if any(side.reading.rows_read is None for side in sides):
        return Message("reference.no_drift.no_size")
    if any(side.shape.has_sets for side in sides):
        return Message("sets.no_drift")
    roles = _roles_of_numbers(reference, present)
    if roles is None:
        if not all("predicted" in side.summary.counts.keys and not side.shape.is_regression for side in sides):
            return Message("reference.no_drift.unlike")
        labels, amounts = _by_class(reference, present, sizes)
        groups = [
            Moved("class", label, *shares) for label, shares in zip(labels, amounts.T.tolist(), strict=True) if label
        ]
        return _drift("classes", labels, amounts, sizes, groups)
    if any(side.parts is None and side.shape.is_regression for side in sides):
        return Message("reference.no_drift.only_sums")
    histograms = [_histogram(side, role) for side, role in zip(sides, roles, strict=True)]
    # A tally with bins knows only the band of each score, so no edge may fall inside one of its bands.
    binned = [each for side, each in zip(sides, histograms, strict=True) if side.parts is None]
    coarsest = min(binned, key=lambda each: len(each.values), default=None)
    edges = _held_by(coarsest, _edges(*histograms))
    amounts = np.array([each.in_bands(edges) for each in histograms])
    # A rare event is flagged far out in the top band, where the index cannot see it.
    outer = histograms[0].edges_near(_TAILS, _SLACK / 2) if threshold is None else [rounded_edge(threshold)]
    groups = [group for edge in _held_by(coarsest, outer) for group in _on_each_side(edge, histograms)]
    subject = "values" if all(side.shape.is_regression for side in sides) else "scores"
    return _drift(subject, list(band_names(edges)) if edges else [None], amounts, sizes, groups)


def _on_each_side(edge: float, histograms: Sequence[Histogram]) -> Iterator[Moved]:
    under, over = np.array([each.in_bands([edge]) / each.amounts.sum() for each in histograms]).T.tolist()
    yield from (Moved("under", edge, *under), Moved("from", edge, *over))


def _roles_of_numbers(reference: Input, present: Input) -> list[str] | None:
    """For each side, the key of the one number that the model gives. None unless both have one."""
    shapes = reference.shape, present.shape
    labels = [list(map(_class_key, shape.column_labels)) for shape in shapes]
    if len(labels[0]) == 2 and sorted(labels[0]) == sorted(labels[1]):
        return [f"score:{own.index(labels[1][0])}" for own in labels]
    if all(shape.has_score or shape.is_regression for shape in shapes):
        return [SCORE if shape.has_score else "predicted" for shape in shapes]
    return None


def _histogram(side: Input, role: str) -> Histogram:
    if side.parts is None:
        return _histogram_in(role, side.summary.counts)
    return side.parts.fold(partial(_histogram_in, role), Histogram.__add__)


def _histogram_in(role: str, batch: Batch) -> Histogram:
    return Histogram.of(batch.numbers(role), batch.mass)


def _edges(reference: Histogram, present: Histogram) -> list[float]:
    """If the reference has only one value, the deciles of both samples must do."""
    deciles = np.arange(1, _BANDS) / _BANDS
    return reference.edges_near(deciles, _SLACK) or (reference + present).edges_near(deciles, _SLACK)


def _held_by(binned: Histogram | None, edges: list[float]) -> list[float]:
    if binned is None:
        return edges
    return sorted(set(binned.values[(binned.values.searchsorted(edges, "right") - 1).clip(0)].tolist()))


def _class_key(label: str) -> str:
    return label_key(label).lower()


def _by_class(reference: Input, present: Input, sizes: list[float]) -> tuple[list[str | None], Floats]:
    names: dict[str, str] = {}
    shares = [Counter[str](), Counter[str]()]
    for side, own in zip((reference, present), shares, strict=True):
        counts = side.summary.counts
        column, mass = counts.coded("predicted"), counts.amount("mass")
        for label, amount in zip(column.spellings, np.bincount(column.codes, mass / mass.sum()), strict=False):
            own[names.setdefault(_class_key(label), label)] += amount
    labels = natural_order(names.values())
    amounts = np.array([[own[label] for label in labels] for own in shares], np.float64)
    is_common = np.array(sizes) @ amounts >= _FEWEST_IN_A_CLASS * (len(labels) > _BANDS)
    listed: list[str | None] = [label for label, is_listed in zip(labels, is_common, strict=True) if is_listed]
    return [*listed, None], np.column_stack([amounts[:, is_common], amounts[:, ~is_common].sum(axis=1)])


def _effective_cases(counts: Batch) -> float:
    """Kish's number."""
    mass, squares = float(counts.amount("mass").sum()), float(counts.amount("squares").sum())
    return mass / squares * mass if 0 < squares < math.inf else float(counts.amount("cases").sum())


def _drift(subject: str, names: list[str | None], amounts: Floats, sizes: list[float], groups: list[Moved]) -> Drift:
    """`amounts` has a row for the reference, and one for the present rows."""
    shares = amounts / amounts.sum(axis=1, keepdims=True)
    before, now = (np.where(own > 0, own, _IN_AN_EMPTY_BAND / size) for own, size in zip(shares, sizes, strict=True))
    found = zip(names, *shares.tolist(), ((now - before) * np.log(now / before)).tolist(), strict=True)
    bands = [band for band in map(Band._make, found) if band.reference or band.share]
    # With no shift, the index over this is chi-squared (Yurdakul and Naranjo, 2020).
    scale, freedom = 1 / sizes[0] + 1 / sizes[1], len(bands) - 1
    p_value = chi_square_tail(sum(band.term for band in bands) / scale, freedom) if freedom else 1.0
    return Drift(subject, bands, freedom * scale, p_value, _most_moved(groups, scale))


def _most_moved(groups: Sequence[Moved], scale: float) -> Moved | None:
    """None unless a share has changed both a great deal and beyond chance."""

    def errors(group: Moved) -> float:
        # The arcsine of its root gives a share the same variance however small it is.
        before, now = (math.asin(math.sqrt(min(share, 1))) for share in (group.reference, group.share))
        return 2 * abs(now - before) / math.sqrt(scale)

    far = [each for each in groups if max(each.reference, each.share) >= _MOVED * min(each.reference, each.share)]
    most = max(far, key=errors, default=None)
    return most if most and two_sided(errors(most)) * len(groups) < _CHANCE_OF_MOVED else None
