"""A FHIR bundle from the feed, as a batch."""

import polars as pl
from django.utils import timezone

from apps.feed.batches import Batch, Row, Sender, standing
from apps.feed.guards import NO_SUCH_STAY
from apps.patients.reading import stays_frame
from apps.patients.stays import with_relatives
from ml.records import STAYS
from ml.sources.checks import UNKNOWN_STAY
from ml.sources.fhir.documents import Entry
from ml.sources.fhir.source import Fhir


def bundle_batch(sender: Sender, entries: list[Entry]) -> Batch:
    fhir = Fhir(lambda wanted: entries, icu_names=[name for unit in sender.units for name in unit.names])
    known = stays_frame(with_relatives(sender.dataset, *fhir.mentions()).filter(unit__in=sender.units))
    fhir.relate_to(known)
    stay_rows = fhir.stay_rows()
    stays = _as_they_will_stand(known, stay_rows) if stay_rows else known
    readings = [row for frame in fhir.readings(stays) for row in frame.to_dicts()]
    batch = Batch(fhir.format, stay_rows, readings, fhir.diagnoses(stays).to_dicts())

    now = timezone.now()
    for row in batch.readings:
        if row.get("measurement_id") in fhir.revisions:
            row["revised_at"] = fhir.revisions[row["measurement_id"]] or now
    for row in batch.diagnoses:
        row["recorded_at"] = min(row["recorded_at"] or now, now)
    for row in batch:
        if row.get("problem") == UNKNOWN_STAY:
            row["problem"] = NO_SUCH_STAY
    return batch


def _as_they_will_stand(known: pl.DataFrame, stay_rows: list[Row]) -> pl.DataFrame:
    stays = {stay["stay_id"]: stay for stay in known.to_dicts()}
    for row in standing(stay_rows):
        stays.setdefault(row["stay_id"], {"patient_id": row["stay_id"]}).update(
            (name, fact) for name, fact in row.items() if fact
        )
    return pl.DataFrame(list(stays.values()), STAYS)
