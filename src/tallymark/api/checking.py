"""The verdicts on the user's own numbers, as Python programs see them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from tallymark.analysis import Evaluation, Labelled
from tallymark.api.explanation import exact_text
from tallymark.api.readable import Readable
from tallymark.catalogue.results import Value
from tallymark.data.files import Identity
from tallymark.output.tidy import Json, Tables, listed
from tallymark.present.claims.document import link_messages, slip_message, unchecked_message, verdict_blocks
from tallymark.present.claims.typed import TypedClaim, Unchecked
from tallymark.present.claims.verdicts import Verdict, judge_all
from tallymark.present.frame import framed
from tallymark.present.lessons.sections import lesson_notices


@dataclass(frozen=True, kw_only=True)
class Slip:
    """A mistake that would give the claimed number. `cause` does not depend on the language."""

    cause: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A claim as typed, and the verdict on it. `value` and `exact` are the true ones.

    An unchecked claim has only `error`, which does not depend on the language, and `message`.
    """

    claim: str
    metric: str | None = None
    label: str | None = None
    verdict: Literal["right", "wrong", "unchecked"]
    value: float | None = None
    exact: str | None = None
    reason: str | None = None
    cause: str | None = None
    slips: list[Slip] = field(default_factory=list)
    false_links: list[str] = field(default_factory=list)
    error: str | None = None
    message: str | None = None


class Check(Readable):
    """Made by `check`. Print it to read it. It is true if every claim was checked and is right."""

    def __init__(
        self,
        result: Evaluation,
        claims: Sequence[TypedClaim | Unchecked],
        lang: str,
        inputs: set[Identity],
        everything: bool,
        moves: bool,
    ) -> None:
        self._verdicts = judge_all(result, claims)
        self._labels = result.classes.names if isinstance(result, Labelled) else ()
        blocks = verdict_blocks(result, self._verdicts, everything, moves)
        super().__init__(result, framed(result, "check", blocks, lesson_notices(result), everything), lang, inputs)

    @property
    def claims(self) -> list[Claim]:
        return [self._claim(verdict, self._lang) for verdict in self._verdicts]

    def __bool__(self) -> bool:
        return all(isinstance(verdict, Verdict) and verdict.is_right for verdict in self._verdicts)

    def _findings(self, lang: str) -> dict[str, Any]:
        claims = (self._claim(verdict, lang) for verdict in self._verdicts)
        return {"claims": [asdict(claim) | {"value": Value(claim.value).finite} for claim in claims]}

    def _tables(self, document: Json) -> Tables:
        return {"claims": listed(document, "claims")}

    def _scalars(self, document: Json, everything: bool) -> Json:
        verdicts = [claim["verdict"] for claim in document["claims"]]
        return {verdict: verdicts.count(verdict) for verdict in ("right", "wrong", "unchecked")}

    def _claim(self, verdict: Verdict | Unchecked, lang: str) -> Claim:
        if isinstance(verdict, Unchecked):
            message = unchecked_message(verdict).text(lang)
            return Claim(claim=verdict.text, verdict="unchecked", error=verdict.error.code, message=message)
        measured, index = verdict.step.measured, verdict.item.class_index
        slips = [Slip(cause=fit.code, message=slip_message(verdict, fit).text(lang)) for fit in verdict.fits]
        return Claim(
            claim=verdict.claim.text,
            metric=verdict.claim.metric.name,
            label=None if index is None else self._labels[index],
            verdict="right" if verdict.is_right else "wrong",
            value=measured.number,
            exact=exact_text(verdict.right),
            reason=measured.reason.text(lang) if measured.reason else None,
            cause=None if verdict.is_right else slips[0].cause if slips else "unknown",
            slips=slips,
            false_links=[message.text(lang) for message in link_messages(verdict)],
        )
