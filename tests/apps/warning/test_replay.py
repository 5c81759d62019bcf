import io
from datetime import timedelta

import polars as pl
import pytest
from django.utils import timezone

from apps.bedside.scoring import ward_score
from apps.feed.tokens import token_create
from ml.clinical.catalogue import variable
from tests.apps.feed.support import Api
from tests.support.hourly import FEVERISH, NORMAL, SHOCKED

COLUMNS = {
    "HR": "heart_rate",
    "O2Sat": "spo2",
    "Temp": "temperature",
    "SBP": "systolic_bp",
    "Lactate": "lactate",
}
HOURS = [{}, *[NORMAL] * 3, *[FEVERISH] * 2, *[SHOCKED] * 2, *[{}] * 4, NORMAL]


def test_a_stay_replayed_through_the_api_gets_the_risks_of_predict(
    warning_model, unit, set_clock, run_icuweb, tmp_path
):
    lines = [
        "|".join(str(values.get(name, "NaN")) for name in COLUMNS.values()) + "|70|0|0|1" for values in HOURS
    ]
    (tmp_path / "p1.psv").write_text(
        "\n".join(["|".join(COLUMNS) + "|Age|Gender|HospAdmTime|ICULOS", *lines])
    )
    expected = pl.read_csv(io.StringIO(run_icuweb("predict", "starter:sepsis-onset", tmp_path).stdout))

    api = Api(*token_create(actor="test", name="Monitors", scopes=("write", "read"), units=[unit], days=30))
    admitted = timezone.now()
    stay = api.admit(admitted_at=admitted.isoformat())
    for values, (_, hour, risk, alert) in zip(HOURS, expected.rows(), strict=True):
        set_clock(admitted + timedelta(hours=hour))
        when = {"stay_id": "S1", "time": timezone.now().isoformat()}
        if sent := [name for name in COLUMNS.values() if name in values]:
            api.send(*(when | {"variable": n, "value": values[n], "unit": variable(n).unit} for n in sent))
        ward_score()
        warning = api.get(f"stays/{stay.uuid}/predictions")["sepsis_warning"]
        assert (warning["hour"], warning["risk"]) == (hour, pytest.approx(risk, abs=1e-6))
        assert bool(warning["alert"]) == alert

    assert expected["alert"].sum()
    assert [row["risk"] for row in warning["hours"]] == pytest.approx(expected["risk"].to_list(), abs=1e-6)
    assert [row["alert"] for row in warning["hours"]] == expected["alert"].to_list()
