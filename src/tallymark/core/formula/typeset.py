"""An expression in MathML, which browsers and notebooks typeset with no script."""

from html import escape

from tallymark.core.formula.tree import Aggregate, Brackets, Call, Expr, IfZero, Number, Operation, Term, Var
from tallymark.core.formula.write import write
from tallymark.core.text import Message

_SIGNS = {"+": "+", "-": "−", "*": "·"}


def typeset(expression: Expr, lang: str) -> str:
    """One MathML element."""
    match expression:
        case Operation("/", top, bottom):
            return f"<mfrac>{typeset(top, lang)}{typeset(bottom, lang)}</mfrac>"
        case Operation(sign, left, right):
            first = _fenced_if(sign == "*" and _is_sum(left), left, lang)
            second = _fenced_if(_is_negative(right, lang) or (sign != "+" and _is_sum(right)), right, lang)
            # A long sum is one row, and not a row within a row for each term.
            if _is_sum(left) and sign != "*":
                first = first.removeprefix("<mrow>").removesuffix("</mrow>")
            return f"<mrow>{first}<mo>{_SIGNS[sign]}</mo>{second}</mrow>"
        case Call(function, argument):
            return _call(function, argument, lang)
        case Brackets(inside):
            return _fenced(typeset(inside, lang))
        case Aggregate(how, term):
            name = Message(f"glossary.aggregate.{how}", term="").text(lang).removesuffix("()")
            return f"<mrow><mtext>{name}</mtext>{_fenced(typeset(term, lang))}</mrow>"
        case Number(value) if value.denominator > 1:
            fraction = f"<mfrac><mn>{abs(value.numerator)}</mn><mn>{value.denominator}</mn></mfrac>"
            return f"<mrow><mo>−</mo>{fraction}</mrow>" if value < 0 else fraction
    tag = "mtext" if isinstance(expression, Term | IfZero) else "mi" if isinstance(expression, Var) else "mn"
    return f"<{tag}>{escape(write(expression, lang))}</{tag}>"


def _call(function: str, argument: Expr, lang: str) -> str:
    inside = typeset(argument, lang)
    match function:
        case "sqrt":
            return f"<msqrt>{inside}</msqrt>"
        case "square":
            return f"<msup>{inside if write(argument, lang).isalnum() else _fenced(inside)}<mn>2</mn></msup>"
        case "abs":
            return _fenced(inside, "||")
        case "positive_part":
            return f"<mrow><mi>max</mi>{_fenced(f'<mn>0</mn><mo>;</mo>{inside}')}</mrow>"
        case "negative":
            return f"<mrow><mo>−</mo>{_fenced_if(_is_sum(argument), argument, lang)}</mrow>"
    return f"<mrow><mi>{function}</mi>{_fenced(inside)}</mrow>"


def _is_sum(expression: Expr) -> bool:
    return isinstance(expression, Operation) and expression.operator in "+-"


def _is_negative(expression: Expr, lang: str) -> bool:
    if isinstance(expression, Operation):
        return expression.operator != "/" and _is_negative(expression.left, lang)
    return write(expression, lang).startswith("−")


def _fenced_if(needed: bool, expression: Expr, lang: str) -> str:
    return _fenced(typeset(expression, lang)) if needed else typeset(expression, lang)


def _fenced(inside: str, fences: str = "()") -> str:
    # Some fonts would stretch them even for the hat of ŷ.
    opening = "<mo>" if "<mfrac>" in inside else '<mo stretchy="false">'
    return f"<mrow>{opening}{fences[0]}</mo>{inside}{opening}{fences[1]}</mo></mrow>"
