from django.db import models
from django.utils import timezone

from apps.accounts.models import Unit
from apps.patients.models import Stay
from apps.patients.models.stay import OVERDUE
from apps.patients.packed import PackedJSONField
from apps.registry.models import ModelVersion


class Prediction(models.Model):
    """One model's answer for one stay. When late data changes it, a new row is added and this one kept."""

    stay = models.ForeignKey(Stay, models.CASCADE, related_name="predictions")
    model = models.ForeignKey(ModelVersion, models.PROTECT, related_name="predictions")
    # It rests on what was known at this time, which may still be to come.
    moment = models.DateTimeField()
    computed_at = models.DateTimeField(default=timezone.now)
    is_current = models.BooleanField(default=True)
    risk = models.FloatField(null=True, blank=True)
    # Why there is no risk.
    reason = models.TextField(blank=True)
    # Values by feature name, null where missing.
    inputs = PackedJSONField(default=dict)
    # See `ml.models.explanation.explain`.
    explanation = PackedJSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_current_prediction", fields=["stay", "model"], condition=models.Q(is_current=True)
            ),
            models.CheckConstraint(
                name="prediction_has_a_risk_or_a_reason",
                condition=models.Q(risk__isnull=False, risk__range=(0, 1), reason="")
                | (models.Q(risk=None) & ~models.Q(reason="")),
            ),
        ]

    def __str__(self) -> str:
        return f"prediction {self.pk}"

    @property
    def is_awaited(self) -> bool:
        return self.moment > self.computed_at


class Snapshot(models.Model):
    """What the worker last worked out about a stay, so that pages only have to read."""

    stay = models.OneToOneField(Stay, models.CASCADE, primary_key=True, related_name="snapshot")
    computed_at = models.DateTimeField()
    # Time alone changes scores: values go stale, and hour 24 arrives.
    due_at = models.DateTimeField()
    # A digest of which models were active, and where.
    models_used = models.CharField(max_length=500)
    failed = models.BooleanField(default=False)
    is_septic = models.BooleanField(default=False)
    last_reading_at = models.DateTimeField(null=True, blank=True)
    # See `apps.bedside.observations`.
    observations = models.JSONField(default=dict)
    # The classic scores: their totals for the board, and their tables for the patient page.
    score_totals = models.JSONField(default=dict)
    scores = PackedJSONField(default=dict)

    def __str__(self) -> str:
        return f"snapshot of stay {self.stay_id}"

    @property
    def is_out_of_date(self) -> bool:
        refresh_is_overdue = not self.stay.has_left and timezone.now() - self.due_at > OVERDUE
        return self.failed or refresh_is_overdue or self.stay.scores_are_overdue


class UnitRate(models.Model):
    """How often an outcome befell a unit's own past patients."""

    unit = models.ForeignKey(Unit, models.CASCADE, related_name="rates")
    ward = models.CharField(max_length=20)
    outcome = models.CharField(max_length=100)
    stays = models.PositiveIntegerField()
    events = models.PositiveIntegerField()
    computed_at = models.DateTimeField(auto_now=True)

    # Fewer stays than this give a rate that would mislead more than inform.
    ENOUGH_STAYS = 30

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_rate_per_outcome", fields=["unit", "ward", "outcome"])
        ]

    def __str__(self) -> str:
        return f"{self.outcome} in {self.unit}"

    @property
    def rate(self) -> float | None:
        return self.events / self.stays if self.stays >= self.ENOUGH_STAYS else None
