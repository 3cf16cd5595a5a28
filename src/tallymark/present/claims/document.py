"""The verdicts as a document: each claim, the slips that fit a wrong one, and the right way."""

from collections.abc import Sequence
from decimal import Decimal

from tallymark.analysis import Evaluation
from tallymark.catalogue.kinds import Definition
from tallymark.core.formula import Expr, Number, Term, write
from tallymark.core.formula.equation import Equation, Figure
from tallymark.core.formula.exact import as_decimal
from tallymark.core.formula.tree import Numeral
from tallymark.core.text import Message, numbers
from tallymark.present.claims.stated import Stated
from tallymark.present.claims.verdicts import Fit, Verdict
from tallymark.present.document import Block, Heading, Paragraph, Text, TextTable
from tallymark.present.lessons.sections import name_of, work
from tallymark.present.lessons.sheet import Sheet


def verdict_blocks(result: Evaluation, verdicts: Sequence[Verdict], everything: bool, draws_moves: bool) -> list[Block]:
    sheet = Sheet(result, everything, draws_moves)
    wrong = [verdict for verdict in verdicts if not verdict.is_right]
    rows: list[list[Text]] = [
        [
            name_of(result, verdict.item),
            verdict.claim.number_text,
            _right_value(verdict, at_least=3),
            Message("claims.right" if verdict.is_right else "claims.wrong"),
        ]
        for verdict in verdicts
    ]
    sheet.add(
        TextTable([Message(f"claims.column.{name}") for name in ("metric", "yours", "ours", "verdict")], rows, (1, 2))
    )
    if len(verdicts) > 1:
        sheet.say(Message("claims.tally", right=len(verdicts) - len(wrong), claims=len(verdicts)), style="lead")
    sheet.say(Message("claims.own_digits"), style="note")
    for verdict in verdicts if everything else wrong:
        sheet.add(Heading(name_of(result, verdict.item), 2))
        if not verdict.is_right:
            _slips(sheet, verdict)
        sheet.add(Paragraph([Message("claims.right_way")], "lead"))
        assert isinstance(verdict.item.subject, Definition)
        work(sheet, verdict.item.subject, verdict.item.class_index)
    return sheet.blocks


def slip_message(verdict: Verdict, fit: Fit) -> Message:
    stated = verdict.stated
    assert stated
    longer = {"right": _Longer(verdict.right, stated)} if verdict.right else {}
    key = fit.details.get("wording", fit.code)
    message = Message(f"claims.slip.{key}", value=_Longer(fit.value, stated), **longer, **fit.details)
    return Message("claims.then_cut_off", slip=message) if fit.then_cut_off else message


def _slips(sheet: Sheet, verdict: Verdict) -> None:
    opening = Message("claims.not_yours", yours=verdict.claim.number_text, ours=_right_value(verdict))
    if verdict.right is None or verdict.stated is None or any(fit.code == "percent_sign" for fit in verdict.fits):
        opening = Message("claims.not_so", yours=verdict.claim.number_text, ours=_right_value(verdict, 3))
    key = "none_fits" if not verdict.fits else "one_fits" if len(verdict.fits) == 1 else "several_fit"
    sheet.add(Paragraph([opening, Message(f"claims.{key}")], attached=True))
    for number, fit in enumerate(verdict.fits, 1):
        message = slip_message(verdict, fit)
        sheet.say(Message("lessons.numbered", number=number, title=message) if len(verdict.fits) > 1 else message)
        if isinstance(worked := fit.details.get("work"), Equation):
            sheet.add(Equation([Term(Message("claims.with_rounding")), *worked.sides], verdict.claim.metric.shown_as))


def _right_value(verdict: Verdict, at_least: int = 0) -> Text:
    """In the claim's own form, and to its digits or `at_least` so many places."""
    stated, right = verdict.stated, verdict.right
    if right is None:
        return Message("claims.undefined") if verdict.step.measured.number is None else "∞"
    if stated is None or stated.places is None:
        return Figure(Number(right.value, right.exact, is_ratio=True))
    is_share = verdict.claim.metric.shown_as != "amount"
    return _Longer(right, stated, more=max(at_least - stated.places, 0) if is_share else 0)


class _Longer:
    """A number in a claim's form, with `more` digits than the claim has."""

    def __init__(self, number: Number, stated: Stated, more: int = 2) -> None:
        self._number, self._stated, self._more = number, stated, more

    def text(self, lang: str) -> str:
        number, stated = self._number, self._stated
        decimal: Decimal = as_decimal(number.value) if number.exact else numbers.trusted(as_decimal(number.value))
        places = (3 if stated.places is None else min(stated.places, 20)) + self._more
        # 0.96999 must not be shown as 0.9700 where its last digits are the point.
        while self._more and places < 20 and (short := numbers.to_places(decimal, places)) != decimal:
            if short != numbers.to_places(decimal, stated.places or 0):
                break
            places += 1
        rounded = numbers.to_places(decimal, places)
        digits = numbers.trimmed(rounded) if rounded == decimal and self._more else rounded
        printed: Expr = Numeral(digits.scaleb(2) if stated.percent else digits, stated.percent)
        return "≈" * (rounded != decimal) + write(printed, lang)
