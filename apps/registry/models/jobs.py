from uuid import uuid4

from django.db import models
from django.urls import reverse

from apps.patients.models import Dataset
from apps.registry.models.versions import ModelVersion


class Job(models.Model):
    """Work that someone asked for and a worker carries out. `apps.registry.runs` changes its state."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FINISHED = "finished"
        # The data or the request would not do; `problem` says why.
        REFUSED = "refused"
        CRASHED = "crashed"

    UNFINISHED = (State.WAITING, State.RUNNING)
    audit_topic = "training"

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    log = models.TextField(blank=True)
    problem = models.TextField(blank=True)
    requested_at = models.DateTimeField(auto_now_add=True)
    requested_by = models.CharField(max_length=200)

    class Meta:
        abstract = True

    @property
    def is_unfinished(self) -> bool:
        return self.state in self.UNFINISHED


class TrainingRun(Job):
    CANCELLED = "cancelled"

    state = models.CharField(
        max_length=20, choices=[*Job.State.choices, (CANCELLED, "Cancelled")], default=Job.State.WAITING
    )
    name = models.CharField(max_length=100)
    outcome = models.CharField(max_length=100)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="training_runs")
    # The fields of `ml.learners.method.Settings`.
    settings = models.JSONField()
    version = models.OneToOneField(ModelVersion, models.CASCADE, null=True, blank=True, related_name="run")

    class Meta:
        ordering = ["-requested_at"]
        constraints = [
            models.CheckConstraint(
                name="training_run_has_a_model_once_finished",
                condition=models.Q(state="finished", version__isnull=False)
                | (~models.Q(state="finished") & models.Q(version=None)),
            )
        ]

    def __str__(self) -> str:
        return f"training of {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("registry:run", args=[self.uuid])


class CohortCheck(Job):
    """A look at the cohort and the site's own columns, before training with the same choices."""

    name = models.CharField(max_length=100)
    outcome = models.CharField(max_length=100)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="cohort_checks")
    settings = models.JSONField()
    # See `ml.localising.preview`.
    result = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"cohort check for {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("registry:cohort", args=[self.uuid])
