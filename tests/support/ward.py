"""Patients on the ward: `send(stays, readings)` is one delivery, and `admit` a charted stay ending now."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.charts import WELL, hourly, source, stay


@pytest.fixture
def send(db):
    from apps.intake.services import delivery_import
    from apps.patients.models import Dataset

    def send(*rows):
        return delivery_import(dataset=Dataset.objects.ward(), source=source(*rows), actor="test").delivery

    return send


@pytest.fixture
def admit(send, unit):
    from apps.patients.models import Stay
    from apps.registry.services import starters_install

    starters_install()

    def admit(stay_id="s", hours=30, values=WELL, charted=None, to=unit, **facts):
        admitted = timezone.now() - timedelta(hours=hours)
        send(
            [stay(stay_id, admitted_at=admitted, hospital=to.hospital.name, unit=to.name, **facts)],
            hourly(values, int(hours) if charted is None else charted, stay_id=stay_id, admitted=admitted),
        )
        return Stay.objects.get(source_id=stay_id)

    return admit
