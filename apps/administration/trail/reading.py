"""Searching the audit trail. Every filter has an index in time order, and nothing is counted or skipped."""

from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Count, Max, Min, Q, QuerySet, Subquery
from django.utils import timezone

from apps.accounts.models import AuditEvent, User
from apps.accounts.models.audit_event import OF_SEVERAL_UNITS
from apps.administration.forms.trail import FilterForm
from apps.discharge.models import Decision
from apps.patients.models import Dataset, Stay
from apps.warning.models import Alert

_NEWEST_FIRST = ("-at", "-id")
_LISTED, _REFUSED = Q(action="stay.listed"), Q(action="access.denied")


def actions_on_record() -> list[str]:
    """Hops along the index from one action to the next, where DISTINCT would read every row."""
    table = AuditEvent._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            WITH RECURSIVE found(action) AS (
                SELECT min(action) FROM {table}
                UNION ALL
                SELECT (SELECT min(action) FROM {table} WHERE action > found.action)
                FROM found WHERE action IS NOT NULL
            )
            SELECT action FROM found WHERE action IS NOT NULL
            """
        )
        return sorted(action for (action,) in cursor.fetchall())


class Reach:
    """The part of the trail that one administrator may read."""

    def __init__(self, administrator: User) -> None:
        self.administrator = administrator
        self.events = AuditEvent.objects.order_by(*_NEWEST_FIRST)
        self._units: list[int] = []
        if not administrator.manages_site:
            self._units = list(administrator.units.values_list("pk", flat=True))
            self.events = self.events.filter(units__overlap=self._units)

    def matching(self, form: FilterForm) -> QuerySet[AuditEvent]:
        if not form.is_valid():
            return AuditEvent.objects.none()
        chosen = form.cleaned_data
        lookups = {
            "actor": chosen["actor"],
            "subject": chosen["subject"],
            "at__gte": chosen["since"] and _local(chosen["since"], time.min),
            "at__lte": chosen["until"] and _local(chosen["until"], time.max),
        }
        events = self.events.filter(**{name: value for name, value in lookups.items() if value})
        if chosen["action"]:
            events = events.filter(action__in=form.chosen_actions())
        if chosen["patient"]:
            events = events.filter(subject__in=_subjects_of(self.administrator, chosen["patient"]))
        return events

    def newest(self, events: QuerySet[AuditEvent], count: int) -> list[AuditEvent]:
        """Unit by unit along an index. One pass in time order would read the whole trail for a quiet unit."""
        if self._units:
            parts = [OF_SEVERAL_UNITS, *(Q(units=[unit]) for unit in self._units)]
            first, *rest = (events.filter(part).values("pk")[:count] for part in parts)
            events = AuditEvent.objects.filter(pk__in=first.union(*rest, all=True)).order_by(*_NEWEST_FIRST)
        return list(events[:count])


def older_than(events: QuerySet[AuditEvent], pk: int) -> QuerySet[AuditEvent]:
    moment = Subquery(AuditEvent.objects.filter(pk=pk).values("at"))
    return events.filter(at__lte=moment).exclude(at=moment, pk__gte=pk)


def readers(events: QuerySet[AuditEvent]) -> QuerySet[AuditEvent, Any]:
    """Who had to do with a patient's record, how, and when."""
    return (
        events.exclude(action="audit.patient_searched")
        .values("actor")
        .annotate(
            used=Count("pk", filter=~_LISTED & ~_REFUSED),
            listed=Count("pk", filter=_LISTED),
            refused=Count("pk", filter=_REFUSED),
            first=Min("at"),
            last=Max("at"),
        )
        .order_by("-last")
    )


def patients_numbered(administrator: User, number: str) -> list[UUID]:
    """One stay of each patient who has this number, or has a stay with it, in the administrator's units."""
    # Naming the datasets lets the indexes on (dataset, number) be used.
    datasets = list(Dataset.objects.values_list("pk", flat=True))
    stays = Stay.objects.filter(unit__in=administrator.units_in_charge()).values_list(
        "admission__patient", "uuid"
    )
    by_patient = stays.filter(admission__patient__dataset__in=datasets, admission__patient__source_id=number)
    return list(dict(by_patient.union(stays.filter(dataset__in=datasets, source_id=number))).values())


def _subjects_of(administrator: User, stays: Sequence[UUID]) -> list[str]:
    named = Stay.objects.filter(uuid__in=stays, unit__in=administrator.units_in_charge())
    theirs = Stay.objects.filter(admission__patient__in=named.values("admission__patient"))
    attached = (model.objects.filter(stay__in=theirs).values_list("uuid") for model in (Alert, Decision))
    found = theirs.values_list("uuid").union(*attached)
    return [str(uuid) for (uuid,) in found]


def _local(day: date, moment: time) -> datetime:
    return datetime.combine(day, moment, timezone.get_current_timezone())
