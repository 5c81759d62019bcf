"""Synthetic patients: a simulated illness, measured as a unit would measure it."""

import re
from collections.abc import Container, Iterator
from datetime import timedelta
from itertools import count, cycle
from typing import NamedTuple

import numpy as np
import polars as pl

from icuweb.demo import signs
from icuweb.demo.course import COURSE_READINGS, UNITS, Course, PastStay
from icuweb.demo.illness import Illness, simulate
from icuweb.demo.presentations import CASE_MIX, COMORBIDITIES
from ml.clinical.catalogue import VARIABLES

MONITOR_READINGS_AN_HOUR = 20
OLDEST_OPENING_HOURS = 240
PAST_NUMBERS = range(9001, 9001 + 75 * len(UNITS))
SIGNS_OF_SEPSIS = ("sepsis", "antibiotics")
MICROSECONDS_AN_HOUR = 3_600_000_000


class Series(NamedTuple):
    name: str
    hours: np.ndarray
    values: np.ndarray
    # Hours from taking a sample to having its result.
    delay: float = 0
    charted_every: int = 1


class SyntheticPatients:
    format = "Simulator"

    def next_stay_id(self, unit: str, taken: Container[str]) -> str:
        return next(stay_id for number in count(1) if (stay_id := f"synthetic-{number:03}") not in taken)

    def course(self, stay_id: str, unit: str) -> Course | None:
        ours = re.fullmatch(r"synthetic-([0-9]+)", stay_id)
        return _course(int(ours[1]), unit) if ours and unit in CASE_MIX else None

    def past(self) -> Iterator[PastStay]:
        chance = np.random.default_rng(0)
        for number, unit in zip(PAST_NUMBERS, cycle(UNITS)):
            course = _course(number, unit)
            # Those who live through intensive care stay at some risk, and the old at more.
            risk = (course.facts["age"] / 100) ** 3
            left, died = course.length, None
            if course.destination != "died":
                left += timedelta(days=chance.uniform(2, 14))
            if hospital_death := course.destination == "died" or chance.random() < 0.1 * risk:
                died = left
            elif chance.random() < 0.5 * risk:
                died = left + timedelta(days=chance.uniform(1, 330))
            yield PastStay(f"synthetic-{number}", unit, course, hospital_death, left, died, is_charted=True)


def _course(number: int, unit: str) -> Course:
    random = np.random.default_rng(number)
    presentation = CASE_MIX[unit][random.integers(len(CASE_MIX[unit]))]
    age = int(np.clip(random.normal(66, 14), 19, 89))
    history = {name: random.random() < share for name, share in COMORBIDITIES.items()}
    frailty = float(np.clip((age - 40) / 75 + 0.1 * sum(history.values()), 0, 1))
    illness = simulate(presentation, frailty, random)

    # Real wards have gaps, and the pages must show them: new arrivals, absent labs, a silent feed.
    is_new, lacks_labs, falls_silent = number % 7 == 3, number % 13 == 6, number % 17 == 9
    last_hour = min(illness.hours - 1, OLDEST_OPENING_HOURS)
    hours_in = (
        2 + (number - 3) % 20 + random.random() if is_new else 25 + (last_hour - 25) * random.uniform(0, 0.95)
    )
    opening_age = timedelta(hours=min(hours_in, last_hour))

    weight = random.lognormal(np.log(78), 0.18)
    known = history | dict.fromkeys(SIGNS_OF_SEPSIS, presentation.septic) | {"weight": weight}
    stated = [Series(name, np.zeros(1), np.array([value])) for name, value in known.items()]
    if not presentation.septic and illness.infected_at:
        stated += [Series(name, np.array([illness.infected_at]), np.ones(1)) for name in SIGNS_OF_SEPSIS]
    readings = _table([*stated, *_measure(illness, random, with_labs=not lacks_labs)])
    if falls_silent:
        silence = pl.col("reported").is_between(
            opening_age - timedelta(hours=7), opening_age + timedelta(days=1)
        )
        is_state = pl.col("variable").is_in([name for name, entry in VARIABLES.items() if entry.holds])
        readings = readings.filter(is_state | ~silence)

    facts = {
        "name": f"Synthetic {number:03}",
        "age": age,
        "sex": "F" if random.random() < 0.43 else "M",
        "admission_type": presentation.admission_type,
        "admitted_from": "theatre" if presentation.from_theatre else "emergency",
    }
    return Course(
        facts,
        readings,
        length=timedelta(hours=illness.hours),
        opening_age=opening_age,
        time_in_hospital_before=timedelta(hours=int(random.integers(2, 30))),
        destination=illness.destination,
        icd10_codes=list(presentation.icd10_codes),
    )


def _measure(illness: Illness, random: np.random.Generator, *, with_labs: bool) -> Iterator[Series]:
    scatter = signs.Scatter(illness.hours, random)
    hours = np.arange(illness.hours + 1)

    def sampled(values: signs.Signs, *, every: int, delay: float = 0) -> Iterator[Series]:
        taken = hours[:-1:every] + random.uniform(0.1, 0.6)
        for name, series in values.items():
            yield Series(name, taken, np.interp(taken, hours, series), delay=delay)

    ticks = np.arange(1, illness.hours * MONITOR_READINGS_AN_HOUR)
    taken = ticks / MONITOR_READINGS_AN_HOUR
    # The three pressures come from one waveform, so they flicker together.
    flicker = {"bp": random.normal(1, 0.02, len(ticks)), "rate": random.normal(1, 0.02, len(ticks))}
    for name, series in signs.vitals(illness, scatter).items():
        values = np.interp(taken, hours, series) * flicker.get(name.rpartition("_")[2], 1)
        yield Series(name, taken, values, charted_every=MONITOR_READINGS_AN_HOUR)

    yield from sampled(signs.observations(illness, scatter), every=3)
    for name, series in signs.urine(illness, scatter).items():
        yield Series(name, hours[1:], series[1:])
    for name, series in signs.treatments(illness).items():
        changes = np.flatnonzero(np.diff(series.astype(float), prepend=np.nan))
        yield Series(name, changes, series[changes])
    if with_labs:
        blood = signs.blood_tests(illness, scatter)
        yield from sampled(blood, every=12, delay=1)
        yield from sampled(signs.liver_tests(illness, scatter), every=24, delay=1.5)
        yield from sampled(signs.blood_gas(illness, scatter, blood["bicarbonate"]), every=6, delay=0.1)


def _table(all_series: list[Series]) -> pl.DataFrame:
    def durations(hours: list[np.ndarray]) -> np.ndarray:
        return np.round(np.concatenate(hours) * MICROSECONDS_AN_HOUR).astype("m8[us]")

    def as_reported(series: Series) -> np.ndarray:
        variable = VARIABLES[series.name]
        return series.values.astype(float).round(variable.decimals).clip(*variable.limits)

    owner = np.repeat(np.arange(len(all_series)), [len(series.hours) for series in all_series])
    columns = {
        "variable": pl.Series([series.name for series in all_series]).gather(owner),
        "taken": durations([series.hours for series in all_series]),
        "reported": durations([series.hours + series.delay for series in all_series]),
        "value": np.concatenate([as_reported(series) for series in all_series]),
        "charted": np.concatenate(
            [np.arange(len(series.hours)) % series.charted_every == 0 for series in all_series]
        ),
    }
    return pl.DataFrame(columns, schema=COURSE_READINGS)
