"""ICU stays, from encounters and their patients."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta

import polars as pl

from ml.sources.fhir.codes import destination_of, origin_of
from ml.sources.fhir.directory import Directory
from ml.sources.fhir.places import Place, care_given, itinerary, organization_name
from ml.sources.fhir.resources import Concept, Encounter, Patient, Row, codings, instant

# Between an encounter's id and the number of its second or later stay. No FHIR id contains it.
LATER_STAY = "~"

_NEVER_HAPPENED = ("planned", "cancelled", "entered-in-error")
_INPATIENT = ("", "IMP", "ACUTE")
_SURGICAL = re.compile(r"(?i)surg|ortho")
_MEDICAL = re.compile(r"(?i)med(ic|\b)")
_SEXES = {"female": "F", "male": "M"}
# Two records of one move are seldom written to the minute.
_SAME_MOVE = timedelta(hours=1)
_MAX_DEPTH = 8


class Encounters:
    """An ICU stay is an encounter of its own, or else the time that a hospital encounter spent in an ICU."""

    def __init__(self, directory: Directory, icu_names: Collection[str]) -> None:
        self._directory = directory
        self._all = [found for found in directory.all(Encounter) if found.status not in _NEVER_HAPPENED]
        self._places = {found.id: itinerary(directory, found, icu_names) for found in self._all}
        self._intensive = {found.id for found in self._all if self._is_intensive(found)}

    def assume_intensive_if_unmarked(self) -> None:
        """An ICU's own system has no reason to say that its encounters are intensive care."""
        if not self._intensive:
            parents = {self._directory.id_of(Encounter, found.part_of) for found in self._all}
            for found in self._all:
                if found.id not in parents and (found.setting.code if found.setting else "") in _INPATIENT:
                    self._intensive.add(found.id)

    def admission_id(self, encounter: Encounter) -> str:
        """The id of the hospital encounter that this one is part of, whether or not it was delivered."""
        for _ in range(_MAX_DEPTH):
            if not (parent := self._directory.find(Encounter, encounter.part_of)):
                break
            encounter = parent
        return self._directory.id_of(Encounter, encounter.part_of) or encounter.id

    def stays(self, known: pl.DataFrame) -> Iterator[tuple[Encounter | Patient, Row]]:
        """Rows, each with the resource it came from. `known` stays get only what has been learned of them."""
        parts: dict[str, list[Encounter]] = defaultdict(list)
        for found in self._all:
            parts[self.admission_id(found)].append(found)
        earlier: dict[str, list[str]] = defaultdict(list)
        for stay_id, admission_id in known.select("stay_id", "admission_id").iter_rows():
            if stay_id.partition(LATER_STAY)[0] != admission_id:
                earlier[admission_id].append(stay_id)

        told = set()
        for admission_id, encounters in parts.items():
            for encounter, row in self._admission(admission_id, encounters, earlier[admission_id]):
                told.add(row["stay_id"])
                yield encounter, row
        patients = {patient.id: patient for patient in self._directory.all(Patient)}
        columns = ("stay_id", "patient_id", "admitted_at", "died_at")
        for stay_id, patient_id, admitted_at, died_at in known.select(columns).iter_rows():
            if stay_id not in told and (patient := patients.get(patient_id)):
                facts = _patient_facts(patient, admitted_at)
                if died_at and not instant(patient.deceased_date_time):
                    del facts["died_at"]
                yield patient, {"stay_id": stay_id, **facts}

    def _is_intensive(self, encounter: Encounter) -> bool:
        located = any(place.care == "icu" for place in self._places[encounter.id])
        return located or care_given([*encounter.type, encounter.service_type]) == "icu"

    def _admission(
        self, admission_id: str, encounters: list[Encounter], earlier: list[str]
    ) -> Iterator[tuple[Encounter, Row]]:
        whole = next((found for found in encounters if found.id == admission_id), None)
        parts = [found for found in encounters if found is not whole]
        spans = [(found, self._span(found)) for found in parts if found.id in self._intensive]
        route = self._places[whole.id] if whole else []
        if len(route) < 2:
            route = [self._span(found) for found in parts]
        stays = [(found.id, found, place) for found, place in spans]
        if whole and not stays and not earlier:
            if whole.id not in self._intensive:
                yield whole, {"stay_id": whole.id, "problem": "Not a stay in intensive care"}
                return
            in_icu = [place for place in self._places[whole.id] if place.care == "icu"]
            for number, place in enumerate(in_icu or [self._span(whole)], start=1):
                stays.append((whole.id + (f"{LATER_STAY}{number}" if number > 1 else ""), whole, place))

        for stay_id, encounter, place in stays:
            row = self._stay(encounter, place, whole, route)
            yield encounter, {"stay_id": stay_id, "admission_id": admission_id, **row}
        if whole:
            facts = _hospital_facts(whole, self._directory.find(Patient, whole.subject))
            for stay_id in sorted(set(earlier) - {stay_id for stay_id, _, _ in stays}):
                yield whole, {"stay_id": stay_id, **facts}

    def _span(self, encounter: Encounter) -> Place:
        """An encounter as one place: the last it was in, over its whole period."""
        places = self._places[encounter.id] or [Place()]
        place = next((place for place in reversed(places) if place.care == "icu"), places[-1])
        is_emergency = encounter.setting and encounter.setting.code == "EMER"
        care = place.care or ("emergency" if is_emergency else None)
        return replace(
            place,
            care="icu" if encounter.id in self._intensive else care,
            start=instant(encounter.period.start) or places[0].start,
            end=instant(encounter.period.end) or places[-1].end,
        )

    def _stay(self, encounter: Encounter, place: Place, whole: Encounter | None, route: list[Place]) -> Row:
        if not place.start:
            return {"problem": "No admission time, or one without a time of day"}
        patient = self._directory.find(Patient, encounter.subject)
        provider = encounter.service_provider or (whole.service_provider if whole else None)
        origin = _origin(place.start, whole or encounter, route)
        row = {
            "patient_id": self._directory.id_of(Patient, encounter.subject),
            "hospital": organization_name(self._directory, provider) or place.hospital,
            "unit": place.unit,
            "bed": place.bed,
            "placed_at": place.in_bed_since or place.start,
            "admitted_at": place.start,
            "admitted_from": origin,
            "admission_type": _admission_type(origin, whole or encounter),
            "discharged_at": place.end,
            **(_patient_facts(patient, place.start) if patient else {}),
            **(_hospital_facts(whole, patient) if whole else {}),
        }
        if place.end:
            own = _disposition(encounter) if encounter is not whole else None
            row["discharged_to"] = own or _destination(place.end, whole, route, row)
        return row


