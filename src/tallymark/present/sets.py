"""What a report says of sets of labels: its opening, and the labels that are most often missed and added."""

from collections.abc import Iterator

import numpy as np

from tallymark.analysis import Multilabel
from tallymark.catalogue.definitions import EXACT_MATCH, MICRO_F1
from tallymark.core.text import Message
from tallymark.present.document import Block, Text, TextTable, number
from tallymark.present.sureness import range_of
from tallymark.tasks.multilabel.warnings import set_in_words

# The metrics of the short report, in its order.
USUAL_METRICS = (
    *("micro_f1", "micro_recall", "micro_precision", "macro_f1", "weighted_f1", "samples_f1"),
    *("exact_match", "hamming_loss", "macro_roc_auc", "mean_average_precision"),
)
_LISTED = 5


def _words(key: str, **details: object) -> Message:
    return Message(f"sets.{key}", **details)


def set_conclusion(result: Multilabel) -> Iterator[Message | None]:
    tp, fp, fn, _ = (float(amounts.sum()) for amounts in result.counts.outcomes)
    if not tp + fn:
        yield _words("lead.no_truth", called=fp)
    elif not tp + fp:
        yield _words("lead.no_answers", actual=fn)
    else:
        yield _words("lead.found", tp=tp, actual=tp + fn, recall=tp / (tp + fn), precision=tp / (tp + fp))
    f1, guess = (side.overall[MICRO_F1.name].number for side in (result.measured, result.baseline))
    if f1 is not None:
        yield _words("lead.f1", f1=f1, guess=guess or 0, answer=set_in_words(result.best_answer))
        yield range_of(result, MICRO_F1)
    yield _words("lead.exact", share=result.value(EXACT_MATCH).number)


def set_premises(result: Multilabel) -> Iterator[Message]:
    if result.threshold is not None:
        yield _words("threshold", threshold=result.threshold)


def commonest_mistakes(result: Multilabel, kind: str) -> list[int]:
    """The labels that are most often "missed" or "added", from the commonest."""
    amounts = result.counts.outcomes.fn if kind == "missed" else result.counts.outcomes.fp
    worst = np.flatnonzero(amounts)
    return list(worst[np.argsort(-amounts[worst], kind="stable")[:_LISTED]].tolist())


def mistake_lists(result: Multilabel) -> Iterator[Block]:
    tp, fp, fn, _ = result.counts.outcomes
    for kind, wrong in (("missed", fn), ("added", fp)):
        rows: list[list[Text]] = [
            [
                result.classes.names[index],
                number(wrong[index]),
                number(wrong[index] + tp[index]),
                number(wrong[index] / (wrong[index] + tp[index]), "percent"),
            ]
            for index in commonest_mistakes(result, kind)
        ]
        if rows:
            headers = [_words(f"{kind}.{name}") for name in ("label", "times", "of")]
            yield TextTable([*headers, _words("share")], rows, (1, 2, 3), wraps_headers=True)
