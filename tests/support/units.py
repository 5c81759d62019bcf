"""Simulated units, and stays written out by hand for the measures."""

from datetime import UTC, datetime

import polars as pl

from ml.records import STAYS, Records
from ml.units.simulation import simulate

UNTIL = datetime(2025, 1, 1, tzinfo=UTC)


def simulated(*units, seed=0):
    return simulate(units, until=UNTIL, days=730, seed=seed)


def written(rows):
    defaults = {"hospital": "H", "unit": "A", "age": 70, "hospital_death": False}
    ids = [dict.fromkeys(("stay_id", "patient_id", "admission_id"), f"s{n}") for n in range(len(rows))]
    return Records(pl.DataFrame([defaults | id | row for id, row in zip(ids, rows, strict=True)], STAYS))
