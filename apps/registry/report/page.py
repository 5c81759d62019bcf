"""The figures on a model's page. One that the report cannot support is left out, and the page says so."""

from typing import Any

from apps.registry.report import drivers, performance
from apps.registry.report.figure import Figure
from ml.evaluation import readings
from ml.evaluation.readings import Report

_DEPENDENCE_PLOTS = 6
_BOXES = "Each box holds the middle half of the resampled AUROCs, and its whiskers 95% of them."


def figures(report: Report) -> dict[str, Any]:
    if report.get("hourly"):
        return {}
    found: dict[str, Any] = {"reproduction_only": readings.REPRODUCTION_ONLY}
    if report["curves"]:
        found |= {
            "comparison": _comparison(report),
            "curves": _curves(report),
            "calibration": _calibration(report),
            "subgroups": _subgroups(report),
        }
    if report["attribution"]:
        found |= {"drivers": _drivers(report), "dependence": _dependence(report)}
    if report["study"]:
        found["study"] = _study(report)
    return found


def _comparison(report: Report) -> list[Figure]:
    scores = [score for score in report["scores"] if score["metrics"]]
    if not scores:
        return []
    aurocs = {"Model": report["metrics"]["auroc"]} | {s["label"]: s["metrics"]["auroc"] for s in scores}
    gaps = [(score["label"], score["model_minus_score"]["auroc"]) for score in scores]
    return [
        Figure(
            "AUROC over resamples", performance.boxes(aurocs, "Model"), f"Further right is better. {_BOXES}"
        ),
        Figure(
            "Paired differences",
            performance.forest(gaps, "AUROC of the model minus the score's", guide=0, row_height=44),
            readings.comparison(report),
        ),
    ]


def _curves(report: Report) -> list[Figure]:
    return [
        Figure("ROC curve", performance.roc(report), readings.roc(report)),
        Figure(
            "Precision and recall", performance.precision_recall(report), readings.precision_recall(report)
        ),
        Figure("Decision curve", performance.decision(report), readings.decision(report)),
    ]


def _calibration(report: Report) -> list[Figure]:
    return [
        Figure("Calibration curve", performance.calibration(report), readings.calibration(report)),
        Figure("Observed against expected", performance.deciles(report), readings.deciles(report)),
    ]


def _subgroups(report: Report) -> list[Figure]:
    aurocs = [
        (f"{by['by']}: {group['name']}", group["metrics"]["auroc"])
        for by in report["subgroups"]
        for group in by["groups"]
        if group["metrics"]
    ]
    chart = performance.forest(
        aurocs, "AUROC (dotted: overall)", report["performance"]["auroc"], row_height=40
    )
    return [Figure("AUROC within each group", chart, readings.subgroups(report))] if aurocs else []


def _drivers(report: Report) -> list[Figure]:
    found = report["attribution"]
    shares = drivers.importance(found["importance"], "share", "Share of the mean absolute SHAP value")
    return [
        Figure("Importance", shares, readings.importance(report)),
        Figure(
            "SHAP summary",
            drivers.summary(found["features"]),
            "Each dot is a group of stays with similar values, from blue for the lowest to red for the "
            "highest; a cross is those with none. To the right of zero, the value raises the risk.",
        ),
    ]


def _dependence(report: Report) -> list[Figure]:
    varied = [feature for feature in report["attribution"]["features"] if len(feature["groups"]) > 1]
    return [
        Figure(feature["label"], drivers.dependence(feature), drivers.dependence_reading(feature))
        for feature in varied[:_DEPENDENCE_PLOTS]
    ]


def _study(report: Report) -> list[Figure]:
    study = report["study"]
    importance = Figure(
        "SGB relative importance",
        drivers.importance(study["predictors"], "importance", "Share of the improvement from all splits"),
        f"The shares of all {len(study['predictors'])} predictors sum to 100. "
        "SGB selects the fewest that together hold 75.",
    )
    if not report["curves"]:
        return [importance]
    aurocs = {"Stored model": report["metrics"]["auroc"]} | {
        rival["label"]: rival["metrics"]["auroc"]
        for rival in study["models"] + report["scores"][:3]
        if rival["metrics"]
    }
    boxes = performance.boxes(aurocs, "Stored model")
    return [Figure("The study's models", boxes, f"{readings.study(report)} {_BOXES}"), importance]
