import pytest
from django.db import IntegrityError, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apps.intake.services import dataset_ensure, delivery_import, delivery_withdraw, files_import
from apps.patients.models import Admission, Dataset, Delivery, Patient, Stay
from apps.patients.reading import dataset_parts
from ml.errors import InputError
from ml.records import Records
from ml.sources.files import SourceFile
from tests.support.charts import WELL, at, contents, hourly, reading, records, source, stay

pytestmark = pytest.mark.django_db

RECORD = SourceFile(
    "7.txt", b"Time,Parameter,Value\n00:00,RecordID,7\n00:00,Age,54\n00:30,HR,73\n00:30,pH,735\n"
)


def deliver(*rows, to="past", **options):
    return delivery_import(
        dataset=dataset_ensure(name=to), source=source(*rows), actor="test", **options
    ).delivery


def stored(name="past"):
    return Records.concat(dataset_parts(dataset_ensure(name=name)))


def values():
    return [row[-1] for row in contents(stored())[1]]


def test_what_is_stored_reads_back_as_it_was_read():
    everything = {
        "patient_id": "p",
        "admission_id": "a",
        "hospital": "North",
        "unit": "Burns",
        "bed": "4",
        "name": "Zoë <b>",
        "admission_type": "medical",
        "admitted_from": "ward",
        "hospital_admitted_at": at(-30.000001),
        "discharged_at": at(70),
        "discharged_to": "ward",
        "hospital_death": False,
        "died_at": at(5000),
        "followed_until": at(9000),
    }
    rows = (
        [stay(**everything), stay("bare", age=None, sex=None)],
        [*hourly(WELL, 3), reading("lactate", 2, 5, available_at=at(6), measurement_id="x")],
        [{"stay_id": "s", "system": "icd10", "code": "A41.9", "recorded_at": at(2)}],
    )
    deliver(*rows)
    assert contents(stored()) == contents(records(*rows))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {}, [90]),
        ({}, {"hour": 2}, [80, 90]),
        ({}, {"retracted": True}, []),
        ({"measurement_id": "m"}, {"measurement_id": "m", "hour": 2}, [90]),
        ({"measurement_id": "m"}, {"measurement_id": "other"}, [80, 90]),
        ({"measurement_id": "m"}, {"measurement_id": "m", "retracted": True}, []),
        ({"measurement_id": "m"}, {}, [90]),
        ({}, {"measurement_id": "m"}, [90]),
    ],
)
def test_a_later_delivery_corrects_an_earlier_one(first, second, expected):
    deliver([stay()], [reading("heart_rate", 80, **first)])
    correction = deliver([], [reading("heart_rate", 90, **second)])
    assert values() == expected
    delivery_withdraw(delivery=correction, actor="test")
    assert values() == [80]


def test_a_death_recorded_in_error_can_be_corrected():
    deliver([stay(discharged_at=at(50), discharged_to="died")])
    deliver([{"stay_id": "s", "discharged_to": "ward"}])
    assert stored().stays.select("discharged_to", "hospital_death", "age").row(0) == ("ward", None, 70)


def test_moving_a_stay_to_its_true_patient_leaves_nothing_behind():
    deliver([stay("1", patient_id="unidentified"), stay("2", patient_id="p", name="Known")])
    deliver([{"stay_id": "1", "patient_id": "p"}])
    assert stored().stays["name"].to_list() == ["Known", "Known"]
    assert (Patient.objects.count(), Admission.objects.count()) == (1, 2)


def test_a_delivery_that_others_build_on_is_not_withdrawn():
    admission = deliver([stay()])
    deliver([], [reading("heart_rate", 80)])
    with pytest.raises(InputError, match="adds to these stays; withdraw it first"):
        delivery_withdraw(delivery=admission, actor="test")
    assert values() == [80]


DELIVERY = st.tuples(
    st.lists(
        st.builds(
            stay,
            st.sampled_from("ab"),
            patient_id=st.sampled_from(["p", "q", None]),
            bed=st.sampled_from(["1", "2", None]),
            died_at=st.sampled_from([at(100), at(200), None]),
        ),
        min_size=2,
        unique_by=lambda row: row["stay_id"],
    ),
    st.lists(
        st.builds(reading, st.just("gcs"), st.integers(3, 15), st.integers(1, 2), st.sampled_from("ab")),
        max_size=4,
    ),
)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(DELIVERY, min_size=1, max_size=3), st.data())
def test_withdrawing_leaves_what_the_other_deliveries_would_have_made(deliveries, data):
    unwanted = data.draw(st.integers(0, len(deliveries) - 1))
    with transaction.atomic():
        taken = [deliver(*rows) for rows in deliveries]
        delivery_withdraw(delivery=taken[unwanted], actor="test")
        for rows in deliveries[:unwanted] + deliveries[unwanted + 1 :]:
            deliver(*rows, to="clean")
        assert contents(stored()) == contents(stored("clean"))
        assert Patient.objects.filter(dataset__name="past").count() == stored().stays["patient_id"].n_unique()
        transaction.set_rollback(True)


def test_importing_the_same_files_again_changes_nothing():
    first, second = (
        files_import(dataset_name="past", files=[RECORD], mapping=None, actor="test") for _ in "12"
    )
    assert (first.repeated, second.repeated, second.delivery) == (False, True, first.delivery)
    assert first.delivery.report["tallies"]["measurements"] == {
        "read": 2,
        "stored": 1,
        "duplicates": 0,
        "set_aside": 1,
        "unmapped": 0,
    }
    assert list(first.delivery.set_aside_rows.values_list("file", "line", "name")) == [("7.txt", 5, "ph")]


def test_an_import_that_fails_leaves_nothing():
    with pytest.raises(InputError, match="Creatinine has no unit"):
        deliver([stay()], [reading("heart_rate", 80), reading("creatinine", 88, unit="")])
    assert not Stay.objects.exists()
    assert not Delivery.objects.exists()


def test_files_cannot_be_mixed_into_the_demo():
    with pytest.raises(InputError, match="the demo's own dataset"):
        dataset_ensure(name="synthetic")


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (Stay, {"discharged_at": at(-1)}),
        (Stay, {"age": 300}),
        (Stay, {"discharged_to": "moon"}),
        (Patient, {"sex": "x"}),
        (Dataset, {"kind": "live"}),
        (Delivery, {"withdrawn_at": at(0)}),
    ],
)
def test_the_database_itself_refuses_nonsense(model, change):
    deliver([stay()])
    with pytest.raises(IntegrityError):
        model.objects.update(**change)
