"""What each model of a comparison makes of the patients now in beds. Only workers import this."""

from collections.abc import Iterator, Mapping

import polars as pl
from django.utils import timezone

from apps.patients.models import Stay
from apps.patients.reading import records_of
from apps.registry.models import Comparison, RiskChange
from ml.discharge.bedside import Course
from ml.features.asof import AsOf
from ml.localising.ways import CURRENT
from ml.models.model import RiskModel
from ml.outcomes.episodes import merged
from ml.outcomes.readmission import AfterDischarge
from ml.records import Records

_BEDS_AT_ONCE = 200


def changes_in_beds(comparison: Comparison, models: Mapping[str, RiskModel]) -> Iterator[RiskChange]:
    if CURRENT not in models or len(models) == 1:
        return
    beds = list(Stay.objects.occupying_beds().values_list("source_id", "pk", "admission__patient"))
    for start in range(0, len(beds), _BEDS_AT_ONCE):
        stay_ids, keys, patients = zip(*beds[start : start + _BEDS_AT_ONCE], strict=True)
        # A patient who was transferred is judged on the whole episode.
        records = records_of(Stay.objects.filter(admission__patient__in=patients))
        moments = pl.DataFrame({"stay_id": stay_ids}).with_columns(moment=timezone.now())
        risks = {way: _as_shown(model, records, moments) for way, model in models.items()}
        current = risks.pop(CURRENT)
        for way, others in risks.items():
            for key, before, after in zip(keys, current, others, strict=True):
                if before is not None and after is not None:
                    yield RiskChange(comparison=comparison, way=way, stay_id=key, before=before, after=after)


def _as_shown(model: RiskModel, records: Records, moments: pl.DataFrame) -> list[float | None]:
    if isinstance(model.target, AfterDischarge):
        return [answer["risk"] for answer in Course(merged(records), moments).risks(model)]
    # An hourly model gives a row an hour, of which the dictionary keeps the last.
    risks = dict(model.predict(records.only(moments["stay_id"])).select("stay_id", "risk").iter_rows())
    concerned = model.target.concerns(AsOf(records, moments))
    return [
        risks.get(stay) if is_so else None for stay, is_so in zip(moments["stay_id"], concerned, strict=True)
    ]
