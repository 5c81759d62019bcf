"""What became of the patients whom a unit decided about, by the same rules that label a cohort."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl
from django.conf import settings
from django.db.models import Min, QuerySet, Sum

from apps.accounts.models import Unit
from apps.discharge.models import Decision, Tally
from apps.patients.models import Stay
from apps.patients.reading import stays_frame
from ml.outcomes.episodes import TO_A_WARD, died_within, readmitted_within, with_episodes
from ml.outcomes.readmission import WEEK

_YEAR = timedelta(days=365)


@dataclass(frozen=True)
class Sequel:
    text: str
    tone: str = ""
    # Readmission or death within the week. None until the week has passed, whatever happened in it.
    event: bool | None = None


def sequels(stay_keys: Iterable[int], now: datetime) -> dict[int, Sequel]:
    """By primary key, what followed the episode of each of these stays."""
    relatives = Stay.objects.filter(admission__patient__admissions__stays__in=list(stay_keys)).distinct()
    stays = with_episodes(stays_frame(relatives)).with_columns(
        to_a_ward=TO_A_WARD, readmitted=readmitted_within(WEEK), died=died_within(WEEK)
    )
    rows = {row["stay_id"]: row for row in stays.iter_rows(named=True)}
    last = stays.select("pk", pl.coalesce("episode", "stay_id"))
    return {key: _sequel(rows[stay_id], now) for key, stay_id in last.iter_rows()}


def _sequel(stay: dict[str, Any], now: datetime) -> Sequel:
    left, destination = stay["discharged_at"], stay["discharged_to"]
    if destination == "died":
        return Sequel("Died in the ICU")
    if left is None:
        return Sequel("Left; time not recorded" if destination else "Still in the ICU")
    if not stay["to_a_ward"]:
        where = {
            "home": "Went home",
            "icu": "Moved to another ICU",
            "other_hospital": "Moved to another hospital",
        }
        return Sequel(where.get(destination, "Left; destination not recorded"))
    is_over = left + WEEK <= now
    if stay["readmitted"]:
        hours = (stay["readmitted_at"] - left).total_seconds() / 3600
        return Sequel(
            f"Readmitted after {hours:.0f} h" + (", and died" if stay["died"] else ""),
            "danger",
            is_over or None,
        )
    if stay["died"]:
        return Sequel("Died without readmission", "danger", is_over or None)
    if not is_over:
        return Sequel(f"No event so far: day {max((now - left).days, 0) + 1} of 7", "info")
    if stay["died"] is None:
        return Sequel("Not readmitted; survival not recorded", "warning")
    return Sequel("No event in 7 days", "success", False)


def tally(decisions: QuerySet[Decision], now: datetime) -> dict[str, float]:
    """The risks shown against what happened, for each stay whose last decision was to discharge."""
    last = decisions.order_by("stay", "-pk").distinct("stay").values("pk")
    cleared = Decision.objects.filter(pk__in=last, choice=Decision.Choice.DISCHARGE)
    risks = dict(cleared.values_list("stay", "shown__combined__risk"))
    followed = sequels(risks, now)
    judged = {stay: risk for stay, risk in risks.items() if risk and followed[stay].event is not None}
    return {
        "cleared": len(risks),
        "judged": len(judged),
        "expected": sum(judged.values()),
        "observed": sum(bool(followed[stay].event) for stay in judged),
    }


def tallies_update(*, now: datetime) -> None:
    made = Decision.objects.filter(stay__dataset__kind=settings.WARD, decided_at__gt=now - _YEAR)
    units = set(made.values_list("unit", flat=True).distinct())
    for unit in units:
        counts = tally(made.filter(unit=unit), now) | {"computed_at": now}
        Tally.objects.update_or_create(unit_id=unit, ward=settings.WARD, defaults=counts)
    Tally.objects.filter(ward=settings.WARD).exclude(unit__in=units).delete()


def tally_of(units: Iterable[Unit]) -> dict[str, Any]:
    """Every figure is None until the worker has counted."""
    sums = {name: Sum(name) for name in ("cleared", "judged", "expected", "observed")}
    return Tally.objects.filter(ward=settings.WARD, unit__in=units).aggregate(Min("computed_at"), **sums)
