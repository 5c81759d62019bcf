"""Everything that is held about one subject, as plain rows."""

from typing import Any

import polars as pl
from django.db.models import Model
from django.db.models.functions import Trim

from apps.accounts.models import AuditEvent
from apps.bedside.models import Prediction, Snapshot
from apps.discharge.models import Assessment, Decision
from apps.feed.models import Revision
from apps.patients.measurements import measurement_history
from apps.patients.models import Delivery, Diagnosis, SetAsideRow, Stay, StayStatement
from apps.patients.reading import stays_frame
from apps.privacy.subjects import Subject
from apps.quality.models import Review
from apps.registry.models import ModelContents, ModelVersion, RiskChange
from apps.tables.models import BuildRows
from apps.warning.models import Alert, Watch
from ml.clinical.catalogue import variable
from ml.outcomes.registry import find_outcome
from ml.sources.checks import SET_ASIDE
from ml.sources.corrections import current_values

Row = dict[str, Any]

# Every table with a row per stay, except the packed measurements.
STAY_TABLES: dict[str, type[Model]] = {
    "stay_statements": StayStatement,
    "diagnoses": Diagnosis,
    "revisions": Revision,
    "predictions": Prediction,
    "scores": Snapshot,
    "sepsis_risks": Watch,
    "alerts": Alert,
    "discharge_assessments": Assessment,
    "discharge_decisions": Decision,
    "case_reviews": Review,
    "risks_under_other_models": RiskChange,
}


def record_of(subject: Subject) -> dict[str, list[Row]]:
    stays = Stay.objects.filter(pk__in=[stay.pk for stay in subject.stays])
    record = {
        "stays": stays_frame(stays).drop("pk").sort("admitted_at").to_dicts(),
        "measurements": _measurements(subject),
        **{name: _rows(table, subject) for name, table in STAY_TABLES.items()},
    }
    set_aside = SetAsideRow.objects.alias(stay=Trim("stay_id")).order_by("pk")
    set_aside = set_aside.filter(delivery__dataset=subject.dataset, stay__in=subject.stay_ids)
    keys = [*subject.keys, *(row["uuid"] for rows in record.values() for row in rows if "uuid" in row)]
    events = AuditEvent.objects.filter(subject__in=list(map(str, keys))).order_by("pk")
    return record | {
        "rows_set_aside": [dict(row) for row in set_aside.values(*SET_ASIDE)],
        "used_for_models": _uses(subject),
        "audit_trail": [dict(row) for row in events.values("at", "actor", "action", "subject")],
    }


def _measurements(subject: Subject) -> list[Row]:
    history = measurement_history({stay.pk: stay.source_id for stay in subject.stays}).with_row_index()
    status = (
        pl.when(pl.col("value").is_nan())
        .then(pl.lit("retraction"))
        .when(pl.col("index").is_in(current_values(history)["index"].implode()))
        .then(pl.lit("current"))
        .otherwise(pl.lit("superseded"))
    )
    rows = history.with_columns(pl.col("value").fill_nan(None), status=status).drop("index")
    deliveries = Delivery.objects.filter(pk__in=rows["delivery"].unique().to_list())
    sent = {
        key: {"delivery": uuid, "delivered_at": at, "delivered_by": by}
        for key, uuid, at, by in deliveries.values_list("pk", "uuid", "delivered_at", "delivered_by")
    }
    return [
        row | {"unit": variable(row["variable"]).unit} | sent[row["delivery"]]
        for row in rows.cast({pl.Categorical: pl.String}).sort("time", "variable", "delivery").to_dicts()
    ]


def _rows(table: type[Model], subject: Subject) -> list[Row]:
    """Every column, with what it refers to by name."""
    stay_ids = {stay.pk: stay.source_id for stay in subject.stays}
    fields = [field for field in table._meta.concrete_fields if field.name not in ("id", "stay")]
    found = table._default_manager.filter(stay__in=stay_ids).order_by("pk")
    rows = [dict(row) for row in found.values("stay", *(field.name for field in fields))]
    for field in fields:
        if field.related_model:
            related = field.related_model._default_manager.in_bulk({row[field.name] for row in rows})  # type: ignore[union-attr]
            for row in rows:
                row |= _named(field.name, related.get(row[field.name]))
    return [{"stay_id": stay_ids[row.pop("stay")], **row} for row in rows]


def _named(column: str, related: Model | None) -> Row:
    if isinstance(related, ModelVersion):
        outcome = find_outcome(related.outcome).label
        return {column: str(related), "outcome": outcome, "validation": related.validation_status}
    return {column: related and str(related)}


def _uses(subject: Subject) -> list[Row]:
    uses = []
    contents = ModelContents.objects.filter(
        version__dataset=subject.dataset, snapshot__cohort__stay_id__has_any_keys=list(subject.stay_ids)
    )
    for found in contents.select_related("version").defer("file", "trial_file", "report").iterator(1):
        cohort = pl.DataFrame(found.snapshot["cohort"]).filter(pl.col("stay_id").is_in(subject.stay_ids))
        uses += [
            {"stay_id": stay_id, "model": str(found.version), "part": "test" if held_out else "fit"}
            for stay_id, held_out in cohort.select("stay_id", "held_out").iter_rows()
        ]
    for name, split in BuildRows.objects.filter(build__dataset=subject.dataset).values_list(
        "build__name", "split"
    ):
        uses += [
            {"stay_id": stay_id, "model": f"Score-table search {name}", "part": part}
            for part, stay_ids in split.items()
            for stay_id in sorted(subject.stay_ids.intersection(stay_ids))
        ]
    return uses
