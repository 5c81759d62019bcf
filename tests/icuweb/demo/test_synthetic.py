from collections import Counter
from datetime import timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from icuweb.demo.course import MEDICAL, UNITS
from icuweb.demo.synthetic import SyntheticPatients

patients = SyntheticPatients()


def hourly(course):
    """A column per variable, each value carried forward."""
    table = course.readings.sort("taken").pivot("variable", index="taken", values="value")
    return table.fill_null(strategy="forward").drop_nulls(["heart_rate", "gcs"])


@settings(max_examples=25)
@given(number=st.integers(1, 100_000), unit=st.sampled_from(UNITS))
def test_any_patient_is_physiologically_possible(number, unit):
    course = patients.course(f"synthetic-{number}", unit)
    assert timedelta(hours=2) <= course.opening_age < min(course.length, timedelta(days=10, hours=1))
    assert course.readings["value"].is_finite().all()
    assert (course.readings["reported"] >= course.readings["taken"]).all()
    impossible = hourly(course).filter(
        (pl.col("diastolic_bp") >= pl.col("mean_bp"))
        | (pl.col("mean_bp") >= pl.col("systolic_bp"))
        | (pl.col("sedated") > pl.col("ventilated"))
        | ((pl.col("ventilated") == 1) != (pl.col("oxygen_support") == 4))
    )
    assert impossible.is_empty()


def test_a_patient_is_the_same_every_time():
    first, second = (SyntheticPatients().course("synthetic-017", MEDICAL) for _ in range(2))
    assert first.facts == second.facts
    assert first.facts["name"] == "Synthetic 017"
    assert first.readings.equals(second.readings)
    assert patients.course("someone admitted by hand", MEDICAL) is None


@pytest.mark.parametrize(
    ("variable", "sign"), [("lactate", 1), ("heart_rate", 1), ("mean_bp", -1), ("gcs", -1)]
)
def test_those_who_die_end_sicker_than_those_who_go_to_the_ward(last_values, variable, sign):
    died, recovered = (sign * last_values.filter(destination=to)[variable] for to in ("died", "ward"))
    assert died.median() > recovered.max()


@pytest.fixture(scope="module")
def last_values():
    courses = [patients.course(f"synthetic-{number}", MEDICAL) for number in range(1, 41)]
    return pl.DataFrame(
        [{"destination": course.destination, **hourly(course).row(-1, named=True)} for course in courses]
    )


def test_every_unit_has_past_stays_in_which_sepsis_began():
    def is_acquired(past):
        septic = past.course.readings.filter(variable="sepsis", value=1)["taken"]
        return len(septic) and timedelta(hours=4) < septic.min() < past.course.length

    onsets = Counter(past.unit for past in SyntheticPatients().past() if is_acquired(past))
    assert min(onsets[unit] for unit in UNITS) >= 5
