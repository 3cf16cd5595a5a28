"""Messages and numbers in English and Russian."""

from tallymark.text.language import LANGUAGES, choose_language
from tallymark.text.message import Message, Notice, printable

__all__ = ["LANGUAGES", "Message", "Notice", "choose_language", "printable"]
