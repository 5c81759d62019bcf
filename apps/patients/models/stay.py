from collections.abc import Sequence
from datetime import timedelta
from typing import Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from apps.accounts.models import Role, Unit, User
from apps.patients.models.dataset import Dataset, Delivery
from ml.clinical import vocabulary

# Scoring takes seconds, so a wait this long means that the worker is down or swamped.
OVERDUE = timedelta(minutes=2)
IN_BED = models.Q(discharged_at=None, discharged_to="")


def _choice(values: Sequence[str]) -> "models.CharField[str, str]":
    labels = [(value, value.replace("_", " ").capitalize().replace("Icu", "ICU")) for value in values]
    return models.CharField(max_length=30, choices=labels, blank=True)


def _is_one_of(table: str, field: str, values: Sequence[str]) -> models.CheckConstraint:
    return models.CheckConstraint(
        name=f"{table}_{field}_is_known", condition=models.Q(**{f"{field}__in": ["", *values]})
    )


class Patient(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="patients", db_index=False)
    source_id = models.CharField(max_length=vocabulary.MAX_TEXT)
    name = models.CharField(max_length=vocabulary.MAX_TEXT, blank=True)
    sex = _choice(vocabulary.SEXES)
    # Often only a date, so it may fall before the last readings or the discharge.
    died_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="patient_is_unique_in_dataset", fields=["dataset", "source_id"]),
            _is_one_of("patient", "sex", vocabulary.SEXES),
        ]

    def __str__(self) -> str:
        return f"patient {self.pk}"


class Admission(models.Model):
    """A stay in hospital. Real records have ICU stays that end after it does, so that is allowed."""

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="admissions", db_index=False)
    source_id = models.CharField(max_length=vocabulary.MAX_TEXT)
    admitted_at = models.DateTimeField(null=True, blank=True)
    discharged_at = models.DateTimeField(null=True, blank=True)
    died = models.BooleanField(null=True, blank=True)
    followed_until = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="admission_is_unique_for_patient", fields=["patient", "source_id"])
        ]

    def __str__(self) -> str:
        return f"admission {self.pk}"


class StayQuerySet(models.QuerySet["Stay"]):
    def on_ward(self) -> Self:
        """Every stay, past or present, of the dataset that feeds the ward board."""
        return self.filter(dataset__kind=settings.WARD)

    def occupying_beds(self) -> Self:
        return self.on_ward().filter(IN_BED)

    def locked(self) -> Self:
        """Until commit. Taking all of its stays at once, in one order, keeps a writer from deadlocking."""
        return self.order_by("pk").select_for_update(no_key=True, of=["self"])

    def visible_to(self, user: User) -> Self:
        """Only a physician sees patients, and only those of their own units."""
        return (
            self.on_ward().filter(unit__in=user.units.all()) if user.role == Role.PHYSICIAN else self.none()
        )


class Stay(models.Model):
    """An ICU stay, as its statements add up."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="stays", db_index=False)
    source_id = models.CharField(max_length=vocabulary.MAX_TEXT)
    admission = models.ForeignKey(Admission, models.CASCADE, related_name="stays")
    unit = models.ForeignKey(Unit, models.PROTECT, related_name="stays")
    bed = models.CharField(max_length=vocabulary.MAX_TEXT, blank=True)
    age = models.FloatField(null=True, blank=True)
    admission_type = _choice(vocabulary.ADMISSION_TYPES)
    admitted_from = _choice(vocabulary.ORIGINS)
    admitted_at = models.DateTimeField()
    present_until = models.DateTimeField(null=True, blank=True)
    ready_to_leave_at = models.DateTimeField(null=True, blank=True)
    discharged_at = models.DateTimeField(null=True, blank=True)
    discharged_to = _choice(vocabulary.DESTINATIONS)
    # Set together with every change on the ward, so that none can be stored and then never scored.
    unscored_since = models.DateTimeField(null=True, blank=True)
    revision = models.PositiveIntegerField(default=0)

    objects = StayQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(
                name="stay_in_bed", fields=["dataset", "unit"], condition=models.Q(discharged_at=None)
            ),
            models.Index(
                name="stay_unscored", fields=["unscored_since"], condition=~models.Q(unscored_since=None)
            ),
            models.Index(name="stay_left", fields=["discharged_at"]),
        ]
        constraints = [
            models.UniqueConstraint(name="stay_is_unique_in_dataset", fields=["dataset", "source_id"]),
            models.CheckConstraint(
                name="stay_ends_after_it_starts",
                condition=models.Q(discharged_at__gte=models.F("admitted_at")),
            ),
            models.CheckConstraint(
                name="stay_age_is_possible", condition=models.Q(age__range=(0, vocabulary.OLDEST_AGE))
            ),
            _is_one_of("stay", "admission_type", vocabulary.ADMISSION_TYPES),
            _is_one_of("stay", "admitted_from", vocabulary.ORIGINS),
            _is_one_of("stay", "discharged_to", vocabulary.DESTINATIONS),
        ]

    def __str__(self) -> str:
        return f"stay {self.uuid}"

    @property
    def patient(self) -> Patient:
        return self.admission.patient

    @property
    def display_name(self) -> str:
        return self.patient.name or f"Patient {self.patient.source_id}"

    @property
    def display_age(self) -> str:
        if self.age is None:
            return "age unknown"
        return f"{int(self.age)}{'+' if self.age == vocabulary.OLDEST_AGE else ''} y"

    @property
    def scores_are_overdue(self) -> bool:
        return self.unscored_since is not None and timezone.now() - self.unscored_since > OVERDUE

    @property
    def has_left(self) -> bool:
        return bool(self.discharged_at or self.discharged_to)


class StayStatement(models.Model):
    """What one delivery said about a stay. Keeping these is what lets a delivery be withdrawn."""

    stay = models.ForeignKey(Stay, models.CASCADE, related_name="statements", db_index=False)
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="statements")
    facts = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="statement_once_per_delivery", fields=["stay", "delivery"])
        ]

    def __str__(self) -> str:
        return f"statement {self.pk}"
