"""One patient, made of markers, who passes through every part of the product."""

import struct
from datetime import timedelta
from types import SimpleNamespace

import polars as pl
from django.urls import reverse
from django.utils import timezone

from apps.bedside.scoring import ward_score
from apps.discharge.services import decision_record
from apps.discharge.sheets import RELATED, full_sheet_of
from apps.feed.tokens import token_create
from apps.intake.services import delivery_import, delivery_withdraw, files_import
from apps.intake.uploads import jobs
from apps.intake.uploads import services as uploads
from apps.intake.uploads.folder import Entry
from apps.patients.models import Dataset, Stay
from apps.patients.reading import records_of
from apps.quality.services import analysis_carry_out, analysis_ensure
from apps.registry import tasks as registry
from apps.registry.approval import comparison_request
from apps.registry.runs import run_request
from apps.registry.services import model_activate, model_store, starters_install
from apps.tables.building import build_carry_out
from apps.tables.services import build_request
from ml.clinical.catalogue import variable
from ml.learners.method import Settings
from ml.models.fingerprints import fingerprints
from ml.sources.files import SourceFile
from tests.apps.feed.support import Api, hour
from tests.apps.feed.support import reading as sent
from tests.support.charts import at, reading, source, stay
from tests.support.hourly import NORMAL, SHOCKED
from tests.support.localising import OUTCOME, hospital_rows, lactate_model

NAME, PATIENT, ADMISSION = "Zebulon Quärrington", "MRN-770011", "ADM770022"
STAY, OLD_STAY, REFUSED_STAY = "STAY770033", "STAY770044", "STAY770055"
NOTE, CODE, UNREADABLE, RESULT = "Wishes of NOTE770066", "Z770077", "VALUE770088", "RESULT770099"
LACTATE = 1.2345678
TEXTS = ["Zebulon", "rrington", PATIENT, ADMISSION, STAY, OLD_STAY, NOTE, CODE, UNREADABLE, RESULT]
MARKERS = [*TEXTS, "1.234567", struct.pack("<d", LACTATE), struct.pack("<f", LACTATE)]


def csv(name, text):
    return SourceFile(name, text.encode())


def import_files(dataset_name, *files):
    return files_import(dataset_name=dataset_name, files=files, mapping=None, actor="test").delivery


def api_for(*units):
    return Api(*token_create(actor="test", name="Monitors", scopes=["write", "read"], units=units, days=1))


def on_the_ward(unit, physician_client):
    """Septic, corrected, alerted on, reviewed and looked at; beside a neighbour whose note names them."""
    starters_install()
    api = api_for(unit)
    facts = {"patient_id": PATIENT, "admission_id": ADMISSION, "name": NAME, "unit": unit.name}
    patient = api.admit(STAY, **facts)
    neighbour = api.admit("S1", bed="2", name="Ann Other", unit=unit.name)
    course = [
        sent(value, time, name, stay_id=stay_id, unit=variable(name).unit)
        for stay_id, until in ((STAY, 22), ("S1", 99))
        for time in range(1, 30)
        for name, value in (NORMAL if time < until else SHOCKED).items()
    ]
    lactate = {"variable": "lactate", "unit": "mmol/L", "stay_id": STAY, "measurement_id": RESULT}
    unusable = [sent(UNREADABLE, 1.5, stay_id=STAY), sent("unreadable", 1.5), sent(NAME, 2.5)]
    api.send(*course, sent(9.9, **lactate), sent(199, 3.5, stay_id=STAY), *unusable)
    api.send(sent(LACTATE, **lactate, revised_at=hour(2)), sent(None, 3.5, stay_id=STAY, retracted=True))
    api.send(sent(80, variable=f"{PATIENT} pulse", stay_id="nobody"))
    api.post("diagnoses", {"diagnoses": [{"stay_id": STAY, "system": "icd10", "code": CODE}]})
    ward_score()
    for one, note in ((patient, NOTE), (neighbour, "Swap beds with QUÄRRINGTON, ZEBULON tonight")):
        shown = full_sheet_of(Stay.objects.select_related(*RELATED).get(pk=one.pk), timezone.now())
        decision_record(stay=one, choice="keep", note=note, shown=shown, actor="doctor")
    physician_client.get(reverse("bedside:patient", args=[patient.uuid]))
    return SimpleNamespace(api=api, stay=patient, neighbour=neighbour)


