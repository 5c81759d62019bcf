"""What models and score-table builds keep of each stay that they were given."""

import gzip
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from apps.accounts.models import AuditEvent
from apps.patients.models import Dataset, Stay
from apps.patients.reading import records_of
from apps.patients.sql import lock_until_commit
from apps.privacy.subjects import Subject
from apps.registry.models import Comparison, ModelContents
from apps.tables.models import BuildRows
from ml.errors import InputError
from ml.models.fingerprints import fingerprints
from ml.models.model import read_document
from ml.models.starters import PREFIX
from ml.sharing.files import packed
from ml.tables.workbench import Workbench

ERASED_ACTION = "patient.erased"
LOCK = "erasure"


def learning_clear(*, subject: Subject) -> None:
    _cohorts_clear(subject)
    _builds_clear(subject)
    if subject.stays:
        marks = set(fingerprints(records_of(Stay.objects.filter(pk__in=[stay.pk for stay in subject.stays]))))
        # A recalibrated or imported model inherits its ancestors' fingerprints, whatever their dataset.
        heirs = Q(version__recalibrates__isnull=False) | Q(version__dataset=None)
        models = ModelContents.objects.filter(Q(version__dataset=subject.dataset) | heirs)
        models = models.exclude(version__name__startswith=PREFIX, version__dataset=None)
        for column in ("file", "trial_file"):
            _fingerprints_clear(models, column, marks)
            _fingerprints_clear(Comparison.objects.all(), f"recalibrated_{column}", marks)


def refuse_if_erased(dataset: Dataset, stay_ids: Iterable[str]) -> None:
    """For work that read the dataset some time ago and is about to store what it made."""
    lock_until_commit(LOCK, shared=True)
    erasures = AuditEvent.objects.filter(action=ERASED_ACTION, detail__dataset=dataset.name)
    if erasures.exists() and set(stay_ids).difference(dataset.stays.values_list("source_id", flat=True)):
        raise InputError(
            "A patient was erased or withdrawn from the dataset during this run; start it again."
        )


def _cohorts_clear(subject: Subject) -> None:
    contents = ModelContents.objects.filter(
        version__dataset=subject.dataset, snapshot__cohort__stay_id__has_any_keys=list(subject.stay_ids)
    )
    for key, snapshot in contents.values_list("pk", "snapshot").iterator(1):
        cohort = snapshot["cohort"]
        kept = [stay_id not in subject.stay_ids for stay_id in cohort["stay_id"]]
        snapshot["cohort"] = {name: list(compress(column, kept)) for name, column in cohort.items()}
        ModelContents.objects.filter(pk=key).update(snapshot=snapshot)


def _builds_clear(subject: Subject) -> None:
    for rows in BuildRows.objects.filter(build__dataset=subject.dataset).defer("workbench").iterator(1):
        split = {part: [s for s in stays if s not in subject.stay_ids] for part, stays in rows.split.items()}
        if split == rows.split:
            continue
        on_bench = sorted(rows.split["fit"] + rows.split["validation"])
        kept = np.array([stay_id not in subject.stay_ids for stay_id in on_bench])
        bench = Workbench.from_bytes(bytes(rows.workbench))
        bench = replace(
            bench,
            matrix=bench.matrix[kept],
            labels=bench.labels[kept],
            is_validation=bench.is_validation[kept],
        )
        BuildRows.objects.filter(pk=rows.pk).update(split=split, workbench=bench.to_bytes())


def _fingerprints_clear(rows: QuerySet[Any], column: str, marks: set[str]) -> None:
    for key, file in rows.exclude(**{column: None}).values_list("pk", column).iterator(1):
        text = gzip.decompress(file)
        if any(mark.encode() in text for mark in marks):
            document = read_document(file)
            document["trained_on"] = [mark for mark in document["trained_on"] if mark not in marks]
            rows.model.objects.filter(pk=key).update(**{column: packed(document)})
