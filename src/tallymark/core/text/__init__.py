"""Messages and numbers in English and Russian."""

from tallymark.core.text.language import LANGUAGES, choose_language
from tallymark.core.text.message import Message, Notice, Wording, printable

__all__ = ["LANGUAGES", "Message", "Notice", "Wording", "choose_language", "printable"]
