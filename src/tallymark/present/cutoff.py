"""The chosen threshold, as a document and as JSON."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from tallymark.analysis.cutoff import Choice, CutoffResult, cost_measure
from tallymark.analysis.expected_loss import ByExpectedLoss
from tallymark.analysis.held_out import FOLDS
from tallymark.analysis.thresholds import Measure
from tallymark.catalogue.cost import Cost, cost_of
from tallymark.catalogue.definitions import PRECISION, RECALL, ROC_AUC
from tallymark.catalogue.results import Value
from tallymark.core.text import Message, Wording
from tallymark.present.classes import matrix_blocks, shown_value
from tallymark.present.document import Block, Heading, Paragraph, Text, TextTable, number
from tallymark.present.periods import period_blocks, span_of, time_conclusion
from tallymark.present.segments import segment_blocks
from tallymark.present.units import metric_title, quantity


def cutoff_blocks(found: CutoffResult, everything: bool) -> Iterator[Block]:
    blocks = list(choice_blocks(found))
    start = next(index for index, block in enumerate(blocks) if isinstance(block, TextTable))
    lead, worth = blocks[:start], blocks[start:]
    yield from (*lead, *matrix_blocks(found.result, everything), *worth, *segment_blocks(found.result, everything))
    yield from period_blocks(found.result, everything)
    yield from decile_blocks(found)


def choice_blocks(found: CutoffResult) -> Iterator[Block]:
    result, measures = found.result, _measures(found)
    key = "chosen_nobody" if found.threshold is None else result.worded_by_score("chosen")
    chosen = Message(f"cutoff.{key}", threshold=found.short_threshold, label=result.positive_label)
    yield Paragraph([chosen, *_goal(found), *_expected(found), *time_conclusion(result), *_if_shifted(found)], "lead")
    if sentences := list(_about_expected_loss(found)):
        yield Paragraph(sentences)

    def row(name: str, threshold: Text, outcomes: Sequence[float]) -> list[Text]:
        values = (shown_value(measure.metric, _value(measure, outcomes)) for measure in measures)
        flagged: Text = number(outcomes[0] + outcomes[1])
        if name == "held_out" and not result.reading.weighted:
            flagged = Message("cutoff.about", amount=round(outcomes[0] + outcomes[1]))
        return [Message(f"cutoff.choice.{name}"), threshold, flagged, *values]

    rows = [row(*_cells_of(choice)) for choice in found.choices]
    if found.held_out and not found.forward:
        rows.insert(1, row("held_out", "", found.held_out))
    by_loss = [row("by_loss", "", found.by_loss.outcomes)] if isinstance(found.by_loss, ByExpectedLoss) else []
    rows[2:2] = [] if found.forward else by_loss
    headers: list[Text] = [
        "",
        Message("lessons.column.threshold"),
        Message("cutoff.flagged_weight" if result.reading.weighted else "cutoff.flagged"),
        *(_title(found, measure) for measure in measures),
    ]
    yield TextTable(
        headers,
        rows,
        range(1, len(headers)),
        [(0, column) for column in range(len(headers)) if rows[0][column]],
        wraps_headers=True,
    )
    sentences = [Message("cutoff.held_out", folds=FOLDS) if found.held_out else Message("cutoff.too_few_to_hold_out")]
    if forward := found.forward:
        sides = {"earlier": span_of(forward.earlier), "latest": span_of(forward.latest)}
        yield Paragraph([Message("cutoff.forward.how", **sides)])
        tried = [row(*_cells_of(choice)) for choice in forward.choices] + by_loss
        yield TextTable(headers, tried, range(1, len(headers)), wraps_headers=True)
        sentences = [Message("cutoff.forward.best_lately")]
    if found.about_as_good:
        low, high = found.about_as_good.short_ends
        key = "none_as_good" if low == high else result.worded("as_good_up" if high is None else "as_good")
        sentences.append(Message(f"cutoff.{key}", low=low, high=high))
    # That range allows for chance alone, and not for a model that changes with time.
    has_declined = bool(result.timeline and result.timeline.declines)
    if found.may_be_best and found.may_be_best != found.about_as_good and not has_declined:
        low, high = found.may_be_best.short_ends
        key = result.worded("may_be_best_up" if high is None else "may_be_best")
        sentences.append(Message(f"cutoff.{key}", low=low, high=high))
    yield Paragraph(sentences)


def _if_shifted(found: CutoffResult) -> Iterator[Message]:
    """A model that ranks as well as before, and does worse at its threshold, needs only another threshold."""
    timeline, forward = found.result.timeline, found.forward
    if timeline and forward and ROC_AUC in timeline.tested and not timeline.late_positives:
        lasting = [decline.metric for decline in timeline.declines if decline.after is None]
        if lasting and ROC_AUC not in lasting and (threshold := forward.best_lately.short) is not None:
            yield Message("cutoff.forward.shifted", latest=span_of(forward.latest), threshold=threshold)


def _cells_of(choice: Choice) -> tuple[str, Text, Sequence[float]]:
    return choice.name, "" if choice.short is None else number(choice.short, "exact"), choice.outcomes


def decile_blocks(found: CutoffResult) -> Iterator[Block]:
    yield Heading(Message("cutoff.deciles"), 2)
    yield Paragraph(
        [Message(found.result.worded("cutoff.deciles_how"), label=found.result.positive_label)], attached=True
    )
    names = ("top", found.result.worded("lowest"), "cases", "positives", "lift", "gain", "cumulative_lift")
    tenths: list[list[Text]] = [
        [
            number(tenth / len(found.deciles), "percent"),
            number(decile.lowest_score),
            number(decile.amount),
            number(decile.positives),
            number(decile.lift, "decimal"),
            number(decile.gain, "percent"),
            number(decile.cumulative_lift, "decimal"),
        ]
        for tenth, decile in enumerate(found.deciles, 1)
    ]
    yield TextTable([Message(f"cutoff.column.{name}") for name in names], tenths, range(len(names)), wraps_headers=True)


def cutoff_dict(found: CutoffResult, whole: dict[str, Any]) -> dict[str, Any]:
    """`whole` is the JSON of the report at the chosen threshold."""
    measures, goal, forward = _measures(found), found.goal, found.forward

    def worth(outcomes: Sequence[float]) -> dict[str, Any]:
        values = {_key(found, measure): _value(measure, outcomes).finite for measure in measures}
        return {"flagged": outcomes[0] + outcomes[1], "cost": values.pop("cost", None), "metrics": values}

    return {
        "threshold": _strict(found.threshold),
        "goal": {
            "metric": _key(found, goal.measure) if goal.measure else None,
            "require": [requirement.text for requirement, _ in goal.constraints],
            "top": goal.budget,
        },
        **{key: whole[key] for key in ("matrix", "metrics", "classes", "segments", "confidence", "cost")},
        **{key: whole[key] for key in ("fairness", "periods", "time")},
        "choices": {
            name: {"threshold": _strict(threshold), **worth(outcomes)} for name, threshold, _, outcomes in found.choices
        },
        "about_as_good": found.about_as_good and list(map(_strict, found.about_as_good.ends)),
        "may_be_best": found.may_be_best and list(map(_strict, found.may_be_best.ends)),
        "cases_flagged": found.cases_flagged,
        "out_of_sample": found.held_out and worth(found.held_out),
        "by_expected_loss": worth(found.by_loss.outcomes) if isinstance(found.by_loss, ByExpectedLoss) else None,
        "forward": forward
        and {"earlier": forward.earlier, "latest": forward.latest}
        | {each.name: {"threshold": _strict(each.threshold), **worth(each.outcomes)} for each in forward.choices},
        "deciles": [decile._asdict() | {"lowest_score": _strict(decile.lowest_score)} for decile in found.deciles],
    }


def _strict(threshold: float | None) -> float | str | None:
    """Null means that nobody is flagged, so an infinite score goes as text."""
    return str(threshold) if threshold is not None and math.isinf(threshold) else threshold


def _measures(found: CutoffResult) -> list[Measure]:
    result, goal = found.result, found.goal
    usual = [Measure(metric, False, result.skip_undefined) for metric in (PRECISION, RECALL)]
    costs = [cost_measure(result.prices)] if result.prices else []
    wanted = [*([goal.measure] if goal.measure else []), *(measure for _, measure in goal.constraints), *costs, *usual]
    return list({_key(found, measure): measure for measure in wanted}.values())


def _negative_label(found: CutoffResult) -> str:
    return next(name for name in found.result.classes.names if name != found.result.positive_label)


def _key(found: CutoffResult, measure: Measure) -> str:
    return measure.metric.name + (f"[{_negative_label(found)}]" if measure.of_negative else "")


def _title(found: CutoffResult, measure: Measure) -> Text:
    return _of_class(found, measure, metric_title(found.result, measure.metric, "short"))


def _of_class(found: CutoffResult, measure: Measure, title: Text) -> Text:
    return (
        Message("lessons.term.of_class", metric=title, label=_negative_label(found)) if measure.of_negative else title
    )


def _value(measure: Measure, outcomes: Sequence[float]) -> Value:
    value = float(measure.of(*outcomes))
    return Value(value if math.isfinite(value) else None)


def _expected(found: CutoffResult) -> Iterator[Message]:
    """What the threshold is worth on rows that it was not chosen on."""
    result = found.result
    if found.held_out is None or found.threshold is None:
        return
    tp, fp, fn, *_ = found.held_out
    # With dates, the sentence says in which periods that was seen.
    stem, latest = ("cutoff.forward", span_of(found.forward.latest)) if found.forward else ("cutoff", None)
    if result.prices:
        plain = found.plain_costs
        cost = quantity(result, float(cost_measure(result.prices).of(*found.held_out)))
        # Under a limit, flagging everybody may not be allowed, and so is no rival.
        key, guess = ("no_model", min(plain)) if found.goal.is_free else ("nobody", plain[0])
        yield Message(f"{stem}.expected_cost.{key}", latest=latest, cost=cost, guess=quantity(result, guess))
        by_loss = found.by_loss
        if isinstance(by_loss, ByExpectedLoss) and by_loss.verdict(cost_of(result.prices, *found.held_out)) == "better":
            yield Message("cutoff.by_loss.is_cheaper", cost=_money(found, by_loss.cost))
    elif tp + fp:
        shares = {"recall": tp / (tp + fn), "precision": tp / (tp + fp)}
        yield Message(f"{stem}.expected", latest=latest, label=result.positive_label, **shares)
    elif found.forward:
        yield Message("cutoff.forward.flags_nobody", latest=latest)


def _money(found: CutoffResult, amount: float) -> Wording:
    """Without the noise that a sum of floats has in its last digits."""
    return quantity(found.result, float(f"{amount:.12g}"))


def _about_expected_loss(found: CutoffResult) -> Iterator[Message]:
    result, by_loss = found.result, found.by_loss
    if not isinstance(by_loss, ByExpectedLoss):
        yield from [by_loss] if by_loss else []
        return
    assert result.prices
    assert found.held_out
    of_threshold, no_model = float(cost_of(result.prices, *found.held_out)), min(found.plain_costs)
    amounts = {
        "cost": by_loss.cost,
        "of_threshold": of_threshold,
        "saving": no_model - by_loss.cost,
        "saving_of_threshold": no_model - of_threshold,
    }
    shown = {name: _money(found, amount) for name, amount in amounts.items()}
    yield Message("cutoff.by_loss.rule", label=result.positive_label)
    yield Message(f"cutoff.by_loss.{'saves' if max(by_loss.cost, of_threshold) < no_model else 'costs'}", **shown)
    yield Message(f"cutoff.by_loss.{by_loss.verdict(of_threshold)}")
    if result.calibration and result.calibration.is_poor:
        yield Message("cutoff.by_loss.poorly_calibrated")


def _goal(found: CutoffResult) -> Iterator[Message]:
    goal, total = found.goal, float(found.result.support.sum())
    if goal.measure is None:
        yield Message("cutoff.goal.most")
    else:
        key = "cost" if isinstance(goal.measure.metric, Cost) else goal.measure.metric.better
        title = _of_class(found, goal.measure, goal.measure.metric.title_in_sentence)
        yield Message(f"cutoff.goal.{key}", metric=title)
    limits: list[Text] = [requirement.text for requirement, _ in goal.constraints]
    if goal.budget is not None:
        unit = "budget_of_weight" if found.result.reading.weighted else "budget"
        limits.append(Message(f"cutoff.goal.{unit}", cases=goal.budget * total))
    if limits:
        yield Message("cutoff.goal.limits", limits=limits)
    if found.result.reading.weighted:
        yield Message("cutoff.goal.rows", rows=found.cases_flagged, of=found.result.cases)
