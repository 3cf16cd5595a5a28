"""Let a function take an open file wherever it takes a path."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from tallymark.core.errors import errors_in
from tallymark.data.files.streams import Spooled, is_open_file, spooled

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_FILE_KEYWORDS = ("data", "matrix", "truth_file", "reference", "config")


def taking_open_files(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Each is read once, here, so that the function and all below it meet only names."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Result:
        # One workbook may hold both the predictions and the truth.
        names: dict[int, Spooled] = {}

        def named(given: Any) -> Any:
            if isinstance(given, list | tuple) and any(map(is_open_file, given)):
                return list(map(named, given))
            if is_open_file(given) and id(given) not in names:
                names[id(given)] = spooled(given, names.values())
            return names.get(id(given), given)

        with errors_in(keywords.get("lang")):
            arguments = tuple(map(named, arguments))
            keywords |= {key: named(keywords[key]) for key in _FILE_KEYWORDS if key in keywords}
        return function(*arguments, **keywords)

    return call
