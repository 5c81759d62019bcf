from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.functions import Now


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
                for field in ("actor", "action", "subject")
            ),
            # With a pending list, some page would now and then pay for emptying it.
            GinIndex(name="audit_by_unit", fields=["units"], fastupdate=False),
        ]

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}".strip()

    def detail_text(self) -> str:
        return "; ".join(
            f"{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in self.detail.items()
        )
