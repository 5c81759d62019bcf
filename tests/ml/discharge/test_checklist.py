import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.discharge.checklist import CRITERIA, Checklist
from ml.discharge.findings import findings
from tests.support.charts import at, reading, view
from tests.support.discharges import FIT

NOW = at(48).timestamp()


def found(*extra, without=(), hour=47):
    latest = [reading(name, value, hour) for name, value in FIT.items() if name not in without]
    return findings(view([*latest, *(reading(*one) for one in extra)], 48))[0]


def not_met(seen, checklist=None, is_charted=True):
    judged = (checklist or Checklist()).judge(seen, NOW, is_charted)
    return {criterion["key"]: criterion["state"] for criterion in judged if criterion["state"] != "met"}


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ([], {}),
        ([("mean_bp", 64.6, 48)], {}),
        ([("mean_bp", 60, 48)], {"haemodynamics": "unmet"}),
        ([("oxygen_support", 3, 48)], {"airway": "unmet"}),
        ([("ventilated", 1, 0), ("ventilated", 0, 40)], {"airway": "unmet"}),
        ([("ventilated", 1, 0), ("ventilated", 0, 36)], {}),
        ([("norepinephrine", 0.1, 2)], {"vasopressors": "unmet"}),
        ([("dobutamine", 5, 2), ("dobutamine", 0, 45)], {"vasopressors": "unmet"}),
        ([("creatinine", 0.5, 10)], {"kidney": "unmet"}),
        ([("hemoglobin", 14, 30)], {"bleeding": "unmet"}),
        ([("weight", 90, 0), *(("urine_output", 10, hour) for hour in range(38, 47))], {"kidney": "unmet"}),
        ([("platelets", 9, 2)], {"bleeding": "unknown"}),
        ([("platelets", 200, 2)], {}),
    ],
)
def test_criteria(extra, expected):
    assert not_met(found(*extra)) == expected


def test_unknown_or_stale_support_is_never_met():
    assert not_met(found(without=["vasopressor"])) == {"vasopressors": "unknown"}
    assert not_met(found(without=["oxygen_support"])) == {"airway": "unknown"}
    assert not_met(found(), is_charted=False) == {"airway": "unknown", "vasopressors": "unknown"}
    old = found(("vasopressor", 0, 1), without=["vasopressor"])
    assert (not_met(old), not_met(old, Checklist(support_hours=24))) == ({}, {"vasopressors": "unknown"})


def test_a_stale_reading_is_unknown_and_shown_with_its_age():
    judged = Checklist().judge(found(("temperature", 37, 38), without=["temperature"]), NOW, True)
    (line,) = next(criterion["lines"] for criterion in judged if criterion["key"] == "temperature")
    assert (line["state"], line["reading"], line["minutes_old"]) == ("unknown", "37.0 °C", 600)


def test_a_unit_sets_its_own_limits():
    seen = found(("spo2", 89, 48), ("temperature", 39, 48))
    assert not_met(seen, Checklist(["temperature"], {"spo2": {"low": 88}})) == {}


@given(st.sets(st.sampled_from([criterion.key for criterion in CRITERIA])))
def test_no_setting_lets_an_empty_chart_pass(switched_off):
    judged = Checklist(list(switched_off), {"temperature": {"required": False}}).judge({}, NOW, True)
    assert {criterion["state"] for criterion in judged} == {"unknown"}
    assert {"airway", "vasopressors"} <= {criterion["key"] for criterion in judged}
