from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.contrib.postgres.functions import RandomUUID
from django.db import models

from apps.accounts.models.unit import Unit


class Role(models.TextChoices):
    PHYSICIAN = "physician", "Physician"
    ADMINISTRATOR = "administrator", "Administrator"
    DATA_STAFF = "data_staff", "Data staff"


class User(AbstractBaseUser):
    """A role says which pages open, and the units say whose data they show. No one has more."""

    uuid = models.UUIDField(db_default=RandomUUID(), unique=True, editable=False)
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    full_name = models.CharField(max_length=200, blank=True)
    # Blank for someone who came by single sign-on and is waiting for an administrator.
    role = models.CharField(max_length=20, choices=Role, blank=True)
    units = models.ManyToManyField(Unit, related_name="users", blank=True)
    # A site administrator manages every unit's users and tokens, and reads the whole audit trail.
    manages_site = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    # Set while the password is one that an administrator has seen, and so is good only for choosing another.
    password_expires_at = models.DateTimeField(null=True, blank=True)
    # The only claims that a provider never changes or gives to someone else.
    oidc_issuer = models.CharField(max_length=500, blank=True)
    oidc_subject = models.CharField(max_length=255, blank=True)
    # Raising it ends every session.
    session_epoch = models.PositiveIntegerField(default=0)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="user_has_role_or_awaits_one",
                condition=models.Q(role__in=Role.values) | (models.Q(role="") & ~models.Q(oidc_subject="")),
            ),
            models.CheckConstraint(
                name="only_administrators_manage_the_site",
                condition=models.Q(manages_site=False) | models.Q(role=Role.ADMINISTRATOR),
            ),
            models.UniqueConstraint(
                name="identity_has_one_user",
                fields=["oidc_issuer", "oidc_subject"],
                condition=~models.Q(oidc_subject=""),
            ),
        ]

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}:{self.session_epoch}"

    @property
    def audit_name(self) -> str:
        return self.username

    @property
    def is_local(self) -> bool:
        return not self.oidc_subject

    @property
    def request_code(self) -> str:
        """What a newcomer tells the administrator, since the name from the provider proves nothing."""
        return self.uuid.hex[:6].upper()

    def units_in_charge(self) -> models.QuerySet[Unit]:
        return Unit.objects.all() if self.manages_site else self.units.all()
