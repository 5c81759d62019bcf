"""Finding whom a request is about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from typing import Self
from uuid import UUID

from django.utils.crypto import salted_hmac

from apps.accounts import audit
from apps.accounts.models import User
from apps.patients.models import Dataset, Delivery, Patient, SetAsideRow, Stay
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
    for dataset, leftovers in _leftovers(wanted).items():
        covered = (subject.identifiers for subject in found if subject.dataset == dataset)
        found += [Subject(dataset, frozenset([left])) for left in sorted(leftovers.difference(*covered))]
    return sorted(found, key=lambda subject: (not subject.stays, subject.dataset.name))


def subjects_with_keys(keys: set[UUID]) -> list[Subject]:
    stays = Stay.objects.filter(uuid__in=keys)
    patients = Patient.objects.filter(admissions__stays__in=stays).distinct().select_related("dataset")
    found = [Subject.of(patient) for patient in patients]
    if rest := keys.difference(*(subject.keys for subject in found)):
        found += [
            Subject(dataset, frozenset([left]))
            for dataset, leftovers in _leftovers().items()
            for left in leftovers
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


def _leftovers(among: set[str] | None = None) -> dict[Dataset, set[str]]:
    """The stay identifiers that each dataset holds without having the stay."""
    datasets = list(Dataset.objects.all())
    held: dict[int, set[str]] = defaultdict(set)
    for dataset, stay_ids in _mentions(datasets):
        held[dataset].update(stay_ids if among is None else among.intersection(stay_ids))
    stays = Stay.objects.all() if among is None else Stay.objects.filter(source_id__in=among)
    for dataset, stay_id in stays.filter(dataset__in=list(held)).values_list("dataset", "source_id"):
        held[dataset].discard(stay_id)
    return {dataset: held[dataset.pk] - {""} for dataset in datasets}


def _mentions(datasets: list[Dataset]) -> Iterator[tuple[int, Iterable[str]]]:
    """Datasets' keys with stay identifiers, from everything that can outlast a stay."""
    for dataset, stay_id in SetAsideRow.objects.values_list("delivery__dataset", "stay_id").distinct():
        yield dataset, [stay_id.strip()]
    contents = ModelContents.objects.exclude(version__dataset=None)
    for dataset, cohort in contents.values_list("version__dataset", "snapshot__cohort__stay_id").iterator(1):
        yield dataset, cohort or ()
    for dataset, split in BuildRows.objects.values_list("build__dataset", "split").iterator(1):
        yield dataset, chain(*split.values())
    uploads = Delivery.objects.filter(dataset__in=datasets, from_files=True)
    for dataset, *lists in uploads.values_list("dataset", "report__files", "report__unused_files"):
        yield dataset, [stem_of(name) for names in lists for name in names or ()]


def _leftover_key(dataset: Dataset, stay_id: str) -> UUID:
    # Keyed, because a hospital's identifiers are few enough to try them all.
    return UUID(bytes=salted_hmac(str(dataset.uuid), stay_id, algorithm="sha256").digest()[:16])
