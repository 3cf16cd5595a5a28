"""Whether NA, None and the like are labels or gaps. They are labels where the user named them, or where the truth
and the model both have them. That decides which rows exist, so it is judged before any row is dropped."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import partial

from tallymark.core.kernels import Coded
from tallymark.core.kernels.sets import LabelSets
from tallymark.core.options import Options
from tallymark.core.text import Notice
from tallymark.data.reading import WordsSeen
from tallymark.data.tables.missing import MissingWords
from tallymark.data.whole import Whole


def words_seen(columns: Mapping[str, Coded], column_labels: Collection[str], missing: MissingWords) -> WordsSeen:
    """`columns` are those of text, by role. `column_labels` are the classes that have a column of probabilities."""
    lowered = {word.lower() for word in missing.doubtful}

    def among(texts: Iterable[str]) -> frozenset[str]:
        return frozenset(text.strip() for text in texts if text.strip().lower() in lowered)

    def in_column(role: str) -> frozenset[str]:
        if role in columns and isinstance(columns[role].spellings, LabelSets):
            return frozenset()
        # The spellings are at hand, while finding those that occur takes a count of the rows.
        return among(columns[role].present()) if role in columns and among(columns[role].spellings) else frozenset()

    return WordsSeen(in_column("truth"), in_column("predicted") | among(column_labels))


def word_labels(
    seen: WordsSeen, among: Iterable[str], column_labels: Collection[str], options: Options, whole: Whole
) -> set[str]:
    """The words that are labels, in lower case. `among` are those that may occur in the rows in hand."""
    named = {text.lower() for text in (*(options.labels or ()), options.positive or "", *column_labels)}
    return named | whole.which("words that are labels", seen, _shared, {word.lower() for word in among} - named)


def word_notices(seen: WordsSeen, missing: MissingWords, whole: Whole) -> list[Notice]:
    return whole.notices("words taken for labels", seen, partial(_notices, missing.doubtful))


def _shared(seen: WordsSeen) -> set[str]:
    return {text.lower() for text in seen.truth} & {text.lower() for text in seen.model}


def _notices(doubtful: frozenset[str], seen: WordsSeen) -> list[Notice]:
    words = [word for word in sorted((seen.truth | seen.model) & doubtful) if word.lower() in _shared(seen)]
    return [Notice.of("missing_word_as_label", words=words, option=",".join(words))] if words else []
