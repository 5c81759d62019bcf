from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from apps.bedside.models import UnitRate
from apps.patients.models import Delivery, SetAsideRow, Stay
from apps.patients.reading import records_of
from icuweb.demo import synthetic
from icuweb.demo import ward as ward_module
from icuweb.demo.replay import ReplayedPatients
from icuweb.demo.synthetic import SyntheticPatients
from icuweb.demo.ward import BEDS, Ward
from ml.errors import InputError

OPENING = datetime(2026, 3, 2, 9, tzinfo=UTC)


@pytest.fixture
def ward(db, settings):
    settings.WARD = "synthetic"
    return Ward(SyntheticPatients())


@pytest.fixture
def small_ward(ward, monkeypatch):
    monkeypatch.setattr(ward_module, "BEDS", BEDS[:4])
    return ward


def measurements():
    return records_of(Stay.objects.all()).measurements


def test_the_ward_opens_full_and_varied_and_tells_nothing_of_the_future(ward):
    ward.advance(OPENING)
    records = records_of(Stay.objects.occupying_beds())
    assert sorted(records.stays.select("unit", "bed").rows()) == sorted(BEDS)
    assert not SetAsideRow.objects.exists()

    hours = (OPENING - records.stays["admitted_at"]).dt.total_minutes() / 60
    assert 2 <= hours.min() < 24 < 96 < hours.max() <= 240
    assert (hours > 24).mean() > 0.75
    assert records.measurements["available_at"].max() <= OPENING
    assert records.stays.select(pl.all_horizontal(pl.col("died_at", "hospital_death").is_null()).all()).item()

    newest = (
        records.measurements.filter(variable="heart_rate").group_by("stay_id").agg(pl.max("time"))["time"]
    )
    assert 1 <= (newest < OPENING - timedelta(hours=6)).sum() <= 3
    assert 35 <= records.measurements.filter(variable="creatinine")["stay_id"].n_unique() < 40
    assert records.diagnoses["code"].str.starts_with("A41").any()

    ward.advance(OPENING + timedelta(seconds=30))
    assert measurements().height > records.measurements.height


def test_a_restart_neither_loses_nor_repeats_a_reading(small_ward):
    small_ward.advance(OPENING)
    for minutes in (4, 4, 2, 9):
        Ward(SyntheticPatients()).advance(OPENING + timedelta(minutes=minutes))
    assert Delivery.objects.count() == 3
    times = measurements().filter(pl.col("time") > OPENING, variable="heart_rate")
    assert times.group_by("stay_id").len()["len"].to_list() == [3] * 4


def test_after_a_month_away_the_old_patients_have_left_and_the_beds_are_full(small_ward):
    small_ward.advance(OPENING)
    first = list(Stay.objects.values_list("pk", flat=True))
    Ward(SyntheticPatients()).advance(OPENING + timedelta(days=30))
    assert all(stay.discharged_at and stay.discharged_to for stay in Stay.objects.filter(pk__in=first))
    assert Stay.objects.occupying_beds().count() == 4
    assert not SetAsideRow.objects.exists()


def test_a_bed_that_a_user_empties_is_cleaned_and_filled_again(small_ward):
    small_ward.advance(OPENING)
    Stay.objects.filter(bed="M01").update(discharged_at=OPENING, discharged_to="ward")
    small_ward.advance(OPENING + timedelta(minutes=10))
    assert not Stay.objects.occupying_beds().filter(bed="M01").exists()
    assert measurements().filter(stay_id="synthetic-001")["time"].max() <= OPENING
    small_ward.advance(OPENING + timedelta(minutes=21))
    assert Stay.objects.occupying_beds().get(bed="M01").admitted_at == OPENING + timedelta(minutes=20)


def test_a_replay_shows_a_records_own_values_at_their_own_hours(db, settings, tmp_path):
    settings.WARD = "replay"
    descriptors = "Time,Parameter,Value\n00:00,RecordID,7\n00:00,Age,71\n00:00,ICUType,3\n"
    (tmp_path / "7.txt").write_text(descriptors + "00:30,HR,91\n47:30,HR,140\n")
    ward = Ward(ReplayedPatients(tmp_path))
    ward.advance(OPENING)
    stay = Stay.objects.get(source_id="7")
    assert (stay.display_name, stay.age, stay.unit.name) == ("Record 7", 71, "Medical ICU")
    assert measurements().filter(stay_id="7")["value"].to_list() == [91]

    ward.advance(stay.admitted_at + timedelta(hours=48))
    stay.refresh_from_db()
    last = measurements().filter(stay_id="7").sort("time").select("time", "value").row(-1)
    assert last == (stay.admitted_at + timedelta(hours=47.5), 140)
    assert (stay.has_left, stay.admission.died) == (True, None)


def test_the_past_gives_each_unit_its_usual_rates_once(small_ward, monkeypatch):
    monkeypatch.setattr(synthetic, "PAST_NUMBERS", synthetic.PAST_NUMBERS[:24])
    small_ward.advance(OPENING)
    for _ in range(2):
        Ward(SyntheticPatients()).recall_past(OPENING)
    assert Ward(SyntheticPatients()).reported_until == OPENING
    assert (Stay.objects.count(), Stay.objects.occupying_beds().count()) == (28, 4)
    assert not SetAsideRow.objects.exists()
    for outcome in ("hospital-death-24h", "one-year-death"):
        rates = UnitRate.objects.filter(outcome=outcome)
        assert [rate.stays for rate in rates] == [6] * 4
        assert 0 < sum(rate.events for rate in rates) < 24


def test_a_folder_without_records_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("nothing here")
    with pytest.raises(InputError, match="no PhysioNet 2012 records"):
        ReplayedPatients(tmp_path)
