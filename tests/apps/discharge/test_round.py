from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from apps.accounts.models import AuditEvent
from apps.bedside.models import Snapshot
from apps.bedside.scoring import ward_score
from apps.discharge.follow_up import sequels, tallies_update, tally
from apps.discharge.models import Assessment, Decision
from apps.patients.models import Stay
from apps.patients.reading import records_of
from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from tests.support.charts import hourly, reading, stay
from tests.support.discharges import FIT

ROUND, DECISIONS = "/round/", "/round/decisions/"


def review(one):
    return reverse("discharge:review", args=[one.uuid])


def rows(client):
    groups = client.get(ROUND).context["round"].groups
    return {row.stay.source_id: row for _, some in groups for row in some}


def decide(client, one, choice, note="", page=None):
    page = page or client.get(review(one))
    return client.post(review(one), {"choice": choice, "note": note, "shown": page.context["signed"]})


def ago(hours):
    return timezone.now() - timedelta(hours=hours)


@pytest.fixture
def chart(send):
    def chart(name, value, stay_id="s"):
        send([], [reading(name, value, 0, stay_id=stay_id, admitted=timezone.now())])
        ward_score()

    return chart


def test_a_step_down_patient_has_a_checklist_and_no_readmission_risk(
    patient, make_unit, physician, physician_client
):
    physician.units.add(step_down := make_unit("Step-down 2"))
    patient("icu"), patient("stepped", facts={"to": step_down})
    ward_score()
    found = rows(physician_client)
    assert found["icu"].sheet["combined"]["risk"]
    stepped = found["stepped"].sheet
    assert (stepped["standing"], stepped["combined"]["risk"], stepped["readmission"]["risk"]) == (
        "ready",
        None,
        None,
    )
    assert "Not applicable in a step-down unit" in physician_client.get(ROUND).text


def test_the_round_is_ordered_by_checklist_then_risk(patient, physician_client):
    patient("ventilated", ventilated=1)
    patient("febrile", temperature=39)
    patient("unrecorded", vasopressor=None)
    patient("frail", facts={"age": 89}, heart_rate=105, bun=60, treatment_limit=1)
    patient("fit", facts={"age": 40})
    patient("new", hours=9)
    patient("silent", charted=20)
    ward_score()
    found = rows(physician_client)
    assert [
        (name, row.sheet["standing"], row.sheet["combined"]["risk"] is not None)
        for name, row in found.items()
    ] == [
        ("fit", "ready", True),
        ("frail", "ready", True),
        ("new", "ready", False),
        ("unrecorded", "unknown", True),
        ("silent", "unknown", False),
        ("febrile", "unmet", True),
        ("ventilated", "supported", False),
    ]
    assert [line["reading"] for line in found["febrile"].blockers] == ["39.0 °C"]
    assert found["ventilated"].sheet["combined"]["reason"] == "Not a candidate: on a ventilator."
    assert found["frail"].sheet["treatment_limit"] == "Treatment limited"
    assert "if off support" in physician_client.get(ROUND).text
    assert physician_client.get("/").url == ROUND


def test_an_assessment_that_is_not_refreshed_shows_nothing(patient, physician_client):
    one = patient()
    ward_score()
    Snapshot.objects.update(due_at=ago(1))
    sheet = rows(physician_client)["s"].sheet
    assert (sheet["standing"], sheet["combined"]) == ("unknown", None)
    assert "no current assessment" in physician_client.get(review(one)).text