def _disposition(encounter: Encounter) -> str | None:
    return destination_of(encounter.hospitalization.discharge_disposition)


def _in_zone_of(moment: date, other: datetime) -> datetime:
    return instant(moment) or datetime.combine(moment, time(), other.tzinfo)


def _patient_facts(patient: Patient, admitted_at: datetime) -> Row:
    born, died = patient.birth_date, patient.deceased_date_time
    age = None
    if born:
        birthday_to_come = (admitted_at.month, admitted_at.day) < (born.month, born.day)
        age = admitted_at.year - born.year - birthday_to_come
    return {
        "name": str(patient.name[0]) if patient.name else None,
        "sex": _SEXES.get(patient.gender),
        "age": age,
        "died_at": _in_zone_of(died, admitted_at) if died else None,
    }


def _hospital_facts(whole: Encounter, patient: Patient | None) -> Row:
    end = instant(whole.period.end)
    died = None
    if disposition := _disposition(whole):
        died = disposition == "died"
    elif end and patient and patient.deceased_date_time:
        died = _in_zone_of(patient.deceased_date_time, end) <= end + _SAME_MOVE
    elif end and patient and not patient.deceased_boolean:
        died = False
    # The end of the encounter says more than a date of death does.
    is_timed = patient and instant(patient.deceased_date_time)
    return {
        **({"died_at": end} if died and end and not is_timed else {}),
        "hospital_admitted_at": instant(whole.period.start),
        "hospital_discharged_at": end,
        # A planned destination is no outcome yet.
        "hospital_death": died if died or end or whole.status == "finished" else None,
    }


def _origin(start: datetime, whole: Encounter, route: list[Place]) -> str | None:
    before = [(place.start, place.care) for place in route if place.start and place.start < start]
    if before:
        return max(before, key=lambda pair: pair[0])[1]
    return origin_of(whole.hospitalization.admit_source)


def _admission_type(origin: str | None, whole: Encounter) -> str | None:
    service = whole.service_type or Concept()
    names = " ".join((*service.words, *(coding.code for coding in service.coding)))
    if origin != "theatre" and not _SURGICAL.search(names):
        return "medical" if _MEDICAL.search(names) and care_given([service]) != "icu" else None
    priority = next((coding.code for coding in codings(whole.priority)), None)
    return priority and ("scheduled_surgical" if priority in ("EL", "R") else "unscheduled_surgical")


def _destination(end: datetime, whole: Encounter | None, route: list[Place], row: Row) -> str | None:
    later = [(abs(p.start - end), p.care) for p in route if p.start and p.start > row["admitted_at"]]
    gap, care = min(later, key=lambda move: move[0], default=(timedelta.max, None))
    if gap <= _SAME_MOVE:
        return care if care in ("ward", "step_down", "icu") else None
    left_hospital = row.get("hospital_discharged_at")
    if whole and left_hospital and left_hospital <= end + _SAME_MOVE:
        return "died" if row["hospital_death"] else _disposition(whole)
    return None
