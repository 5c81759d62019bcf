"""Keeps the demo's beds filled and their readings coming.

Who is in which bed is read from the database at every step. So the ward carries on after a restart, and
makes way for patients whom a user admits or discharges.
"""

from datetime import datetime, timedelta
from functools import lru_cache

from django.db import transaction
from django.db.models import Max

from apps.accounts.models import Unit
from apps.accounts.services import unit_ensure
from apps.bedside.rates import rates_update
from apps.intake.services import delivery_import
from apps.patients.models import Dataset, Stay
from icuweb.demo.course import CARDIAC_SURGERY, CORONARY, HOSPITAL, MEDICAL, SURGICAL, Patients
from icuweb.demo.news import FOLLOW_UP, News

ACTOR = "demo"
BEDS = [
    (unit, f"{prefix}{number:02}")
    for unit, prefix, size in (
        (MEDICAL, "M", 14),
        (SURGICAL, "S", 12),
        (CORONARY, "C", 7),
        (CARDIAC_SURGERY, "H", 7),
    )
    for number in range(1, size + 1)
]
CLEANING_A_BED = timedelta(minutes=20)
PAST_KEY = "past"
PAST_SPACING = timedelta(hours=5)


def units_ensure() -> list[Unit]:
    return [unit_ensure(actor=ACTOR, hospital=HOSPITAL, name=name) for name in dict(BEDS)]


class Ward:
    def __init__(self, patients: Patients) -> None:
        self.patients = patients
        self.course = lru_cache(maxsize=2 * len(BEDS))(patients.course)
        self.dataset = Dataset.objects.ward()
        # Each delivery's key is the moment up to which it reported.
        ours = self.dataset.deliveries.filter(delivered_by=ACTOR, format=patients.format)
        last = ours.exclude(key=PAST_KEY).order_by("pk").last()
        self.reported_until = datetime.fromisoformat(last.key) if last else None

    def advance(self, now: datetime) -> None:
        """Deliver everything that has happened since the last step, however long ago that was."""
        if self.reported_until and now <= self.reported_until:
            return
        news = News(now)
        empty = dict.fromkeys(BEDS)
        occupants = Stay.objects.occupying_beds().values_list("source_id", "unit__name", "bed", "admitted_at")
        for stay_id, unit, bed, admitted_at in occupants:
            if course := self.course(stay_id, unit):
                news.report(
                    stay_id, course, admitted_at=admitted_at, since=self.reported_until or admitted_at
                )
            if course and admitted_at + course.length <= now:
                news.discharge(stay_id, course, at=admitted_at + course.length)
                empty[unit, bed] = admitted_at + course.length
            else:
                empty.pop((unit, bed), None)
        if empty:
            self._fill(empty, news)
        if news.stays or news.readings:
            source = news.as_source(self.patients.format)
            delivery_import(dataset=self.dataset, source=source, actor=ACTOR, key=now.isoformat())
        self.reported_until = now

    def recall_past(self, now: datetime) -> None:
        """Give the units a history, once, so that their usual rates are known."""
        if self.dataset.deliveries.filter(key=PAST_KEY).exists():
            return
        news = News(now)
        for number, past in enumerate(self.patients.past()):
            news.recall(past, admitted_at=(now - FOLLOW_UP - number * PAST_SPACING).replace(microsecond=0))
        if news.stays:
            source = news.as_source(self.patients.format)
            with transaction.atomic():
                delivery_import(dataset=self.dataset, source=source, actor=ACTOR, key=PAST_KEY)
                rates_update()

    def _fill(self, empty: dict[tuple[str, str], datetime | None], news: News) -> None:
        """`empty` holds when each bed was left, if that is in this very step."""
        departures = self.dataset.stays.values_list("unit__name", "bed").annotate(last=Max("discharged_at"))
        left_before = {(unit, bed): last for unit, bed, last in departures}
        taken = set(self.dataset.stays.values_list("source_id", flat=True))
        for unit, bed in filter(empty.__contains__, BEDS):
            left_at = empty[unit, bed] or left_before.get((unit, bed))
            if left_at and news.now < left_at + CLEANING_A_BED:
                continue
            if (stay_id := self.patients.next_stay_id(unit, taken)) and (
                course := self.course(stay_id, unit)
            ):
                taken.add(stay_id)
                at = (news.now - course.opening_age).replace(microsecond=0)
                news.admit(
                    stay_id,
                    course,
                    at=max(at, left_at + CLEANING_A_BED) if left_at else at,
                    unit=unit,
                    bed=bed,
                )
