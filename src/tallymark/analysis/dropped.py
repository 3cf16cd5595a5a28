"""How much of the data was left out for gaps: in all, by segment and by class. The metrics say nothing of it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from tallymark.core.text import Message, Notice
from tallymark.data.reading import Gap, Gaps
from tallymark.tasks.results import Classification, Evaluation

Part = TypeVar("Part", bound=Hashable)
ANY_GAP = ("answer", "another", "other")
# Where models are compared, the rows that one of them skips are lost to all.
NO_ANSWER = ("answer", "another")
# A class has few rows, so by chance alone it may lose several times the share that the whole does.
TIMES_MORE_IN_A_CLASS = 4


class Dropped(NamedTuple):
    cases: int
    # Of the cases or of their weight, whichever is the larger.
    share: float


def dropped_shares(result: Evaluation, kinds: Collection[str]) -> dict[str | None, Dropped]:
    """Of the cases with these kinds of gap: under None for all the data, and under the name of each segment."""
    gaps = result.reading.gaps
    whole = _shares(gaps, kinds, lambda _: None, {None: _used(result)})
    parts = _shares(gaps, kinds, lambda gap: gap.segment, {each.values: _used(each.result) for each in result.segments})
    return {None: whole[None]} | {each.name: parts[each.values] for each in result.segments}


def dropped_by_class(result: Evaluation, kinds: Collection[str]) -> dict[int, float]:
    """For each true class's place, the share of its weight."""
    if not isinstance(result, Classification):
        return {}
    # Only the weight of each class is known, so its cases count for nothing.
    used: dict[int | None, tuple[float, float]] = {
        index: (np.inf, float(weight)) for index, weight in enumerate(result.support)
    }
    shares = _shares(result.reading.gaps, kinds, lambda gap: result.classes.find(gap.label), used)
    return {index: each.share for index, each in shares.items() if index is not None}


def _used(result: Evaluation) -> tuple[float, float]:
    return result.cases, float(result.support.sum()) if isinstance(result, Classification) else result.total


def _shares(
    gaps: Gaps, kinds: Collection[str], part_of: Callable[[Gap], Part], used: Mapping[Part, tuple[float, float]]
) -> dict[Part, Dropped]:
    """`used` are the cases and the weight that each part has left."""
    every, counted = (defaultdict[Part, np.ndarray](lambda: np.zeros(2)) for _ in range(2))
    for gap, cases in gaps.cases.items():
        every[part_of(gap)] += (cases, gaps.weights[gap])
        if gap.lacks in kinds:
            counted[part_of(gap)] += (cases, gaps.weights[gap])
    return {
        part: Dropped(int(counted[part][0]), float((counted[part] / np.maximum(every[part] + left, 1e-300)).max()))
        for part, left in used.items()
    }


def dropped_notice(result: Evaluation) -> Notice | None:
    if not result.reading.gaps:
        return None
    shares, unanswered = dropped_shares(result, ANY_GAP), dropped_shares(result, ["answer"])[None].cases
    whole = shares.pop(None)
    sentences = [Message("warnings.rows_dropped.whole", rows=whole.cases, share=whole.share)]
    if unanswered:
        sentences.append(Message("warnings.rows_dropped.unanswered", rows=unanswered))
    if len(shares) > 1 and shares[worst := max(shares, key=lambda name: shares[name].share)].share > whole.share:
        name = worst or Message("segments.blank")
        sentences.append(Message("warnings.rows_dropped.segment", segment=name, share=shares[worst].share))
    if isinstance(result, Classification):
        index, share = max(dropped_by_class(result, ANY_GAP).items(), key=lambda item: item[1])
        if share > TIMES_MORE_IN_A_CLASS * whole.share:
            sentences.append(Message("warnings.rows_dropped.of_class", label=result.classes.names[index], share=share))
        if unanswered and "predicted" in result.reading.columns and result.scores is None:
            advice = "add_the_rows" if "no_prediction" in result.reading.left_out else "count_as_wrong"
            sentences.append(Message(f"warnings.rows_dropped.{advice}"))
    first, *rest = sentences
    for sentence in rest:
        first = Message("warnings.rows_dropped.joined", first=first, second=sentence)
    return Notice("rows_dropped", first)
