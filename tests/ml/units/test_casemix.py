"""The whole pipeline, learnt model included, on units whose true quality is known."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from ml.errors import InputError
from ml.records import Records
from ml.units.admissions import COUNTED, icu_stays, with_expected
from ml.units.ratios import mortality_ratios
from ml.units.simulation import SimulatedUnit
from tests.support.units import simulated


def judged(records):
    return with_expected(icu_stays([records]))


def expected(records):
    return judged(records).filter(COUNTED)["expected"].to_numpy()


@pytest.fixture(scope="module")
def small():
    return simulated(SimulatedUnit("H", "A", 500, -0.5), SimulatedUnit("H", "B", 500, 1))


def test_equal_units_of_very_different_case_mix_are_not_flagged():
    units = [SimulatedUnit("H", f"{n:03}", 400, ill) for n, ill in enumerate(np.linspace(-2, 2, 100))]
    table = mortality_ratios(judged(simulated(*units)))
    crude = table["observed"] / table["stays"]
    assert crude.tail(10).mean() > 10 * crude.head(10).mean()
    assert table["flag"].count() <= 1
    for fifth in table.iter_slices(20):
        assert abs(fifth["observed"].sum() - fifth["expected"].sum()) < 3 * fifth["expected"].sum() ** 0.5


def test_doubled_odds_in_1000_stays_are_flagged():
    equal = [SimulatedUnit("H", f"equal {n}", 400, ill) for n, ill in enumerate(np.linspace(-2, 2, 50))]
    worse = [SimulatedUnit("H", f"worse {n}", 1000, n / 3, odds=2) for n in range(3)]
    table = mortality_ratios(judged(simulated(*equal, *worse)))
    assert table.tail(3)["flag"].to_list() == ["high"] * 3


def test_a_patients_own_outcome_has_no_bearing_on_their_risk(small):
    first = pl.col("patient_id") == "history-0"
    flipped = small.stays.with_columns(hospital_death=pl.col("hospital_death") ^ first)
    before, after = expected(small), expected(replace(small, stays=flipped))
    assert before[0] == after[0]
    assert (before != after).mean() > 0.5


def test_the_model_does_not_know_the_unit(small):
    telling = small.stays.with_columns(unit=pl.col("hospital_death").cast(pl.String), bed="hospital_death")
    assert (expected(replace(small, stays=telling)) == expected(small)).all()


def test_an_early_death_is_not_given_away_by_its_few_readings():
    random = np.random.default_rng(0)
    stays = simulated(SimulatedUnit("H", "A", 1500)).stays.filter(admitted_from="emergency")
    stays = stays.with_columns(age=70.0, hospital_death=random.random(stays.height) < 0.2).with_columns(
        discharged_at=pl.col("admitted_at")
        + pl.duration(hours=pl.when("hospital_death").then(2).otherwise(60))
    )
    readings = (
        stays.join(pl.DataFrame({"hour": range(1, 24, 2)}), how="cross")
        .join(pl.DataFrame({"variable": ["heart_rate", "systolic_bp", "glucose"]}), how="cross")
        .with_columns(time=pl.col("admitted_at") + pl.col("hour") * timedelta(hours=1))
        .filter(pl.col("time") < pl.col("discharged_at"))
        .filter(~pl.col("hospital_death") | (pl.col("variable") != "glucose"))
    )
    readings = readings.with_columns(available_at="time", value=random.normal(100, 15, readings.height))
    found = judged(Records(stays, readings))
    assert found.filter(COUNTED).height == stays.height
    assert roc_auc_score(found["died"], found["expected"]) < 0.6


def test_age_alone_will_do(small):
    bare = small.stays.with_columns(pl.lit(None, pl.String).alias(name) for name in ("sex", "admission_type"))
    table = mortality_ratios(judged(Records(bare)), by_hospital=True)
    assert table.select("unit", "stays").rows() == [("H", 1000)]
    assert table["smr"].item() == pytest.approx(1, abs=0.02)


def test_a_dataset_without_outcomes_is_refused(small):
    with pytest.raises(InputError, match="at least 5 hospital deaths"):
        judged(Records(small.stays.with_columns(hospital_death=pl.lit(None, pl.Boolean))))
