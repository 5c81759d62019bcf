from typing import Self
from uuid import uuid4

from django.db import models
from django.urls import reverse

from apps.accounts.models import Unit
from apps.patients.models import Dataset
from ml.errors import InputError
from ml.models.starters import PREFIX


class ModelVersionQuerySet(models.QuerySet["ModelVersion"]):
    def active(self) -> Self:
        """Those that some unit sees. To know which a given unit sees, ask `seen_in`."""
        return self.filter(state=ModelVersion.State.ACTIVE)

    def seen_in(self, unit: Unit | int | None) -> Self:
        """The versions that a unit's stays see: its own where it has one, or else the whole ward's."""
        if unit is None:
            return self.active().filter(unit=None)
        own = ModelVersion.objects.active().filter(
            unit=unit, outcome=models.OuterRef("outcome"), is_table=models.OuterRef("is_table")
        )
        return self.active().filter(models.Q(unit=unit) | (models.Q(unit=None) & ~models.Exists(own)))

    def like(self, version: "ModelVersion") -> Self:
        """Those that compete for the same place at the bedside."""
        return self.filter(outcome=version.outcome, is_table=version.is_table)

    def named(self, name: str) -> "ModelVersion":
        """The latest version with this name."""
        if found := self.filter(name=name).order_by("-number").first():
            return found
        names = ", ".join(self.order_by("name").values_list("name", flat=True).distinct()) or "none yet"
        raise InputError(f"There is no model '{name}' (models: {names}).")


class ModelVersion(models.Model):
    """A trained model. Only where it stands ever changes; training under the same name adds a version."""

    class State(models.TextChoices):
        CANDIDATE = "candidate"
        # Followed on the ward's patients by monitoring, and shown for none of them.
        SHADOW = "shadow"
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
    # Null for a starter or an imported model.
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, blank=True, related_name="model_versions")
    recalibrates = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    # While it is active: the only unit that sees it (null for all), and what a rollback brings back.
    unit = models.ForeignKey(Unit, models.PROTECT, null=True, blank=True, related_name="+")
    replaced = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    # The dataset of the validation that a physician approved.
    validated_on = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.CharField(max_length=200)

    objects = ModelVersionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="model_version_is_numbered_once", fields=["name", "number"]),
            models.UniqueConstraint(
                name="one_active_model_per_outcome",
                fields=["outcome", "is_table", "unit"],
                nulls_distinct=False,
                condition=models.Q(state="active"),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("registry:model", args=[self.uuid])

    @property
    def is_starter(self) -> bool:
        return self.name.startswith(PREFIX)

    @property
    def is_unvalidated(self) -> bool:
        """It was not trained here, and no physician has approved a validation on local patients."""
        return (self.dataset_id is None or self.recalibrates_id is not None) and not self.validated_on

    @property
    def learned_from(self) -> str:
        is_local = self.dataset is not None and self.recalibrates_id is None
        return str(self.dataset) if is_local else self.card.get("source") or "Another hospital's patients"

    @property
    def is_synthetic(self) -> bool:
        return self.dataset is not None and self.dataset.is_synthetic

    @property
    def validation_status(self) -> str:
        if self.is_synthetic:
            return "Trained on synthetic data; not validated"
        if self.validated_on:
            return f"Validated at this site, on “{self.validated_on}”"
        if self.dataset is None or self.is_unvalidated:
            return "Not validated at this site"
        if self.card.get("too_small"):
            return f"Tested on too few patients of “{self.dataset.name}” to trust"
        return f"Tested on held-out patients of “{self.dataset.name}”"


class ModelContents(models.Model):
    """The bulky parts of a version, apart so that lists and pages never load them by accident."""

    version = models.OneToOneField(ModelVersion, models.CASCADE, primary_key=True, related_name="contents")
    # See `ml.models.model.RiskModel.to_bytes`.
    file = models.BinaryField()
    # The same method fitted without the held-out patients, so that they can judge it again later.
    trial_file = models.BinaryField(null=True)
    report = models.JSONField(default=dict)
    # What it was trained from: the cohort's `stay_id`, `label` and `held_out` columns, and the last delivery.
    snapshot = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"contents of {self.version}"
