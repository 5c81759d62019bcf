"""The worker's part: assessing each patient in a bed whenever the bedside scores them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl

from apps.discharge.models import Assessment
from apps.patients.bulk import save_all
from apps.patients.models import Stay
from apps.patients.reading import records_of, stays_frame
from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from ml.discharge.bedside import Course
from ml.discharge.findings import findings
from ml.discharge.support import organ_support
from ml.features.asof import AsOf
from ml.outcomes.episodes import merged, with_episodes
from ml.outcomes.readmission import READMISSION, READMISSION_OR_DEATH
from ml.records import Records


def assessments_update(
    *, records: Records, stay_keys: Sequence[int], versions: Sequence[ModelVersion], now: datetime, **_: Any
) -> None:
    is_in_bed = pl.col("discharged_at").is_null() & pl.col("discharged_to").is_null()
    in_beds = records.stays.with_columns(key=pl.Series(stay_keys)).filter(is_in_bed)
    keys = in_beds["key"].to_list()
    Assessment.objects.filter(stay__in=set(stay_keys) - set(keys)).delete()
    if not keys:
        return
    whole = _whole_episodes(records, in_beds)
    moments = in_beds.select("stay_id", moment=pl.lit(now))
    view, course = AsOf(whole, moments), Course(whole, moments)
    assessments = [
        Assessment(key, computed_at=now, episode_started_at=started, support=support, findings=found)
        for key, started, support, found in zip(
            keys, view.admission["admitted_at"], organ_support(view), findings(view), strict=True
        )
    ]
    for version in versions:
        if version.outcome in (READMISSION, READMISSION_OR_DEATH) and not version.is_table:
            about = _about(version)
            for assessment, answer in zip(assessments, course.risks(load_model(version)), strict=True):
                assessment.grounds[version.outcome] = {
                    name: answer.pop(name) for name in ("inputs", "explanation")
                }
                assessment.risks[version.outcome] = about | answer
    save_all(assessments)


def _whole_episodes(records: Records, in_beds: pl.DataFrame) -> Records:
    """With the stays in other ICUs from which these patients were transferred."""
    theirs = stays_frame(
        Stay.objects.filter(admission__patient__admissions__stays__in=in_beds["key"].to_list()).distinct()
    )
    if theirs.height == in_beds.height:
        return records
    earlier = with_episodes(theirs).filter(
        pl.col("episode").is_in(in_beds["stay_id"].implode()),
        ~pl.col("stay_id").is_in(records.stays["stay_id"].implode()),
    )
    if earlier.height:
        records = Records.concat([records, records_of(Stay.objects.filter(pk__in=earlier["pk"].to_list()))])
    return merged(records)


def _about(version: ModelVersion) -> dict[str, Any]:
    card = load_model(version).card
    return {
        "model": str(version),
        "model_uuid": str(version.uuid),
        "validation": version.validation_status,
        "is_unvalidated": version.is_unvalidated,
        "is_starter": version.is_starter,
        "stays": card["stays"],
        "events": card["events"],
    }
