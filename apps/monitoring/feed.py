"""Whether each unit's data are still arriving, and on the same scale. It reads only patients in beds."""

from collections import defaultdict
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

import polars as pl
from django.conf import settings
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, QuerySet
from django.utils import timezone

from apps.accounts.models import Unit
from apps.monitoring.findings import findings_update
from apps.monitoring.models import Finding
from apps.patients.measurements import latest_deliveries, measurements_of
from apps.patients.models import Delivery, MeasurementSeries, SetAsideRow, Stay
from ml.clinical.catalogue import variable
from ml.localising.scales import FEWEST_PATIENTS, LATELY, rescaled
from ml.records import MEASUREMENTS

QUIET = timedelta(minutes=45)
_GAPS_RECALLED = 20
_PATIENTS_READ = 8
# Long enough to have earlier values, and short enough to be read quickly.
_IDEAL_STAY = timedelta(hours=36)


def feed_check() -> None:
    now, beds = timezone.now(), Stay.objects.occupying_beds()
    last_old = _last_delivery_before(now - LATELY)
    quiet, scales = {}, _set_aside(last_old)
    for unit in Unit.objects.filter(pk__in=beds.values("unit")).select_related("hospital"):
        stays = beds.filter(unit=unit)
        if since := _quiet_since(stays, now):
            quiet[str(unit.pk)] = (
                f"No values have arrived for {unit} since {timezone.localtime(since):%d %b %H:%M}."
            )
            continue
        for name, (factor, patients) in rescaled(_sample(stays, last_old, now), now).items():
            scales[f"{unit.pk} {name}"] = (
                f"{variable(name).label} in {unit} is suddenly {factor:.2g} times its earlier level, across "
                f"{patients} patients. Check its unit in the feed; risks that read it may be wrong."
            )
    findings_update(kind=Finding.Kind.QUIET, found=quiet)
    findings_update(kind=Finding.Kind.SCALE, found=scales)


def _last_delivery_before(time: datetime) -> int:
    """Deliveries are numbered as they come, so this reads only the later ones, however many there are."""
    earlier = Delivery.objects.filter(delivered_at__lte=time)
    return earlier.order_by("-pk").values_list("pk", flat=True).first() or 0


def _sample(stays: QuerySet[Stay], last_old: int, now: datetime) -> pl.DataFrame:
    """For each variable sent lately for enough patients, the values of a few of them."""
    admitted = dict(stays.values_list("pk", "admitted_at"))
    lately = MeasurementSeries.objects.filter(stay__in=list(admitted), delivery__gt=last_old)
    wanted: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for name, keys in lately.values_list("variable").annotate(keys=ArrayAgg("stay", distinct=True)):
        if len(keys) >= FEWEST_PATIENTS and variable(name).kind == "reading":
            keys.sort(key=lambda key: abs(now - admitted[key] - _IDEAL_STAY))
            wanted[tuple(keys[:_PATIENTS_READ])].append(name)
    frames = [measurements_of({key: str(key) for key in keys}, names) for keys, names in wanted.items()]
    return pl.concat([MEASUREMENTS.to_frame(), *frames])


def _quiet_since(stays: QuerySet[Stay], now: datetime) -> datetime | None:
    """A feed that always comes in hourly batches is quiet only once its next batch is overdue."""
    times = list(latest_deliveries(stays, _GAPS_RECALLED).values_list("delivered_at", flat=True))
    times = times or [max(stays.values_list("admitted_at", flat=True), default=now)]
    usual = median([(later - earlier).total_seconds() for later, earlier in pairwise(times)] or [0])
    return times[0] if now - times[0] > max(QUIET, timedelta(seconds=1.5 * usual)) else None


def _set_aside(last_old: int) -> dict[str, str]:
    """A wrong unit often makes values impossible, so that they are never stored."""
    rows = SetAsideRow.objects.filter(
        delivery__dataset__kind=settings.WARD,
        delivery__gt=last_old,
        delivery__withdrawn_at=None,
        table="measurements",
    )
    counts = rows.exclude(name="").values_list("name").annotate(patients=Count("stay_id", distinct=True))
    return {
        f"set aside {name[:200]}": (
            f"Values of “{name[:200]}” were set aside for {patients} patients within an hour. "
            "Check its unit in the feed; the deliveries' quality reports give the reasons."
        )
        for name, patients in counts.filter(patients__gte=FEWEST_PATIENTS)
    }
