from apps.bedside.scoring import ward_score
from tests.support.discharges import FIT


def test_the_prediction_routes_give_discharge_risks(api, admit):
    fit, ventilated = admit("fit", values=FIT), admit("ventilated", values=FIT | {"ventilated": 1})
    ward_score()
    risks = api.get(f"stays/{fit.uuid}/predictions")["discharge_risks"]
    assert {one["outcome"] for one in risks} == {"readmission-7d", "readmission-or-death-7d"}
    assert all(one["low"] < one["risk"] < one["high"] and one["explanation"]["drivers"] for one in risks)
    listed = {stay["stay"]: stay["discharge_risks"] for stay in api.get("predictions")["stays"]}
    answers = {(one["risk"], one["reason"]) for one in listed[str(ventilated.uuid)]}
    assert answers == {(None, "Not a candidate: on a ventilator.")}
