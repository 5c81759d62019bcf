"""Agreement with MIT-LCP/mimic-code on the MIMIC demos. docs/scores.md explains where the two differ."""

from functools import cache

import numpy as np
import polars as pl
import pytest

from ml.clinical.scores.first_day import first_day
from ml.clinical.scores.registry import SCORES
from ml.records import Records
from ml.sources.reading import read_records

# Their file and total, and their column for each of our items in order.
THEIRS = {
    "sofa": ("sofa", "respiration coagulation liver cardiovascular cns renal"),
    "saps2": (
        "sapsii",
        "age hr sysbp temp pao2fio2 uo bun wbc potassium sodium bicarbonate bilirubin gcs comorbidity "
        "admissiontype",
    ),
    "lods": ("lods", "neurologic cardiovascular renal pulmonary hematologic hepatic"),
    "oasis": (
        "oasis",
        "preiculos age gcs heartrate meanbp resprate temp urineoutput mechvent electivesurgery",
    ),
}
SPELLINGS = {
    "icustay_id": "stay_id",
    "heart_rate_score": "heartrate_score",
    "mbp_score": "meanbp_score",
    "resp_rate_score": "resprate_score",
}
# Where a convention or a known fault of theirs moves many stays. Every other item agrees in 88% or more.
LEAST_AGREEMENT = {("sofa", "respiration"): 0.75, ("saps2", "comorbidity"): 0.75, ("lods", "renal"): 0.5}
LEAST_AGREEMENT |= {("saps2", "admissiontype"): 0.8, ("lods", "pulmonary"): 0.85}


@cache
def first_day_of(folder):
    return first_day(Records.concat(read_records([folder])))


@pytest.mark.parametrize("key", THEIRS)
@pytest.mark.parametrize("demo", ["mimic-iii-demo", "mimic-iv-demo"])
def test_items_and_totals_agree_with_mimic_code(open_data, demo, key):
    period, (name, columns) = first_day_of(open_data / demo), THEIRS[key]
    table = pl.read_csv(open_data / "cross-checks" / demo / f"{name}.csv", infer_schema_length=None)
    table = table.rename(SPELLINGS, strict=False).cast({"stay_id": pl.String})
    theirs = period.view.moments.join(table, on="stay_id", maintain_order="left")
    assert theirs.height == table.height == len(period)

    ours, agreement = SCORES[key].evaluate(period), {}
    for column, item in zip(columns.split(), ours.items, strict=True):
        points = theirs[column if name in ("sofa", "lods") else f"{column}_score"].fill_null(0).to_numpy()
        agreement[column] = np.mean(points == item.points)
        assert agreement[column] >= LEAST_AGREEMENT.get((key, column), 0.88), column

    totals = theirs[name].to_numpy()
    correlation = np.corrcoef(ours.total, totals)[0, 1]
    gap = ours.total - totals
    print(
        f"\n{demo} {key}: items {np.mean(list(agreement.values())):.1%},"
        f" totals {np.mean(gap == 0):.0%}, mean gap {gap.mean():+.1f}, r {correlation:.2f}"
    )
    assert correlation >= 0.89
