"""The column of --time, as the name of each row's period. A row with no date has an empty name."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.errors import DataError, OptionError
from tallymark.core.kernels import Coded
from tallymark.core.options import Options
from tallymark.core.periods import rolled_up, units_for
from tallymark.core.text import Message
from tallymark.data.dates import OrderEvidence, read_date, without_time
from tallymark.data.reading import Reading
from tallymark.data.rows.grouping import TIME
from tallymark.data.rows.share import Share
from tallymark.data.tables.column import coded_as
from tallymark.data.tables.missing import MissingWords


def settle_dates(share: Share, rows: Integers | None, options: Options, reading: Reading) -> None:
    """Only these rows are judged and counted, as the others may be totals. None stands for all."""
    column, whole = share.columns[TIME], share.whole
    texts = dates_alone(column.coded)
    present = (texts if rows is None else texts.take(rows)).present()
    whole.next_step()
    order = options.date_order or whole.ask(
        "order of dates", OrderEvidence.of(present), partial(order_of_dates, column.name)
    )
    names = {text: read_date(text).name_in(order) for text in present}
    whole.next_step()
    missing = MissingWords(options.missing)
    unreadable = {text for text, name in names.items() if name is None and not missing.may_be_missing(text)}
    if unreadable and not options.drop_missing:
        raise _not_a_date(share, texts, rows, unreadable)

    days = Counter[str]()
    for text, count in present.items():
        days[names[text] or ""] += count
    reading.rows_by_date += days
    for kind in sorted({read_date(text).counted_as or "" for text in present} - {""}):
        reading.notes.append(Message(f"time.read.{kind}", column=column.name))
    periods = [names.get(text) or "" for text in texts.spellings]
    if options.every is not None:
        whole.next_step()
        check_unit(options.every, days.keys(), column.name)
        periods = [rolled_up(name, options.every) for name in periods]
    share.columns[TIME] = replace(column, data=coded_as(texts.codes, periods), original=None)


def dates_alone(timestamps: Coded) -> Coded:
    return coded_as(timestamps.codes, map(without_time, timestamps.spellings))


def check_unit(unit: str | None, names: Collection[str], column: str) -> None:
    """Refuse a unit in which some of these periods do not fit, or periods that fit in none."""
    if not (possible := units_for(names)):
        raise DataError("period_too_short", wording="weeks_beside_months", column=column)
    if unit is not None and unit not in possible:
        asked, own = (Message(f"time.by.{each}") for each in (unit, possible[0]))
        raise OptionError("period_too_short", {"every": possible[0]}, column=column, asked=asked, own=own)


def order_of_dates(column: str, evidence: OrderEvidence) -> str:
    if evidence.order is not None:
        return evidence.order
    if evidence.day_first:
        raise DataError("dates_in_both_orders", column=column, first=evidence.day_first, second=evidence.month_first)
    first, second = map(read_date(evidence.either).name_in, ("dmy", "mdy"))
    # Neither order is the likelier, so neither is put forward.
    error = DataError("date_order_is_unknown", column=column, date=evidence.either, first=first, second=second)
    raise error.offering({"date_order": "dmy"}, {"date_order": "mdy"})


def _not_a_date(share: Share, texts: Coded, rows: Integers | None, unreadable: set[str]) -> DataError:
    is_unreadable = np.array([text in unreadable for text in texts.spellings])[texts.codes]
    faulty = np.flatnonzero(is_unreadable) if rows is None else rows[is_unreadable[rows]]
    column, row = share.columns[TIME], int(faulty[0])
    position = column.position(row)
    share.whole.blame(int(share.table.order_of(np.array([position]))[0]))
    cell = share.whole.later(partial(share.table.cell_place, position, column.name))
    such = Message("places.such_rows", rows=len(faulty)) if len(faulty) > 1 else ""
    return DataError("not_a_date", cell=cell, value=column.cell(row), such=such)
