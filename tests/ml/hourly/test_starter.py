"""The shipped starter, on charts unlike those it learned from."""

import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from ml.clinical.catalogue import variable
from ml.hourly.changes import Changes
from ml.hourly.grid import Grid, with_hours
from ml.hourly.signals import MEASURED, VITALS
from ml.hourly.warner import Warner
from ml.models.model import RiskModel
from ml.models.starters import starter_files
from tests.support.charts import at, reading, records, stay
from tests.support.hourly import NORMAL, SHOCKED, course

MIDDLING = {name: sum(variable(name).normal) / 2 for name in MEASURED if name not in VITALS}


@pytest.fixture(scope="module")
def model():
    return RiskModel.from_bytes(starter_files()["starter:sepsis-onset"].read_bytes())


def predicted(model, readings, **facts):
    return model.predict(records([stay(**facts)], readings))


@pytest.mark.parametrize("tests_every", [1, 6, 24, 999])
@pytest.mark.parametrize("age", [25, 85])
def test_a_stable_normal_patient_never_alerts_in_ten_days(model, tests_every, age):
    tests = [
        reading(name, value, hour)
        for hour in range(tests_every, 241, tests_every)
        for name, value in MIDDLING.items()
    ]
    hours = predicted(model, course((NORMAL, 240)) + tests, age=age)
    assert hours["risk"].count() == 240
    assert not hours["alert"].sum()


def test_one_mildly_abnormal_result_does_not_make_a_stable_patient_alert(model):
    daily = [
        reading(n, v, hour) for hour in range(1, 241, 24) for n, v in {"hemoglobin": 11.5, "wbc": 7}.items()
    ]
    assert not predicted(model, course((NORMAL, 240)) + daily)["alert"].sum()


def test_a_deteriorating_patient_alerts_and_is_told_why(model):
    known = records([stay()], course((NORMAL, 20), (SHOCKED, 6)))
    hours = model.predict(known)
    assert (hours["alert"][:20].sum(), hours["alert"][-1]) == (0, 1)
    grid = Grid.of(known, with_hours(known), MEASURED)
    (changes,) = Changes(Warner(model), grid, hours["risk"].to_numpy()).at([25])
    assert "Temperature, 36.9 → 39.4 °C" in [driver["text"] for driver in changes["drivers"]]


def test_the_picture_of_septic_shock_alerts_under_any_threshold(model):
    sudden = NORMAL | {"heart_rate": 132, "temperature": 39.4, "systolic_bp": 86}
    unreachable = replace(model, card=model.card | {"details": model.card["details"] | {"threshold": 0.99}})
    assert predicted(unreachable, course((NORMAL, 20), (sudden, 2)))["alert"].to_list() == [0] * 20 + [1, 1]
    assert not predicted(unreachable, course((NORMAL, 20), (sudden | {"temperature": 37}, 2)))["alert"].sum()


def test_a_monitors_feed_gives_the_risks_of_hourly_charting(model):
    hourly = course((NORMAL, 6), (SHOCKED, 3))
    often = [row | {"time": row["time"] - (at(part / 6) - at(0))} for row in hourly for part in range(6)]
    assert predicted(model, often).equals(predicted(model, hourly))


def test_the_risk_is_unknown_when_the_feed_is_silent_or_the_patient_a_child(model):
    silent = predicted(model, course((NORMAL, 3)), discharged_at=at(9))
    assert silent["risk"].is_null().to_list() == [False] * 6 + [True] * 3
    assert not predicted(model, course((SHOCKED, 3)), age=6)["risk"].count()


def test_predict_gives_a_row_for_each_row_of_a_challenge_file(run_icuweb, tmp_path):
    pulses = ["NaN", *np.linspace(70, 140, 12).round().tolist(), "NaN"]
    for name, rows, label, clock in (
        ("whole", 14, True, 1),
        ("bare", 14, False, 101),
        ("short", 9, False, 1),
    ):
        lines = ["HR|O2Sat|Age|HospAdmTime|ICULOS" + "|SepsisLabel" * label]
        lines += [
            f"{hr}|NaN|60|-1|{clock + n}" + f"|{int(n > 3)}" * label for n, hr in enumerate(pulses[:rows])
        ]
        (tmp_path / f"{name}.psv").write_text("\n".join(lines))
    output = pl.read_csv(io.StringIO(run_icuweb("predict", "starter:sepsis-onset", tmp_path).stdout))
    assert output.columns == ["stay_id", "hour", "risk", "alert"]
    whole, bare, short = (output.filter(stay_id=name).drop("stay_id") for name in ("whole", "bare", "short"))
    assert whole["hour"].to_list() == list(range(1, 15))
    assert whole["risk"].count() == 13
    assert bare.equals(whole)
    assert short.equals(whole.head(9))
