"""Time and queries for searches of a long audit trail, through the whole of Django, on a scratch database.

The rows are made up: two years of 400 users in 40 units. One more unit was busy only in the first weeks.

    uv run python benchmarks/audit_trail.py [--rows N]
"""

import argparse
import os
import statistics
import tempfile
import time
from datetime import date, timedelta

from icuweb.runtime import database

FILL = """
INSERT INTO accounts_auditevent (at, actor, action, subject, detail, units)
SELECT now() - interval '730 days' * (1 - n::float / %(rows)s),
       'user' || n %% 400,
       CASE WHEN n %% 9973 = 0 THEN 'user.access_set'
            WHEN n %% 7 = 0 THEN 'stay.viewed' ELSE 'stay.listed' END,
       md5((n / 12000 || '-' || n %% 40))::uuid, '{}',
       CASE WHEN n %% 101 = 0 THEN ARRAY[1 + n %% 39, 40]
            WHEN n < %(rows)s / 30 AND n %% 2 = 0 THEN ARRAY[41] ELSE ARRAY[1 + n %% 40] END
FROM generate_series(1, %(rows)s) n
"""


def fill(rows: int) -> None:
    from django.db import connection

    from apps.accounts.models import AuditEvent

    with connection.schema_editor() as editor:
        for index in AuditEvent._meta.indexes:
            editor.remove_index(AuditEvent, index)
        editor.execute(FILL, {"rows": rows})
        for index in AuditEvent._meta.indexes:
            editor.add_index(AuditEvent, index)
        editor.execute("ANALYZE accounts_auditevent")


def measure(rows: int) -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from apps.accounts import audit
    from apps.accounts.models import AuditEvent, User
    from apps.accounts.services import unit_ensure
    from apps.patients.models import Dataset

    units = [unit_ensure(actor="benchmark", hospital="Hospital", name=f"ICU {n}") for n in range(42)]
    fill(rows)
    subject = AuditEvent.objects.filter(pk__gt=rows // 2, units=[units[0].pk]).earliest("pk").subject
    ward = Dataset.objects.ward()
    admission = ward.patients.create(source_id="p").admissions.create(source_id="a")
    admission.stays.create(dataset=ward, uuid=subject, unit=units[0], admitted_at=ward.created_at)

    clients = {}
    for name, own in {
        "site": [],
        "one unit": units[:1],
        "once busy": units[40:41],
        "new unit": units[41:],
    }.items():
        user = User.objects.create(username=name, role="administrator", manages_site=not own)
        user.units.set(own)
        clients[name] = Client(headers={"host": "localhost"})
        clients[name].force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    day = date.today() - timedelta(days=365)  # noqa: DTZ011
    searches = {
        "newest": {},
        "a year back, by paging": {"before": rows // 2},
        "one day": {"since": day, "until": day},
        "one user": {"actor": "user40"},
        "a rare action": {"action": "user."},
        "a common topic": {"action": "stay."},
        "user and rare action": {"actor": "user40", "action": "user.access_set"},
        "one patient": {"patient": subject},
    }
    print(f"{rows:,} rows. Median ms of 5 (queries), by administrator")
    print(f"{'':24}" + "".join(f"{name:>12}" for name in clients))
    for label, search in searches.items():
        cells = []
        for client in clients.values():
            elapsed = []
            for _ in range(5):
                began = time.perf_counter()
                with CaptureQueriesContext(connection) as queries:
                    if client.get("/audit/", search).status_code != 200:
                        raise SystemExit(f"{label} failed.")
                elapsed.append(1000 * (time.perf_counter() - began))
            cells.append(f"{statistics.median(elapsed):.0f} ({len(queries)})")
        print(f"{label:24}" + "".join(f"{cell:>12}" for cell in cells))

    began = time.perf_counter()
    for _ in range(20):
        audit.record(actor="user1", action="stay.listed", subjects=[subject] * 25)
    print(f"Recording a board of 25 beds: {50 * (time.perf_counter() - began):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="icuweb-benchmark-") as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ["ICUWEB_HOME"] = home
        with database():
            measure(arguments.rows)


if __name__ == "__main__":
    main()
