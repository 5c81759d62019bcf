from typing import Self
from uuid import uuid4

from django.conf import settings
from django.db import models

from apps.registry.models import ModelVersion


class FindingQuerySet(models.QuerySet["Finding"]):
    def open(self) -> Self:
        return self.filter(ward=settings.WARD, closed_at=None)


class Finding(models.Model):
    """Something wrong with the feed or a model. It names units and variables, never a patient."""

    class Kind(models.TextChoices):
        QUIET = "quiet", "Feed gone quiet"
        SCALE = "scale", "Units may have changed"
        DRIFT = "drift", "Inputs have drifted"
        PERFORMANCE = "performance", "Model performance"
        ALERTS = "alerts", "Alert load"

    # Values on a wrong scale soon become the patients' usual ones, so the finding must not clear by itself.
    CLOSED_BY_HAND = (Kind.SCALE,)

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    ward = models.CharField(max_length=20)
    kind = models.CharField(max_length=20, choices=Kind)
    # What it is about, so that the same trouble is reported once.
    subject = models.CharField(max_length=300)
    text = models.TextField()
    opened_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    # Blank if it cleared by itself.
    closed_by = models.CharField(max_length=200, blank=True)

    objects = FindingQuerySet.as_manager()

    class Meta:
        ordering = ["-opened_at"]
        constraints = [
            models.UniqueConstraint(
                name="finding_is_open_once",
                fields=["ward", "kind", "subject"],
                condition=models.Q(closed_at=None),
            )
        ]

    def __str__(self) -> str:
        return f"finding {self.uuid}"


def followed_versions() -> models.QuerySet[ModelVersion]:
    return ModelVersion.objects.filter(state__in=(ModelVersion.State.ACTIVE, ModelVersion.State.SHADOW))


class CheckupQuerySet(models.QuerySet["Checkup"]):
    def latest_of(self, versions: models.QuerySet[ModelVersion]) -> Self:
        here = self.filter(ward=settings.WARD, version__in=versions)
        return here.order_by("version", "-day").distinct("version")


class Checkup(models.Model):
    """How an active or shadow model is doing on the ward's recent stays. One is kept for each day."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="checkups")
    ward = models.CharField(max_length=20)
    day = models.DateField()
    computed_at = models.DateTimeField(auto_now=True)
    # See `ml.localising.checkup`.
    result = models.JSONField()

    objects = CheckupQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_checkup_a_day", fields=["version", "ward", "day"])]

    def __str__(self) -> str:
        return f"checkup of {self.version}"

    @property
    def drifted(self) -> list[str]:
        return [row["label"] for row in self.result["drift"] or () if row["has_drifted"]]
