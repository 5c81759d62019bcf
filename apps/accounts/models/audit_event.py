from django.contrib.postgres.fields import ArrayField
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.functions import Now

OF_SEVERAL_UNITS = models.Q(units__len__gt=1)


class AuditEvent(models.Model):
    """Who did what to which record. A trigger refuses every change to it.

    It holds plain identifiers and no foreign keys, so that deleting live data cannot damage history.
    """

    at = models.DateTimeField(db_default=Now())
    actor = models.TextField()
    action = models.TextField()
    subject = models.TextField(blank=True)
    detail = models.JSONField(default=dict, blank=True, encoder=DjangoJSONEncoder)
    # The units whose administrators may read it. Left null, a trigger of `apps.administration` fills it in.
    units = ArrayField(models.BigIntegerField(), null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(name="audit_in_time", fields=["at", "id"]),
            *(
                models.Index(name=f"audit_by_{field}_in_time", fields=[field, "at", "id"])
                for field in ("actor", "action", "subject", "units")
            ),
            models.Index(name="audit_of_several_units", fields=["at", "id"], condition=OF_SEVERAL_UNITS),
        ]

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}".strip()

    def detail_text(self) -> str:
        return "; ".join(
            f"{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in self.detail.items()
        )
