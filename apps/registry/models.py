from typing import Self
from uuid import uuid4

from django.db import models
from django.urls import reverse

from apps.patients.models import Dataset
from ml.errors import InputError


class ModelVersionQuerySet(models.QuerySet["ModelVersion"]):
    def active(self) -> Self:
        return self.filter(state=ModelVersion.State.ACTIVE)

    def named(self, name: str) -> "ModelVersion":
        """The latest version with this name."""
        if found := self.filter(name=name).order_by("-number").first():
            return found
        names = ", ".join(self.order_by("name").values_list("name", flat=True).distinct()) or "none yet"
        raise InputError(f"There is no model '{name}' (models: {names}).")


class ModelVersion(models.Model):
    """A trained model. Only its state ever changes; training under the same name adds a version."""

    class State(models.TextChoices):
        CANDIDATE = "candidate"
        ACTIVE = "active"
        RETIRED = "retired"

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    name = models.CharField(max_length=100)
    number = models.PositiveIntegerField()
    outcome = models.CharField(max_length=100)
    # The bedside shows one risk model per outcome, and one score table beside it.
    is_table = models.BooleanField()
    state = models.CharField(max_length=20, choices=State, default=State.CANDIDATE)
    card = models.JSONField()
    digest = models.CharField(max_length=64)
    # Null for a starter.
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, blank=True, related_name="model_versions")
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.CharField(max_length=200)

    objects = ModelVersionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="model_version_is_numbered_once", fields=["name", "number"]),
            models.UniqueConstraint(
                name="one_active_model_per_outcome",
                fields=["outcome", "is_table"],
                condition=models.Q(state="active"),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("registry:model", args=[self.uuid])

    @property
    def is_starter(self) -> bool:
        return self.dataset_id is None

    @property
    def is_synthetic(self) -> bool:
        return self.dataset is not None and self.dataset.kind == Dataset.Kind.SYNTHETIC

    @property
    def validation_status(self) -> str:
        if self.dataset is None:
            return "Not validated at this site"
        if self.is_synthetic:
            return "Trained on synthetic data; not validated"
        if self.card.get("too_small"):
            return f"Tested on too few patients of “{self.dataset.name}” to trust"
        return f"Tested on held-out patients of “{self.dataset.name}”"


class ModelContents(models.Model):
    """The bulky parts of a version, apart so that lists and pages never load them by accident."""

    version = models.OneToOneField(ModelVersion, models.CASCADE, primary_key=True, related_name="contents")
    # See `ml.models.model.RiskModel.to_bytes`.
    file = models.BinaryField()
    report = models.JSONField(default=dict)
    # What it was trained from: the cohort's `stay_id`, `label` and `held_out` columns, and the last delivery.
    snapshot = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"contents of {self.version}"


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
