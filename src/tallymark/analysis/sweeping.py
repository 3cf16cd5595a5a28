"""The outcomes at every threshold, as a fold over ranges of scores. Of very many, only the telling ones are kept."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tallymark.analysis.thresholds import Goal, Sweep, reaching
from tallymark.catalogue.curves import at_every_score
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.kernels.parallel import BLOCK, on_all_cores
from tallymark.core.ranges import WHOLE, Range, Ranges, Values

# Up to this many rows, every threshold is kept.
MOST_ROWS_SWEPT_WHOLE = 200_000
# With more, a threshold is kept where the flagged share of the rows, or of the positives, passes a multiple of one
# over this. It is a multiple of ten, so the deciles stay exact.
_LEVELS = 25_000


class Swept(NamedTuple):
    # The thresholds, oriented, from the highest down.
    scores: Floats
    sweep: Sweep

    def take(self, kept: Mask) -> "Swept":
        """`kept` is for the scores. The sweep keeps its start, where nobody is flagged."""
        indices = np.append(0, np.flatnonzero(kept) + 1)
        return Swept(self.scores[kept], Sweep(self.sweep.tp[indices], self.sweep.fp[indices]))


def sweep_ranges(ranges: Ranges, goal: Goal, thresholds: list[float], keeps_all: bool) -> Swept:
    """It holds the best threshold for the goal, and gives exact outcomes at these `thresholds`, which are oriented."""
    by_range = ranges.fold(partial(_sweep_range, goal, thresholds, keeps_all))[WHOLE]
    scores, tp, fp = map(np.concatenate, zip(*(block for own in by_range[::-1] for block in own), strict=True))
    return Swept(scores, Sweep(np.append(0, tp), np.append(0, fp)))


def thinned(found: Swept, thresholds: list[float], also: int) -> Swept:
    """Without what was kept only for lying at the end of a block, so that it is the same however the data was cut.

    `also` is an index in the sweep that must stay, with the next, which tells how many of its digits are needed.
    """
    kept = _telling(found.scores, found.sweep, thresholds)
    kept[max(also - 1, 0) : also + 1] = True
    return found.take(kept)


def _sweep_range(
    goal: Goal, thresholds: list[float], keeps_all: bool, part: Range
) -> list[tuple[Floats, Floats, Floats]]:
    """Its blocks from the highest scores down, each as its scores and the TP and FP at them."""
    if part.group != WHOLE:
        return []
    sides = part.sides[:2]
    pivots = np.unique(np.concatenate([side.numbers[BLOCK::BLOCK] for side in sides]))
    cuts = [[0, *side.numbers.searchsorted(pivots).tolist(), len(side)] for side in sides]
    blocks = [
        [side.take(slice(*span)) for side, span in zip(sides, spans, strict=True)]
        for spans in zip(*map(pairwise, cuts), strict=True)
    ]
    blocks = [block for block in blocks[::-1] if any(block)]
    amounts = np.array([[side.total for side in block] for block in blocks])
    above = np.cumsum([part.above[:2], *amounts[:-1]], axis=0)

    def sweep_block(index: int) -> tuple[Floats, Floats, Floats]:
        scores, tp, fp = at_every_score(*map(Values.as_sorted_scores, blocks[index]))
        tp, fp = np.append(0, tp) + above[index, 0], np.append(0, fp) + above[index, 1]
        if keeps_all:
            return scores, tp[1:], fp[1:]
        sweep = Sweep(tp, fp, (part.totals[0], part.totals[1]))
        kept = _telling(scores, sweep, thresholds)
        contenders = goal.contenders(sweep)
        # The score after the best may be the first of the next block.
        kept[np.concatenate([[0], contenders - 1, contenders]).clip(0, len(scores) - 1)] = True
        return scores[kept], tp[1:][kept], fp[1:][kept]

    return on_all_cores(sweep_block, range(len(blocks)), sum(map(len, sides)))


def _telling(scores: Floats, sweep: Sweep, thresholds: list[float]) -> Mask:
    """The scores at which the sweep passes a level, those just before them, the last, and those at the thresholds."""
    passes = np.zeros(len(scores), bool)
    for amounts, total in ((sweep.tp + sweep.fp, sweep.total), (sweep.tp, sweep.positives)):
        # The sums of weights depend a little on their order, which must not decide a level that is just reached.
        levels = np.floor(amounts * (_LEVELS / total * (1 + 1e-12)))
        passes |= levels[1:] != levels[:-1]
    kept: Mask = passes | np.append(passes[1:], True)
    at_thresholds: Integers = reaching(scores, thresholds)
    kept[at_thresholds[at_thresholds > 0] - 1] = True
    return kept
