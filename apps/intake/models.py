from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import models


class SavedMappingQuerySet(models.QuerySet["SavedMapping"]):
    def documents(self) -> list[dict[str, Any]]:
        """Newest first, which is the order in which they are tried."""
        return list(self.order_by("-saved_at").values_list("document", flat=True))


class SavedMapping(models.Model):
    """A mapping that has been imported with, kept for the next files with the same headers."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    name = models.CharField(max_length=100, unique=True)
    document = models.JSONField()
    saved_at = models.DateTimeField(auto_now=True)
    saved_by = models.CharField(max_length=200)

    objects = SavedMappingQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Upload(models.Model):
    """Files on their way from a browser into a dataset. The files themselves are in an `UploadFolder`."""

    class State(models.TextChoices):
        RECEIVING = "receiving", "Not fully sent"
        EXAMINING = "examining", "Being examined"
        REVIEW = "review", "Waiting for you"
        IMPORTING = "importing", "Being imported"
        IMPORTED = "imported", "Imported"
        REFUSED = "refused", "Could not be read"

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="uploads")
    state = models.CharField(max_length=20, choices=State, default=State.RECEIVING)
    changed_at = models.DateTimeField(auto_now=True)
    file_count = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField()
    received = models.PositiveBigIntegerField(default=0)
    dataset_name = models.CharField(max_length=100, blank=True)
    # None for a native format, which needs no mapping.
    mapping = models.JSONField(null=True, blank=True)
    mapping_is_edited = models.BooleanField(default=False)
    saves_mapping = models.BooleanField(default=False)
    # How often a worker has started on the present state.
    attempts = models.PositiveSmallIntegerField(default=0)
    # Why the files could not be read, or the last import failed.
    error = models.TextField(blank=True)
    delivery = models.ForeignKey("patients.Delivery", models.CASCADE, null=True, blank=True)
    was_repeat = models.BooleanField(default=False)

    class Meta:
        ordering = ["-changed_at"]

    def __str__(self) -> str:
        return f"upload {self.uuid}"
