"""Seconds to score every bed of a hospital built by hospital.py afresh, beside a loop over the patients.

icuweb computes, explains and stores every active model, the hourly sepsis risks and ten classic scores. The
loop has less to do: for each of a sample of patients it makes the death and readmission models' features in
pandas, and calls `predict_proba` and shap on the same trees.

    uv run python benchmarks/rescoring.py HOME
"""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import hospital
import numpy as np
import pandas as pd

from icuweb.runtime import calm_garbage_collector, database, set_up_django

SAMPLE = 100
_PANDAS_NAMES = {"total": "sum", "variance": "var"}


def work(start: Any) -> None:
    set_up_django()
    from apps.bedside.scoring import ward_score
    from apps.registry.models import ModelVersion
    from apps.registry.services import load_model

    for version in ModelVersion.objects.active():
        load_model(version)
    calm_garbage_collector()
    start.wait()
    ward_score()
    start.wait()


def with_workers(count: int) -> float:
    from django.utils import timezone

    from apps.bedside.models import Prediction, Snapshot
    from apps.patients.models import Stay

    beds, began = Stay.objects.occupying_beds(), timezone.now()
    Prediction.objects.filter(stay__in=beds).delete()
    beds.update(unscored_since=began)
    context = multiprocessing.get_context("spawn")
    gate = context.Barrier(count + 1)
    for _ in range(count):
        context.Process(target=work, args=[gate]).start()
    gate.wait()
    started = time.perf_counter()
    gate.wait()
    elapsed = time.perf_counter() - started
    assert Snapshot.objects.filter(stay__in=beds, computed_at__gt=began, failed=False).count() == beds.count()
    return elapsed


def summaries(values: pd.DataFrame, moment: pd.Timestamp, features: list[Any]) -> np.ndarray:
    """One grouped pass per window. Slopes and changes, which would cost more, are given the mean."""
    tables = {}
    for hours, ending, hourly in {(f.hours, f.ending, f.hourly) for f in features}:
        age = (moment - values["time"]) / pd.Timedelta(hours=1)
        window = values[(age >= ending) & (age < (hours or np.inf))]
        if hourly:
            window = window.groupby(["variable", age[window.index] // 1])["value"].median().reset_index()
        statistics = ["mean", "min", "max", "first", "last", "sum", "var"]
        tables[hours, ending, hourly] = window.groupby("variable")["value"].agg(statistics).to_dict("index")
    rows = (tables[f.hours, f.ending, f.hourly].get(f.variable, {"mean": np.nan}) for f in features)
    found = [
        row.get(_PANDAS_NAMES.get(f.statistic, f.statistic), row["mean"])
        for f, row in zip(features, rows, strict=True)
    ]
    return np.array([found], np.float32)


def explained_risk(blend: Any) -> Callable[[np.ndarray], object]:
    import shap
    import xgboost

    from ml.models.terms import term_scores

    classifier = xgboost.XGBClassifier(n_jobs=1)
    classifier.load_model(blend.trees.booster.save_raw())
    explainer, width = shap.TreeExplainer(classifier), blend.trees.booster.num_features()

    def answer(row: np.ndarray) -> object:
        scores = term_scores(blend.terms, row)[:, :width]
        return classifier.predict_proba(scores), explainer.shap_values(scores, check_additivity=False)

    return answer


def with_a_loop() -> float:
    from apps.patients.measurements import measurements_of
    from apps.patients.models import Stay
    from apps.registry.models import ModelVersion
    from apps.registry.services import load_model

    models = [
        model for model in map(load_model, ModelVersion.objects.active()) if model.scorer.kind == "blend"
    ]
    answers = [explained_risk(model.scorer) for model in models]
    beds, now = list(Stay.objects.occupying_beds().order_by("pk")), pd.Timestamp.now("UTC")
    sample = beds[:: max(1, len(beds) // SAMPLE)]
    started = time.perf_counter()
    for stay in sample:
        stored = measurements_of({stay.pk: stay.source_id})
        values = pd.DataFrame({name: stored[name].to_numpy() for name in ("variable", "time", "value")})
        values["time"] = values["time"].dt.tz_localize("UTC")
        for model, answer in zip(models, answers, strict=True):
            moment = (
                stay.admitted_at + timedelta(hours=model.target.hours) if model.target.is_landmark else now
            )
            if moment <= now:
                answer(summaries(values, moment, list(model.features)))
    return (time.perf_counter() - started) * len(beds) / len(sample)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    hospital.use(parser.parse_args().home)
    with database():
        one, two, loop = with_workers(1), with_workers(2), with_a_loop()
    print(f"One worker   {one:6.1f} s")
    print(f"Two workers  {two:6.1f} s, {one / two:.2f} times the throughput")
    print(
        f"The loop     {loop:6.1f} s, {loop / one:.1f} times one worker's time, {loop / two:.1f} times two's"
    )


if __name__ == "__main__":
    main()
