"""Where a right number of a regression would mislead."""

from collections.abc import Iterator

from tallymark.catalogue.definitions import MAPE, WAPE
from tallymark.core.text import Notice
from tallymark.tasks.results import Regression


def warnings_for(result: Regression) -> Iterator[Notice]:
    mape, wape = (result.measured.overall[metric.name].number for metric in (MAPE, WAPE))
    if result.explains_nothing:
        yield Notice.of("below_baseline.values", mean=result.mean_truth)
    # WAPE is MAPE with each row weighted by its truth, so a wide gap between them comes from the small truths.
    if mape and wape and mape > max(2 * wape, 0.01) and result.smallest_size < result.mean_size / 10:
        yield Notice.of("mape_near_zero", mape=mape, wape=wape, smallest=result.smallest_size)
