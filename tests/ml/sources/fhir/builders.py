"""Small FHIR resources, and reading them back."""

import json
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import polars as pl

from ml.records import Records
from ml.sources.extract import extract
from ml.sources.fhir.source import Fhir
from ml.sources.files import SourceFile

START = datetime(2024, 3, 1, 8, tzinfo=UTC)
LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"


def at(hours):
    return START + timedelta(hours=hours)


def period(start, end=None):
    return {"start": at(start).isoformat()} | ({} if end is None else {"end": at(end).isoformat()})


def concept(code, system=LOINC, display=""):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def quantity(value, unit):
    return {"value": value, "system": "http://unitsofmeasure.org", "code": unit}


def ref(target):
    return {"reference": target}


def patient(id="p", **more):
    return {"resourceType": "Patient", "id": id, "gender": "female", "birthDate": "1950-03-02"} | more


def visit(unit, start, end=None):
    return {"location": {"display": unit}, "period": period(start, end)}


def encounter(id, start, end=None, unit=None, **more):
    located = {"location": [visit(unit, start, end)]} if unit else {}
    status = "in-progress" if end is None else "finished"
    core = {"resourceType": "Encounter", "id": id, "status": status, "subject": ref("Patient/p")}
    return core | {"class": {"code": "IMP"}, "period": period(start, end)} | located | more


def event(kind, **more):
    return {"resourceType": kind, "subject": ref("Patient/p")} | more


def observation(code="8867-4", value=80, unit="/min", hour=1, **more):
    valued = {} if value is None else {"valueQuantity": quantity(value, unit)}
    timed = {"effectiveDateTime": at(hour).isoformat()}
    return event("Observation", status="final", code=concept(code)) | timed | valued | more


def bundle(*resources):
    entries = [item if "resource" in item else {"resource": item} for item in resources]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def ndjson(*resources):
    return "\n".join(map(json.dumps, resources)).encode()


ICU_STAY = (patient(), encounter("icu", 0, 72, "Medical ICU"))


class Read(NamedTuple):
    records: Records
    ledger: object
    set_aside: list

    def values(self, variable):
        rows = self.records.measurements.filter(pl.col("variable") == variable).sort("time", "value")
        return [((time - START) / timedelta(hours=1), value) for time, value in rows["time", "value"].rows()]

    def stays(self, *columns):
        return self.records.stays.sort("admitted_at").select(columns).rows()


def read_bytes(content, name="export.json"):
    with extract(Fhir.recognise([SourceFile(name, content)])) as delivery:
        records = Records.concat(delivery.records())
        ledger = delivery.ledger
        assert ledger.stays.balances
        assert ledger.measurements.balances
        assert ledger.diagnoses.balances
        reasons = [row for rows in delivery.set_aside() for row in rows["line", "reason"].rows()]
    return Read(records, ledger, sorted(reasons))


def read(*resources):
    return read_bytes(ndjson(*resources), "export.ndjson")
