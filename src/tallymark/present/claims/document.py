"""The verdicts as a document: each claim, the slips that fit a wrong one, and the right way."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from tallymark.analysis import Evaluation
from tallymark.catalogue.kinds import Definition
from tallymark.core.formula import Expr, Number, write
from tallymark.core.formula.equation import Equation, Figure
from tallymark.core.formula.exact import as_decimal
from tallymark.core.formula.tree import Numeral
from tallymark.core.text import Message, numbers
from tallymark.present.claims.chains import FalseLink
from tallymark.present.claims.counts import Count, with_counts
from tallymark.present.claims.fits import Fit
from tallymark.present.claims.sides import PLACES_OF_ARITHMETIC, Side
from tallymark.present.claims.stated import Stated
from tallymark.present.claims.typed import Unchecked
from tallymark.present.claims.verdicts import Verdict, show_work
from tallymark.present.document import Block, Heading, Paragraph, Text, TextTable
from tallymark.present.lessons.sections import name_of
from tallymark.present.lessons.sheet import Sheet

# Longer arithmetic would push the table off the screen, so its value stands for it.
_LONGEST_IN_TABLE = 16
_USUAL_PLACES = 3


def verdict_blocks(
    result: Evaluation, outcomes: Sequence[Verdict | Unchecked], everything: bool, draws_moves: bool
) -> list[Block]:
    sheet = Sheet(with_counts(result), everything, draws_moves)
    verdicts = [each for each in outcomes if isinstance(each, Verdict)]
    unchecked = [each for each in outcomes if isinstance(each, Unchecked)]
    headers = [Message(f"claims.column.{name}") for name in ("metric", "yours", "ours", "verdict")]
    sheet.add(TextTable(headers, [_row(result, each) for each in outcomes], (1, 2)))
    if len(outcomes) > 1:
        tally = Message("claims.tally", right=sum(each.is_right for each in verdicts), claims=len(outcomes))
        rest = [Message("claims.some_unchecked", claims=len(unchecked))] if unchecked else []
        sheet.say(tally, *rest, style="lead")
    for each in unchecked:
        sheet.add(Paragraph([unchecked_message(each)], "warning"))
    if rules := _rules(verdicts):
        sheet.say(*rules, style="note")
    for verdict in verdicts:
        shows_work = everything or not verdict.is_right
        if shows_work or verdict.chain.false_links:
            sheet.add(Heading(name_of(result, verdict.item), 2))
        if verdict.is_right and verdict.chain.false_links:
            sheet.add(Paragraph([Message("claims.right_answer_only"), *link_messages(verdict)], attached=True))
        if not verdict.is_right:
            _slips(sheet, verdict)
        if shows_work:
            sheet.add(Paragraph([Message("claims.right_way")], "lead"))
            assert isinstance(verdict.item.subject, Definition)
            show_work(sheet, verdict.item.subject, verdict.item.class_index)
    return sheet.blocks


def unchecked_message(claim: Unchecked) -> Message:
    """It says which claim is meant, unless the error quotes it already."""
    why = claim.error.message
    return why if "claim" in why.details else Message("claims.why_unchecked", claim=claim.text, why=why)


def link_messages(verdict: Verdict) -> list[Message]:
    return [_link_message(link) for link in verdict.chain.false_links]


def slip_message(verdict: Verdict, fit: Fit) -> Message:
    stated, form = verdict.stated, _form(verdict)
    assert stated
    details = {name: _Formula(each) if isinstance(each, Expr) else each for name, each in fit.details.items()}
    details["value"] = _Longer(fit.value, form)
    if isinstance(work := fit.details.get("work"), Expr):
        details["work"] = _Worked(work, _Longer(fit.value, form if fit.then_cut_off else stated, 2 * fit.then_cut_off))
    if verdict.right:
        details["right"] = _Longer(verdict.right, form)
    message = Message(f"claims.slip.{details.get('wording', fit.code)}", **details)
    if fit.same_as:
        message = Message("claims.same_as", slip=message, other=fit.same_as)
    return Message("claims.then_cut_off", slip=message) if fit.then_cut_off else message


def _row(result: Evaluation, verdict: Verdict | Unchecked) -> list[Text]:
    if isinstance(verdict, Unchecked):
        return [Message("claims.as_typed", claim=verdict.text), "", "", Message("claims.unchecked")]
    answer = verdict.claim.answer
    is_long = answer.expressions and len(answer.text) > _LONGEST_IN_TABLE
    key = "wrong" if not verdict.is_right else "right_with_false_link" if verdict.chain.false_links else "right"
    return [
        name_of(result, verdict.item),
        _arithmetic_value(verdict) if is_long else answer.text,
        _right_value(verdict),
        Message(f"claims.{key}"),
    ]


def _rules(verdicts: Sequence[Verdict]) -> list[Message]:
    """Only those that some verdict rests on."""
    rules: dict[str, Message] = {}
    for verdict in verdicts:
        stated, claim = verdict.stated, verdict.claim
        if stated and stated.places is not None and not stated.is_bare(claim.metric):
            key = "arithmetic_digits" if claim.answer.expressions else "least_digits" if claim.digits else "own_digits"
            places = max(PLACES_OF_ARITHMETIC, claim.digits or 0)
            rules[key] = Message(f"claims.{key}", digits=claim.digits, places=places)
    skipped = [side.text for verdict in verdicts for side in verdict.chain.skipped]
    return [*rules.values(), *([Message("claims.skipped", formulas=skipped)] if skipped else [])]


def _slips(sheet: Sheet, verdict: Verdict) -> None:
    key = "none_fits" if not verdict.fits else "one_fits" if len(verdict.fits) == 1 else "several_fit"
    sheet.add(Paragraph([*_opening(verdict), *link_messages(verdict), Message(f"claims.{key}")], attached=True))
    for number, fit in enumerate(verdict.fits, 1):
        message = slip_message(verdict, fit)
        sheet.say(Message("lessons.numbered", number=number, title=message) if len(verdict.fits) > 1 else message)


def _opening(verdict: Verdict) -> list[Message]:
    stated, claim = verdict.stated, verdict.claim
    yours: Text = _arithmetic_value(verdict) if claim.answer.expressions else claim.answer.text
    if verdict.step.measured.number is None:
        return [Message("claims.has_no_value", yours=yours)]
    if claim.answer.expressions:
        return [Message("claims.your_arithmetic", yours=yours, ours=_right_value(verdict))]
    plainly = Message("claims.not_so", yours=yours, ours=_right_value(verdict))
    is_of_form = any(fit.code in ("percent_sign", "too_few_digits") for fit in verdict.fits)
    if is_of_form or not (verdict.right and stated and stated.places) or stated.is_bare(claim.metric):
        return [plainly]
    return [Message("claims.not_yours", yours=yours, ours=_Longer(verdict.right, stated, more=0))]


def _link_message(link: FalseLink) -> Message:
    def shown(side: Side, value: Number | None) -> Text:
        if value is None:
            return side.text if side.is_infinite else Message("claims.undefined")
        is_single_number = not side.expressions and side.readings[0].places is not None
        return side.text if is_single_number else _Longer(value, Stated(value.value, None))

    left, right = shown(link.left, link.left_value), shown(link.right, link.right_value)
    return Message("claims.false_link", link=f"{link.left.text} = {link.right.text}", left=left, right=right)


def _arithmetic_value(verdict: Verdict) -> Text:
    answer, stated = verdict.claim.answer, verdict.stated
    if stated is None:
        return Message("claims.undefined")
    if stated.places is None:
        return Figure(Number(stated.value, is_ratio=True))
    return _Longer(next(filter(stated.is_rounded, answer.unrounded)), stated, more=0)


def _form(verdict: Verdict) -> Stated:
    """The claim's number, with the places at which the true value can be told from it."""
    stated, claim = verdict.stated, verdict.claim
    assert stated
    if stated.is_bare(claim.metric):
        stated = stated.to_at_least(_USUAL_PLACES)
        while verdict.right and stated.is_rounded(verdict.right) and not verdict.is_right and stated.places != 20:
            stated = stated.to_at_least((stated.places or 0) + 1)
    return stated.to_at_least(claim.digits)


