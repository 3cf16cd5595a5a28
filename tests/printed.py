"""Reads the equations of a printed explanation, as a reader with a calculator would. Shares no code with tallymark."""

import re
from decimal import Decimal, localcontext
from itertools import pairwise

NUMERAL = r"\d+(?:\.\d+)?(?:e[-+]\d+)?"
DECIMAL = re.compile(rf"−?{NUMERAL}%?")
NOISE = Decimal("1e-60")
UNDEFINED = "undefined"


def equations(markdown):
    """Each chain in a code block or a table's cell, on one line."""
    found = []
    for block in re.findall(r"(?ms)^```text\n(.*?)\n```$", markdown):
        if "↑" not in block:
            found += [" ".join(chain.split()) for chain in re.split(r"\n(?=  \S)", block)]
    cells = [cell for line in markdown.splitlines() if line.startswith("| ") for cell in line[2:-2].split(" | ")]
    return found + [cell for cell in cells if re.search(" [=≈] ", cell)]


def sides(chain):
    """Pairs of the sign before a side and the side. A sign within brackets belongs to a formula with cases."""
    links, depth = [["", ""]], 0
    for piece in re.split(r"( [=≈] |[()])", chain):
        depth += (piece == "(") - (piece == ")")
        if depth == 0 and piece in (" = ", " ≈ "):
            links.append([piece.strip(), ""])
        else:
            links[-1][1] += piece
    return links


def calculate(side, names):
    """None if the side has a name with no value yet."""
    for name in sorted(names, key=len, reverse=True):
        side = re.sub(rf"(?<![^\W²]){re.escape(name)}(?![^\W²])", f"({names[name]:f})", side)
    if re.search(r"[^\W\d²]", re.sub(r"ln|(?<=\d)e(?=[-+])", "", side)):
        return None
    code = re.sub(NUMERAL, lambda found: f"D('{found[0]}')", side.replace("²", "^"))
    code = re.sub(r"\|([^|]*)\|", r"abs(\1)", code)
    for sign, python in {"−": "-", "·": "*", "^": "**2", "√": "root", "%": "/100", "∞": "D('inf')"}.items():
        code = code.replace(sign, python)
    try:
        value = eval(code, {"D": Decimal, "root": Decimal.sqrt, "ln": Decimal.ln})
    except ArithmeticError:
        return UNDEFINED
    return value


def check(chain, names):
    """Asserts that the chain is true, gives its name a value in `names`, and returns how many links were tested."""
    links = sides(chain)
    with localcontext(prec=120):
        numbers = [(sign, side, calculate(side, {})) for sign, side in links]
        numbers = [(sign, side, value) for sign, side, value in numbers if value is not None]
        values = [value for *_, value in numbers]
        if UNDEFINED in values:
            assert set(values) == {UNDEFINED}, chain
        elif values and values[-1].is_infinite():
            assert set(values) == {values[-1]}, chain
        else:
            _check_numbers(chain, numbers)
        in_symbols = [calculate(side, names) for _, side in links[bool(values) :] if calculate(side, {}) is None]
        in_symbols = [value for value in in_symbols if value is not None]
        is_exact = bool(numbers) and numbers[0][0] in ("", "=")
        compared = in_symbols + values[:is_exact]
        for value in compared[1:]:
            assert _same(value, compared[0]), chain
        if values and calculate(links[0][1], {}) is None:
            names.pop(links[0][1], None)
            if is_exact and values[0] != UNDEFINED and values[0].is_finite():
                names[links[0][1]] = values[0]
    return max(len(values) - 1, 0) + max(len(compared) - 1, 0)


def _check_numbers(chain, numbers):
    for (_, _, before), (sign, _, after) in pairwise(numbers):
        assert sign == "≈" or _same(before, after), chain
    if any(sign == "≈" for sign, *_ in numbers[1:]):
        _, last, value = next(link for link in reversed(numbers) if not link[1].endswith("%"))
        half = Decimal(0)
        if DECIMAL.fullmatch(last):
            half = Decimal(5).scaleb(Decimal(last.lstrip("−")).as_tuple().exponent - 1)
        # A chain that ends in an exact value is held to the digits that a rounded one would have had.
        if numbers[-1][0] == "=" or not half or len(last) < 5:
            half = max(min(half, Decimal("0.0005")), abs(value) / 2000)
        assert all(abs(other - value) <= half * Decimal("1.00000001") for *_, other in numbers), chain


def _same(first, second):
    if UNDEFINED in (first, second):
        return first == second
    return first == second or abs(first - second) <= NOISE * max(abs(first), 1)


def check_all(explanation, lang):
    """Returns how many links were tested."""
    names, tested = {}, 0
    for chain in equations(explanation.to_markdown(lang=lang)):
        if lang == "ru":
            assert not re.search(r"\d\.\d", chain), chain
            chain = re.sub(r"(?<=\d),(?=\d)", ".", chain)
        if re.match(r'[^=≈]*["«]', chain):
            # The line of one class among many has counts of its own.
            tested += check(chain, {})
        else:
            tested += check(chain, names)
    return tested
