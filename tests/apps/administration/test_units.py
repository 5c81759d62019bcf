from django.urls import reverse

from apps.accounts.models import Hospital, Unit
from apps.feed.tokens import token_create
from apps.patients.models import Stay
from tests.apps.feed.support import Api
from tests.support.charts import stay

UNITS = "/access/units/"


def rename(client, unit, name, what="unit"):
    return client.post(reverse("administration:unit", args=[unit.uuid]), {f"{what}-name": name})


def test_a_unit_is_added_only_to_ones_own_hospital(
    administrator_client, administrator, other_unit, site_client
):
    def add(client, hospital, name):
        return client.post(UNITS, {"hospital": hospital, "name": name})

    assert "own hospitals" in add(administrator_client, "Elsewhere", "ICU").text
    assert "is or was the name" in add(administrator_client, "General Hospital", "surgical icu").text
    add(administrator_client, "general hospital", "Burns")
    add(site_client, "Elsewhere", "ICU")
    assert [unit.name for unit in administrator.units.all()] == ["Burns", "Medical ICU"]
    assert [hospital.name for hospital in Hospital.objects.all()] == ["Elsewhere", "General Hospital"]


def test_patients_stay_on_the_board_whichever_name_their_data_uses(send, unit, site_client):
    old = {"hospital": "General Hospital", "unit": "Medical ICU"}
    send([stay("before", **old)])
    rename(site_client, unit, "North")
    rename(site_client, unit, "St Luke", "hospital")
    send(
        [stay("before", bed="2"), stay("old name", **old), stay("new name", hospital="St Luke", unit="North")]
    )
    assert list(Unit.objects.values_list("hospital__name", "name")) == [("St Luke", "North")]
    assert Stay.objects.filter(unit=unit).count() == 3


def test_the_feed_may_go_on_using_an_old_name(unit, other_unit, site_client):
    api = Api(
        *token_create(actor="test", name="Monitors", scopes=["write"], units=[unit, other_unit], days=1)
    )
    rename(site_client, unit, "North")
    assert api.admit("S1", unit="Medical ICU").unit == api.admit("S2", unit="North").unit == unit


def test_a_name_never_passes_to_another_unit(site_client, unit, other_unit):
    rename(site_client, unit, "North")
    assert "is or was the name" in rename(site_client, other_unit, "Medical ICU").text
    rename(site_client, unit, "Medical ICU")
    assert Unit.objects.get(pk=unit.pk).names == ["Medical ICU", "North"]


def test_only_a_site_administrator_renames_a_hospital(administrator_client, unit):
    assert rename(administrator_client, unit, "Mine", "hospital").status_code == 403


def test_only_an_unused_unit_is_deleted(site_client, send, unit, make_unit, other_physician, other_unit):
    send([stay(hospital="General Hospital", unit=unit.name)])
    for one in (unit, other_unit, make_unit("Typo", "Typo Hospital")):
        site_client.post(reverse("administration:delete_unit", args=[one.uuid]))
    assert (list(Unit.objects.all()), Hospital.objects.count()) == ([unit, other_unit], 1)
