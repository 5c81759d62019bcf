"""Time and queries for each route of the feed, through the whole of Django, on a scratch database.

One client calls in process, with no worker running. Processor time is the web process's alone; elapsed time
adds PostgreSQL's and the commit. The patients are made up.

    uv run python benchmarks/feed_routes.py [--beds N]
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from icuweb.runtime import database

ADMITTED = datetime.now(UTC) - timedelta(hours=50)
PANEL = {
    "8867-4": (90, "/min"),
    "8480-6": (110, "mm[Hg]"),
    "8462-4": (60, "mm[Hg]"),
    "9279-1": (22, "/min"),
    "8310-5": (38, "Cel"),
    "59408-5": (94, "%"),
    "9269-2": (13, ""),
    "2524-7": (2.5, "mmol/L"),
    "3094-0": (30, "mg/dL"),
    "2160-0": (1.4, "mg/dL"),
}


def hour(hours: float) -> str:
    return (ADMITTED + timedelta(hours=hours)).isoformat()


def panel(bed: int, hours: float) -> list[dict[str, Any]]:
    shared = {"stay_id": f"S{bed}", "time": hour(hours)}
    return [
        shared | {"variable": code, "value": value, "unit": unit} for code, (value, unit) in PANEL.items()
    ]


def as_bundle(rows: list[dict[str, Any]]) -> dict[str, Any]:
    observations = (
        {
            "resourceType": "Observation",
            "status": "final",
            "encounter": {"reference": f"Encounter/{row['stay_id']}"},
            "effectiveDateTime": row["time"],
            "code": {"coding": [{"system": "http://loinc.org", "code": row["variable"]}]},
            "valueQuantity": {"value": row["value"], "code": row["unit"]},
        }
        for row in rows
    )
    return {"resourceType": "Bundle", "entry": [{"resource": resource} for resource in observations]}


def measure(beds: int) -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from apps.accounts.services import unit_ensure
    from apps.bedside.scoring import ward_score
    from apps.feed.tokens import token_create
    from apps.patients.models import Stay
    from apps.registry.services import starters_install

    starters_install()
    unit = unit_ensure(actor="benchmark", hospital="Hospital", name="ICU")
    _, secret = token_create(actor="benchmark", name="Feed", scopes=["write", "read"], units=[unit], days=1)
    client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})

    def route(label: str, path: str, body: Callable[[int], Any] | None = None, calls: int = 40) -> None:
        def call(number: int) -> tuple[float, float]:
            url, data = f"/api/v1/{path}", body and body(number)
            started, used = time.perf_counter(), time.process_time()
            response = client.post(url, data, "application/json") if data else client.get(url)
            spent = time.perf_counter() - started, time.process_time() - used
            assert response.status_code == 200, response.content
            assert not (data and response.json().get("set_aside")), response.content
            return spent

        with CaptureQueriesContext(connection) as queries:
            call(0)
        count = len(queries)
        elapsed, processor = (
            1000 * statistics.median(t) for t in zip(*map(call, range(1, calls)), strict=True)
        )
        print(f"{label:34}{elapsed:10.1f}{processor:14.1f}{count:9}", flush=True)

    def about(**facts: Any) -> Callable[[int], Any]:
        return lambda bed: {"stay_id": f"S{bed}", **facts}

    def large(number: int) -> Any:
        return {"measurements": [row for n in range(1000) for row in panel(n % beds, number + 2 + n / 1000)]}

    print(f"{'Median of':34}{'ms':>10}{'processor ms':>14}{'queries':>9}")
    admission = about(admitted_at=hour(0), age=70)
    route("admit", "admissions", lambda bed: admission(bed) | {"patient_id": f"P{bed}"}, beds)
    route("10 measurements", "measurements", lambda bed: {"measurements": panel(bed, 1)})
    route("10 measurements, retried", "measurements", lambda bed: {"measurements": panel(bed, 1)})
    route("10,000 measurements", "measurements", large, 4)
    route("10 FHIR observations", "fhir", lambda bed: as_bundle(panel(bed, 9)))
    route("1 diagnosis", "diagnoses", lambda bed: {"diagnoses": [about(system="icd10", code="A41.9")(bed)]})
    route("transfer", "transfers", about(transferred_at=hour(10), bed="2"))
    ward_score()
    route("predictions, 1 stay", f"stays/{Stay.objects.earliest('pk').uuid}/predictions")
    route("predictions, 100 stays", "predictions", calls=6)
    route("variables", "variables")
    route("discharge", "discharges", about(discharged_at=hour(40), discharged_to="ward"))
    route("outcome", "outcomes", about(hospital_death=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beds", type=int, default=100, help="at least 100")
    beds = max(100, parser.parse_args().beds)
    with tempfile.TemporaryDirectory(prefix="icuweb-benchmark-") as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ["ICUWEB_HOME"] = home
        with database():
            measure(beds)


if __name__ == "__main__":
    main()
