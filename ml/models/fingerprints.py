"""Recognising a stay by its content, whatever it is called and wherever its dates were shifted to."""

from hashlib import blake2b

import numpy as np
import polars as pl

from ml.features.asof import AsOf
from ml.features.series import Series
from ml.records import Records

_ENOUGH_HEART_RATES = 8


def _per_row(series: Series) -> dict[int, np.ndarray]:
    pairs = np.column_stack([series.seconds // 60, np.round(np.nan_to_num(series.value) * 10)]).astype("<i8")
    return dict(zip(series.row[series.starts].tolist(), np.split(pairs, series.starts[1:]), strict=False))


def fingerprints(records: Records) -> list[str]:
    """One per stay, from its first day. Heart rates suffice, and survive a change of units or columns."""
    view = AsOf(
        records, records.stays.select("stay_id", moment=pl.col("admitted_at") + pl.duration(hours=24))
    )
    heart_rates = _per_row(view.window("heart_rate", 24))
    contents = {
        row: pairs.tobytes() for row, pairs in heart_rates.items() if len(pairs) >= _ENOUGH_HEART_RATES
    }
    sparse = {row: b"" for row in range(len(view)) if row not in contents}
    for name in view.variables if sparse else ():
        series = view.window(name, 24)
        for row, pairs in _per_row(series[np.isin(series.row, list(sparse))]).items():
            sparse[row] += name.encode() + pairs.tobytes()
    contents |= sparse
    ages = np.nan_to_num(view.fact("age"), nan=-1).astype(int)
    return [
        blake2b(b"%d:%b" % (age, contents[row]), digest_size=8).hexdigest() for row, age in enumerate(ages)
    ]
