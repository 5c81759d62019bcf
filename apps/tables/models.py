from functools import cached_property
from typing import Any
from uuid import uuid4

from django.db import models
from django.urls import reverse

from apps.patients.models import Dataset
from apps.registry.models import Job, TrainingRun
from ml.tables.table import Table
from ml.tables.workbench import Workbench

# A larger table is worth its extra lines only if it gains more AUROC than this.
_CLOSE_ENOUGH = 0.005


class Build(Job):
    """A search for tables of many sizes, and the split of the patients that all its drafts share."""

    name = models.CharField(max_length=100)
    outcome = models.CharField(max_length=100)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="table_builds")
    # The fields of `ml.learners.method.Settings`.
    settings = models.JSONField()
    # The classic score whose variables it was limited to, if any.
    variable_set = models.CharField(max_length=20, blank=True)
    # See `ml.tables.building.Exploration`.
    findings = models.JSONField(default=dict)

    class Meta:
        ordering = ["-requested_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("tables:build", args=[self.uuid])

    @cached_property
    def workbench(self) -> Workbench:
        return Workbench.from_bytes(bytes(BuildRows.objects.only("workbench").get(build=self).workbench))

    @property
    def suggested_size(self) -> dict[str, Any]:
        sizes = self.findings["sizes"]
        best = max(size["auroc"] for size in sizes)
        return next(size for size in sizes if size["auroc"] >= best - _CLOSE_ENOUGH)


class BuildRows(models.Model):
    """A build's patient-level data, apart so that only editing and finalising ever load it."""

    build = models.OneToOneField(Build, models.CASCADE, primary_key=True, related_name="rows")
    # One row for each fit and validation stay, in `stay_id` order.
    workbench = models.BinaryField()
    split = models.JSONField()

    def __str__(self) -> str:
        return f"rows of {self.build}"


class Draft(models.Model):
    """One version of a table being built. Its table never changes: an edit adds another draft."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    build = models.ForeignKey(Build, models.CASCADE, related_name="drafts")
    number = models.PositiveIntegerField()
    # Null for a table as the search found it.
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="edits")
    contents = models.JSONField()
    changes = models.JSONField(default=list)
    # See `ml.tables.judging.judge`.
    validation = models.JSONField()
    final_test = models.OneToOneField(
        TrainingRun, models.SET_NULL, null=True, blank=True, related_name="draft"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.CharField(max_length=200)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(name="draft_is_numbered_once", fields=["build", "number"])]

    def __str__(self) -> str:
        return f"{self.build}, draft {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("tables:table", args=[self.uuid])

    @cached_property
    def table(self) -> Table:
        return Table.from_json(self.contents)
