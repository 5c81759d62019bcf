"""Time and queries for the Units pages, through the whole of Django, on a scratch database.

The stays are simulated and analysed as the worker would, then the analysis is stored. They are not imported,
since these pages read no stay. The first request of each size also loads the analysis into the process.

    uv run python benchmarks/unit_dashboard.py [--units N] [--stays N]
"""

import argparse
import os
import statistics
import tempfile
import time
from datetime import UTC, datetime

import numpy as np

from icuweb.runtime import database
from ml.units.simulation import SimulatedUnit, simulate

QUERIES = {
    "all units": "",
    "a year, ventilated, peers": "?start=2023-01&end=2023-12&patients=ventilated&peers=high_risk",
    "by hospital": "?by=hospital",
    "CSV": "export.csv",
    "XLSX": "export.xlsx",
    "one unit": "{unit}/",
    "quarterly report": "{unit}/report/",
}


def measure(count: int, stays: int) -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from apps.accounts.models import User
    from apps.accounts.services import unit_ensure
    from apps.patients.models import Dataset
    from apps.quality.services import analysis_store, stamp_of
    from ml.units.analysis import analyse

    units = [
        SimulatedUnit(f"Hospital {number // 2}", f"Unit {number}", stays // count, illness)
        for number, illness in enumerate(np.linspace(-1.5, 1.5, count))
    ]
    stored = [unit_ensure(actor="benchmark", hospital=unit.hospital, name=unit.name) for unit in units]
    records = simulate(units, until=datetime(2025, 1, 1, tzinfo=UTC), days=5 * 365, seed=0)
    dataset = Dataset.objects.create(name=f"{count} units")
    dataset.deliveries.create(key="simulated", format="Simulator", from_files=False)
    started = time.process_time()
    findings = analyse([records])
    analysis_store(analysis=dataset.analyses.create(stamp=stamp_of(dataset)), findings=findings)
    spent = time.process_time() - started
    print(f"\n{count} units, {records.stays.height:,} stays: analysed in {spent:.0f} CPU s")

    client = Client(headers={"host": "localhost"})
    user, _ = User.objects.get_or_create(username="benchmark", role="administrator")
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")

    def get(label: str, query: str, repeats: int) -> None:
        elapsed, processor = [], []
        for _ in range(repeats):
            began = time.perf_counter(), time.process_time()
            with CaptureQueriesContext(connection) as queries:
                response = client.get(f"/units/{dataset.uuid}/{query.format(unit=stored[0].uuid)}")
            elapsed.append(1000 * (time.perf_counter() - began[0]))
            processor.append(1000 * (time.process_time() - began[1]))
            if response.status_code != 200 or b"for the worker" in response.content:
                raise SystemExit(f"{label} showed no figures.")
        print(
            f"{label:28}{statistics.median(elapsed):8.0f}{statistics.median(processor):14.0f}{len(queries):9}"
        )

    print(f"{'Median of 5':28}{'ms':>8}{'processor ms':>14}{'queries':>9}")
    get("first request (once)", "", 1)
    for label, query in QUERIES.items():
        get(label, query, 5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=200)
    parser.add_argument("--stays", type=int, default=500_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="icuweb-benchmark-") as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ["ICUWEB_HOME"] = home
        with database():
            measure(4, 4000)
            measure(arguments.units, arguments.stays)


if __name__ == "__main__":
    main()
