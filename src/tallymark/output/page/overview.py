"""The sentences that open the page: how good the model is, how sure that is, what to watch, and the cut-off."""

from collections.abc import Iterator, Sequence

import numpy as np

from tallymark.analysis import Evaluation, Regression
from tallymark.catalogue.definitions import BIAS, MAX_ERROR, RECALL
from tallymark.core.text import Message, Notice
from tallymark.present.conclusion import better_threshold, is_about_rare, rare_class_of, sureness, worth
from tallymark.present.document import Paragraph
from tallymark.present.summary import shown_notices

# These are told with the interval, with the averages and with the slider.
_NOT_TO_OPEN_WITH = ("small_sample", "undefined_in_average", "no_threshold")
_NOT_SCORED = ("missing", "no_truth", "no_prediction")


def overview(result: Evaluation, has_slider: bool) -> Iterator[Paragraph]:
    """The sentences, and then any further warnings."""
    notices = [each for each in shown_notices(result, False) if not (has_slider and each.code == "no_threshold")]
    # Where the page opens with a rare class, accuracy is beside the point, and the mistakes have been counted already.
    passed_over = (*_NOT_TO_OPEN_WITH, "below_baseline") if is_about_rare(result) else _NOT_TO_OPEN_WITH
    told = next((each for each in notices if each.code not in passed_over), None)
    watch = told.message if told else None if rare_class_of(result) is not None else _weak_point(result)
    for sentences in (worth(result), [sureness(result)], [watch], [better_threshold(result)]):
        if said := list(filter(None, sentences)):
            yield Paragraph(said)
    yield from cautions(result, [each for each in notices if each is not told])


def cautions(result: Evaluation, notices: Sequence[Notice]) -> Iterator[Paragraph]:
    if dropped := sum(result.reading.left_out.get(reason, 0) for reason in _NOT_SCORED):
        yield Paragraph([Message("page.dropped", dropped=dropped, rows=result.reading.rows_read)], "warning")
    yield from (Paragraph([notice.message], "warning") for notice in notices)


def _weak_point(result: Evaluation) -> Message | None:
    if isinstance(result, Regression):
        worst, bias = (result.measured.overall[metric.name].number for metric in (MAX_ERROR, BIAS))
        if not worst or bias is None:
            return None
        return Message(
            f"page.watch.{'high' if bias > 0 else 'low' if bias < 0 else 'even'}", worst=worst, bias=abs(bias)
        )
    if result.confusion is None:
        return Message("page.watch.no_threshold")
    tp, fp, fn, _ = result.confusion.outcomes
    if not fn.any():
        return Message("page.watch.flawless")
    index = result.classes.positive
    if index is None:
        index = int(np.nanargmin(result.measured.by_class[RECALL.name].numbers))
    counts = {
        "missed": fn[index],
        "actual": tp[index] + fn[index],
        "alarms": fp[index],
        "called": tp[index] + fp[index],
    }
    key = "weakest" if result.classes.positive is None else "positive"
    return Message(f"page.watch.{key}", label=result.classes.names[index], **counts)
