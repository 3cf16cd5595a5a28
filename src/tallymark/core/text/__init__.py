"""Messages and numbers in English and Russian."""

from tallymark.core.text.language import LANGUAGES, choose_language
from tallymark.core.text.message import Choice, Message, Notice, Wording, plain_wording, printable

__all__ = ["LANGUAGES", "Choice", "Message", "Notice", "Wording", "choose_language", "plain_wording", "printable"]
