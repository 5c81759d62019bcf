from django.db import models

from apps.accounts.models.named import Named, NamedQuerySet


class Hospital(Named):
    name = models.CharField(max_length=200, unique=True)

    objects = NamedQuerySet["Hospital"].as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.CheckConstraint(name="hospital_has_name", condition=~models.Q(name=""))]
