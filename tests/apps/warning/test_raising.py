import numpy as np
import pytest
from django.db import IntegrityError
from django.utils import timezone

from apps.bedside.models import Snapshot
from apps.warning.answers import alert_answer
from apps.warning.models import Alert
from ml.errors import InputError
from ml.hourly.alerting import Alerting
from ml.hourly.episodes import raised
from ml.hourly.grid import Grid, with_hours
from ml.hourly.signals import MEASURED
from tests.support.charts import records, stay
from tests.support.hourly import NORMAL, SHOCKED, course

FEVER = NORMAL | {"temperature": 38.8, "heart_rate": 112, "respiratory_rate": 26}
# Just the picture of shock, at much the same risk as the hours around it.
ILL = FEVER | {"systolic_bp": 92, "fio2": 0.5, "wbc": 18}
JUST_SHOCKED = ILL | {"systolic_bp": 90}
INFECTED = {"culture_taken": 1, "antibiotics": 1}


def endings():
    return list(Alert.objects.order_by("hour").values_list("ending", flat=True))


def test_an_episode_is_raised_once_clears_and_can_come_again(bed):
    assert bed.chart((NORMAL, 8)).alert is None
    alert = bed.chart((SHOCKED, 2)).alert
    assert (alert.state, alert.hour) == ("open", 10)
    assert alert.changes["drivers"]

    Snapshot.objects.update(due_at=timezone.now())
    assert bed.deliver().alert == bed.chart((SHOCKED, 3)).alert == alert
    assert bed.chart((NORMAL, 90)).alert is None
    assert bed.chart((SHOCKED, 2)).alert != alert
    assert endings() == ["cleared", ""]


def test_the_database_refuses_a_second_live_alert(bed):
    alert = bed.chart((SHOCKED, 3)).alert
    with pytest.raises(IntegrityError, match="one_live_alert"):
        Alert.objects.create(
            stay=alert.stay,
            model=alert.model,
            hour=9,
            raised_at=timezone.now(),
            risk=0.1,
            threshold=0.1,
            changes={},
        )


@pytest.mark.parametrize("answer", [{"answer": "acknowledged"}, {"answer": "dismissed", "reason": "treated"}])
def test_an_answered_alert_returns_only_on_real_worsening(bed, answer):
    first = bed.chart((NORMAL, 8), (FEVER, 14)).alert
    alert_answer(alert=first, actor="test", **answer)
    assert bed.chart((FEVER, 6)).alert.state == answer["answer"]
    again = bed.chart((SHOCKED, 2)).alert
    assert (again.state, again.is_worsening) == ("open", True)
    assert endings() == ["worsened", ""]
    with pytest.raises(InputError, match="already ended"):
        alert_answer(alert=first, actor="test", **answer)


def test_a_snooze_runs_out_without_a_second_alert(bed):
    alert_answer(alert=bed.chart((SHOCKED, 12)).alert, answer="snoozed", hours=2, actor="test")
    assert [bed.chart((SHOCKED, 1)).alert.state for _ in range(2)] == ["snoozed", "open"]
    assert endings() == [""]


def test_corrections_end_and_resume_an_alert_but_never_double_it(bed):
    bed.chart((NORMAL, 8))
    spike = {name: SHOCKED[name] for name in NORMAL}
    shown = bed.chart((spike, 1))
    alert_answer(alert=shown.alert, answer="acknowledged", actor="test")
    corrected = bed.amend(9, NORMAL)
    assert corrected.alert is None
    assert corrected.risk < corrected.first_risks[-1] == shown.risk

    bed.chart((NORMAL, 1))
    resumed = bed.amend(9, spike).alert
    assert (resumed, resumed.state) == (shown.alert, "acknowledged")
    assert endings() == [""]


def test_an_episode_that_was_over_before_its_data_came_raises_nothing(bed):
    watch = bed.chart((SHOCKED, 3), (NORMAL, 90))
    assert any(watch.in_episode)
    assert not endings()


