"""All ten classic scores for the 8,000 stays of PhysioNet 2012, from a table of measurements in memory.

Beside them runs APACHE II alone in plain pandas, which must give the same totals. Nothing is kept between
rounds, so our time includes indexing the measurements.

    uv run python benchmarks/classic_scores.py PHYSIONET_2012_FOLDER
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from apps.bedside.classic_scores import assess
from ml.clinical.scores.apache2 import APACHE2
from ml.clinical.scores.first_day import first_day, first_day_totals
from ml.features.asof import AsOf
from ml.records import Records
from ml.sources.reading import read_records

ROUNDS = 7

# Lower limits of the bands after the first, and the points of all of them.
APACHE_BANDS = {
    "temperature": ([30, 32, 34, 36, 38.5, 39, 41], [4, 3, 2, 1, 0, 1, 3, 4]),
    "mean_bp": ([50, 70, 110, 130, 160], [4, 2, 0, 2, 3, 4]),
    "heart_rate": ([40, 55, 70, 110, 140, 180], [4, 3, 2, 0, 2, 3, 4]),
    "respiratory_rate": ([6, 10, 12, 25, 35, 50], [4, 2, 1, 0, 1, 3, 4]),
    "ph": ([7.15, 7.25, 7.33, 7.5, 7.6, 7.7], [4, 3, 2, 0, 1, 3, 4]),
    "bicarbonate": ([15, 18, 22, 32, 41, 52], [4, 3, 2, 0, 1, 3, 4]),
    "sodium": ([111, 120, 130, 150, 155, 160, 180], [4, 3, 2, 0, 1, 2, 3, 4]),
    "potassium": ([2.5, 3, 3.5, 5.5, 6, 7], [4, 2, 1, 0, 1, 3, 4]),
    "creatinine": ([0.6, 1.5, 2, 3.5], [2, 0, 2, 3, 4]),
    "hematocrit": ([20, 30, 46, 50, 60], [4, 2, 0, 1, 2, 4]),
    "wbc": ([1, 3, 15, 20, 40], [4, 2, 0, 1, 2, 4]),
    "gcs": (list(range(4, 16)), list(range(12, -1, -1))),
}


def banded(values: pd.Series, limits: list, points: list) -> pd.Series:
    return pd.cut(values, [-np.inf, *limits, np.inf], right=False, labels=False).map(dict(enumerate(points)))


def pandas_apache2(stays: pd.DataFrame, measurements: pd.DataFrame) -> pd.Series:
    """Enough for this dataset, which records no sedation, oxygen device, history or reporting delay."""
    rows = measurements.merge(stays[["stay_id", "admitted_at"]], on="stay_id")
    rows = rows[rows["time"] - rows["admitted_at"] <= pd.Timedelta(hours=24)]
    of = dict(iter(rows[["stay_id", "time", "value"]].groupby(rows["variable"], observed=True)))

    def beside(left: pd.DataFrame, name: str, minutes: int | None) -> pd.DataFrame:
        right = of[name].sort_values(["time", "value"]).rename(columns={"value": name})
        tolerance = None if minutes is None else pd.Timedelta(minutes=minutes)
        return pd.merge_asof(left.sort_values("time"), right, on="time", by="stay_id", tolerance=tolerance)

    cuffs = beside(beside(of["systolic_bp"], "diastolic_bp", 0), "mean_bp", 0).query("mean_bp.isna()")
    means = cuffs.assign(value=((cuffs["value"] + 2 * cuffs["diastolic_bp"]) / 3).round(9))
    of["mean_bp"] = pd.concat([of["mean_bp"], means], ignore_index=True)
    points = pd.DataFrame(
        {
            name: banded(of[name]["value"], *bands).groupby(of[name]["stay_id"]).max()
            for name, bands in APACHE_BANDS.items()
        }
    ).reindex(stays["stay_id"])
    points["ph"] = points["ph"].fillna(points.pop("bicarbonate"))

    gas = beside(beside(of["pao2"], "fio2", None), "paco2", 15).dropna(subset="fio2")
    gradient = (gas["fio2"] * 713 - gas["paco2"] / 0.8 - gas["value"]).round(9)
    by_pao2 = np.select([gas["value"] < 55, gas["value"] <= 60, gas["value"] <= 70], [4, 3, 1])
    lungs = banded(gradient, [200, 350, 500], [0, 2, 3, 4]).where(gas["fio2"] >= 0.5, by_pao2)
    points["lungs"] = lungs.groupby(gas["stay_id"]).max()
    points["age"] = banded(stays["age"], [45, 55, 65, 75], [0, 2, 3, 5, 6]).to_numpy()
    return points.sum(axis=1)


def report(label: str, work: Callable[[], object]) -> None:
    rounds = []
    for _ in range(ROUNDS):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        rounds.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = np.median(rounds, axis=0)
    print(f"{label:<42}{wall:7.3f} s{cpu:7.3f} s of CPU")


def in_pandas(frame: pl.DataFrame, number_of: dict[str, int]) -> pd.DataFrame:
    """With whole-number stays and categorical names, on which pandas is fastest."""
    frame = frame.with_columns(pl.col("stay_id").cast(pl.String).replace_strict(number_of))
    table = pd.DataFrame({column.name: column.to_numpy() for column in frame})
    return table.astype({"variable": "category"}) if "variable" in table else table


def report_bedside(records: Records, beds: int) -> None:
    ward = records.only(records.stays["stay_id"].head(beds))
    moments = ward.stays.select("stay_id", moment=pl.col("admitted_at") + timedelta(hours=47))
    report(
        f"Patient page tables, {beds} at once", lambda: assess(fresh := replace(ward), AsOf(fresh, moments))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    records = Records.concat(read_records([parser.parse_args().folder]))
    number_of = {stay_id: number for number, stay_id in enumerate(records.stays["stay_id"])}
    stays = in_pandas(records.stays.select("stay_id", "admitted_at", "age"), number_of)
    measurements = in_pandas(records.measurements.drop("available_at"), number_of)

    same = APACHE2.totals(first_day(records)) == pandas_apache2(stays, measurements).to_numpy()
    print(f"{len(stays):,} stays, {len(measurements):,} measurements; APACHE II equal in {same.sum():,}")
    report("icuweb, all ten scores (target 1 s)", lambda: first_day_totals(replace(records)))
    report("icuweb, APACHE II alone", lambda: APACHE2.totals(first_day(replace(records))))
    report("pandas, APACHE II alone", lambda: pandas_apache2(stays, measurements))
    for beds in (1, 50):
        report_bedside(records, beds)
    if not same.all():
        raise SystemExit("The two implementations disagree.")


if __name__ == "__main__":
    main()
