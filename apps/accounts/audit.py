"""Writing the audit trail."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from apps.accounts.models import AuditEvent, Unit

COMMAND_LINE = "command line"
ANONYMOUS = "anonymous"
# No user may pass for one of these.
RESERVED_NAMES = (ANONYMOUS, "icuweb")


class Named(Protocol):
    @property
    def audit_name(self) -> str: ...


Actor = Named | str


def name_of(actor: Actor) -> str:
    return actor if isinstance(actor, str) else actor.audit_name


def record(
    *,
    actor: Actor,
    action: str,
    subjects: Iterable[object] = ("",),
    detail: Mapping[str, Any] | None = None,
    units: Iterable[Unit] | None = None,
) -> None:
    """Write one row per subject, in one query. Leave `subjects` out for an action that has none.

    Rows can never be erased, so subjects are opaque identifiers and `detail` holds no patient data.
    The rows are for the administrators of `units`: by default the subject's, or failing that the actor's.
    """
    name, keys = name_of(actor), None if units is None else sorted({unit.pk for unit in units})
    AuditEvent.objects.bulk_create(
        AuditEvent(actor=name, action=action, subject=str(subject), detail=detail or {}, units=keys)
        for subject in subjects
    )
