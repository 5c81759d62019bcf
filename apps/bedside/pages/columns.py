"""The board's columns, and what each sorts by. The database reads that for every bed, shown or not."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Case, F, Func, IntegerField, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Concat, Now, NullIf
from django.utils import timezone

from apps.bedside.models import Prediction
from apps.bedside.pages.beds import natural
from apps.bedside.pages.readings import SUPPORT
from apps.patients.models import Stay
from apps.registry.models import ModelVersion
from ml.clinical.catalogue import variable


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    # Gives an expression on a stay, which is null if unknown. None is the order of the beds.
    expression: Callable[[], Any] | None
    is_number: bool = True
    highest_first: bool = True

    def sort(self, keys: list[int], stays: QuerySet[Stay], *, descending: bool) -> list[int]:
        """`keys` come in the order of the beds, which settles ties. The unknown go last either way."""
        if self.expression is None:
            return keys[::-1] if descending else keys
        values = {
            key: natural(value) if isinstance(value, str) else value
            for key, value in stays.values_list("pk", self.expression())
            if value is not None
        }
        known = sorted(filter(values.__contains__, keys), key=values.__getitem__, reverse=descending)
        return known + [key for key in keys if key not in values]


def board_models() -> QuerySet[ModelVersion]:
    return ModelVersion.objects.active().filter(is_table=False)


def _name() -> Coalesce:
    number = Concat(Value("Patient "), "admission__patient__source_id")
    return Coalesce(NullIf("admission__patient__name", Value("")), number)


def _risk(outcome: str) -> Subquery:
    current = Prediction.objects.filter(stay=OuterRef("pk"), is_current=True)
    return Subquery(current.filter(model__in=board_models().filter(outcome=outcome)).values("risk")[:1])


def _kinds_of_support() -> Any:
    return sum(
        Func(
            "snapshot__observations",
            Value(" || ".join(f"$.{name}.value > 0" for name in names)),
            template="jsonb_path_match(%(expressions)s)::int",
            output_field=IntegerField(),
        )
        for names in SUPPORT.values()
    )


def _fresh(name: str) -> Case:
    oldest = timezone.now() - timedelta(hours=variable(name).fresh_hours)
    path = f"snapshot__observations__{name}"
    return Case(When(**{f"{path}__at__gte": oldest.timestamp()}, then=f"{path}__value"))


COLUMNS = (
    Column("bed", "Bed", None, is_number=False, highest_first=False),
    Column("patient", "Patient", _name, is_number=False, highest_first=False),
    Column("day", "Day", lambda: Now() - F("admitted_at")),
    Column("support", "Support", _kinds_of_support, is_number=False),
    Column("sepsis", "Sepsis in 6\N{NO-BREAK SPACE}h", lambda: F("sepsis_watch__risk")),
    Column(
        "hospital",
        "Hospital death",
        lambda: Coalesce(_risk("hospital-death-48h"), _risk("hospital-death-24h")),
    ),
    Column(
        "year", "One-year death", lambda: Coalesce(_risk("sepsis-one-year-death"), _risk("one-year-death"))
    ),
    Column("sofa", "SOFA", lambda: F("snapshot__score_totals__sofa__total")),
    Column("news2", "NEWS2", lambda: F("snapshot__score_totals__news2__total")),
    Column("heart_rate", "Heart rate", lambda: _fresh("heart_rate")),
    Column("mean_bp", "MAP", lambda: _fresh("mean_bp"), highest_first=False),
    Column("lactate", "Lactate", lambda: _fresh("lactate")),
    Column(
        "data",
        "Last vitals",
        lambda: Coalesce("snapshot__last_reading_at", "admitted_at"),
        is_number=False,
        highest_first=False,
    ),
)
