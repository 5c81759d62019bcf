"""Adds to the synthetic hospital what months of use leave behind, so that pages are timed on long lists.

That is 1,000,000 feed deliveries, 300,000 audit rows, 20,000 discharge decisions and 20,000 ended alerts,
all copies of real ones, and the analysis that the unit comparison reads. Run it once, after hospital.py.

    uv run python benchmarks/wear.py HOME
"""

import argparse
from pathlib import Path

import hospital

from icuweb.runtime import database

_COPIES = (
    """
    INSERT INTO patients_delivery
        (uuid, dataset_id, key, format, from_files, report, delivered_at, delivered_by, withdrawn_by)
    SELECT gen_random_uuid(), dataset_id, 'worn ' || n, format, false,
        jsonb_build_object('tallies', report -> 'tallies'), now(), delivered_by, ''
    FROM (SELECT * FROM patients_delivery ORDER BY id LIMIT 1) first, generate_series(1, 1000000) n
    """,
    """
    INSERT INTO accounts_auditevent (at, actor, action, subject, detail, units)
    SELECT admitted_at, 'physician-' || (id %% 20 + 1), action, uuid, '{}', ARRAY[unit_id]
    FROM patients_stay, unnest(ARRAY['stay.listed', 'stay.viewed', 'stay.reviewed']) action
    ORDER BY admitted_at
    """,
    """
    INSERT INTO discharge_decision (uuid, stay_id, unit_id, choice, note, decided_at, decided_by, shown)
    SELECT gen_random_uuid(), id, unit_id, 'discharge', '', discharged_at, 'physician-1', %(shown)s
    FROM (SELECT * FROM patients_stay WHERE discharged_at < now() ORDER BY discharged_at DESC LIMIT 20000) s
    ORDER BY discharged_at
    """,
    """
    INSERT INTO warning_alert
    SELECT copied.* FROM discharge_decision, LATERAL jsonb_populate_record(
        (SELECT alert FROM warning_alert alert LIMIT 1),
        jsonb_build_object(
            'id', nextval('warning_alert_id_seq'), 'uuid', gen_random_uuid(), 'stay_id', stay_id,
            'raised_at', decided_at, 'ended_at', decided_at, 'ending', 'left'
        )
    ) copied
    """,
)


def wear() -> None:
    from django.db import connection
    from django.utils import timezone
    from psycopg.types.json import Jsonb

    from apps.bedside.scoring import ward_score
    from apps.discharge.follow_up import tallies_update
    from apps.discharge.sheets import RELATED, full_sheet_of
    from apps.patients.models import Dataset, Stay
    from apps.quality.services import analysis_carry_out, analysis_ensure

    ward_score()
    sheets = (
        full_sheet_of(stay, timezone.now())
        for stay in Stay.objects.occupying_beds().select_related(*RELATED)[:50]
    )
    shown = max(sheets, key=lambda sheet: len(str(sheet)))
    with connection.cursor() as cursor:
        for statement in _COPIES:
            cursor.execute(statement, {"shown": Jsonb(shown)})
        cursor.execute("VACUUM ANALYZE")
    tallies_update(now=timezone.now())
    analysis_carry_out(analysis=analysis_ensure(dataset=Dataset.objects.ward()).latest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path, help="made by hospital.py")
    hospital.use(parser.parse_args().home)
    with database():
        wear()


if __name__ == "__main__":
    main()
