"""A metric's title inside a sentence."""

import re
from dataclasses import dataclass

from tallymark.core.text.message import Message

# A capitalised word that is no person's name, and no abbreviation.
_COMMON_WORD = re.compile(r"\b(?!Brier|Cohen|Gini|Jaccard|Matthews|Youden)[A-Z][a-z]+\b")


@dataclass(frozen=True)
class InSentence:
    """A metric's title without its capital. Russian sentences put the title in quotation marks, and so keep it."""

    title: Message

    def text(self, lang: str) -> str:
        words = self.title.text(lang)
        return _COMMON_WORD.sub(lambda word: word[0].lower(), words) if lang == "en" else words