def discharge(one, physician_client):
    """By the form, whose message then waits in the session."""
    minute = f"{timezone.localtime() - timedelta(minutes=1):%Y-%m-%dT%H:%M}"
    form = {"action": "discharge", "discharge-discharged_at": minute, "discharge-discharged_to": "ward"}
    assert physician_client.post(reverse("feed:discharge", args=[one.uuid]), form).status_code == 302


def in_the_past(unit):
    """An earlier stay of unknown outcome and one that was learned from, in a dataset of their own."""
    dataset, place = Dataset.objects.create(name="past"), {"hospital": unit.hospital.name, "unit": unit.name}
    stays, readings = hospital_rows(300, seed=1, **place)
    own = {"patient_id": PATIENT, "name": NAME, **place}
    stays += [
        stay(OLD_STAY, discharged_at=at(72), hospital_death=False, **own),
        stay(STAY, admitted_at=at(9000), discharged_at=at(9072), **own),
    ]
    readings += [reading("lactate", LACTATE, 1, OLD_STAY), reading("heart_rate", 77, 1, OLD_STAY)]
    first = delivery_import(dataset=dataset, source=source(stays, readings), actor="test").delivery
    values = "stay_id,time,variable,value,unit\n"
    own_file = csv("quärrington_zebulon 1950.csv", f"{values}{OLD_STAY},2024-03-01T12:00,ph,7.1234,\n")
    alone = import_files("past", own_file, csv(f"{OLD_STAY}.pdf", "%PDF"))
    mixed = f"{values}7,2024-03-01T12:00,ph,7.2,\n{OLD_STAY},2024-03-01T13:00,ph,{UNREADABLE},\n"
    shared = import_files("past", csv("labs.csv", f"{mixed}8,2024-03-01T13:00,ph,none taken,\n"))
    withdrawn = import_files("past", csv(f"{PATIENT}.csv", f"{values}{OLD_STAY},2024-03-01T14:00,ph,7.3,\n"))
    delivery_withdraw(delivery=withdrawn, actor="test")
    analysis_carry_out(analysis=analysis_ensure(dataset=dataset).latest)
    [mark] = fingerprints(records_of(dataset.stays.filter(source_id=OLD_STAY)))
    return SimpleNamespace(dataset=dataset, first=first, alone=alone, shared=shared, fingerprint=mark)


def learned_from(dataset):
    """A model, a score-table search, and a comparison that recalibrates and rescores the beds."""
    request = {"outcome": OUTCOME, "dataset": dataset, "actor": "test"}
    variables = ["age", "lactate"]
    run = run_request(name="ours", settings=Settings("score-table", terms=4, variables=variables), **request)
    registry.train(run.pk)
    build = build_request(
        name="table", settings=Settings("score-table", variables=variables), variable_set="", **request
    )
    build_carry_out(build=build)
    current, candidate = (
        model_store(name=name, file=lactate_model(intercept=-1).to_bytes(), dataset=None, actor="test")
        for name in ("current", "candidate")
    )
    model_activate(version=current, actor="test")
    registry.compare(comparison_request(version=candidate, dataset=dataset, actor="test").pk)
    for job in (run, build):
        job.refresh_from_db()
    return SimpleNamespace(version=run.version, build=build)


def half_uploaded(owner):
    """A file whose header is the patient's row, left at its review, and its mapping saved."""
    table = pl.DataFrame({"stay_id": [STAY], "admitted_at": ["2024-03-01 08:00"], NAME: [1]})
    content = table.write_csv().encode()
    upload = uploads.upload_start(owner=owner, entries=[Entry(f"{STAY}.csv", len(content))], dataset_name="x")
    uploads.upload_receive(upload=upload, offset=0, data=content)
    jobs.upload_examine(uuid=str(upload.uuid))
    upload.refresh_from_db()
    uploads.mapping_save(document=upload.mapping | {"name": "ours"}, actor="test")
