from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.charts import reading, stay
from tests.support.hourly import course


class Bed:
    """One patient on the ward, whose hours pass as they are charted."""

    def __init__(self, send, unit, set_clock):
        self.send, self.set_clock, self.hours = send, set_clock, 0
        self.admitted = timezone.now()
        self.facts = stay(
            admitted_at=self.admitted, hospital=unit.hospital.name, unit=unit.name, name="<b>Ada</b>"
        )
        send([self.facts])

    def chart(self, *stretches):
        rows = course(*stretches, first=self.hours + 1, admitted=self.admitted)
        self.hours += sum(hours for _, hours in stretches)
        self.set_clock(self.admitted + timedelta(hours=self.hours, minutes=1))
        return self.deliver(rows)

    def amend(self, hour, values):
        return self.deliver(
            [reading(name, value, hour, admitted=self.admitted) for name, value in values.items()]
        )

    def deliver(self, readings=(), **facts):
        from apps.bedside.scoring import ward_score
        from apps.warning.models import Watch

        if readings or facts:
            self.send([self.facts | facts] if facts else [], readings)
        ward_score()
        return Watch.objects.get()


@pytest.fixture
def warning_model(db):
    from apps.registry.services import model_activate, model_store
    from ml.models.starters import starter_files

    name = "starter:sepsis-onset"
    version = model_store(name=name, file=starter_files()[name].read_bytes(), dataset=None, actor="test")
    model_activate(version=version, actor="test")
    return version


@pytest.fixture
def set_clock(monkeypatch):
    """Starts ten days ago, so that nothing charted is in the real future."""

    def set_clock(moment):
        monkeypatch.setattr(timezone, "now", lambda: moment)

    set_clock(timezone.now().replace(microsecond=0) - timedelta(days=10))
    return set_clock


@pytest.fixture
def bed(warning_model, set_clock, send, unit):
    return Bed(send, unit, set_clock)
