from typing import Self
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from apps.accounts.models import Unit, User
from apps.patients.models import Dataset, Delivery, Stay


class Scope(models.TextChoices):
    WRITE = "write", "Send admissions and measurements"
    READ = "read", "Read patients' predictions"
    AGGREGATES = "aggregates", "Read figures for whole units"


class TokenQuerySet(models.QuerySet["Token"]):
    def managed_by(self, user: User) -> Self:
        """The tokens that reach no further than the user's own units."""
        return self.exclude(units__in=Unit.objects.exclude(users=user))


class Token(models.Model):
    """A hospital system's key to the API. Only a digest of the secret is kept."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    # The secret's last characters, by which people tell tokens apart.
    ending = models.CharField(max_length=4)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="tokens")
    units = models.ManyToManyField(Unit, related_name="tokens")
    scopes = ArrayField(models.CharField(max_length=10, choices=Scope))
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.CharField(max_length=200)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True, blank=True)
    revoked_by = models.CharField(max_length=200, blank=True)

    objects = TokenQuerySet.as_manager()
    # Set by `token_check_in`.
    requests: int

    class Meta:
        ordering = [models.F("revoked_at").desc(nulls_first=True), "-created_at"]
        constraints = [
            models.CheckConstraint(
                name="token_has_known_scopes",
                condition=models.Q(scopes__len__gt=0, scopes__contained_by=Scope.values),
            ),
            models.CheckConstraint(
                name="token_revocation_says_when_and_who",
                condition=models.Q(revoked_at=None, revoked_by="")
                | (models.Q(revoked_at__isnull=False) & ~models.Q(revoked_by="")),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def short_id(self) -> str:
        return self.uuid.hex[:8]

    @property
    def audit_name(self) -> str:
        return f"token {self.name} ({self.short_id})"

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at <= timezone.now() else "active"


class Usage(models.Model):
    """A token's requests in its last busy minute. The table is unlogged, so counting costs no sync."""

    token = models.OneToOneField(Token, models.CASCADE, primary_key=True, related_name="usage")
    minute = models.DateTimeField()
    requests = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"usage of token {self.pk}"


class Receipt(models.Model):
    """A request that has been taken, kept so that a retry of it changes nothing."""

    # Digests of what identifies the request, and of its body.
    key = models.CharField(max_length=64, primary_key=True)
    content = models.CharField(max_length=64)
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="receipts")
    # The rows that were set aside, which a retry offers again.
    open_lines = ArrayField(models.IntegerField(), default=list)

    def __str__(self) -> str:
        return f"receipt {self.key}"


class Revision(models.Model):
    """When the sender last changed a value or a bed, so that older news arriving later does not undo it."""

    pk = models.CompositePrimaryKey("stay_id", "subject", "delivery_id")
    stay = models.ForeignKey(Stay, models.CASCADE, related_name="revisions", db_index=False)
    subject = models.TextField()
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="revisions")
    revised_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"revision in stay {self.stay_id}"
