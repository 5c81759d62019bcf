"""The demo's users: one for each role, with passwords that last from one start to the next."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from apps.accounts import audit, services
from apps.accounts.models import Role, Unit, User
from icuweb.home import write_private


class Login(NamedTuple):
    role: Role
    username: str
    # None once someone has changed it on the site.
    password: str | None


@transaction.atomic
def logins_ensure(*, actor: audit.Actor, units: Sequence[Unit]) -> list[Login]:
    path = settings.HOME / "demo-logins.json"
    saved = json.loads(path.read_text()) if path.exists() else {}
    logins = []
    for role in Role:
        username = f"demo-{role.value.replace('_', '-')}"
        user = User.objects.filter(username=username).first()
        if not user or username not in saved:
            password = services.generate_password()
            if user:
                services.user_set_password(actor=actor, user=user, password=password)
            else:
                user = services.user_create(
                    actor=actor,
                    username=username,
                    role=role,
                    units=units,
                    password=password,
                    manages_site=role == Role.ADMINISTRATOR,
                )
            # Comparing hashes shows whether it has been changed, without the half second of a check.
            saved[username] = {"password": password, "hash": user.password}
        unchanged = saved[username]["hash"] == user.password
        logins.append(Login(role, username, saved[username]["password"] if unchanged else None))
    write_private(path, json.dumps(saved))
    return logins
