from uuid import uuid4

from django.db import models

from apps.accounts.models.hospital import Hospital
from apps.accounts.models.named import Named, NamedQuerySet


class Unit(Named):
    """An intensive care unit: the scope within which a user sees patients."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    hospital = models.ForeignKey(Hospital, on_delete=models.PROTECT, related_name="units")
    name = models.CharField(max_length=200)

    objects = NamedQuerySet["Unit"].as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(name="unit_name_unique_in_hospital", fields=["hospital", "name"]),
            models.CheckConstraint(name="unit_has_name", condition=~models.Q(name="")),
        ]
