from datetime import datetime, timedelta
from typing import Self
from uuid import uuid4

from django.db import models
from django.utils import timezone

from apps.accounts.models import Unit, User
from apps.patients.models import Dataset, Stay
from apps.registry.models import Job, ModelVersion

# An hour is scored within five minutes of its end.
_OVERDUE = timedelta(minutes=70)
MEETS_SEPSIS3 = "Meets Sepsis-3"


class AlertQuerySet(models.QuerySet["Alert"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(stay__in=Stay.objects.visible_to(user))

    def live(self) -> Self:
        return self.filter(ended_at=None)


class Alert(models.Model):
    """One episode of raised risk. It keeps the risk and the reasons that were shown when it was raised."""

    class Answer(models.TextChoices):
        ACKNOWLEDGED = "acknowledged"
        SNOOZED = "snoozed"
        DISMISSED = "dismissed"

    class Reason(models.TextChoices):
        OTHER_CAUSE = "other_cause", "Another cause explains it"
        TREATED = "treated", "Infection is already being treated"
        WRONG_DATA = "wrong_data", "The data are wrong"
        COMFORT_CARE = "comfort_care", "Comfort care only"
        NO_INFECTION = "no_infection", "Examined: no sign of infection"

    class Ending(models.TextChoices):
        CLEARED = "cleared", "Cleared after six quiet hours"
        WORSENED = "worsened", "Raised again on worsening"
        SEPTIC = "septic", "Sepsis was recorded"
        LEFT = "left", "The patient left"

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    stay = models.ForeignKey(Stay, models.CASCADE, related_name="alerts", db_index=False)
    model = models.ForeignKey(ModelVersion, models.PROTECT, related_name="alerts")
    # The hour of the stay in which it was raised.
    hour = models.PositiveIntegerField()
    raised_at = models.DateTimeField()
    risk = models.FloatField()
    threshold = models.FloatField()
    # See `ml.hourly.changes.Changes`.
    changes = models.JSONField()
    is_worsening = models.BooleanField(default=False)

    answer = models.CharField(max_length=20, choices=Answer, blank=True)
    answered_at = models.DateTimeField(null=True, blank=True)
    answered_by = models.CharField(max_length=200, blank=True)
    snoozed_until = models.DateTimeField(null=True, blank=True)
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    # The highest risk that whoever answered knew of; worsening is measured from it.
    known_risk = models.FloatField(null=True, blank=True)
    # The latest hour in which they were shown the picture of shock.
    known_shock_hour = models.PositiveIntegerField(null=True, blank=True)

    ending = models.CharField(max_length=20, choices=Ending, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    # When the webhook is next to be tried; null once it is delivered or given up, or if there is none.
    notify_at = models.DateTimeField(null=True, blank=True)
    notify_attempts = models.PositiveSmallIntegerField(default=0)

    objects = AlertQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="alert_to_notify", fields=["notify_at"], condition=~models.Q(notify_at=None))
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_live_alert", fields=["stay"], condition=models.Q(ended_at=None)
            ),
            models.UniqueConstraint(name="one_alert_an_hour", fields=["stay", "hour"]),
            models.CheckConstraint(
                name="dismissal_has_a_reason", condition=~models.Q(answer="dismissed", reason="")
            ),
        ]

    def __str__(self) -> str:
        return f"alert {self.uuid}"

    @property
    def state(self) -> str:
        """`open`, the answer, or `ended`. A snooze that has run out is open again."""
        if self.ended_at:
            return "ended"
        has_woken = self.snoozed_until is not None and self.snoozed_until <= timezone.now()
        return "open" if has_woken or not self.answer else self.answer


class Watch(models.Model):
    """A stay's hourly risks as the worker last worked them out, so that pages only have to read."""

    stay = models.OneToOneField(Stay, models.CASCADE, primary_key=True, related_name="sepsis_watch")
    model = models.ForeignKey(ModelVersion, models.PROTECT, related_name="watches")
    threshold = models.FloatField()
    # The stay's whole hours so far, and the risk in the last of them.
    hours = models.PositiveIntegerField()
    risk = models.FloatField(null=True, blank=True)
    # Why there is no risk.
    reason = models.CharField(max_length=200, blank=True)
    is_septic = models.BooleanField()
    # The hours from admission at which the stay met Sepsis-3, as known when its last hour was first scored.
    sepsis3 = models.FloatField(null=True, blank=True)
    # From hour 1: each risk (null if unknown), whether it is in an episode, and the risk first shown.
    risks = models.JSONField()
    in_episode = models.JSONField()
    first_risks = models.JSONField()
    changes = models.JSONField()
    alert = models.OneToOneField(Alert, models.SET_NULL, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"watch of stay {self.stay_id}"

    def end_of(self, hour: float) -> datetime:
        return self.stay.admitted_at + timedelta(hours=hour)

    @property
    def moment(self) -> datetime:
        return self.end_of(self.hours)

    @property
    def alerts_only_on_shock(self) -> bool:
        return self.reason == MEETS_SEPSIS3

    @property
    def is_out_of_date(self) -> bool:
        is_watched = not self.stay.has_left and not self.is_septic
        return is_watched and (self.stay.scores_are_overdue or timezone.now() - self.moment > _OVERDUE)


class Budget(models.Model):
    """The alerts per 100 patient-days that a unit accepts, and the threshold that gave them."""

    unit = models.OneToOneField(Unit, models.CASCADE, primary_key=True, related_name="alert_budget")
    episodes = models.FloatField()
    model = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    threshold = models.FloatField()
    set_by = models.CharField(max_length=200)
    set_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"alert budget of {self.unit}"


class TradeOff(Job):
    """A model's alerts replayed over a unit's own stays, at every threshold."""

    unit = models.ForeignKey(Unit, models.CASCADE, related_name="trade_offs")
    model = models.ForeignKey(ModelVersion, models.CASCADE, related_name="trade_offs")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="trade_offs")
    # See `ml.hourly.training.trade_off`.
    result = models.JSONField(default=dict)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"trade-off {self.uuid}"
