"""A patient's whole record as one zip file: a page to read, JSON, and tables that icuweb imports."""

import json
from collections import defaultdict
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone

from apps.accounts import audit
from apps.patients.sql import lock_until_commit
from apps.privacy.record import Row, record_of
from apps.privacy.subjects import Subject
from ml.clinical.catalogue import variable
from ml.records import DIAGNOSES, STAYS, TIME
from ml.spreadsheets import inert

_MEASUREMENTS: dict[str, Any] = {
    "stay_id": pl.String,
    "time": TIME,
    "variable": pl.String,
    "value": pl.Float64,
    "unit": pl.String,
    "available_at": TIME,
    "measurement_id": pl.String,
}
_ISO = "%Y-%m-%dT%H:%M:%S%.f%:z"
_RANGE = {"lowest": min, "highest": max}


@transaction.atomic
def subject_export(*, subject: Subject, actor: audit.Actor) -> bytes:
    lock_until_commit("dataset", subject.dataset.pk, shared=True)
    audit.record(
        actor=actor,
        action="patient.exported",
        subjects=subject.keys,
        detail={"dataset": subject.dataset.name},
    )
    record = record_of(subject)
    current = [row for row in record["measurements"] if row["status"] == "current"]
    tables = {
        "stays": pl.DataFrame(record["stays"], STAYS).drop("present_until"),
        "measurements": pl.DataFrame(current, _MEASUREMENTS),
        "diagnoses": pl.DataFrame(record["diagnoses"], DIAGNOSES).unique(maintain_order=True),
    }
    with ZipFile(content := BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("record.html", _page(subject, record, current))
        archive.writestr(
            "record.json", json.dumps(record, cls=DjangoJSONEncoder, ensure_ascii=False, indent=1)
        )
        for name, table in tables.items():
            if table.height:
                cells = inert(table.cast({pl.Boolean: pl.Int8}))
                archive.writestr(f"{name}.csv", cells.write_csv(include_bom=True, datetime_format=_ISO))
    return content.getvalue()


def _page(subject: Subject, record: dict[str, list[Row]], current: list[Row]) -> str:
    summaries = [
        {"label": variable(name).label, "count": len(rows), "first": rows[0], "last": rows[-1]}
        | {end: variable(name).format(pick(row["value"] for row in rows)) for end, pick in _RANGE.items()}
        for (_, name), rows in _grouped(current, "stay_id", "variable").items()
    ]
    corrections = [
        row | {"label": entry.label, "text": "" if row["value"] is None else entry.format(row["value"])}
        for row in record["measurements"]
        if row["status"] != "current" and (entry := variable(row["variable"]))
    ]
    accesses = [
        {"count": len(rows), "first": rows[0], "last": rows[-1]}
        for rows in _grouped(record["audit_trail"], "actor", "action").values()
    ]
    derived = {"summaries": summaries, "corrections": corrections, "accesses": accesses}
    return render_to_string(
        "privacy/record.html", {"subject": subject, "now": timezone.now()} | record | derived
    )


def _grouped(rows: list[Row], *columns: str) -> dict[tuple[Any, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return groups
