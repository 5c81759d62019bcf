"""Which stay something belongs to, when it may name only the patient or the hospital encounter."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import polars as pl

from ml.sources.fhir.directory import Directory
from ml.sources.fhir.resources import Encounter, Event, Patient
from ml.sources.mimic.hospital import LEAD_UP


class Span(NamedTuple):
    stay_id: str
    patient_id: str
    admission_id: str
    admitted_at: datetime
    discharged_at: datetime | None

    def lasts_until(self, time: datetime) -> bool:
        return self.discharged_at is None or time <= self.discharged_at


class Placement:
    def __init__(self, directory: Directory, stays: pl.DataFrame) -> None:
        self._directory = directory
        self._of_encounter: dict[str | None, list[Span]] = defaultdict(list)
        self._of_patient: dict[str | None, list[Span]] = defaultdict(list)
        for span in map(Span._make, stays.sort("admitted_at").select(Span._fields).iter_rows()):
            self._of_patient[span.patient_id].append(span)
            for encounter_id in {span.stay_id, span.admission_id}:
                self._of_encounter[encounter_id].append(span)

    def is_contradictory(self, event: Event) -> bool:
        """Whether its subject is one patient and its encounter another's."""
        patient_id = self._directory.id_of(Patient, event.subject)
        is_known = patient_id in self._of_patient or self._directory.find(Patient, event.subject)
        named = self._of_encounter.get(self._directory.id_of(Encounter, event.encounter))
        return bool(is_known and named and named[0].patient_id != patient_id)

    def at(self, event: Event, time: datetime | None) -> str | None:
        """The ICU encounter it names; or else the stay under way at the time, or due within a week."""
        encounter_id = self._directory.id_of(Encounter, event.encounter)
        named = self._of_encounter.get(encounter_id, [])
        if named and (named[0].admission_id != encounter_id or not time):
            return named[0].stay_id
        spans = named or self._of_patient.get(self._directory.id_of(Patient, event.subject), [])
        if not time:
            return spans[-1].stay_id if spans else None
        open_spans = [span for span in spans if span.lasts_until(time)]
        under_way = [span for span in open_spans if span.admitted_at <= time]
        coming = [span for span in open_spans if time < span.admitted_at <= time + LEAD_UP]
        return next((span.stay_id for span in (*reversed(under_way), *coming)), None)

    def all_for(self, event: Event, recorded_at: datetime | None) -> list[str]:
        """A diagnosis holds for every stay of its admission or, with none, for the patient's later stays."""
        if event.encounter:
            encounter_id = self._directory.id_of(Encounter, event.encounter)
            if encounter_id not in self._of_encounter:
                encounter = self._directory.find(Encounter, event.encounter)
                encounter_id = self._directory.id_of(Encounter, encounter.part_of) if encounter else None
            return [span.stay_id for span in self._of_encounter.get(encounter_id, [])]
        spans = self._of_patient.get(self._directory.id_of(Patient, event.subject), [])
        if recorded_at:
            return [span.stay_id for span in spans if span.lasts_until(recorded_at)]
        return [span.stay_id for span in spans] if len({span.admission_id for span in spans}) == 1 else []
