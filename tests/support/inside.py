"""Run as a module in a site's own environment, to set it up and to read back what it stored."""

import json
import sys

from icuweb.runtime import database

PASSWORD = "a long walk along the ward"


def populate():
    """Users called by their roles, and a token."""
    from apps.accounts.models import Role
    from apps.accounts.services import unit_ensure, user_create
    from apps.feed.tokens import token_create

    units = [unit_ensure(actor="test", hospital="St Luke", name="Medical ICU")]
    for role in (Role.PHYSICIAN, Role.DATA_STAFF):
        user_create(actor="test", username=role.value, role=role, units=units, password=PASSWORD)
    return token_create(actor="test", name="Monitors", scopes=["read", "write"], units=units, days=1)[1]


def heart_rates():
    from apps.patients.models import Stay
    from apps.patients.reading import records_of

    rows = records_of(Stay.objects.on_ward(), ["heart_rate"]).measurements.select("stay_id", "time", "value")
    return [(stay_id, time.timestamp(), value) for stay_id, time, value in rows.iter_rows()]


if __name__ == "__main__":
    with database(migrate=False):
        print(json.dumps({"populate": populate, "heart_rates": heart_rates}[sys.argv[1]]()))
