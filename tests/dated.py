"""Rows with dates, whose counts by period are known."""

import numpy as np
import pandas as pd


def months(recalls, positives=200, start="2026-01"):
    """Each month has so many positives, found at its recall, and three times as many negatives, a tenth flagged."""
    parts = []
    for month, recall in zip(pd.period_range(start, periods=len(recalls), freq="M"), recalls, strict=True):
        rows = np.arange(4 * positives)
        is_positive, turn = rows % 4 == 0, rows // 4
        flagged = np.where(is_positive, turn < round(recall * positives), turn % 10 == 0)
        days = pd.Timestamp(month.start_time) + pd.to_timedelta(rows * 11 % month.days_in_month, "D")
        parts.append(pd.DataFrame({"date": days, "truth": is_positive.astype(int), "predicted": flagged.astype(int)}))
    return pd.concat(parts, ignore_index=True)


def with_dates(table, days=120, seed=1):
    offsets = np.random.default_rng(seed).integers(0, days, len(table))
    return table.assign(day=(pd.Timestamp("2026-01-01") + pd.to_timedelta(offsets, "D")).strftime("%d.%m.%Y"))
