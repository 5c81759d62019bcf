import json
from datetime import UTC, datetime

import pytest
from django.core.management import call_command

from apps.feed import limits
from apps.patients.measurements import measurements_of
from apps.patients.models import Delivery, Stay
from tests.apps.feed.support import admission, hour, reading, values


def test_a_stay_from_admission_to_outcome(api, stay):
    api.post("transfers", {"stay_id": "S1", "transferred_at": hour(2), "unit": "surgical icu", "bed": "7"})
    api.post("diagnoses", {"diagnoses": [{"stay_id": "S1", "system": "icd10", "code": "A41.9"}]})
    api.post("discharges", {"stay_id": "S1", "discharged_at": hour(20), "discharged_to": "ward"})
    api.post("outcomes", {"stay_id": "S1", "hospital_discharged_at": hour(25), "hospital_death": False})
    stay = Stay.objects.get()
    assert (stay.unit.name, stay.bed, stay.discharged_to, stay.admission.died) == (
        "Surgical ICU",
        "7",
        "ward",
        False,
    )
    assert stay.diagnoses.exclude(recorded_at=None).get().code == "A419"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"admitted_at": hour(31)}, "future"),
        ({"admitted_at": "2024-03-01"}, "time of day"),
        ({"admitted_at": "0001-01-01T00:00:00+14:00"}, "possible year"),
        ({"unit": "Medicl ICU"}, "must be one of: Medical ICU"),
        ({"unit": None}, "must be one of"),
        ({"age": 300}, "age"),
        ({"ward": "5"}, "No such field"),
    ],
)
def test_a_bad_admission_stores_nothing(api, change, reason):
    assert reason in api.post("admissions", admission(**change), 400)["detail"]
    assert not Delivery.objects.exists()


def test_every_row_is_accounted_for(api, stay):
    bad = {
        "future": reading(at=31),
        "possible": reading(900),
        "No unit": reading(88, variable="creatinine"),
        "catalogue": reading(variable="mood"),
        "No such stay": reading(stay_id="S9"),
        "No such field": reading(retract=True),
        "time: ": reading(time="noon"),
        "number": reading("high"),
        "Expected a dictionary": 5,
    }
    good = [
        reading(),
        reading(),
        reading("<0.1", variable="1975-2", unit="mg/dL"),
        reading(True, variable="ventilated"),
        reading(0, variable="norepinephrine"),
        reading(3, variable="site:pain"),
    ]
    account = api.send(*bad.values(), *good)
    assert (account["received"], account["stored"], account["duplicates"]) == (15, 5, 1)
    for row, (expected, given) in enumerate(zip(bad, account["set_aside"], strict=True), start=1):
        assert given["row"] == row
        assert expected in given["reason"]
    assert [values(stay, name) for name in ("bilirubin", "ventilated", "site:pain")] == [[0.1], [1], [3]]


def test_times_without_an_offset_are_the_sites(api, settings):
    settings.TIME_ZONE = "Europe/Madrid"
    stay = api.admit(admitted_at="2024-10-27T01:00")
    account = api.send(reading(time="2024-10-27T02:30"), reading(time="2024-10-27T03:30"))
    assert "twice" in account["set_aside"][0]["reason"]
    assert measurements_of({stay.pk: "S1"})["time"].item() == datetime(2024, 10, 27, 2, 30, tzinfo=UTC)


def test_corrections_and_retractions(api, stay):
    api.send(
        reading(81, 1, measurement_id="a"), reading(82, 2, measurement_id="b"), reading(83, 3), reading(84, 4)
    )
    api.send(
        reading(91, 1.5, measurement_id="a"),
        {"stay_id": "S1", "measurement_id": "b", "retracted": True},
        reading(93, 3),
        reading(None, 4, retracted=True),
    )
    assert values(stay) == [91, 93]


def test_a_blank_identifier_is_none(api, stay):
    api.send(reading(81, 1, measurement_id=""))
    api.send(reading(82, 2, measurement_id=" "))
    assert values(stay) == [81, 82]


@pytest.mark.parametrize("path", ["measurements", "admissions", "fhir"])
def test_unreadable_bodies(api, path):
    row = json.dumps({"measurements": [reading("VALUE")]})
    bodies = [row.replace('"VALUE"', text) for text in ("NaN", "1e999", "9" * 40, r'"\u0000"', r'"\ud800"')]
    deep = ['{"a":' * depth + "1" + "}" * depth for depth in (limits.MAX_NESTING + 1, 100_000)]
    for body in (*bodies, *deep, row[:-3], '{"resourceType": ""}', "[]", "null", "{}", "", b"\xff\xfe"):
        api.post(path, body, 400)


def test_limits(api):
    api.post("measurements", {"measurements": [{}] * (limits.MAX_ROWS + 1)}, 413)
    api.post("fhir", {"resourceType": "Bundle", "entry": [{}] * (limits.MAX_ROWS + 1)}, 413)
    api.post("measurements", " " * (limits.MAX_BODY_BYTES + 1), 413)


def test_the_schema_is_valid_and_without_warnings(api, client, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    assert len(api.get("openapi.json")["paths"]) == 11
    assert client.get("/api/v1/openapi.json").status_code == 401


def test_a_feed_may_go_on_using_a_units_former_name(api, unit):
    unit.name, unit.former_names = "General ICU", [unit.name]
    unit.save()
    assert api.admit(unit="medical icu").unit == unit
