"""Where a right number about sets of labels would mislead."""

from collections.abc import Iterator

import numpy as np

from tallymark.catalogue.definitions import HAMMING_LOSS, MICRO_F1
from tallymark.catalogue.measures.set_counts import MIX
from tallymark.core.options import Options
from tallymark.core.text import Message, Notice
from tallymark.data.tables.joined_labels import about_joined_labels
from tallymark.tasks.averages import about_averages
from tallymark.tasks.results import Multilabel

_ROUNDING = 1e-12
# A label with fewer true cases than this has values that are mostly chance.
_FEW_CASES = 10


def set_in_words(labels: tuple[str, ...]) -> Message:
    return Message("sets.some_labels", labels=labels) if labels else Message("sets.no_labels")


def warnings_for(result: Multilabel, options: Options) -> Iterator[Notice]:
    yield from result.classes.notices
    if options.separator is None:
        yield from about_joined_labels(result.classes.names)
    names, (tp, fp, fn, _) = result.classes.names, result.label_counts.outcomes
    f1, guess = (side.overall[MICRO_F1.name].number or 0 for side in (result.measured, result.baseline))
    if f1 <= guess + _ROUNDING:
        yield Notice.of("below_baseline.sets", f1=f1, guess=guess, answer=set_in_words(result.best_answer))
    elif fp.sum() >= tp.sum():
        # Giving no label at all would make only the misses, which are TP + FN.
        loss, of_none = result.value(HAMMING_LOSS).number, result.support.sum() / result.total / len(names)
        yield Notice.of("hamming_favours_silence", loss=loss, guess=of_none)
    if options.labels is None and len(strays := np.flatnonzero((fp > 0) & (result.support == 0))):
        worst = strays[np.argsort(-fp[strays], kind="stable")].tolist()
        yield Notice.of("label_not_in_truth.in_sets", count=len(worst), labels=[names[index] for index in worst])
    if len(never := np.flatnonzero((tp + fp == 0) & (fn > 0))):
        commonest = never[np.argsort(-fn[never], kind="stable")].tolist()
        yield Notice.of("class_never_predicted.in_sets", count=len(never), labels=[names[index] for index in commonest])
    if len(unused := np.flatnonzero(tp + fp + fn == 0)):
        yield Notice.of("labels_not_averaged", labels=[names[index] for index in unused.tolist()])
    cases = result.size.class_cases
    if 2 * (rare := np.count_nonzero((cases > 0) & (cases < _FEW_CASES))) > np.count_nonzero(cases) > _FEW_CASES:
        yield Notice.of("many_rare_labels", rare=int(rare), labels=int(np.count_nonzero(cases)), few=_FEW_CASES)
    found, added, missed = (result.mixes.codes(name) for name in MIX)
    lacks_truth, lacks_answer = found + missed == 0, found + added == 0
    if lacks_truth.any() and not lacks_answer.any():
        yield Notice.of("truth_may_be_unknown", cases=result.mixes.amount("cases")[lacks_truth].sum())
    is_empty = lacks_truth & lacks_answer
    if is_empty.any():
        key = "skip" if result.skip_undefined else "zero"
        yield Notice.of(f"rows_without_labels.{key}", cases=result.mixes.amount("cases")[is_empty].sum())
    yield from about_averages(result)
