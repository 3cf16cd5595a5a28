"""The report's part on calibration."""

from collections.abc import Iterator

from tallymark.catalogue.calibration import Calibration
from tallymark.core.text import Message
from tallymark.present.document import Block, Paragraph, Text, TextTable, number
from tallymark.tasks.classification.warnings import counts_in_words, roughly

_COLUMNS = ("band", "cases", "promised", "came_true", "expected", "observed")


def calibration_blocks(calibration: Calibration | None, everything: bool) -> Iterator[Block]:
    if calibration is None or not (everything or calibration.is_poor):
        return
    key, bands = "likeliest" if calibration.label is None else "of_class", calibration.telling_bands
    yield Paragraph(
        [
            Message(f"calibration.{key}", label=calibration.label),
            counts_in_words(calibration),
            Message("calibration.error", error=calibration.error),
            *([] if bands is calibration.bands else [Message("calibration.equal")]),
        ]
    )
    rows: list[list[Text]] = [
        [
            Message("calibration.band", low=_rounded(band.low), high=_rounded(band.high)),
            number(band.amount),
            number(band.mean_score, "percent"),
            number(band.share, "percent"),
            number(roughly(band.mean_score * band.amount)),
            number(band.share * band.amount),
        ]
        for band in bands
    ]
    yield TextTable(
        [Message(f"calibration.column.{name}") for name in _COLUMNS], rows, range(1, len(_COLUMNS)), wraps_headers=True
    )


def _rounded(edge: float) -> float:
    """An edge only says about where the band lies. Near 1, it is the distance from 1 that needs the digits."""
    return float(f"{edge:.3g}") if edge <= 0.5 else 1 - float(f"{1 - edge:.3g}")
