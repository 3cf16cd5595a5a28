"""The report's part on a forecast: against its rivals, by series and by horizon; and its quantiles."""

from collections.abc import Iterator, Sequence

from tallymark.analysis import Evaluation, Regression
from tallymark.catalogue.definitions import COVERAGE, INTERVAL_COVERAGE, MASE, RELATIVE_MAE
from tallymark.catalogue.forecasts import pairs_among
from tallymark.catalogue.results import Value
from tallymark.core.formula import Expr, Var
from tallymark.core.further import BASELINE, HAS_NAIVE, NAIVE, SCALE, SEASONAL, quantile_of, role_of
from tallymark.core.text import Message
from tallymark.present.classes import shown_value
from tallymark.present.document import Block, Paragraph, Text, TextTable, number, segment_name, told_apart
from tallymark.present.intervals import shown_interval
from tallymark.present.sureness import span_of_interval
from tallymark.present.units import quantity, with_unit
from tallymark.tasks.regression.rivalry import Contest, Rivalry
from tallymark.tasks.regression.warnings import may_hold_level, rival_in_words, steps_in_words

# So many series are listed from each end, and so many horizons.
_SERIES_LISTED, _HORIZONS_LISTED = 5, 14
_VARIABLES: dict[Expr, str] = {
    BASELINE: "baseline",
    NAIVE: "naive",
    SEASONAL: "seasonal_naive",
    HAS_NAIVE: "has_naive",
    SCALE: "scale",
}


def _words(key: str, **details: object) -> Message:
    return Message(f"forecast.{key}", **details)


def no_model_title(result: Evaluation) -> Message:
    """The header over the values with no model."""
    rival = result.guess_is if isinstance(result, Regression) else None
    return _words(f"title.{rival}") if rival else Message("report.column.no_model")


def meaning_of_variable(result: Regression, variable: Expr) -> Message:
    """For one of the further columns."""
    levels = {quantile_of(level): level for level in result.reading.quantile_levels}
    if isinstance(variable, Var) and variable in levels:
        return _words("variable.quantile", level=levels[variable])
    return _words(f"variable.{_VARIABLES[variable]}")


def rivalry_conclusion(result: Regression, rivalry: Rivalry) -> Iterator[Message]:
    main, ratio = rivalry.main, result.value(rivalry.main.metric).finite
    rival = rival_in_words(result, main.name)
    errors = {"error": quantity(result, main.model_error), "of_rival": quantity(result, main.error)}
    where = _words("on_some_rows", rows=main.rows, all_rows=result.size.rows) if main.rows < result.size.rows else ""
    outcome = Contest("", main.rows, main.model_error, main.error).outcome
    yield _words(f"lead.{outcome}", rival=rival, where=where, **errors)
    if (interval := result.interval(main.metric)) and interval.bounds and ratio is not None:
        verdict = "short" if interval.falls_short else "same" if interval.contains(1) else outcome
        span = span_of_interval(result, RELATIVE_MAE, interval.bounds, 1)
        yield _words("sure", span=span, verdict=_words(f"verdict.{verdict}"))
    if series := rivalry.series:
        won = rivalry.count("won")
        # The mean error is mostly that of the largest series, which may be few.
        is_at_odds = outcome == "won" and won < rivalry.count("lost")
        yield _words("wins_few" if is_at_odds else "wins", won=won, series=len(series), share=won / len(series))


def quantile_conclusion(result: Regression) -> Iterator[Message]:
    """On the widest range or, where there is a single quantile, on that."""
    levels = result.reading.quantile_levels
    if pairs := pairs_among(levels):
        metric, level = INTERVAL_COVERAGE.with_parameter(max(pairs)), max(pairs)
    elif levels:
        metric, level = COVERAGE.with_parameter(levels[0]), levels[0]
    else:
        return
    share, interval = result.value(metric).finite, result.interval(metric)
    low, high = pairs.get(level, (level, level))
    yield _words(f"covers.{metric.further}", share=share, level=level, low=low, high=high)
    if interval and interval.bounds:
        verdict = "short" if interval.falls_short else "may_be_right"
        if interval.holds and not interval.contains(level):
            verdict = "by_ties" if may_hold_level(result, metric) else "is_off"
        yield _words(
            "covers.sure",
            span=span_of_interval(result, metric, interval.bounds, level),
            verdict=_words(f"verdict.{verdict}"),
        )


def forecast_premises(result: Regression) -> Iterator[Message]:
    reading = result.reading
    if result.has_only_quantiles:
        yield _words(
            "quantile_as_forecast", level=reading.quantile_as_forecast, column=reading.columns.get("predicted") or ""
        )
    if reading.is_level_assumed:
        yield _words("level_assumed")
    if reading.lookback and result.rivalry and not reading.series_columns.keys() & {"origin", "horizon"}:
        yield _words("one_step_ahead")


