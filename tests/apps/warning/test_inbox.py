from django.urls import reverse
from django.utils import timezone

from apps.patients.models import Stay
from apps.registry.models import ModelVersion
from apps.warning.models import Alert
from tests.support.charts import stay


def test_a_long_inbox_is_paged_with_shock_first_and_then_the_highest_risks(
    admit, send, unit, physician_client
):
    send([stay(str(number), hospital=unit.hospital.name, unit=unit.name) for number in range(35)])
    shared = {
        "model": ModelVersion.objects.first(),
        "hour": 1,
        "raised_at": timezone.now(),
        "threshold": 0.01,
    }
    for one in Stay.objects.all():
        number = int(one.source_id)
        drivers = [{"variable": "lactate" if number else "shock", "text": ""}]
        Alert.objects.create(stay=one, risk=number / 100, changes={"drivers": drivers}, **shared)

    pages = [physician_client.get(reverse("warning:inbox"), {"open": number}) for number in (1, 2)]
    listed = [int(alert.stay.source_id) for page in pages for alert in page.context["inbox"].open]
    assert listed == [0, *range(34, 0, -1)]
    assert "To answer (35)" in pages[0].text
    assert "Alerts to answer 1–20 of 35" in pages[0].text
