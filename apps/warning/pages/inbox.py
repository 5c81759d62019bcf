"""A physician's alerts, and the patients who cannot be watched."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from apps.accounts.models import User
from apps.patients.models import Stay
from apps.registry.models import ModelVersion
from apps.warning.models import Alert
from ml.outcomes.registry import SEPSIS_ONSET

_RECENT = timedelta(hours=24)
_BULKY = ("risks", "in_episode", "first_risks")


class Inbox:
    def __init__(self, user: User, unit: str) -> None:
        self.units = list(user.units.all())
        self.unit = next((one for one in self.units if str(one.uuid) == unit), None)
        stays = Stay.objects.visible_to(user).filter(unit__in=[self.unit] if self.unit else self.units)

        self.model = ModelVersion.objects.seen_in(self.unit).filter(outcome=SEPSIS_ONSET).first()

        shown = Q(ended_at=None) | Q(ended_at__gte=timezone.now() - _RECENT)
        alerts = list(
            Alert.objects.filter(shown, stay__in=stays)
            .select_related("stay__admission__patient", "stay__unit", "stay__sepsis_watch")
            .defer(*(f"stay__sepsis_watch__{name}" for name in _BULKY))
            .order_by("-risk")
        )
        self.open = [alert for alert in alerts if alert.state == "open"]
        self.answered = [alert for alert in alerts if alert.state in Alert.Answer.values]
        self.ended = sorted((a for a in alerts if a.ended_at), key=lambda a: a.raised_at, reverse=True)

        beds = stays.occupying_beds().select_related("admission__patient", "unit", "sepsis_watch")
        self.unwatched = [
            stay
            for stay in beds.defer(*(f"sepsis_watch__{name}" for name in _BULKY)).order_by(
                "unit__name", "bed"
            )
            if not (watch := getattr(stay, "sepsis_watch", None))
            or watch.is_out_of_date
            or (watch.risk is None and not watch.is_septic)
        ]
        self.stays = [*(alert.stay for alert in alerts), *self.unwatched]
