from django.urls import reverse

from apps.bedside.scoring import ward_score
from tests.support.charts import SICK


def test_a_live_alert_shows_where_discharge_is_decided(admit, physician_client):
    calm, shocked = admit("calm"), admit("shocked", values=SICK | {"temperature": 39.4})
    ward_score()
    assert physician_client.get(reverse("discharge:round")).text.count("Sepsis alert") == 1
    reviews = (physician_client.get(reverse("discharge:review", args=[s.uuid])).text for s in (calm, shocked))
    assert ["Sepsis alert" in review for review in reviews] == [False, True]