def test_the_bedside_reads_the_whole_episode_as_training_does(patient, send, physician_client):
    same = {"patient_id": "p", "admission_id": "in"}
    one = patient(hours=6, facts=same)
    weaning = [
        reading("ventilated", on, hour, stay_id="before", admitted=ago(40)) for on, hour in ((1, 0), (0, 32))
    ]
    send(
        [stay("before", admitted_at=ago(40), discharged_at=one.admitted_at, discharged_to="icu", **same)],
        [*weaning, reading("treatment_limit", 1, stay_id="before", admitted=ago(40))],
    )
    ward_score()
    Snapshot.objects.filter(stay=one).delete()
    ward_score()
    sheet = physician_client.get(review(one)).context["sheet"]
    assert sheet["criteria"][0]["lines"][0]["reading"] == "stopped 8 h ago"
    assert sheet["treatment_limit"] == "Treatment limited"
    assert sheet["combined"]["low"] < sheet["combined"]["risk"] < sheet["combined"]["high"]

    send([{"stay_id": "s", "discharged_at": Assessment.objects.get().computed_at, "discharged_to": "ward"}])
    model = load_model(ModelVersion.objects.named("starter:readmission-or-death-7d"))
    at_discharge = model.predict(records_of(Stay.objects.all())).filter(stay_id="s")["risk"].item()
    assert sheet["combined"]["risk"] == pytest.approx(at_discharge)
    ward_score()
    assert not Assessment.objects.exists()


def test_a_decision_keeps_exactly_what_was_shown(patient, chart, physician_client):
    one = patient()
    ward_score()
    page = physician_client.get(review(one))
    chart("heart_rate", 78)
    for _ in range(2):
        handover = decide(physician_client, one, "discharge", "<b>Stable</b>", page).url
    assert Decision.objects.get().shown == page.context["sheet"]
    assert AuditEvent.objects.filter(action="discharge.decided").count() == 1
    chart("temperature", 39.5)
    printed = physician_client.get(handover).text
    assert "&lt;b&gt;Stable" in printed
    assert "39.5" not in printed
    assert rows(physician_client)["s"].has_slipped


@pytest.mark.parametrize(
    ("name", "value", "what"),
    [
        ("norepinephrine", 0.2, "organ support"),
        ("potassium", 6.5, "electrolytes"),
        ("treatment_limit", 1, "treatment limit"),
        ("bun", 130, "the risk"),
    ],
)
def test_a_decision_on_figures_that_have_changed_is_refused(
    patient, chart, physician_client, name, value, what
):
    one = patient()
    ward_score()
    page = physician_client.get(review(one))
    chart(name, value)
    refusal = decide(physician_client, one, "discharge", "My note", page)
    assert what in refusal.context["form"].non_field_errors()[0]
    assert "My note" in refusal.text
    assert not Decision.objects.exists()
    assert decide(physician_client, one, "keep", page=refusal).status_code == 302


def test_discharge_needs_a_reason_unless_ready_and_the_right_patients_page(patient, physician_client):
    one, other = patient(vasopressor=None), patient("other")
    ward_score()
    assert "say in the note" in decide(physician_client, one, "discharge").text
    assert (
        decide(physician_client, one, "discharge", "Yes", physician_client.get(review(other))).status_code
        == 409
    )
    assert decide(physician_client, one, "discharge", "Never had any").status_code == 302


def test_only_the_units_own_physicians_get_in(
    patient, unit, client_for, physician, other_physician, administrator, data_staff
):
    one, own = patient(), client_for(physician)
    ward_score()
    pages = [review(one), decide(own, one, "discharge").url, reverse("discharge:checklist", args=[unit.uuid])]
    others = [client_for(user) for user in (other_physician, administrator, data_staff)]
    for page in pages:
        assert [visitor.get(page).status_code for visitor in (own, *others)] == [200, 404, 403, 403]
        assert others[0].post(page).status_code == 404
    for page in (ROUND, DECISIONS):
        assert [one.display_name in visitor.get(page).text for visitor in (own, *others)] == [
            True,
            False,
            False,
            False,
        ]
    recorded = AuditEvent.objects.filter(subject=str(one.uuid)).values_list("action", flat=True)
    assert {"stay.listed", "stay.reviewed", "decision.viewed"} <= set(recorded)


def test_readmission_alone_is_never_shown_above_the_combined_risk(patient, physician_client):
    one = patient()
    ward_score()
    assessment = Assessment.objects.get()
    assessment.risks["readmission-7d"]["risk"] = 0.9
    assessment.save()
    assert "Capped at the combined risk; its own model gives 90.0%" in physician_client.get(review(one)).text


def test_queries_do_not_grow_with_the_ward(patient, physician_client):
    def queries(*names):
        admitted = [patient(name) for name in names]
        ward_score()
        for one in admitted:
            decide(physician_client, one, "discharge")
        with CaptureQueriesContext(connection) as captured:
            assert [physician_client.get(page).status_code for page in (ROUND, DECISIONS)] == [200, 200]
        return len(captured)

    assert queries("a") == queries("b", "c", "d")


