"""Which language to speak."""

import locale
import os

LANGUAGES = ("en", "ru")
_VARIABLES = ("TALLYMARK_LANG", "LC_ALL", "LC_MESSAGES", "LANG")


def choose_language(asked: str | None = None) -> str:
    """The language asked for, else TALLYMARK_LANG, else the locale; English for any that we do not speak."""
    name = asked or next(filter(None, map(os.environ.get, _VARIABLES)), None) or locale.setlocale(locale.LC_CTYPE)
    # "ru_RU.UTF-8" on Unix, "Russian_Russia.1251" on Windows.
    return "ru" if name.lower().startswith("ru") else "en"