def forecast_provenance(result: Regression) -> Iterator[Message]:
    reading = result.reading
    names = {"baseline": reading.further_columns.get(role_of(BASELINE)), **reading.series_columns}
    parts = [_words(f"role.{role}", column=name) for role, name in names.items() if name is not None]
    for level in reading.quantile_levels:
        parts.append(_words("role.quantile", level=level, column=reading.further_columns[role_of(quantile_of(level))]))
    if parts:
        yield _words("columns", parts=parts)
    if reading.time_column is not None and not (result.rivalry or reading.lookback):
        yield _words("to_get_naive")


def forecast_blocks(result: Evaluation, everything: bool) -> Iterator[Block]:
    if not isinstance(result, Regression):
        return
    if (rivalry := result.rivalry) and result.reading.lookback:
        yield Paragraph([_words("rivals")], "lead")
        yield _table(
            result,
            _words("column.rival"),
            rival_contests(result, rivalry),
            [_words(f"title.{each.name}") for each in rivalry.rivals],
        )
    if notes := list(naive_notes(result)):
        yield Paragraph(notes)
    if rivalry and rivalry.series:
        listed = rivalry.series
        opening = [series_opening(result, rivalry)]
        if len(listed) > 2 * _SERIES_LISTED + 2 and not everything:
            listed = [*listed[:_SERIES_LISTED], *listed[-_SERIES_LISTED:]]
            opening.append(_words("series_cut", listed=_SERIES_LISTED))
        yield Paragraph(opening, "lead")
        yield _table(result, _words("column.series"), listed)
    if rivalry and rivalry.horizons:
        listed = rivalry.horizons
        opening = horizon_opening(result, rivalry)
        if len(listed) > _HORIZONS_LISTED and not everything:
            listed = [listed[round(at * (len(listed) - 1) / (_HORIZONS_LISTED - 1))] for at in range(_HORIZONS_LISTED)]
            opening.append(_words("horizons_cut", listed=len(listed), horizons=len(rivalry.horizons)))
        yield Paragraph(opening, "lead")
        yield _table(result, _words("column.horizon"), listed)


def rival_contests(result: Regression, rivalry: Rivalry) -> list[Contest]:
    return [
        Contest(each.name, each.rows, each.model_error, each.error, interval=result.interval(each.metric))
        for each in rivalry.rivals
    ]


def naive_notes(result: Regression) -> Iterator[Message]:
    """How the naive forecasts were made, and which rows scale MASE."""
    if (lookback := result.reading.lookback) is None:
        return
    if result.rivalry:
        yield _words("how.naive")
        if lookback.season:
            yield _words("how.seasonal", season=steps_in_words(lookback.step, lookback.season))
    lag, history = steps_in_words(lookback.step, lookback.lag), result.reading.left_out.get("history", 0)
    yield _words("how.by_history" if lookback.is_scaled_by_history else "how.by_same_rows", lag=lag, rows=history)
    if result.metrics[MASE.name] is not MASE:
        yield _words("how.some_unscaled")


def series_opening(result: Regression, rivalry: Rivalry) -> Message:
    counts = {outcome: rivalry.count(outcome) for outcome in ("won", "lost", "tied")}
    return _words("series", rival=rival_in_words(result, rivalry.main.name), **counts)


def horizon_opening(result: Regression, rivalry: Rivalry) -> list[Message]:
    sentences = [_words("horizons", rival=rival_in_words(result, rivalry.main.name))]
    if ranked := sorted(
        (each for each in rivalry.horizons if each.ratio is not None), key=lambda each: each.ratio or 0
    ):
        low, high = told_apart("decimal", ranked[0].ratio or 0, ranked[-1].ratio or 0)
        sentences.append(_words("horizon_ends", best=ranked[0].name, low=low, worst=ranked[-1].name, high=high))
    return sentences


def contest_headers(result: Regression) -> list[Message]:
    errors = (with_unit(result, _words(f"column.{side}")) for side in ("model_error", "error"))
    return [_words("column.rows"), *errors, RELATIVE_MAE.words("short")]


def _table(result: Regression, corner: Message, contests: Sequence[Contest], names: Sequence[Text] = ()) -> TextTable:
    has_spans, has_mase = any(each.interval for each in contests), any(each.mase is not None for each in contests)
    headers = [corner, *contest_headers(result)]
    headers += [Message("intervals.short_header")] if has_spans else []
    headers += [MASE.words("short")] if has_mase else []
    rows: list[list[Text]] = [
        [
            name,
            *map(number, (each.rows, each.model_error, each.error)),
            shown_value(RELATIVE_MAE, Value(each.ratio)),
            *([shown_interval(RELATIVE_MAE, each.interval)] if has_spans else []),
            *([shown_value(MASE, Value(each.mase))] if has_mase else []),
        ]
        for each, name in zip(contests, names or [segment_name(each.name) for each in contests], strict=True)
    ]
    return TextTable(headers, rows, range(1, len(headers)), wraps_headers=True)
