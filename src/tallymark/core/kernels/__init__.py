"""Rows become tallies: immutable values that add, so that `tally(a) + tally(b)` is the tally of both parts."""

from tallymark.core.kernels.classification import ClassificationTally
from tallymark.core.kernels.coded import Coded
from tallymark.core.kernels.confusion import Confusion, Outcomes
from tallymark.core.kernels.counts import LabelCounts
from tallymark.core.kernels.moments import Moments
from tallymark.core.kernels.scores import ScoreTally, SortedScores

__all__ = [
    "ClassificationTally",
    "Coded",
    "Confusion",
    "LabelCounts",
    "Moments",
    "Outcomes",
    "ScoreTally",
    "SortedScores",
]
