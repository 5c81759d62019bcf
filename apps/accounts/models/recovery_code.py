from django.db import models

from apps.accounts.models.user import User


class RecoveryCode(models.Model):
    """Stands in once for a lost authenticator. Only a digest is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="recovery_codes")
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"recovery code {self.pk}"