def _right_value(verdict: Verdict) -> Text:
    """In the claim's own form, and to its digits or the usual places of a share."""
    stated, right = verdict.stated, verdict.right
    if right is None:
        return Message("claims.undefined") if verdict.step.measured.number is None else "∞"
    if stated is None or stated.places is None or isinstance(verdict.claim.metric, Count):
        return Figure(Number(right.value, right.exact, is_ratio=not isinstance(verdict.claim.metric, Count)))
    form = _form(verdict)
    is_share = verdict.claim.metric.shown_as != "amount"
    return _Longer(right, form, more=max(_USUAL_PLACES - (form.places or 0), 0) if is_share else 0)


@dataclass(frozen=True)
class _Formula:
    expression: Expr

    def text(self, lang: str) -> str:
        return write(self.expression, lang)


@dataclass(frozen=True)
class _Worked:
    """One line of a person's work: the numbers put into a formula, and what comes of them."""

    work: Expr
    value: "_Longer"

    def text(self, lang: str) -> str:
        work, value = write(Equation([self.work]).substituted, lang), self.value.text(lang)
        return f"{work} ≈ {value[1:]}" if value.startswith("≈") else f"{work} = {value}"


class _Longer:
    """A number in a claim's form, with `more` digits than the claim has."""

    def __init__(self, number: Number, stated: Stated, more: int = 2) -> None:
        self._number, self._stated, self._more = number, stated, more

    def text(self, lang: str) -> str:
        number, stated = self._number, self._stated
        decimal: Decimal = as_decimal(number.value) if number.exact else numbers.trusted(as_decimal(number.value))
        places = (_USUAL_PLACES if stated.places is None else min(stated.places, 20)) + self._more
        # 0.96999 must not be shown as 0.9700 where its last digits are the point.
        while self._more and places < 20 and (short := numbers.to_places(decimal, places)) != decimal:
            if short != numbers.to_places(decimal, stated.places or 0):
                break
            places += 1
        rounded = numbers.to_places(decimal, places)
        digits = numbers.trimmed(rounded) if rounded == decimal and self._more else rounded
        printed: Expr = Numeral(digits.scaleb(2) if stated.percent else digits, stated.percent)
        return "≈" * (rounded != decimal) + write(printed, lang)
