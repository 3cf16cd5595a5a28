"""SQL that reads text as `NumberStyle.value` does."""

from tallymark.data.files.conversion import ODD_CELL
from tallymark.data.numbers.numerals import MINUS, NOT_OF_UNIT, UNIT, NumberStyle, numeral_pattern

_NAN = "'nan'::DOUBLE"


def quick_number(text: str, mark: str) -> str:
    """For a column whose first rows have plain numbers with this mark."""
    odd = f"CASE WHEN regexp_matches({text}, '[0-9]') THEN {ODD_CELL!r}::DOUBLE END"
    return f"coalesce({_plain(text, mark)}, {odd}, {_NAN})"


def styled_number(text: str, style: NumberStyle) -> str:
    if not style.example:
        return f"coalesce({_plain(text, '.')}, {_NAN})"
    bare = f"translate(regexp_replace({text}, {_quoted(UNIT)}, '', 'g'), '{MINUS}(', '--')"
    digits = f"replace(regexp_replace({bare}, '[^-+0-9eE{style.mark}]', '', 'g'), ',', '.')"
    exponent = f" || '{style.exponent}'" if style.exponent else ""
    fits = f"regexp_full_match({text}, {_quoted(numeral_pattern(style.mark, style.other_mark_groups))})"
    same_unit = f"({_unit(text)} IN ({', '.join(map(_quoted, style.units))}) OR NOT regexp_matches({text}, '[1-9]'))"
    typed = f"CASE WHEN {fits} AND {same_unit} THEN TRY_CAST({digits}{exponent} AS DOUBLE) END"
    if "" not in style.units:
        return f"coalesce({typed}, CASE WHEN NOT regexp_matches({text}, '[0-9]') THEN {_plain(text, '.')} END, {_NAN})"
    return f"coalesce({_plain(text, style.mark)}, {typed}, {_NAN})"


def kind_of_cell(text: str) -> str:
    """Equal for cells that are the same evidence of a style, so that one of them can stand for all."""
    fits = [f"regexp_full_match({text}, {_quoted(numeral_pattern(mark))})" for mark in ".,"]
    signs = [f"regexp_matches({text}, '{pattern}')" for pattern in ("[0-9][.]", "[0-9],", "[1-9]", "[(]")]
    return ", ".join([*fits, *signs, _unit(text), f"{_plain(text, '.')} IS NULL"])


def _plain(text: str, mark: str) -> str:
    """DuckDB's own cast would take 18_24 for 1824 and +-1 for -1. It stops at a no-break space, unless trimmed."""
    guard = f"NOT contains({text}, '_') AND NOT contains({text}, '+-')"
    if mark == ",":
        text, guard = f"replace({text}, ',', '.')", f"{guard} AND NOT contains({text}, '.')"
    return f"CASE WHEN {guard} THEN coalesce(TRY_CAST({text} AS DOUBLE), TRY_CAST(trim({text}) AS DOUBLE)) END"


def _unit(text: str) -> str:
    return f"regexp_replace(regexp_extract({text}, {_quoted(UNIT)}), '{NOT_OF_UNIT}', '', 'g')"


def _quoted(pattern: str) -> str:
    """Our own patterns only: users' text goes in parameters."""
    return "'" + pattern.replace("'", "''") + "'"
