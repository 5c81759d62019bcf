"""FHIR R4 as a source. It is read twice: first what is referred to, then the far larger rest as a stream."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Self

import polars as pl

from ml.records import STAYS
from ml.sources.checks import UNKNOWN_STAY
from ml.sources.databases.code_map import EVENTS, CodeMap
from ml.sources.databases.deferral import defer
from ml.sources.databases.states import settle
from ml.sources.fhir.diagnoses import diagnosis_rows
from ml.sources.fhir.directory import Directory
from ml.sources.fhir.documents import Entry, is_fhir, read_entries
from ml.sources.fhir.placement import Placement
from ml.sources.fhir.readings import REVISED, event_rows
from ml.sources.fhir.resources import (
    NEVER,
    RESOURCES,
    Condition,
    Encounter,
    Event,
    Observation,
    Patient,
    Resource,
    Row,
    instant,
)
from ml.sources.fhir.stays import Encounters
from ml.sources.files import SourceFile
from ml.sources.mimic.hospital import GASES, LABS, SPECIMEN_TYPE, arterial_only
from ml.sources.source import DIAGNOSIS_ROWS, READINGS, STAY_ROWS, Source
from ml.sources.spool import Spool

Entries = Callable[[re.Pattern[bytes] | None], Iterable[Entry]]

_REFERRED_TO = ("Patient", "Encounter", "Location", "Organization", "Medication")
_CODED = ("Condition", "Procedure")
# A resource in one of these states may be in the delivery in another version too. Later ones rank higher.
_UNSETTLED = {"registered": 0, "preliminary": 1, "in-progress": 1, **dict.fromkeys(REVISED, 3)}
_SETTLED = 2
_FIRST_PASS = re.compile(f'"({"|".join((*_REFERRED_TO, *_CODED, *_UNSETTLED))})"'.encode())
_ROWS_PER_BATCH = 50_000
_MIMIC_GASES = LABS.knows & pl.col("variable").is_in([*GASES, SPECIMEN_TYPE])
_WITHOUT_SPECIMENS = pl.col("variable").replace(SPECIMEN_TYPE, None)


class Fhir(Source):
    """A live feed gives its units as `icu_names`; nothing else is intensive care unless marked so."""

    format = "FHIR R4"

    def __init__(
        self, entries: Entries, files: Sequence[SourceFile] = (), icu_names: Collection[str] = ()
    ) -> None:
        self._entries, self.files, self._icu_names = entries, files, icu_names
        self._known = STAYS.to_frame()
        self._directory = Directory()
        self._unreadable: list[Row] = []
        self._origins: dict[tuple[type[Resource], str], Row] = {}
        self._coded: list[tuple[Event, list[Row]]] = []
        self._versioned: set[tuple[type[Resource], str]] = set()
        self._surveyed = False
        # When each amended or retracted observation was changed, if it says, by `measurement_id`.
        self.revisions: dict[str, datetime | None] = {}

    @classmethod
    def recognise(cls, files: Sequence[SourceFile]) -> Self | None:
        ours = [file for file in files if is_fhir(file)]

        def entries(wanted: re.Pattern[bytes] | None) -> Iterator[Entry]:
            return (entry for file in ours for entry in read_entries(file, wanted))

        return cls(entries, ours) if ours else None

    def relate_to(self, known: pl.DataFrame) -> None:
        self._known = known

    def mentions(self) -> tuple[set[str], set[str]]:
        """The ids of all the encounters, and of all the patients, that are described or referred to."""
        self._survey()
        found = [entry.parse() for entry in self._entries(None) if entry.type in RESOURCES]
        about = [resource for resource in found if isinstance(resource, Event | Encounter)]
        encounters = {
            self._directory.id_of(Encounter, e.encounter) if isinstance(e, Event) else e.id for e in about
        }
        patients = {self._directory.id_of(Patient, resource.subject) for resource in about}
        patients.update(patient.id for patient in self._directory.all(Patient))
        return set(filter(None, encounters)), set(filter(None, patients))

    def stay_rows(self) -> list[Row]:
        self._survey()
        encounters = Encounters(self._directory, self._icu_names)
        if not self._icu_names and self._known.is_empty():
            encounters.assume_intensive_if_unmarked()
        rows = encounters.stays(self._known)
        return self._unreadable + [self._origins[type(origin), origin.id] | row for origin, row in rows]

    def stays(self) -> pl.DataFrame:
        return pl.DataFrame(self.stay_rows(), STAY_ROWS)

    def diagnoses(self, stays: pl.DataFrame) -> pl.DataFrame:
        placement, placed = Placement(self._directory, stays), []
        for event, rows in self._coded:
            for row in rows:
                stay_ids = placement.all_for(event, row.get("recorded_at"))
                placed += [row | {"stay_id": stay_id} for stay_id in stay_ids]
                if not stay_ids:
                    placed.append(row | ({"code": None} if self._is_outside_icu(event) else {}))
        return pl.DataFrame(placed, DIAGNOSIS_ROWS)

    def readings(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        rows = self._reading_rows(Placement(self._directory, stays))
        with tempfile.TemporaryDirectory(prefix="icuweb-") as scratch:
            unsettled = Spool(Path(scratch), EVENTS)
            while batch := list(islice(rows, _ROWS_PER_BATCH)):
                if plain := [row for row in batch if not _needs_settling(row)]:
                    yield pl.DataFrame(plain, READINGS)
                for frame in _labelled(filter(_needs_settling, batch)):
                    unsettled.add(0, frame)
            if pieces := unsettled.pieces(0):
                arterial = defer((piece.collect() for piece in pieces), _MIMIC_GASES, arterial_only, stays)
                yield from settle((frame.with_columns(_WITHOUT_SPECIMENS) for frame in arterial), stays)

    def _survey(self) -> None:
        if self._surveyed:
            return
        self._surveyed = True
        for entry in self._entries(_FIRST_PASS):
            if entry.type not in RESOURCES:
                continue
            is_context = entry.type in _REFERRED_TO
            if not (is_context or entry.type in _CODED or str(entry.content.get("status")) in _UNSETTLED):
                continue
            resource, origin = entry.parse(), {"file": entry.file, "line": entry.line}
            if isinstance(resource, str):
                if is_context:
                    self._unreadable.append(origin | {"problem": resource})
            elif isinstance(resource, Event):
                if resource.id and resource.status in _UNSETTLED:
                    self._versioned.add((type(resource), resource.id))
                if rows := diagnosis_rows(resource):
                    about = Event(subject=resource.subject, encounter=resource.encounter)
                    self._coded.append((about, [origin | row for row in rows]))
            else:
                self._directory.add(entry, resource)
                self._origins[type(resource), resource.id] = origin

    def _reading_rows(self, placement: Placement) -> Iterator[Row]:
        versions: dict[tuple[type[Resource], str], list[tuple[Row, Event]]] = defaultdict(list)
        for entry in self._entries(None):
            if entry.type in _REFERRED_TO:
                continue
            origin: Row = {"file": entry.file, "line": entry.line}
            if entry.type and entry.type not in RESOURCES:
                yield origin | {"source_name": f"{entry.type} resources"}
            elif not isinstance(event := entry.parse(), Event):
                yield origin | {"source_name": entry.type, "problem": event}
            elif isinstance(event, Condition) or diagnosis_rows(event):
                continue
            elif (type(event), event.id) in self._versioned:
                versions[type(event), event.id].append((origin, event))
            else:
                yield from self._placed(origin, event, placement)
        for found in versions.values():
            *earlier, (origin, event) = sorted(found, key=lambda version: _recency(version[1]))
            if isinstance(event, Observation) and event.status in REVISED:
                self.revisions[event.id] = (
                    instant(event.issued) if event.updated_at == NEVER else event.updated_at
                )
            yield from self._placed(origin, event, placement)
            yield from (origin | {"source_name": "Earlier versions of resources"} for origin, _ in earlier)

    def _placed(self, origin: Row, event: Event, placement: Placement) -> Iterator[Row]:
        for row in event_rows(event, self._directory):
            row |= origin
            if not (row.get("variable") or row.get("codes")):
                yield origin | {"source_name": row["source_name"]}
            elif placement.is_contradictory(event):
                yield row | {"problem": "Its subject and its encounter are different patients"}
            elif stay_id := placement.at(event, row.get("time")):
                yield row | {"stay_id": stay_id}
            elif self._is_outside_icu(event):
                yield origin | {"source_name": "Results and treatments outside the ICU stays"}
            else:
                yield row | {"problem": UNKNOWN_STAY}

    def _is_outside_icu(self, event: Event) -> bool:
        """In an export that is no fault. In a live feed, the stay may be yet to come."""
        return not self._icu_names and self._directory.find(Patient, event.subject) is not None


def _recency(event: Event) -> tuple[datetime, int]:
    return event.updated_at, _UNSETTLED.get(event.status, _SETTLED)


def _needs_settling(row: Row) -> bool:
    """Treatments are added up, with weights for their doses, and MIMIC's items depend on their neighbours."""
    return "code" in row or row.get("variable") == "weight"


def _labelled(rows: Iterable[Row]) -> Iterator[pl.DataFrame]:
    groups: dict[CodeMap | None, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.get("codes")].append(row)
    for codes, group in groups.items():
        frame = pl.DataFrame(group, EVENTS)
        yield codes.label(frame) if codes else frame
