"""A report's main findings as text for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from ml.evaluation import readings
from ml.evaluation.readings import Report
from ml.evaluation.wording import METRICS, UNAVAILABLE, interval, number, p_value
from ml.hourly.text import performance_rows

_WIDTH = 100


def as_text(report: Report) -> str:
    findings = (_alerts,) if report.get("hourly") else (_performance, _scores)
    sections = [map(_wrapped, report["cautions"]), _cohort(report), *(write(report) for write in findings)]
    if report.get("study"):
        sections.append(_study(report))
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _estimate(estimate: dict[str, Any] | None, sign: str = "") -> str:
    if estimate is None:
        return UNAVAILABLE
    spread = interval(estimate, sign)
    return number(estimate["value"], sign=sign) + (spread and f" ({spread})")


def _auroc(metrics: dict[str, Any] | None, sign: str = "") -> str:
    return _estimate(metrics and metrics["auroc"], sign)


def _cohort(report: Report) -> Iterator[str]:
    cohort = report["cohort"]
    yield "Cohort"
    yield f"  {cohort['considered']:>8,}  stays in the dataset"
    for step in cohort["flow"]:
        yield f"  {-step['excluded']:>8,}  {step['reason']}"
    yield "  {stays:>8,}  stays of {patients:,} patients, {events:,} with the outcome".format(**cohort["all"])
    yield from map(_wrapped, cohort["notes"])


def _performance(report: Report) -> Iterator[str]:
    yield "On {stays:,} held-out stays, {events:,} with the outcome (95% intervals)".format(
        **report["performance"]
    )
    rows = [(label, _estimate(report["metrics"][metric])) for metric, label in METRICS.items()]
    found = report["calibration"]
    fit = found and (
        f"slope {number(found['slope'], 2)}, intercept {number(found['intercept'], 2)}, "
        f"Hosmer–Lemeshow {p_value(found['hosmer_lemeshow']['p'])}"
    )
    yield from _table([*rows, ("Calibration", fit or UNAVAILABLE)])
    if report["attribution"]:
        leading = report["attribution"]["importance"][:6]
        yield _wrapped(
            "Most important: " + ", ".join("{label} {share:.0f}%".format(**entry) for entry in leading)
        )


def _alerts(report: Report) -> Iterator[str]:
    yield "On {stays:,} held-out stays, {events:,} with an onset".format(**report["performance"])
    yield from _table(performance_rows(report["performance"]))


def _scores(report: Report) -> Iterator[str]:
    yield "Classic scores on the same stays"
    rows = [(s["label"], _auroc(s["metrics"]), _auroc(s["model_minus_score"], "+")) for s in report["scores"]]
    yield from _table([("", "AUROC", "Model minus score"), *rows])
    yield _wrapped(readings.comparison(report))
    for score in report["scores"]:
        if score["lacking"]:
            yield _wrapped(f"The dataset lacks, for {score['label']}: {'; '.join(score['lacking'])}.")


def _study(report: Report) -> Iterator[str]:
    study = report["study"]
    yield "The sepsis study"
    rows = [
        (
            m["label"],
            str(m["predictors"]),
            _auroc(m["metrics"]),
            _estimate(m.get("auroc_minus_all"), "+") if m["key"] != "all" else "",
        )
        for m in study["models"]
    ]
    yield from _table([("", "Predictors", "AUROC", "Minus all predictors"), *rows])
    if study["billed_stays"]:
        yield _wrapped(readings.REPRODUCTION_ONLY)
    if chosen := [row["label"] for row in study["predictors"] if row["by_lasso"] and row["by_importance"]]:
        yield _wrapped(f"Intersection: {'; '.join(chosen)}.")
    if study["lacking"]:
        yield _wrapped(f"The dataset lacks these predictors: {', '.join(study['lacking'])}.")
