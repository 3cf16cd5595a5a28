"""Which cells hold no value."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tallymark.core.arrays import Floats, Mask
from tallymark.core.kernels import Coded
from tallymark.core.kernels.sets import LabelSets
from tallymark.core.labels import number_in
from tallymark.core.labels.spelling import whole_number

# What programs write for a gap, and nobody uses as a class.
_NEVER_LABELS = frozenset({"NaN", "nan", "NAN", "<NA>", "NaT", "#N/A", "#Н/Д"})
# What Excel, in English and Russian, and LibreOffice show for a formula that failed.
_ERROR_CELL = re.compile(
    r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|N/A|SPILL!|CALC!|ERROR!"
    r"|ДЕЛ/0!|ЗНАЧ!|ЗНАЧЕН!|ССЫЛКА!|ССЫЛ!|ИМЯ\?|ЧИСЛО!|ПУСТО!|Н/Д|ПЕРЕНОС!|ВЫЧИСЛ!)|(Err|Ошибка):[57][0-9]{2}"
)
# These may be a gap or a class (North America, no findings).
_MAYBE_LABELS = frozenset({"NA", "N/A", "n/a", "None", "null", "NULL", "Null"})
# So may these, in the truth; Weka writes the second. From a model they are an answer: that it cannot tell.
_MAYBE_TRUTHS = frozenset({"?", "1:?"})


def is_error_cell(text: str) -> bool:
    return _ERROR_CELL.fullmatch(text.strip()) is not None


class MissingWords:
    """The words that mean a missing value: those of `--missing`, or else the usual ones."""

    def __init__(self, given: Iterable[str] | None = None, answers_may_lack: bool = False) -> None:
        """With `answers_may_lack`, a gap among the predicted labels is a mistake, and no missing value."""
        self.answers_may_lack = answers_may_lack
        self.doubtful = _MAYBE_LABELS | _MAYBE_TRUTHS if given is None else frozenset()
        self._certain = _NEVER_LABELS if given is None else frozenset(given)
        self._error_cells = given is None
        self._whole_numbers = set(filter(None, map(whole_number, self._certain)))
        self.numbers = [number for word in self._certain if (number := number_in(word)) is not None]

    def may_be_missing(self, spelling: str) -> bool:
        word = spelling.strip()
        if not word or word in self._certain or word in self.doubtful or (self._error_cells and is_error_cell(word)):
            return True
        return bool(self._whole_numbers) and whole_number(word) in self._whole_numbers

    def without_gaps(self, rows_by_spelling: Mapping[str, int]) -> dict[str, int]:
        return {text: rows for text, rows in rows_by_spelling.items() if not self.may_be_missing(text)}

    def among_numbers(self, values: Floats) -> Mask | None:
        """The rows without a number; None, found quickly, if there are none."""
        if not self.numbers and not np.isnan(values.min()):
            return None
        with np.errstate(over="ignore"):
            gaps = np.isnan(values) | np.isin(values, np.array(self.numbers, values.dtype))
        return gaps if gaps.any() else None

    def among_labels(self, column: Coded, labels: set[str], role: str) -> Mask | None:
        """`labels` are the doubtful words, in lower case, that count as labels in this data."""
        if role == "predicted" and self.answers_may_lack:
            return None
        if isinstance(column.spellings, LabelSets) or self._surely_none_among(column.spellings):
            return None
        if role != "truth":
            labels = labels | _MAYBE_TRUTHS
        missing = [
            self.may_be_missing(text) and not (text.strip() in self.doubtful and text.strip().lower() in labels)
            for text in column.spellings
        ]
        if not any(missing) or not column.rows_by_code[missing].any():
            return None
        return np.array(missing)[column.codes]

    def _surely_none_among(self, spellings: Sequence[str]) -> bool:
        """A quick look at them all together, as clusters may have millions of names."""
        if self._whole_numbers or not (self._certain | self.doubtful | {""}).isdisjoint(map(str.strip, spellings)):
            return False
        # Every error cell has one of these two marks.
        together = "".join(spellings)
        return "#" not in together and ":" not in together
