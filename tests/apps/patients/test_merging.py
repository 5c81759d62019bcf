import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apps.intake.services import delivery_withdraw
from apps.patients import merging
from apps.patients.measurements import latest_deliveries, measurement_history
from apps.patients.merging import ward_series_merge
from apps.patients.models import MeasurementSeries, Stay
from tests.support.charts import at, reading, stay

READING = st.builds(
    reading,
    st.sampled_from(["gcs", "respiratory_rate"]),
    st.integers(3, 15),
    st.integers(1, 3),
    st.sampled_from("ab"),
    available_at=st.sampled_from([None, at(5)]),
    measurement_id=st.sampled_from([None, "m", "n"]),
    retracted=st.sampled_from([False, False, True]),
)


@pytest.fixture(autouse=True)
def _merges_readily(monkeypatch):
    monkeypatch.setattr(merging, "MANY_SERIES", 2)


def history():
    rows = measurement_history(dict(Stay.objects.values_list("pk", "source_id"))).fill_nan(None)
    return sorted(rows.rows(named=True), key=repr)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(READING, min_size=3, max_size=6), min_size=3, max_size=5), st.data())
def test_merging_changes_no_value_and_any_delivery_can_still_be_withdrawn(send, batches, data):
    with transaction.atomic():
        send([stay("a"), stay("b")])
        deliveries = []
        for rows in batches:
            deliveries.append(send([], rows))
            before = history()
            ward_series_merge()
            assert history() == before
        assert MeasurementSeries.objects.count() <= 4
        assert list(latest_deliveries(Stay.objects.all(), 3)) == deliveries[:-4:-1]

        unwanted = data.draw(st.sampled_from(deliveries))
        Stay.objects.update(unscored_since=None)
        delivery_withdraw(delivery=unwanted, actor="test")
        assert history() == [row for row in before if row["delivery"] != unwanted.pk]
        assert set(Stay.objects.exclude(unscored_since=None).values_list("source_id", flat=True)) == {
            row["stay_id"] for row in before if row["delivery"] == unwanted.pk
        }
        transaction.set_rollback(True)


def test_a_large_series_is_not_written_again(send):
    large = send([stay()], [reading("heart_rate", 80, n / 60) for n in range(merging.SMALL_VALUES)])
    small = [send([], [reading("heart_rate", 90, hour)]) for hour in (10, 11)]
    ward_series_merge()
    assert set(MeasurementSeries.objects.values_list("delivery", flat=True)) == {large.pk, small[-1].pk}
