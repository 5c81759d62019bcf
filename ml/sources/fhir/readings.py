"""Observations, procedures and infusions, as EVENTS rows that have yet to find their stay.

A row with `codes` carries a MIMIC item, which that code map gives its variable.
"""

from collections.abc import Iterator
from datetime import date

from ml.sources.databases.doses import DRUGS
from ml.sources.fhir import codes
from ml.sources.fhir.directory import Directory
from ml.sources.fhir.resources import (
    Concept,
    Dosage,
    Event,
    Medication,
    MedicationAdministration,
    Observation,
    Period,
    Procedure,
    Result,
    Row,
    codings,
    instant,
)
from ml.sources.mimic.bedside import CHART, DOSES, INFUSIONS, OUTPUTS, PROCEDURES
from ml.sources.mimic.hospital import LABS

TAKEN_BACK = ("entered-in-error", "cancelled")
REVISED = ("amended", "corrected", *TAKEN_BACK)

# A rate charted at one instant, with no end, is taken to stop after this long.
_LAPSE_HOURS = 4.0
_OUTPUT_ITEMS = frozenset(OUTPUTS.rules["code"])


def event_rows(event: Event, directory: Directory) -> Iterator[Row]:
    if isinstance(event, Observation):
        yield from _observation_rows(event)
    elif isinstance(event, Procedure):
        yield from _with_status(event, _procedure_row(event))
    elif isinstance(event, MedicationAdministration):
        yield from _with_status(event, _medication_row(event, directory))


def _timed(moment: date | None) -> Row:
    # Read as midnight, a result would seem known before it was.
    return {"time": instant(moment)} if instant(moment) or not moment else {"problem": "No time of day"}


def _observation_rows(observation: Observation) -> Iterator[Row]:
    period = observation.effective_period or Period()
    moment = observation.effective_date_time or observation.effective_instant or period.end or period.start
    is_vital_sign = any(coding.code == "vital-signs" for coding in codings(*observation.category))
    # Components share the identifier, so that a new version replaces all of the old one.
    shared = {
        **_timed(moment),
        "available_at": instant(observation.issued),
        "measurement_id": observation.id or None,
        "specimen": observation.specimen and observation.specimen.key,
    }
    own, *parts = (_result(result, is_vital_sign) for result in (observation, *observation.component))
    valued = [row for row in (own, *parts) if row.get("value") is not None or row.get("text")]
    is_retraction = observation.status in TAKEN_BACK or (observation.status in REVISED and not valued)
    for row in valued or [own]:
        yield shared | row | ({"retracted": True, "value": None} if is_retraction else {})


def _result(result: Result, is_vital_sign: bool) -> Row:
    variable = codes.variable_of(result.code, is_vital_sign=is_vital_sign)
    row: Row = {"variable": variable, "source_name": result.code.label}
    if not variable and (item := codes.code_in("mimic_labs", result.code)):
        row |= {"codes": LABS, "code": item}
    elif not variable and (item := codes.code_in("mimic_items", result.code)):
        row |= {"codes": OUTPUTS if item in _OUTPUT_ITEMS else CHART, "code": item}

    # With a comparator the value is a detection limit, which is the best figure there is.
    if quantity := result.value_quantity:
        return row | {"value": quantity.value, "unit": quantity.spelling or None}
    if answer := result.value_codeable_concept:
        text = next(iter(answer.words), None) or next((coding.code for coding in answer.coding), None)
        return row | {"value": codes.coded_answer(variable, answer), "text": text}
    if result.value_boolean is not None:
        return row | {"text": "yes" if result.value_boolean else "no"}
    return row | {"value": result.value_integer, "text": result.value_string}


def _procedure_row(procedure: Procedure) -> Row:
    period = procedure.performed_period or Period()
    row = {"source_name": procedure.code.label, **_timed(period.start or procedure.performed_date_time)}
    row["until"] = instant(period.end)
    if item := codes.code_in("mimic_items", procedure.code):
        return row | {"codes": PROCEDURES, "code": item, "text": "done"}
    if meaning := codes.treatment_of(procedure.code, procedure.category):
        if not row["until"] and procedure.status == "completed":
            row.setdefault("problem", "Completed, but with no end time")
        return row | {"code": meaning.variable, **meaning._asdict()}
    return row


def _medication_row(given: MedicationAdministration, directory: Directory) -> Row:
    drug = given.medication_codeable_concept or _referenced_drug(given, directory)
    period = given.effective_period or Period()
    row = {"source_name": drug.label, **_timed(period.start or given.effective_date_time)}
    row["until"] = instant(period.end)
    rate = _rate(given.dosage or Dosage())
    if item := codes.code_in("mimic_items", drug):
        return (
            row
            | {"code": item}
            | ({"codes": INFUSIONS, **rate} if rate else {"codes": DOSES, "text": "given"})
        )

    meaning = codes.treatment_of(drug) or codes.drug_named(drug)
    lasts = given.status == "in-progress" or period.end not in (None, period.start)
    if not meaning or not (rate or lasts):
        return row | {"source_name": drug.label + (", single dose" if meaning else "")}
    row |= {
        "variable": meaning.variable,
        "code": meaning.variable,
        "lapse_hours": None if lasts else _LAPSE_HOURS,
    }
    if meaning.variable in DRUGS:
        return row | (rate or {"value": 1.0})
    return row | {"value": float(rate.get("value") != 0)}


def _referenced_drug(given: MedicationAdministration, directory: Directory) -> Concept:
    reference = given.medication_reference
    if not reference:
        return Concept()
    contained = (medication for medication in given.contained if f"#{medication.id}" == reference.reference)
    medication = next(contained, None) or directory.find(Medication, reference)
    return medication.code if medication and medication.code else Concept(text=reference.display)


def _rate(dosage: Dosage) -> Row:
    if (quantity := dosage.rate_quantity) and quantity.value is not None:
        return {"value": quantity.value, "unit": quantity.spelling}
    if (ratio := dosage.rate_ratio) and ratio.numerator.value is not None and ratio.denominator.value:
        unit = f"{ratio.numerator.spelling}/{ratio.denominator.spelling}"
        return {"value": ratio.numerator.value / ratio.denominator.value, "unit": unit}
    return {}


def _with_status(treatment: Event, row: Row) -> Iterator[Row]:
    variable = row.get("variable")
    if treatment.status == "entered-in-error" and variable:
        # What a course adds up to has no identifier, so its start and end are taken back by their times.
        also = {"oxygen_support": ["ventilated"]}.get(variable, ["vasopressor"] if variable in DRUGS else [])
        for time in filter(None, (row.get("time"), row["until"])):
            for name in (variable, *also):
                yield {"variable": name, "source_name": row["source_name"], "time": time, "retracted": True}
    elif treatment.status in ("entered-in-error", "not-done", "preparation"):
        yield {"source_name": f"{row['source_name']}, not given"}
    else:
        yield row
