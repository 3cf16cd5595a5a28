"""The labels in a cell that holds several: a list as any program writes it, or text with a separator."""

import ast
import json
import re
from contextlib import suppress

from tallymark.core.labels.spelling import number_in

# What Python and NumPy write around a list, and around each of its items.
_AROUND_LIST = re.compile(r"(?s)(?:array|tensor|frozenset|set)\((.*?)(?:,\s*dtype=[^)]*)?\)")
_AROUND_ITEM = re.compile(r"""np\.\w+\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^()]*)\)""")
_ITEM = re.compile(r"""(?s)[\s,]*(?:('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?=[\s,]|$)|([^,]+))""")
# Numbers stay as they are spelled.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str)
_BRACKETS = {"[": "]", "(": ")", "{": "}"}
_NO_ITEM = ("NULL", "null", "None", "nan", "NaN")


def labels_in(cell: str, separator: str | None) -> list[str] | None:
    """None for what is no flat list of labels: a record, a list of lists, or one that NumPy has cut short.

    Without a separator, a cell that is no list is one label.
    """
    text = cell.strip()
    if text[:1] == "[" and '"' in text:
        with suppress(ValueError, RecursionError):
            return _of_json(_JSON.decode(text))
    if found := _AROUND_LIST.fullmatch(text):
        text = found[1].strip() or "[]"
    # With a separator, "(a)|(b)" is two labels in brackets.
    is_split = separator not in (None, ",", " ") and str(separator) in text
    if len(text) > 1 and _BRACKETS.get(text[0]) == text[-1] and not is_split:
        return _of_brackets(text[1:-1])
    parts = [text] if separator is None else text.split(separator)
    return [label for part in parts if (label := part.strip())]


def _of_json(items: list[object]) -> list[str] | None:
    if any(isinstance(item, list | dict) for item in items):
        return None
    return [label for item in items if item is not None and (label := str(item).strip())]


def _of_brackets(inside: str) -> list[str] | None:
    """Python quotes its text, NumPy also leaves out the commas, and databases quote only where they must."""
    labels = []
    for quoted, bare in _ITEM.findall(_AROUND_ITEM.sub(r"\1", inside) if "np." in inside else inside):
        if quoted:
            labels.append(_unquoted(quoted))
        elif bare.startswith(("[", "{", "'", '"', ":")) or "..." in bare.split():
            return None
        elif "," not in inside and None not in map(number_in, bare.split()):
            labels += bare.split()
        elif bare.strip() not in _NO_ITEM:
            labels.append(bare)
    return [label for each in labels if (label := each.strip())]


def _unquoted(text: str) -> str:
    if "\\" not in text:
        return text[1:-1]
    with suppress(ValueError, SyntaxError):
        return str(ast.literal_eval(text))
    return re.sub(r"\\(.)", r"\1", text[1:-1])
