"""Where a right number of a regression would mislead."""

from collections.abc import Iterator

from tallymark.catalogue.definitions import MAPE, R2, WAPE
from tallymark.core.text import Notice
from tallymark.tasks.results import Regression

# Two values this close differ only by the order in which floats were added.
_ROUNDING = 1e-12


def warnings_for(result: Regression) -> Iterator[Notice]:
    r2, mape, wape = (result.measured.overall[metric.name].number for metric in (R2, MAPE, WAPE))
    if r2 is not None and r2 <= _ROUNDING:
        yield Notice.of("below_baseline.values", mean=result.mean_truth)
    # WAPE is MAPE with each row weighted by its truth, so a wide gap between them comes from the small truths.
    if mape and wape and mape > max(2 * wape, 0.01) and result.smallest_size < result.mean_size / 10:
        yield Notice.of("mape_near_zero", mape=mape, wape=wape, smallest=result.smallest_size)
