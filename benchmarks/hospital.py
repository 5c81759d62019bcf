"""Builds the synthetic hospital that the speed benchmarks run on: 1,000 occupied beds and 100,000 past stays.

Patients in beds have the demo's courses, charted hourly for up to ten days. Past stays are in the same live
dataset, with seven values each and a placeholder for each prediction. The beds age with the clock, so build
it shortly before measuring.

    uv run python benchmarks/hospital.py HOME [--beds N] [--past N] [--monitored DAYS]
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icuweb.runtime import database

ACTOR = "benchmark"
BEDS_A_UNIT = 25
PHYSICIANS = 20
# What a bed's monitor and ventilator send: each variable's usual value and its unit.
MONITOR = {
    "heart_rate": (88, "/min"),
    "systolic_bp": (118, "mmHg"),
    "diastolic_bp": (62, "mmHg"),
    "mean_bp": (80, "mmHg"),
    "respiratory_rate": (19, "/min"),
    "temperature": (37.2, "Cel"),
    "spo2": (93, "%"),
    "fio2": (35, "%"),
    "peep": (6, "cmH2O"),
    "etco2": (38, "mmHg"),
}
# At 200 values a second, each of 1,000 beds sends its ten this often.
MONITOR_GAP = timedelta(seconds=50)


def use(home: Path) -> None:
    """Point this process, and those it starts, at a hospital's own embedded database."""
    os.environ.update(ICUWEB_HOME=str(home), ICUWEB_WARD="live", DATABASE_URL="", ICUWEB_BROKER_URL="")


def access(home: Path) -> dict[str, Any]:
    """The `token` of the feed, and the `password` of `physician-1` and upwards and of the other users."""
    return json.loads((home / "benchmark.json").read_text())


@contextmanager
def serving(home: Path) -> Iterator[str]:
    """`icuweb serve` on the hospital; yields its address."""
    use(home)
    command = [sys.executable, "-m", "icuweb", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as site:
        assert site.stdout
        try:
            yield site.stdout.readline().split()[-1]
        finally:
            site.terminate()


def build(home: Path, beds: int, past: int, monitored: timedelta) -> None:
    from django.db import connection

    from apps.accounts.services import unit_ensure
    from apps.bedside.rates import rates_update
    from apps.bedside.scoring import ward_score
    from apps.registry.services import starters_install
    from icuweb.demo.course import HOSPITAL

    starters_install()
    names = [f"ICU {number + 1:02}" for number in range(-(-beds // BEDS_A_UNIT))]
    units = [unit_ensure(actor=ACTOR, hospital=HOSPITAL, name=name) for name in names]
    (home / "benchmark.json").write_text(json.dumps(_let_in(units)))
    _add_past(HOSPITAL, names, past)
    rates_update()
    _fill_beds(names, beds)
    if monitored:
        add_monitoring(monitored)
    ward_score()
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def _let_in(units: list[Any]) -> dict[str, str]:
    from apps.accounts.models import Role
    from apps.accounts.services import generate_password, user_create
    from apps.feed.models import Scope
    from apps.feed.tokens import token_create

    password = generate_password()
    users = {f"physician-{n + 1}": (Role.PHYSICIAN, [units[n % len(units)]]) for n in range(PHYSICIANS)}
    users |= {f"{role}-all": (role, units) for role in Role}
    for username, (role, theirs) in users.items():
        user_create(actor=ACTOR, username=username, role=role, units=theirs, password=password)
    _, token = token_create(actor=ACTOR, name="Feed", scopes=Scope.values, units=units, days=7)
    return {"token": token, "password": password}


def _add_past(hospital: str, names: list[str], past: int) -> None:
    from django.db import connection

    from apps.intake.services import delivery_import
    from apps.patients.models import Dataset, Stay
    from apps.patients.packed import PackedJSONField
    from icuweb.demo.news import UNIT_OF_MEASURE
    from ml.sources.source import FrameSource
    from ml.units.simulation import SimulatedUnit, simulate

    units = [SimulatedUnit(hospital, name, past // len(names)) for name in names]
    records = simulate(units, until=datetime.now(UTC), days=730, seed=0)
    source = FrameSource(
        "Simulator", records.stays, [records.measurements.with_columns(unit=UNIT_OF_MEASURE)]
    )
    delivery_import(dataset=Dataset.objects.ward(), source=source, actor=ACTOR, key="past")
    Stay.objects.update(unscored_since=None)
    with connection.cursor() as cursor:
        cursor.execute(
            """
            INSERT INTO bedside_prediction
                (stay_id, model_id, moment, computed_at, is_current, reason, inputs, explanation)
            SELECT stay.id, model.id, stay.admitted_at, now(), true, 'Not scored.', %(empty)s, %(empty)s
            FROM patients_stay stay, registry_modelversion model WHERE model.outcome LIKE '%%death%%'
            """,
            {"empty": PackedJSONField().get_prep_value({})},
        )


def _fill_beds(names: list[str], beds: int) -> None:
    from apps.intake.services import delivery_import
    from apps.patients.models import Dataset
    from icuweb.demo.course import UNITS
    from icuweb.demo.news import News
    from icuweb.demo.synthetic import SyntheticPatients

    news = News(datetime.now(UTC))
    for number in range(beds):
        unit, bed = divmod(number, BEDS_A_UNIT)
        stay_id = f"synthetic-{number + 1:03}"
        course = SyntheticPatients().course(stay_id, UNITS[unit % len(UNITS)])
        assert course
        news.admit(stay_id, course, at=news.now - course.opening_age, unit=names[unit], bed=f"{bed + 1:02}")
    delivery_import(dataset=Dataset.objects.ward(), source=news.as_source("Simulator"), actor=ACTOR)


def add_monitoring(span: timedelta) -> None:
    from apps.intake.services import delivery_import
    from apps.patients.models import Dataset, Stay
    from ml.sources.source import FrameSource

    now, random = datetime.now(UTC), np.random.default_rng(0)
    signs = pl.DataFrame(
        [(name, *sign) for name, sign in MONITOR.items()],
        ["variable", "value", "unit"],
        orient="row",
        strict=False,
    )
    for stay_id, admitted_at in Stay.objects.occupying_beds().values_list("source_id", "admitted_at"):
        times = pl.datetime_range(max(admitted_at, now - span), now, MONITOR_GAP, eager=True)
        rows = signs.join(times.to_frame("time"), how="cross")
        rows = rows.with_columns(
            stay_id=pl.lit(stay_id), value=(rows["value"] * random.normal(1, 0.01, rows.height)).round(2)
        )
        source = FrameSource("Simulator", reading_batches=[rows])
        delivery_import(dataset=Dataset.objects.ward(), source=source, actor=ACTOR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path, help="a new folder")
    parser.add_argument("--beds", type=int, default=1000)
    parser.add_argument("--past", type=int, default=100_000)
    parser.add_argument(
        "--monitored", type=float, default=0, help="days of ten values every 50 s in each bed"
    )
    arguments = parser.parse_args()
    arguments.home.mkdir(parents=True)
    use(arguments.home)
    with database():
        build(arguments.home, arguments.beds, arguments.past, timedelta(days=arguments.monitored))


if __name__ == "__main__":
    main()
