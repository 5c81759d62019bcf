"""Made-up patients. A variable is given as one value at hour 1, or as {hour: value}."""

import polars as pl

from ml.clinical.scores.period import Period
from ml.clinical.scores.registry import SCORES
from ml.clinical.scores.sheet import sheets
from ml.features.asof import AsOf
from ml.records import MEASUREMENTS, STAYS, Records, conform
from tests.support.charts import ADMITTED, at


def hourly(millilitres, hours=24):
    return dict.fromkeys(range(1, hours + 1), millilitres)


def records_of(*patients):
    """An hour may be (taken, reported); a value may be a list of values at that instant."""
    stays, measurements = [], []
    for stay_id, patient in zip(map(str, range(len(patients))), patients, strict=True):
        stays.append({"stay_id": stay_id, "patient_id": stay_id, "admitted_at": ADMITTED})
        for name, given in patient.items():
            if name in STAYS:
                stays[-1][name] = given
                continue
            for hour, values in (given if isinstance(given, dict) else {1: given}).items():
                taken, reported = hour if isinstance(hour, tuple) else (hour, hour)
                for value in values if isinstance(values, list) else [values]:
                    measurements.append((stay_id, name, at(taken), at(reported), float(value)))
    columns = ["stay_id", "variable", "time", "available_at", "value"]
    return Records(
        pl.DataFrame(stays, schema=STAYS),
        conform(
            pl.DataFrame(measurements, {name: MEASUREMENTS[name] for name in columns}, orient="row"),
            MEASUREMENTS,
        ),
    )


def view_of(records, hour=24):
    return AsOf(records, records.stays.select("stay_id", moment=pl.lit(at(hour))))


def sheet(key, hour=24, now=False, **patient):
    return sheets(SCORES[key], Period(view_of(records_of(patient), hour), now))[0]


def item(key, label, hour=24, now=False, **patient):
    return next(item for item in sheet(key, hour, now, **patient)["items"] if item["label"] == label)


def total(key, hour=24, now=False, **patient):
    return SCORES[key].totals(view_of(records_of(patient), hour), now).item()
