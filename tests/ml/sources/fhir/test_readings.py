import polars as pl
import pytest

from ml.records import Records
from ml.sources.reading import read_records
from tests.ml.sources.fhir.builders import (
    ICU_STAY,
    RXNORM,
    SNOMED,
    at,
    concept,
    event,
    observation,
    period,
    quantity,
    read,
    ref,
)


def pressure(systolic, diastolic, **more):
    parts = {"8480-6": systolic, "8462-4": diastolic}
    components = [{"code": concept(c), "valueQuantity": quantity(v, "mm[Hg]")} for c, v in parts.items()]
    return observation("85354-9", None, component=components, **more)


def infusion(start, end, rate=None, **more):
    drug = {} if "medicationReference" in more else {"medicationCodeableConcept": concept("7512", RXNORM)}
    dosage = {"dosage": {"rateQuantity": quantity(*rate)}} if rate else {}
    return (
        event("MedicationAdministration", status="completed", effectivePeriod=period(start, end))
        | drug
        | dosage
        | more
    )


def test_values_in_all_their_forms():
    glasgow = [
        {"code": concept("9267-6"), "valueCodeableConcept": concept("LA6555-2")},
        {"code": concept("9268-4"), "valueInteger": 6},
    ]
    result = read(
        *ICU_STAY,
        pressure(110, 60),
        observation("9269-2", 13, "{score}", component=glasgow),
        observation("14682-9", 88.4, "umol/L", issued=at(2).isoformat()),
        observation("8310-5", 98.6, "[degF]"),
        observation("6690-2", 12, "10*3/uL"),
        observation("777-3", None, valueQuantity=quantity(5, "10*9/L") | {"comparator": "<"}),
        observation("2744-1", None, valueString="7.31"),
        observation("2708-6", 94, "%", category=[concept("vital-signs", "")]),
        observation("2708-6", 91, "%"),
        observation(value=None, valueBoolean=True) | {"code": concept("ventilated", "urn:icuweb:variable")},
    )
    assert dict(result.records.measurements["variable", "value"].rows()) == {
        **{"systolic_bp": 110, "diastolic_bp": 60, "gcs": 13, "gcs_eye": 3, "gcs_motor": 6, "creatinine": 1},
        **{"temperature": 37, "wbc": 12, "platelets": 5, "ph": 7.31, "spo2": 94, "sao2": 91, "ventilated": 1},
    }
    assert result.records.measurements.filter(variable="creatinine")["available_at"].item() == at(2)


@pytest.mark.parametrize(
    ("time", "reason"),
    [
        ("2024-03-01", "No time of day"),
        ("2024-03-01T09:00:00", "needs its UTC offset"),
        ("soon", "not a date"),
    ],
)
def test_a_vague_time_is_never_guessed(time, reason):
    [(line, given)] = read(*ICU_STAY, observation(effectiveDateTime=time)).set_aside
    assert line == 3
    assert reason in given


@pytest.mark.parametrize("order", [1, -1])
def test_of_several_versions_only_the_last_counts(order):
    versions = [
        pressure(210, 60, id="a"),
        pressure(120, 60, id="a", status="amended"),
        observation(id="b", value=70, status="preliminary"),
        observation(id="b", value=75),
        observation(id="c", hour=2),
        observation(id="c", hour=2, status="entered-in-error"),
    ]
    result = read(*ICU_STAY, *versions[::order])
    assert (result.values("systolic_bp"), result.values("heart_rate")) == ([(1, 120)], [(1, 75)])


def test_infusions_add_up_and_stop():
    rates = infusion(1, 5, (0.1, "ug/kg/min")), infusion(3, 4, (16, "ug/min"))
    result = read(*ICU_STAY, observation("29463-7", 80, "kg", hour=0), *rates)
    assert result.values("norepinephrine") == [(1, 0.1), (3, pytest.approx(0.3)), (4, 0.1), (5, 0)]


def test_a_dose_that_cannot_be_worked_out_is_still_a_vasopressor():
    result = read(*ICU_STAY, infusion(1, 5, (10, "mL/h")), infusion(7, 8), infusion(9, 10, status="not-done"))
    assert result.values("vasopressor") == [(1, 1), (5, 0), (7, 1), (8, 0)]
    assert not result.values("norepinephrine")


def test_drugs_are_known_by_their_first_ingredient():
    names = {"a": "100 ML Propofol 10 MG/ML Injection", "b": "Lidocaine 1% with epinephrine"}
    drugs = [{"resourceType": "Medication", "id": id, "code": {"text": name}} for id, name in names.items()]
    given = [infusion(1, 2, medicationReference=ref(f"Medication/{id}")) for id in names]
    assert read(*ICU_STAY, *drugs, *given).records.measurements["variable"].to_list() == ["sedated"] * 2


def test_ventilation():
    def procedure(code, start, end):
        coded = {"code": concept(code, SNOMED), "category": concept("40617009", SNOMED)}
        return event("Procedure", status="completed", performedPeriod=period(start, end), **coded)

    result = read(*ICU_STAY, procedure("428311008", 1, 2), procedure("1258985005", 3, 30))
    assert result.values("ventilated") == [(1, 0), (2, 0), (3, 1), (30, 0)]
    assert result.values("oxygen_support")[0] == (1, 3)


def test_the_demo_agrees_with_the_same_patients_in_mimic_iv(open_data):
    fhir = Records.concat(read_records([open_data / "fhir-demo"]))
    stay_ids = [
        "32895909",
        "34617352",
        "39543480",
        "36035031",
        "36871784",
        "33652203",
        "35396193",
        "33683112",
    ]
    native = Records.concat(read_records([open_data / "mimic-iv-demo"])).only(stay_ids)

    def facts(records):
        columns = ("age", "sex", "unit", "admitted_from", "hospital_death")
        return records.stays.sort("admitted_at").select(
            *columns, pl.col("discharged_at") - pl.col("admitted_at")
        )

    def values(records, names):
        rows = records.measurements.join(records.stays.cast({"stay_id": pl.Categorical}), on="stay_id")
        rows = rows.filter(pl.col("variable").is_in(names), pl.col("time") >= pl.col("admitted_at"))
        since = pl.col("time") - pl.col("admitted_at")
        return set(rows.select("variable", since, pl.col("value").round(4)).rows())

    assert facts(fhir).rows() == facts(native).rows()
    # Prescriptions and microbiology are not read, and this copy lacks the notes behind the other two.
    lacking = {"antibiotics", "culture_taken", "gcs_verbal_untestable", "troponin_t"}
    names = list(set(native.measurements["variable"]) - lacking)
    expected, found = values(native, names), values(fhir, names)
    assert len(expected) > 1400
    assert not expected - found
    # One set of emergency department vital signs, and a second record of one ventilation.
    assert len(found - expected) == 8
