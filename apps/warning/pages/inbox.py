"""A physician's alerts, and the patients who cannot be watched."""

from datetime import timedelta
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Case, Q, QuerySet, When
from django.http import QueryDict
from django.utils import timezone

from apps.bedside.pages.beds import UnitChoice
from apps.patients.models import Stay
from apps.registry.models import ModelVersion
from apps.warning.models import Alert
from ml.hourly.alerting import SHOCK
from ml.outcomes.registry import SEPSIS_ONSET

_RECENT = timedelta(hours=24)
_OPEN_A_PAGE, _OTHERS_A_PAGE = 20, 10
# The picture of shock alerts at any risk, and must not be left for a later page.
_URGENCY = (Case(When(changes__drivers__contains=[{"variable": SHOCK}], then=0), default=1), "-risk", "pk")
_BULKY = [f"sepsis_watch__{name}" for name in ("risks", "in_episode", "first_risks", "changes")]
_TELLS_IF_WATCHED = (
    *("admitted_at", "discharged_at", "discharged_to", "unscored_since"),
    *(f"sepsis_watch__{name}" for name in ("hours", "risk", "reason", "is_septic")),
)


class Inbox:
    """Each list is sorted on a few columns, and only the page shown of it is loaded whole."""

    def __init__(self, choice: UnitChoice, query: QueryDict) -> None:
        def page(name: str, rows: list[Any], size: int = _OTHERS_A_PAGE) -> Page[Any]:
            return Paginator(rows, size, orphans=size // 2).get_page(query.get(name))

        models = ModelVersion.objects.seen_in(choice.unit).filter(outcome=SEPSIS_ONSET)
        self.model = models.select_related("dataset").first()

        since = timezone.now() - _RECENT
        alerts = Alert.objects.filter(Q(ended_at=None) | Q(ended_at__gte=since), stay__in=choice.stays)
        listed = alerts.only("raised_at", "ended_at", "answer", "snoozed_until").order_by(*_URGENCY)
        self.open = page("open", [alert for alert in listed if alert.state == "open"], _OPEN_A_PAGE)
        self.answered = page("answered", [alert for alert in listed if alert.state in Alert.Answer.values])
        ended = sorted((a for a in listed if a.ended_at), key=lambda a: a.raised_at, reverse=True)
        self.ended = page("ended", ended)
        whole = Alert.objects.select_related("stay__admission__patient", "stay__unit", "stay__sepsis_watch")
        shown = _load(
            whole.defer(*(f"stay__{name}" for name in _BULKY)), self.open, self.answered, self.ended
        )

        beds = choice.in_beds.select_related("sepsis_watch").only(*_TELLS_IF_WATCHED)
        self.unwatched = page("unwatched", list(filter(_is_unwatched, beds.order_by("unit__name", "bed"))))
        stays = Stay.objects.select_related("admission__patient", "unit", "sepsis_watch").defer(*_BULKY)
        self.stays = [*(alert.stay for alert in shown), *_load(stays, self.unwatched)]


def _is_unwatched(stay: Stay) -> bool:
    watch = getattr(stay, "sepsis_watch", None)
    if not watch or watch.is_out_of_date:
        return True
    return watch.risk is None and not watch.is_septic and not watch.alerts_only_on_shock


def _load(whole: QuerySet[Any], *pages: Page[Any]) -> list[Any]:
    found = whole.in_bulk([row.pk for page in pages for row in page])
    for page in pages:
        page.object_list = [found[row.pk] for row in page if row.pk in found]
    return list(found.values())
