import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml import records as records_module
from ml.errors import InputError
from ml.sources import spool
from tests.support.charts import at, contents, read, reading, records, stay


def stored(*readings):
    checked, _, reasons = read([stay()], readings)
    return checked.measurements["value"].to_list(), reasons


@pytest.mark.parametrize(
    ("name", "written", "unit", "expected"),
    [
        ("temperature", 98.9, "", 37.1667),
        ("temperature", 98.6, "[degF]", 37),
        ("temperature", 29, "°C", 29),
        ("fio2", 0.4, "", 0.4),
        ("fio2", 40, "", 0.4),
        ("fio2", 0.4, "%", 0.4),
        ("fio2", 1, "%", 1),
        ("creatinine", 88.4, "umol/l", 1),
        ("pao2", 10, "kPa", 75.006),
        ("pao2", 35, "mm[Hg]", 35),
        ("sodium", 108, "mEq/L", 108),
        ("platelets", 3, "K/uL", 3),
        ("platelets", "<5", "10*9/L", 5),
        ("bilirubin", "< 0.1", "mg/dL", 0.1),
        ("base_excess", "−4", "mmol/L", -4),
        ("ventilated", "Yes", "", 1),
        ("treatment_limit", "Comfort care", "", 2),
        ("norepinephrine", 0, "", 0),
    ],
)
def test_values_are_stored_in_the_catalogues_unit(name, written, unit, expected):
    assert stored(reading(name, written, unit=unit)) == ([pytest.approx(expected, abs=1e-3)], [])


def test_a_converted_value_lands_on_the_band_edge_it_equals():
    assert stored(reading("creatinine", 106.08, unit="µmol/L"))[0] == [1.2]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (reading("temperature", 98.9, unit="°C"), "Not a possible value (13 to 46 °C)"),
        (reading("temperature", 560, unit="°F"), "Not a possible value (13 to 46 °C)"),
        (reading("fio2", 4), "Not a possible value"),
        (reading("fio2", 1000), "Not a possible value"),
        (reading("ventilated", 0.5), "Not a possible value"),
        (reading("heart_rate", float("inf")), "Not a possible value"),
        (reading("heart_rate", float("nan")), "No number"),
        (reading("potassium", "haemolysed"), "No number"),
        (reading("sodium", 140, unit="kg"), "Sodium is not measured in 'kg'"),
        (reading("heart_rate", 80, stay_id="other"), "No such stay"),
        (reading("heart_rate", 80, time=None), "No time"),
        (reading("heart_rate", 80, hour=-24 * 30), "Over a week before the stay"),
        (reading("heart_rate", 80, measurement_id="a\0"), "A measurement_id must be plain text"),
        (reading("heart_rate", 80, problem="Marked as an error"), "Marked as an error"),
    ],
)
def test_what_cannot_be_right_is_set_aside_with_its_reason(row, reason):
    values, (given_reason,) = stored(row)
    assert values == []
    assert given_reason.startswith(reason)


def test_a_scale_that_was_inferred_is_reported():
    _, ledger, _ = read(
        [stay()], [reading("temperature", 98.9, unit=""), reading("temperature", 37, 2, unit="")]
    )
    assert ledger.assumed_units == {("temperature", "°F"): 1}


def test_a_number_that_could_be_in_two_units_is_not_guessed():
    with pytest.raises(InputError, match=r"Creatinine has no unit \(labs.csv, line 7\).*mg/dL or µmol/L"):
        stored(reading("creatinine", 88, unit="", file="labs.csv", line=7))


def test_values_at_one_minute_all_count_but_a_repeated_row_counts_once():
    urine = [reading("urine_output", amount) for amount in (100, 50, 100)]
    two_drains = [reading("urine_output", 30, 2, measurement_id=name) for name in ("left", "right", "left")]
    assert stored(*urine, *two_drains)[0] == [50, 100, 30, 30]


@pytest.mark.parametrize(("written", "age"), [(300, 90), (94, 90), (89, 89), (None, None)])
def test_masked_ages_become_ninety(written, age):
    assert records([stay(age=written)]).stays["age"].to_list() == [age]


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"admitted_at": None}, "No admission time"),
        ({"discharged_at": at(-1)}, "Discharged before being admitted"),
        ({"age": -3}, "Impossible age"),
        ({"sex": "?"}, "sex must be one of"),
    ],
)
def test_an_impossible_stay_is_set_aside_with_its_readings(facts, reason):
    checked, _, reasons = read([stay(**facts)], [reading("heart_rate", 80)])
    assert checked.stays.is_empty()
    assert reasons[0].startswith(reason)
    assert reasons[1].startswith("No such stay")


def test_a_stay_described_twice_differently_is_refused():
    with pytest.raises(InputError, match="Stay s appears twice with a different age"):
        records([stay(age=40), stay(age=41)])


def test_a_death_holds_for_every_stay_of_the_admission():
    same = {"patient_id": "p", "admission_id": "a"}
    stays = records(
        [
            stay("1", hospital_death=False, **same),
            stay("2", discharged_to="died", **same),
            stay("3", patient_id="p", admission_id="earlier", hospital_death=False),
        ]
    ).stays
    assert stays["hospital_death"].to_list() == [True, True, False]


def test_several_codes_in_a_cell_keep_their_leading_zeros():
    codes = records(
        [stay()], diagnoses=[{"stay_id": "s", "system": "icd9", "code": "038.9, 584.9"}]
    ).diagnoses
    assert codes["code"].to_list() == ["0389", "5849"]


ROWS = st.lists(
    st.builds(
        reading,
        st.sampled_from(["heart_rate", "temperature", None]),
        st.sampled_from([37, 80, 999, "n/a"]),
        st.integers(0, 3),
        st.sampled_from(["a", "b", "c", "unknown"]),
    ),
    max_size=40,
)


@settings(max_examples=20)
@given(ROWS, st.randoms())
def test_every_row_is_accounted_for_whatever_the_order_or_the_memory(rows, random):
    stays = [stay(name) for name in "abc"]
    whole, ledger, reasons = read(stays, rows)
    assert ledger.measurements.read == len(rows)
    assert ledger.measurements.balances
    assert (ledger.measurements.stored, ledger.measurements.set_aside) == (
        whole.measurements.height,
        len(reasons),
    )
    assert not whole.measurements.select(pl.struct(pl.all()).is_duplicated().any()).item()

    random.shuffle(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "ROWS_IN_MEMORY", 0)
        patch.setattr(records_module, "PATIENTS_PER_PART", 1)
        spilled, spilled_ledger, _ = read(stays, rows)
    assert contents(spilled) == contents(whole)
    assert spilled_ledger == ledger
