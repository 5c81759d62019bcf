import json

import polars as pl
from django.urls import reverse
from playwright.sync_api import expect

from apps.bedside.classic_scores import assess
from apps.bedside.scoring import ward_score
from ml.features.asof import AsOf
from tests.ml.clinical.scores.patients import records_of
from tests.support.charts import SICK, at

WORSENING = {"platelets": {5: 160, 30: 90, 55: 40}, "age": 70}


def assessed(*patients_and_hours):
    patients, hours = zip(*patients_and_hours, strict=True)
    records = records_of(*patients)
    moments = records.stays.select("stay_id", moment=pl.Series([at(hour) for hour in hours]))
    return assess(records, AsOf(records, moments))


def test_stays_of_any_length_get_the_same_plain_json_together_as_alone():
    stays = [
        (WORSENING, 60),
        ({}, 0),
        (WORSENING, 10),
        ({**WORSENING, "discharged_at": at(10)}, 10),
        ({}, 500),
    ]
    together = json.loads(json.dumps(assessed(*stays), allow_nan=False))
    assert together == [list(assessed(stay)[0]) for stay in stays]


def test_first_day_scores_wait_for_hour_24_or_the_end_of_the_stay():
    early, left, later = assessed(
        (WORSENING, 10), ({**WORSENING, "discharged_at": at(10)}, 10), (WORSENING, 60)
    )
    assert [one.totals["saps2"]["total"] for one in (early, left, later)] == [None, 15, 15]
    assert early.scores["first_day"][0]["due"] == at(24).timestamp()
    assert later.totals["lods"]["total"] == 0


def test_sofa_is_followed_by_organ_over_the_days():
    first_day, third_day, long_stay = assessed((WORSENING, 10), (WORSENING, 60), (WORSENING, 24 * 30 + 1))
    table = third_day.scores["sofa_by_day"]
    points = {organ["label"]: [cell["points"] for cell in organ["cells"]] for organ in table["organs"]}
    assert table["columns"] == ["Day 1", "Day 2", "Last 24 h"]
    assert (points["Coagulation"], points["Liver"]) == ([0, 2, 3], [None] * 3)
    assert table["total"][-1] == {"points": 3, "complete": False}
    assert [third_day.totals[key]["total"] for key in ("sofa", "sofa_day_before")] == [3, 2]
    assert first_day.totals["sofa_day_before"]["total"] is None
    assert long_stay.scores["sofa_by_day"]["columns"][::9] == ["Day 21", "Day 30"]
    assert long_stay.totals["sofa"]["total"] is None


def test_the_page_says_when_first_day_scores_will_be_there(admit, physician_client):
    patient = admit(hours=5)
    ward_score()
    page = physician_client.get(reverse("bedside:patient", args=[patient.uuid])).text
    assert page.count("At hour 24") == 4
    assert "ready at" in page


def test_a_physician_opens_a_score_and_can_add_it_up(admit, physician, sign_in, console_errors):
    patient = admit(values=SICK)
    ward_score()
    page = sign_in(physician, reverse("bedside:patient", args=[patient.uuid]))
    page.set_viewport_size({"width": 768, "height": 1024})
    sofa = page.locator("#score-sofa")
    expect(sofa.locator("summary")).to_contain_text("≥7")
    expect(sofa.locator("table")).to_be_hidden()

    sofa.locator("summary").press("Enter")
    urine = sofa.get_by_role("row").filter(has_text="Urine output")
    expect(urine.locator("[aria-current]")).to_have_text("200 to <500 3")
    expect(urine).to_contain_text("240 mL/day")
    expect(sofa.get_by_role("row").filter(has_text="Bilirubin")).to_contain_text("Missing")
    assert sum(int(text or 0) for text in sofa.locator("tbody .band-points").all_inner_texts()) == 7
    assert console_errors == []