def test_a_dismissal_does_not_cover_a_new_episode_that_came_in_one_late_batch(bed):
    alert_answer(alert=bed.chart((SHOCKED, 3)).alert, answer="dismissed", reason="treated", actor="test")
    assert bed.chart((NORMAL, 90), (SHOCKED, 2)).alert.state == "open"
    assert endings() == ["cleared", ""]


def test_a_silent_feed_is_unknown_and_clears_nothing(bed):
    alert = bed.chart((SHOCKED, 3)).alert
    watch = bed.chart(({}, 20))
    assert (watch.risk, watch.reason, watch.alert) == (None, "No recent data", alert)


def test_a_septic_patient_gets_no_alert(bed):
    bed.chart((SHOCKED, 3))
    watch = bed.amend(3, {"sepsis": 1})
    assert (watch.risk, watch.alert, bed.chart((SHOCKED, 9)).alert) == (None, None, None)
    assert endings() == ["septic"]


def test_leaving_ends_an_alert(bed):
    bed.chart((SHOCKED, 3))
    assert bed.deliver(discharged_at=timezone.now(), discharged_to="ward").alert is None
    assert endings() == ["left"]


def test_shock_raises_an_answered_alert_again_though_the_risk_hardly_moves(bed):
    before = bed.chart((ILL, 14))
    alert_answer(alert=before.alert, answer="dismissed", reason="other_cause", actor="test")
    watch = bed.chart((JUST_SHOCKED, 1))
    assert watch.risk < 1.2 * before.risk
    assert (watch.alert.state, watch.alert.is_worsening) == ("open", True)


def test_shock_that_was_shown_before_the_answer_raises_nothing(bed):
    alert = bed.chart((ILL, 14)).alert
    bed.chart((JUST_SHOCKED, 1))
    alert_answer(alert=alert, answer="acknowledged", actor="test")
    assert bed.chart((JUST_SHOCKED, 1)).alert == alert


def test_the_trade_off_counts_the_very_alerts_that_the_bedside_raises(bed):
    stretches = [(FEVER, 2), (SHOCKED | {"temperature": 38.2}, 3), (JUST_SHOCKED, 2)]
    for values in (values for values, hours in stretches for _ in range(hours)):
        if (watch := bed.chart((values, 1))).alert and not watch.alert.answer:
            alert_answer(alert=watch.alert, answer="acknowledged", actor="test")

    known = records([stay()], course(*stretches))
    alerting = Alerting(Grid.of(known, with_hours(known), MEASURED), np.array(watch.risks))
    on = alerting.on(watch.threshold)
    counted = [raised(alerting.grid.timeline, on), alerting.raised_again(on)]
    alerts = Alert.objects.order_by("hour")
    assert [(np.flatnonzero(hours) + 1).tolist() for hours in counted] == [
        [alert.hour for alert in alerts if alert.is_worsening == again] for again in (False, True)
    ]
    assert counted[1].sum() > alerting.shock_begins.sum() > 0


def test_a_patient_who_meets_sepsis_3_alerts_only_on_shock(bed):
    watch = bed.chart((NORMAL | INFECTED | {"platelets": 90}, 1), (NORMAL, 1), (ILL, 14))
    assert (watch.reason, watch.risk, watch.alert) == ("Meets Sepsis-3", None, None)
    assert watch.risks[-1] > watch.threshold
    assert bed.chart((JUST_SHOCKED, 1)).alert.changes["drivers"][0]["variable"] == "shock"
    assert bed.chart(({}, 5)).reason == "No recent data"


def test_the_deterioration_that_completes_sepsis_3_still_alerts(bed):
    assert bed.chart((NORMAL | INFECTED, 1), (NORMAL, 7)).alert is None
    alert = bed.chart((SHOCKED | {"temperature": 38.2, "platelets": 90}, 1)).alert
    watch = bed.chart((ILL, 1))
    assert (watch.sepsis3, watch.reason, watch.alert.state) == (9, "Meets Sepsis-3", "open")
    assert watch.alert == alert


def test_recording_no_sepsis_overrules_sepsis_3(bed):
    bed.chart((NORMAL | INFECTED | {"platelets": 90}, 1), (ILL, 14))
    watch = bed.chart((ILL | {"sepsis": 0}, 1))
    assert (watch.reason, watch.alert.state) == ("", "open")
