"""Rows become tallies: immutable values that add, so that `tally(a) + tally(b)` is the tally of both parts."""

from tallymark.tallies.classification import ClassificationTally
from tallymark.tallies.coded import Coded
from tallymark.tallies.confusion import Confusion, Outcomes
from tallymark.tallies.counts import LabelCounts
from tallymark.tallies.moments import Moments
from tallymark.tallies.scores import ScoreTally, SortedScores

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
