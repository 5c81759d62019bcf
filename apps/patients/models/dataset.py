from uuid import uuid4

from django.conf import settings
from django.db import models

from ml.errors import InputError

_WARD_KINDS = ("live", "synthetic", "replay")
# The demo's past, which is historical in that it feeds no ward.
SYNTHETIC_HISTORY = "Synthetic history"


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def ward(self) -> "Dataset":
        """The dataset whose patients are on the ward board."""
        return self.get_or_create(kind=settings.WARD, name=settings.WARD)[0]

    def named(self, name: str) -> "Dataset":
        if dataset := self.filter(name=name).first():
            return dataset
        names = ", ".join(self.values_list("name", flat=True)) or "none yet"
        raise InputError(f"There is no dataset '{name}' (datasets: {names}).")


class Dataset(models.Model):
    """Keeps live, historical and demo patients apart. A ward's dataset is named after its kind."""

    class Kind(models.TextChoices):
        LIVE = "live"
        HISTORICAL = "historical"
        SYNTHETIC = "synthetic"
        REPLAY = "replay"

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.HISTORICAL)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = DatasetQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.CheckConstraint(
                name="dataset_ward_is_named_after_kind",
                condition=models.Q(kind__in=_WARD_KINDS, name=models.F("kind"))
                | (models.Q(kind="historical") & ~models.Q(name__in=(*_WARD_KINDS, ""))),
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_demo(self) -> bool:
        return self.is_synthetic or self.kind == self.Kind.REPLAY

    @property
    def is_synthetic(self) -> bool:
        return self.kind == self.Kind.SYNTHETIC or self.name == SYNTHETIC_HISTORY


class Delivery(models.Model):
    """One upload, form or API call, or calls that came together. Where two disagree, the higher `id` wins."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="deliveries", db_index=False)
    # Sending the same key again changes nothing.
    key = models.CharField(max_length=128)
    format = models.CharField(max_length=100)
    from_files = models.BooleanField()
    # See `apps.intake.quality`.
    report = models.JSONField(default=dict)
    delivered_at = models.DateTimeField(auto_now_add=True)
    delivered_by = models.CharField(max_length=200)
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    withdrawn_by = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = [
            models.Index(name="delivery_by_origin", fields=["dataset", "from_files", "id"]),
            models.Index(
                name="delivery_withdrawn", fields=["dataset"], condition=~models.Q(withdrawn_at=None)
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                name="delivery_is_taken_once",
                fields=["dataset", "key"],
                condition=models.Q(withdrawn_at=None),
            ),
            models.CheckConstraint(
                name="delivery_withdrawal_says_when_and_who",
                condition=models.Q(withdrawn_at=None, withdrawn_by="")
                | (models.Q(withdrawn_at__isnull=False) & ~models.Q(withdrawn_by="")),
            ),
        ]

    def __str__(self) -> str:
        return f"delivery {self.uuid}"


class SetAsideRow(models.Model):
    """A row that could not be used, kept so that it can be mended at its source."""

    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="set_aside_rows")
    table = models.TextField()
    file = models.TextField(blank=True)
    line = models.BigIntegerField(null=True, blank=True)
    stay_id = models.TextField(blank=True)
    name = models.TextField(blank=True)
    value = models.TextField(blank=True)
    reason = models.TextField()

    def __str__(self) -> str:
        return f"row {self.pk} set aside"
