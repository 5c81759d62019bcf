"""An administrator could make or take over an account to see patients, so those around them are told."""

from apps.accounts import audit
from apps.accounts.models import AuditEvent, User

_GRANTS = (
    "user.created",
    "user.access_set",
    "user.enabled",
    "user.password_reset",
    "user.second_factor_reset",
)
_MOST_NAMED = 12


def since_last_sign_in(user: User) -> str:
    if not user.last_login:
        return ""
    events = AuditEvent.objects.filter(action__in=_GRANTS, at__gt=user.last_login)
    if not user.manages_site:
        events = events.filter(units__overlap=list(user.units.values_list("pk", flat=True)))
    changes = events.exclude(actor__in=(user.username, audit.COMMAND_LINE)).values_list("actor", "subject")
    if not changes:
        return ""
    actors, subjects = (sorted(set(names)) for names in zip(*changes, strict=True))
    more = f" and {len(subjects) - _MOST_NAMED} more" if len(subjects) > _MOST_NAMED else ""
    return (
        f"Since you last signed in, {' and '.join(actors)} added, changed or reset these accounts in your "
        f"units: {', '.join(subjects[:_MOST_NAMED])}{more}. Report any that you do not expect."
    )
