"""A gate's requirements and options in a TOML file."""

import os
import tomllib
from typing import Any

from tallymark.core.errors import FileError
from tallymark.core.keywords import Keywords
from tallymark.data.files import expanded

FORMAT_VERSION = 1
_OWN_KEYS = ("format_version", "require", "point", "max_missing", "model")
# A gate file is about the model, and says nothing of where the data lies or of how the verdict is shown.
_OPTION_KEYS = tuple(sorted(Keywords.__annotations__.keys() - {"truth_file", "lang", "all", "intervals", "scheduler"}))
_SWITCHES = ("point", "drop_missing", "no_header")
_LARGEST_FILE = 1 << 20


def read_gate_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Its keys as keywords of `gate`. Anything unknown is refused, lest a misspelt requirement be passed over."""
    name = os.fspath(path)
    try:
        with expanded(name).open(encoding="utf-8-sig") as file:
            text = file.read(_LARGEST_FILE + 1)
        if len(text) > _LARGEST_FILE:
            raise FileError("bad_gate_file", file=name, cause="> 1 MB")
        settings = {key.replace("-", "_"): value for key, value in tomllib.loads(text).items()}
    except OSError as error:
        raise FileError("bad_gate_file", file=name, cause=str(error.strerror)) from None
    except (UnicodeError, tomllib.TOMLDecodeError) as error:
        raise FileError("bad_gate_file", file=name, cause=str(error)) from None
    if (version := settings.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise FileError("gate_file_version", file=name, version=str(version), known=FORMAT_VERSION)
    for key, value in settings.items():
        if key not in _OWN_KEYS + _OPTION_KEYS:
            raise FileError("gate_file_key", file=name, key=key, keys=_OWN_KEYS + _OPTION_KEYS)
        if key in _SWITCHES and not isinstance(value, bool):
            raise FileError("gate_file_switch", file=name, key=key)
    return settings
