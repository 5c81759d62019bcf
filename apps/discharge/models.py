from typing import Self
from uuid import uuid4

from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Unit
from apps.patients.models import Dataset, Stay
from apps.patients.packed import PackedJSONField
from apps.registry.models import Job
from ml.discharge.checklist import Checklist


class Assessment(models.Model):
    """What the worker last worked out about a patient in a bed, were they to leave now."""

    stay = models.OneToOneField(Stay, models.CASCADE, primary_key=True, related_name="discharge_assessment")
    computed_at = models.DateTimeField()
    # Earlier than the stay's admission if the patient came from another ICU.
    episode_started_at = models.DateTimeField()
    # In words, what makes the patient no candidate.
    support = models.JSONField(default=list)
    # See `ml.discharge.findings`.
    findings = models.JSONField(default=dict)
    # By outcome: the model and its answer. See `ml.discharge.bedside`.
    risks = models.JSONField(default=dict)
    # By outcome: the answer's `inputs` and `explanation`, which lists do not load.
    grounds = PackedJSONField(default=dict)

    def __str__(self) -> str:
        return f"assessment of stay {self.stay_id}"


class UnitChecklist(models.Model):
    unit = models.OneToOneField(Unit, models.CASCADE, primary_key=True, related_name="checklist")
    # The fields of `Checklist`.
    settings = models.JSONField()
    changed_at = models.DateTimeField(auto_now=True)
    changed_by = models.CharField(max_length=200)

    def __str__(self) -> str:
        return f"checklist of {self.unit}"


def checklist_of(unit: Unit) -> Checklist:
    return Checklist(**unit.checklist.settings) if hasattr(unit, "checklist") else Checklist()


class DecisionQuerySet(models.QuerySet["Decision"]):
    def in_brief(self) -> Self:
        """For lists: of all that was shown, only the `standing` and the combined risk's `answer`."""
        answer = models.Func(
            "shown",
            template="(%(expressions)s #- '{combined,inputs}' #- '{combined,explanation}') -> 'combined'",
        )
        return self.defer("shown").annotate(standing=models.F("shown__standing"), answer=answer)


class Decision(models.Model):
    """Never changed: a change of mind is another decision."""

    class Choice(models.TextChoices):
        DISCHARGE = "discharge"
        KEEP = "keep"
        LATER = "later", "Review later"

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    stay = models.ForeignKey(Stay, models.CASCADE, related_name="decisions")
    # Where it was made, which stays so if the stay is moved.
    unit = models.ForeignKey(Unit, models.PROTECT, related_name="decisions")
    choice = models.CharField(max_length=20, choices=Choice)
    note = models.TextField(blank=True)
    decided_at = models.DateTimeField(default=timezone.now)
    decided_by = models.CharField(max_length=200)
    # Exactly what the review page showed; see `apps.discharge.sheets`.
    shown = models.JSONField()

    objects = DecisionQuerySet.as_manager()

    def __str__(self) -> str:
        return f"decision {self.uuid}"

    def get_absolute_url(self) -> str:
        return reverse("discharge:decision", args=[self.uuid])


class Tally(models.Model):
    """A unit's last year of discharges, as the worker last counted it. See `apps.discharge.follow_up`."""

    unit = models.ForeignKey(Unit, models.CASCADE, related_name="+")
    ward = models.CharField(max_length=20)
    cleared = models.PositiveIntegerField()
    judged = models.PositiveIntegerField()
    expected = models.FloatField()
    observed = models.PositiveIntegerField()
    computed_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_tally_per_unit", fields=["unit", "ward"])]

    def __str__(self) -> str:
        return f"tally of {self.unit}"


class LeaderboardRun(Job):
    outcome = models.CharField(max_length=100)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="leaderboards")
    # The fields of `ml.discharge.recipes.Contest`.
    contest = models.JSONField()
    # See `ml.discharge.leaderboard`.
    result = models.JSONField(null=True, blank=True)

    class Meta:
        ordering = ["-requested_at"]

    def __str__(self) -> str:
        return f"leaderboard {self.uuid}"

    def get_absolute_url(self) -> str:
        return reverse("discharge:leaderboard", args=[self.uuid])
