from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.urls import reverse

from apps.accounts.models import AuditEvent
from apps.feed import charting
from apps.patients.models import Stay
from tests.apps.feed.support import ADMITTED, hour, reading, values


def local(hours):
    return hour(hours)[:16]


@pytest.fixture
def admit(physician_client, unit):
    def post(**changes):
        form = {"patient_id": "77", "unit": unit.uuid, "bed": "2", "admitted_at": local(10), "nonce": uuid4()}
        response = physician_client.post(reverse("feed:admit"), form | changes)
        return response.context["form"].errors if response.status_code == 200 else {}

    return post


@pytest.fixture
def submit(physician_client, stay):
    return lambda route, **form: physician_client.post(reverse(f"feed:{route}", args=[stay.uuid]), form)


@pytest.mark.parametrize("route", ["discharge", "enter", "history"])
def test_forms_are_for_the_units_own_physicians(route, stay, client_for, other_physician, data_staff_client):
    url = reverse(f"feed:{route}", args=[stay.uuid])
    outsider = client_for(other_physician)
    assert [outsider.get(url).status_code, outsider.post(url).status_code] == [404, 404]
    assert data_staff_client.get(url).status_code == 403


def test_a_second_click_admits_nobody_else(admit, physician):
    nonce = uuid4()
    assert admit(nonce=nonce) == admit(nonce=nonce) == {}
    assert (
        AuditEvent.objects.get(action="stay.changed", subject=Stay.objects.get().uuid).actor
        == physician.username
    )


def test_admissions_that_must_be_mistakes(admit, api, other_unit):
    api.admit(name="Ada Example")
    assert "bed" in admit(bed="1")
    assert "stay_id" in admit(stay_id="S1")
    assert "unit" in admit(unit=other_unit.uuid)
    assert "future" in admit(admitted_at=local(31))["admitted_at"][0]
    assert "ICU bed already" in admit(patient_id="PS1")["patient_id"][0]
    assert "another name" in admit(patient_id="PS1", name="Bea Example")["patient_id"][0]
    assert Stay.objects.count() == 1


def test_a_readmission_joins_its_hospital_admission(admit, api, stay):
    api.post("discharges", {"stay_id": "S1", "discharged_at": hour(5), "discharged_to": "ward"})
    assert not admit(patient_id="PS1", hospital_admitted_at=local(-2))
    assert stay.admission.stays.count() == 2


def test_a_time_that_the_clocks_showed_twice_is_asked_about(admit, settings):
    settings.TIME_ZONE = "Europe/Madrid"
    assert "skipped" in admit(admitted_at="2024-03-31T02:30")["admitted_at"][0]
    assert "twice" in admit(admitted_at="2024-10-27T02:30")["admitted_at"][0]
    assert not admit(admitted_at="2024-10-27T02:30", admitted_at_fold="1")
    assert Stay.objects.get().admitted_at == datetime(2024, 10, 27, 1, 30, tzinfo=UTC)


def test_handing_over_to_another_unit(submit, stay, other_unit):
    move = {"transfer-unit": other_unit.uuid, "transfer-bed": "4"}
    assert (
        submit("discharge", action="transfer", **move, **{"transfer-placed_at": local(-1)}).status_code == 200
    )
    response = submit("discharge", action="transfer", **move, **{"transfer-placed_at": local(3)})
    assert response.url == reverse("bedside:board")
    assert Stay.objects.get().unit == other_unit


def test_a_mistaken_death_can_be_undone(submit):
    submit(
        "discharge",
        action="discharge",
        **{"discharge-discharged_to": "died", "discharge-discharged_at": local(9)},
    )
    assert Stay.objects.get().admission.died
    submit("discharge", action="undo")
    assert Stay.objects.occupying_beds().get().admission.died is None


def test_values_get_the_feeds_checks(submit, stay):
    form = {"action": "save", "variable": "creatinine", "time": local(1)}
    assert "unit" in submit("enter", **form, value=88.4).context["form"].errors
    assert "Not a possible value" in submit("enter", **form, value=88.4, unit="mg/dL").text
    submit("enter", **form, value=88.4, unit="µmol/L")
    assert values(stay, "creatinine") == [1]


def test_a_correction_keeps_its_neighbours_and_outlasts_a_resend(submit, api, stay):
    pressure = [
        reading(v, 1, name, measurement_id="bp") for name, v in [("systolic_bp", 210), ("diastolic_bp", 60)]
    ]
    api.send(*pressure)
    [listed] = submit("enter", variable="systolic_bp").context["recent"]
    submit("enter", action="correct", key=listed["key"], value=120, unit="mmHg")
    api.send(*pressure, reading())
    assert (values(stay, "systolic_bp"), values(stay, "diastolic_bp")) == ([120], [60])


def test_history_counts_from_admission_but_later_sepsis_keeps_its_time(submit, api, stay):
    api.send(
        reading(1, 2, "diabetes"),
        reading(1, 2, "cirrhosis"),
        reading(1, 2, "obesity"),
        reading(1, 20, "sepsis"),
    )
    shown = dict.fromkeys(charting.HISTORY, "unknown") | {"diabetes": "1", "cirrhosis": "1"}
    answers = shown | {"aids": "1", "diabetes": "0", "cirrhosis": "unknown", "sepsis": "0"}
    submit("history", **answers, **{f"initial-{name}": answer for name, answer in shown.items()})
    assert sorted(charting.values_of(stay)["variable", "available_at", "value"].rows()) == [
        ("aids", ADMITTED, 1),
        ("diabetes", ADMITTED, 0),
        # It arrived after the page was opened.
        ("obesity", ADMITTED + timedelta(hours=2), 1),
        ("sepsis", ADMITTED, 0),
        ("sepsis", ADMITTED + timedelta(hours=20), 1),
    ]


def test_details_and_the_hospital_outcome(submit):
    assert "age" in submit("history", action="details", sex="F").context["details"].errors
    submit("history", action="details", age=17, sex="M")
    submit(
        "discharge",
        action="discharge",
        **{"discharge-discharged_to": "ward", "discharge-discharged_at": local(9)},
    )
    submit("discharge", action="outcome", hospital_death="alive", hospital_discharged_at=local(20))
    stay = Stay.objects.get()
    assert (stay.age, stay.patient.sex, stay.admission.died) == (17, "M", False)
