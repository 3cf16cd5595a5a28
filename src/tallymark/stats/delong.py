"""DeLong's variance of the area under the ROC curve. With clusters it takes Obuchowski's form."""

import math
from collections.abc import Sequence

from tallymark.core.arrays import Floats, Mask
from tallymark.stats.sample import SampleSize, unbiased


def influences_by_side(influence: Floats, is_positive: Mask, size: SampleSize) -> list[Floats]:
    """The influences whose variances `delong_variance` takes."""
    of_positives = influence * is_positive
    sides = [of_positives, influence - of_positives]
    return [*sides, influence] if size.has_clusters else sides


def delong_variance(variances: Sequence[float], size: SampleSize, positive: int) -> float | None:
    """From the variances of the positives, of the negatives and, with clusters, of both. None if a side is one unit."""
    units = [float(size.units_with[positive]), float(size.units_without[positive])]
    if min(units) < 2:
        return None
    # This is 0 unless some cluster holds both classes.
    shared = variances[2] - variances[0] - variances[1] if size.has_clusters else 0
    return max(sum(map(unbiased, variances[:2], units)) + unbiased(shared, size.units), 0)


def area_freedom(size: SampleSize) -> float:
    """DeLong's interval is normal, but clusters are often few."""
    return size.units - 1 if size.has_clusters else math.inf
