"""Bands of a number, as --bands asks for them and as segments are named after them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from tallymark.core.errors import OptionError
from tallymark.core.labels import number_in

USUAL_BANDS, MOST_BANDS = 5, 20
# How many bands of about one size, or else their edges.
Cuts = int | tuple[float, ...]


def read_bands(given: Any) -> dict[str, Cuts] | None:
    """By the name of the column. An empty name stands for every column of segments that holds numbers."""
    if isinstance(given, Mapping):
        return {str(name): _cuts(cuts) for name, cuts in given.items()} or None
    if isinstance(given, str):
        given = [given]
    if isinstance(given, list | tuple) and all(isinstance(text, str) for text in given):
        return {name.strip(): _cuts(cuts) for name, _, cuts in (text.rpartition("=") for text in given)} or None
    return {"": _cuts(given)}


def _cuts(given: Any) -> Cuts:
    if isinstance(given, Iterable) and not isinstance(given, str):
        texts = list(map(str, given))
    elif re.fullmatch("[0-9]{1,9}", text := str(given).strip()):
        if not 2 <= int(text) <= MOST_BANDS:
            raise OptionError("bad_bands", value=text, limit=MOST_BANDS)
        return int(text)
    else:
        # Semicolons leave the comma free to be a decimal mark.
        texts = text.replace(",", ".").split(";") if ";" in text else text.split(",")
    edges = [number_in(text) for text in texts if text.strip()]
    numbers = [edge for edge in edges if edge is not None and abs(edge) < float("inf")]
    if not edges or len(numbers) < len(edges) or any(low >= high for low, high in pairwise(numbers)):
        raise OptionError("bad_bands", value=str(given), limit=MOST_BANDS)
    return tuple(numbers)


def band_names(edges: Sequence[float]) -> list[str]:
    """Such as <30, 30–<45 and ≥45. They are keys in JSON, so they are the same in every language."""
    texts = [f"{edge:.15g}" for edge in edges]
    return [f"<{texts[0]}", *(f"{low}–<{high}" for low, high in pairwise(texts)), f"≥{texts[-1]}"]
