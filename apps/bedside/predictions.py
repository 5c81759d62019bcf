"""Asking the active models about some stays, and storing the answers that are new."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from apps.bedside.models import Prediction
from apps.patients.bulk import save_all
from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from ml.features.asof import AsOf
from ml.features.engine import compute_features
from ml.models.explanation import explain
from ml.outcomes.registry import OUTCOMES, find_outcome
from ml.records import Records

LANDMARKS = {name: outcome for name, outcome in OUTCOMES.items() if outcome.is_landmark}


def predictions_update(
    *, records: Records, view: AsOf, stay_keys: Sequence[int], versions: Sequence[ModelVersion], now: datetime
) -> list[Prediction]:
    """`view` holds each stay as of now, or of its discharge. Returns the predictions that are now current."""
    stored = Prediction.objects.filter(
        stay__in=stay_keys, is_current=True, model__outcome__in=LANDMARKS
    ).defer("explanation")
    previous = {(p.stay_id, p.model_id): p for p in stored}
    landmarks: dict[int, AsOf] = {}
    kept: list[Prediction] = []
    added: list[Prediction] = []
    for version in (version for version in versions if version.outcome in LANDMARKS):
        hours = find_outcome(version.outcome).hours
        if hours not in landmarks:
            moments = view.admission.select("stay_id", moment=pl.col("admitted_at") + timedelta(hours=hours))
            landmarks[hours] = AsOf(records, moments)
        matrix = compute_features(landmarks[hours], load_model(version).features)

        changed = {}
        for row, answer in _answers(version, view, landmarks[hours], matrix, now):
            answer.stay_id = stay_keys[row]
            before = previous.get((answer.stay_id, version.pk))
            if before and _content(before) == _content(answer):
                kept.append(previous.pop((answer.stay_id, version.pk)))
            else:
                changed[row] = answer
        _add_risks(
            version, matrix, {row: answer for row, answer in changed.items() if not answer.reason}, hours
        )
        added += changed.values()

    if previous:
        Prediction.objects.filter(pk__in=[p.pk for p in previous.values()]).update(is_current=False)
    save_all(added)
    return kept + added


def _answers(
    version: ModelVersion, view: AsOf, landmark: AsOf, matrix: np.ndarray, now: datetime
) -> Iterator[tuple[int, Prediction]]:
    """Predictions with their inputs or their reason for having none, but as yet no risk."""
    model, outcome = load_model(version), find_outcome(version.outcome)
    names = [feature.name for feature in model.features]
    unmet = model.requirements.unmet(model.features, matrix)
    moments = list(zip(landmark.moments["moment"], view.moments["moment"], strict=True))
    for row in np.flatnonzero(outcome.concerns(view)).tolist():
        moment, seen_until = moments[row]
        answer = Prediction(model=version, moment=moment, computed_at=now)
        if moment <= seen_until:
            values = (None if math.isnan(value) else value for value in matrix[row].tolist())
            answer.inputs, answer.reason = dict(zip(names, values, strict=True)), unmet[row] or ""
        elif seen_until < now:
            answer.moment, answer.reason = seen_until, f"Left the ICU before hour {outcome.hours}."
        else:
            answer.reason = f"Needs the first {outcome.hours} hours."
        yield row, answer


def _add_risks(version: ModelVersion, matrix: np.ndarray, answers: dict[int, Prediction], hours: int) -> None:
    if answers:
        model, rows = load_model(version), matrix[list(answers)]
        explanations = explain(model, rows, [hours] * len(rows))
        for answer, risk, explanation in zip(answers.values(), model.risks(rows), explanations, strict=True):
            answer.risk, answer.explanation = round(float(risk), 9), explanation


def _content(prediction: Prediction) -> tuple[object, ...]:
    return prediction.moment, prediction.reason, prediction.inputs
