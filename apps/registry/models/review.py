from typing import Any, Self
from uuid import uuid4

from django.db import models
from django.urls import reverse

from apps.accounts.models import Unit, User
from apps.patients.models import Dataset, Stay
from apps.registry.models.jobs import Job
from apps.registry.models.versions import ModelVersion


class ComparisonQuerySet(models.QuerySet["Comparison"]):
    def without_files(self) -> Self:
        return self.defer("recalibrated_file", "recalibrated_trial_file")


class Comparison(Job):
    """A version beside the one in use, which may be itself, on patients that neither learned from."""

    audit_topic = "comparison"

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="comparisons")
    current = models.ForeignKey(ModelVersion, models.CASCADE, null=True, blank=True, related_name="+")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="comparisons")
    # See `ml.localising.comparison.compare`.
    result = models.JSONField(default=dict)
    # The recalibrated model waits here, and becomes a version only if someone proposes it.
    recalibrated_file = models.BinaryField(null=True)
    recalibrated_trial_file = models.BinaryField(null=True)
    recalibrated = models.OneToOneField(
        ModelVersion, models.SET_NULL, null=True, blank=True, related_name="made_by"
    )

    objects = ComparisonQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"comparison of {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("registry:comparison", args=[self.uuid])

    @property
    def ways(self) -> dict[str, dict[str, Any]]:
        return {way["key"]: way for way in self.result.get("ways", ())}

    def version_of(self, way: str) -> ModelVersion | None:
        return {"candidate": self.version, "current": self.current, "recalibrated": self.recalibrated}[way]


class RiskChange(models.Model):
    """What one of a comparison's ways would have made of a patient who was in a bed at the time."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="risk_changes")
    way = models.CharField(max_length=20)
    stay = models.ForeignKey(Stay, models.CASCADE, related_name="+")
    before = models.FloatField()
    after = models.FloatField()

    def __str__(self) -> str:
        return f"risk change {self.pk}"


class ProposalQuerySet(models.QuerySet["Proposal"]):
    def open(self) -> Self:
        return self.filter(decision="")

    def for_physician(self, user: User) -> Self:
        return self.filter(models.Q(unit=None) | models.Q(unit__in=user.units.all()))


class Proposal(models.Model):
    class Decision(models.TextChoices):
        APPROVED = "approved"
        DECLINED = "declined"
        # A later proposal for the same place took over.
        SUPERSEDED = "superseded"

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="proposals")
    way = models.CharField(max_length=20)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="proposals")
    # Null for every unit.
    unit = models.ForeignKey(Unit, models.CASCADE, null=True, blank=True, related_name="+")
    proposed_at = models.DateTimeField(auto_now_add=True)
    proposed_by = models.CharField(max_length=200)
    decision = models.CharField(max_length=20, choices=Decision, blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)
    decided_by = models.CharField(max_length=200, blank=True)

    objects = ProposalQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.CheckConstraint(
                name="decision_says_when_and_who",
                condition=models.Q(decision="", decided_at=None, decided_by="")
                | (models.Q(decided_at__isnull=False) & ~models.Q(decision="") & ~models.Q(decided_by="")),
            )
        ]

    def __str__(self) -> str:
        return f"proposal of {self.version}"
