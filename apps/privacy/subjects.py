"""Finding whom a request is about."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Self
from uuid import UUID

from django.utils.crypto import salted_hmac

from apps.accounts import audit
from apps.accounts.models import User
from apps.patients.models import Dataset, Patient, SetAsideRow, Stay
from apps.registry.models import ModelContents
from apps.tables.models import BuildRows


@dataclass(frozen=True)
class Subject:
    """One patient in one dataset, or what is left there of a stay that was refused or withdrawn."""

    dataset: Dataset
    stay_ids: frozenset[str]
    stays: tuple[Stay, ...] = ()

    @classmethod
    def of(cls, patient: Patient) -> Self:
        stays = Stay.objects.filter(admission__patient=patient).order_by("admitted_at", "pk")
        found = tuple(stays.select_related("admission__patient", "unit__hospital"))
        return cls(patient.dataset, frozenset(stay.source_id for stay in found), found)

    @property
    def patient(self) -> Patient | None:
        return self.stays[0].patient if self.stays else None

    @cached_property
    def keys(self) -> list[UUID]:
        """What stands for the subject in addresses and in the audit trail. Any one of them finds it."""
        return [stay.uuid for stay in self.stays] or [_leftover_key(self.dataset, *self.stay_ids)]

    @property
    def key(self) -> UUID:
        return self.keys[0]

    @property
    def identifier(self) -> str:
        return self.patient.source_id if self.patient else min(self.stay_ids)

    @property
    def identifiers(self) -> set[str]:
        return {self.identifier, *self.stay_ids, *(stay.admission.source_id for stay in self.stays)}

    @property
    def name(self) -> str:
        return self.patient.name if self.patient else ""

    @property
    def is_in_bed(self) -> bool:
        return self.dataset.kind != Dataset.Kind.HISTORICAL and not all(stay.has_left for stay in self.stays)

    def units_beyond(self, user: User) -> set[int]:
        return {stay.unit_id for stay in self.stays} - {unit.pk for unit in user.units.all()}


def subjects_known_as(identifier: str) -> list[Subject]:
    """By a patient's, admission's or stay's identifier, with that patient identifier in other datasets."""
    stays = Stay.objects.values_list("admission__patient__source_id", "admission__patient")
    paths = ("source_id", "admission__source_id", "admission__patient__source_id")
    direct = {found for path in paths for found in stays.filter(**{path: identifier})}
    patients = Patient.objects.filter(source_id__in={source_id for source_id, _ in direct})
    found = [Subject.of(patient) for patient in patients.select_related("dataset")]

    wanted = {identifier}.union(*(subject.stay_ids for subject in found))
    for dataset in Dataset.objects.all():
        covered = (subject.identifiers for subject in found if subject.dataset == dataset)
        if sought := wanted.difference(*covered):
            found += [Subject(dataset, frozenset([left])) for left in sorted(sought & _leftovers(dataset))]
    return sorted(found, key=lambda subject: (not subject.stays, subject.dataset.name))


def subjects_with_keys(keys: set[UUID]) -> list[Subject]:
    stays = Stay.objects.filter(uuid__in=keys)
    patients = Patient.objects.filter(admissions__stays__in=stays).distinct().select_related("dataset")
    found = [Subject.of(patient) for patient in patients]
    if rest := keys.difference(*(subject.keys for subject in found)):
        found += [
            Subject(dataset, frozenset([left]))
            for dataset in Dataset.objects.all()
            for left in _leftovers(dataset)
            if _leftover_key(dataset, left) in rest
        ]
    return found


def look_up_record(*, subjects: list[Subject], actor: audit.Actor) -> None:
    """A search that finds nobody is recorded too, but never what was searched for."""
    keys = [key for subject in subjects for key in subject.keys]
    audit.record(actor=actor, action="patient.looked_up", subjects=keys or [""])


def stem_of(file_name: str) -> str:
    """In some formats this is the stay's identifier."""
    return PurePosixPath(file_name).name.partition(".")[0]


def _leftovers(dataset: Dataset) -> set[str]:
    """Every stay identifier that the dataset holds without having the stay."""
    rows = SetAsideRow.objects.filter(delivery__dataset=dataset).values_list("stay_id", flat=True)
    found = {stay_id.strip() for stay_id in rows.distinct()}
    contents = ModelContents.objects.filter(version__dataset=dataset)
    for cohort in contents.values_list("snapshot__cohort__stay_id", flat=True).iterator(1):
        found.update(cohort or ())
    for split in BuildRows.objects.filter(build__dataset=dataset).values_list("split", flat=True).iterator(1):
        found.update(*split.values())
    reports = dataset.deliveries.filter(from_files=True).values_list("report__files", "report__unused_files")
    found.update(stem_of(name) for lists in reports for names in lists for name in names or ())
    return found.difference([""], dataset.stays.values_list("source_id", flat=True) if found else ())


def _leftover_key(dataset: Dataset, stay_id: str) -> UUID:
    # Keyed, because a hospital's identifiers are few enough to try them all.
    return UUID(bytes=salted_hmac(str(dataset.uuid), stay_id, algorithm="sha256").digest()[:16])
