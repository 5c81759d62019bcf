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

    class Meta:
        indexes = [
            models.Index(name=f"audit_by_{field}", fields=[field, "-id"])
            for field in ("actor", "action", "subject")
        ]

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}".strip()

    def detail_lines(self) -> list[tuple[str, str]]:
        return [
            (name, ", ".join(map(str, value)) if isinstance(value, list) else str(value))
            for name, value in self.detail.items()
        ]