def test_a_unit_configures_its_checklist(patient, unit, physician_client):
    patient(spo2=89, temperature=39)
    ward_score()
    page = reverse("discharge:checklist", args=[unit.uuid])
    usual = {
        field.name: field.value()
        for field in physician_client.get(page).context["form"]
        if field.value() is not None
    }

    def standing_after(**changes):
        physician_client.post(page, usual | changes)
        return rows(physician_client)["s"].sheet["standing"]

    relaxed = {"spo2-low": 88, "use-temperature": False}
    assert standing_after(**relaxed, **{"sodium-low": 160}) == "unmet"
    assert standing_after(**relaxed) == "ready"
    assert standing_after(restore="") == "unmet"


def test_outcomes_flow_back(patient, send, physician_client):
    names = ("back", "dead", "well", "recent", "here")
    admitted = {name: patient(name, facts={"patient_id": name, "admission_id": name}) for name in names}
    ward_score()
    for one in admitted.values():
        decide(physician_client, one, "discharge")
    left, later = timezone.now(), timezone.now() + timedelta(days=8)
    ended = {"hospital_discharged_at": left + timedelta(days=3)}
    ends = {"back": {}, "dead": ended | {"hospital_death": True}, "well": ended | {"hospital_death": False}}
    send(
        [
            *(
                {"stay_id": name, "discharged_at": left, "discharged_to": "ward", **end}
                for name, end in ends.items()
            ),
            {"stay_id": "recent", "discharged_at": left + timedelta(days=5), "discharged_to": "ward"},
            stay("again", patient_id="back", admission_id="back", admitted_at=left + timedelta(hours=40)),
        ]
    )
    followed = sequels([one.pk for one in admitted.values()], later)
    assert [followed[one.pk].text for one in admitted.values()] == [
        "Readmitted after 40 h",
        "Died without readmission",
        "No event in 7 days",
        "No event so far: day 4 of 7",
        "Still in the ICU",
    ]
    risk = Decision.objects.first().shown["combined"]["risk"]
    expected = {"cleared": 5, "judged": 3, "expected": 3 * risk, "observed": 2}
    assert tally(Decision.objects.all(), later) == pytest.approx(expected, rel=0.01)
    assert tally(Decision.objects.all(), left)["judged"] == 0
    tallies_update(now=later)
    page = physician_client.get(DECISIONS)
    assert "Readmitted after 40 h" in page.text
    assert f"{risk:.1%}" in page.text
    assert {name: page.context["tally"][name] for name in expected} == pytest.approx(expected, rel=0.01)
    tallies_update(now=later + timedelta(days=365))
    assert physician_client.get(DECISIONS).context["tally"]["cleared"] is None


def test_a_round_of_twenty_takes_three_clicks_each_at_most(
    transactional_db, admit, send, unit, physician, sign_in
):
    troubles = [{}, {"temperature": 39}, {"ventilated": 1}, {"oxygen_support": 2}]
    place, admitted = {"hospital": unit.hospital.name, "unit": unit.name}, ago(26)
    charts = {f"Patient {number:02}": FIT | troubles[number % 4] for number in range(20)}
    send(
        [stay(name, name=name, admitted_at=admitted, **place) for name in charts],
        [
            row
            for name, values in charts.items()
            for row in hourly(values, 26, stay_id=name, admitted=admitted)
        ],
    )
    ward_score()
    page = sign_in(physician)
    for number, name in enumerate(charts):
        choice = ("Discharge", "Review later", "Keep", "Keep")[number % 4]
        page.get_by_role("link", name=name).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        page.get_by_role("button", name=choice).click()
        if choice == "Discharge":
            expect(page.get_by_role("heading", level=1)).to_have_text(f"ICU handover: {name}")
            page.get_by_role("link", name="Back to the round").click()
        expect(page.get_by_role("row").filter(has_text=name)).to_contain_text(choice)
    expect(page.get_by_text("20 of 20 decided")).to_be_visible()
