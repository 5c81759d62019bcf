from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models

from apps.accounts.models.unit import Unit


class Role(models.TextChoices):
    PHYSICIAN = "physician", "Physician"
    ADMINISTRATOR = "administrator", "Administrator"
    DATA_STAFF = "data_staff", "Data staff"


class User(AbstractBaseUser):
    """A role says which pages open, and the units say whose data they show. No one has more."""

    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    role = models.CharField(max_length=20, choices=Role)
    units = models.ManyToManyField(Unit, related_name="users", blank=True)
    is_active = models.BooleanField(default=True)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    class Meta:
        constraints = [models.CheckConstraint(name="user_has_role", condition=models.Q(role__in=Role.values))]

    @property
    def audit_name(self) -> str:
        return self.username
