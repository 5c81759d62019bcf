"""Writing the audit trail."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from apps.accounts.models import AuditEvent

COMMAND_LINE = "command line"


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
) -> None:
    """Write one row per subject, in one query. Leave `subjects` out for an action that has none.

    Rows can never be erased, so subjects are opaque identifiers and `detail` holds no patient data.
    """
    AuditEvent.objects.bulk_create(
        AuditEvent(actor=name_of(actor), action=action, subject=str(subject), detail=detail or {})
        for subject in subjects
    )
