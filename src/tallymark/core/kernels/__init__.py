"""The counting, sorting and summing that takes the time. It works in blocks that stay in the cache, on all cores."""

from tallymark.core.kernels.coded import Coded
from tallymark.core.kernels.confusion import Confusion, Outcomes
from tallymark.core.kernels.moments import Moments
from tallymark.core.kernels.scores import SortedScores

__all__ = ["Coded", "Confusion", "Moments", "Outcomes", "SortedScores"]
