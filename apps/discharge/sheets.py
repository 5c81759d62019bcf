"""A sheet is everything that a review shows, as plain JSON, so that a decision can keep exactly that."""

from datetime import datetime, timedelta
from typing import Any

from apps.bedside.pages.readings import Readings
from apps.discharge.models import Assessment, checklist_of
from apps.patients.models import Stay
from ml.clinical.catalogue import variable
from ml.discharge.bedside import SILENT_HOURS
from ml.discharge.checklist import MET, UNKNOWN, UNMET
from ml.outcomes.readmission import READMISSION, READMISSION_OR_DEATH

Sheet = dict[str, Any]

READY = "ready"
# In the order of the round: label and tone.
STANDINGS = {
    READY: ("Checklist met", "success"),
    "unknown": ("Needs checking", "warning"),
    "unmet": ("Not ready", "danger"),
    "supported": ("Not a candidate", ""),
}
# What `sheet_of` and the pages read, for `select_related`.
RELATED = ("admission__patient", "unit__checklist", "snapshot", "discharge_assessment", "sepsis_watch")

_RISKS = {"combined": READMISSION_OR_DEATH, "readmission": READMISSION}
_SUPPORT_CRITERIA = ("airway", "vasopressors")
# A risk drifts with every reading. It matters once it has moved by both of these.
_POINTS, _SHARE = 0.01, 0.15
_OLDEST_SHOWN = timedelta(hours=1)


def sheet_of(stay: Stay, now: datetime) -> Sheet:
    """What the round shows of a patient."""
    assessment, readings = current_assessment(stay), Readings(stay)
    sheet: Sheet = {
        "as_of": now.timestamp(),
        "bed": stay.bed,
        "day": (now - (assessment.episode_started_at if assessment else stay.admitted_at)).days + 1,
        "treatment_limit": readings.treatment_limit,
        "is_assessed": assessment is not None,
        "standing": "unknown",
        "support": [],
        "criteria": [],
    } | dict.fromkeys(_RISKS)
    if assessment is None:
        return sheet
    is_charted = bool(readings.last_at and now - readings.last_at <= timedelta(hours=SILENT_HOURS))
    criteria = checklist_of(stay.unit).judge(assessment.findings, now.timestamp(), is_charted)
    states = {criterion["state"] for criterion in criteria}
    limit = assessment.findings.get("treatment_limit", {}).get("value")
    by_checklist = "unmet" if UNMET in states else "unknown" if UNKNOWN in states else READY
    return sheet | {
        "standing": "supported" if assessment.support else by_checklist,
        # One set in another ICU, before a transfer, still stands.
        "treatment_limit": variable("treatment_limit").format(limit).capitalize() if limit else "",
        "support": assessment.support,
        "criteria": criteria,
        "is_charted": is_charted,
        # Each of these criteria opens with the support itself.
        "support_is_unknown": any(
            c["lines"][0]["state"] == UNKNOWN for c in criteria if c["key"] in _SUPPORT_CRITERIA
        ),
        **{name: assessment.risks.get(outcome) for name, outcome in _RISKS.items()},
    }


def full_sheet_of(stay: Stay, now: datetime) -> Sheet:
    """What the review shows, with the inputs behind its risks."""
    sheet = sheet_of(stay, now)
    last = stay.decisions.order_by("pk").values_list("uuid", flat=True).last()
    sheet["follows"] = last and str(last)
    if assessment := current_assessment(stay):
        sheet["swift"] = next(score for score in stay.snapshot.scores["now"] if score["key"] == "swift")
        for name, outcome in _RISKS.items():
            sheet[name] = sheet[name] and sheet[name] | assessment.grounds[outcome]
    return sheet


def current_assessment(stay: Stay) -> Assessment | None:
    """One that the worker has stopped refreshing says nothing about now."""
    snapshot = getattr(stay, "snapshot", None)
    return getattr(stay, "discharge_assessment", None) if snapshot and not snapshot.is_out_of_date else None


def risk_of(sheet: Sheet, name: str = "combined") -> float | None:
    return sheet[name] and sheet[name]["risk"]


def blockers(sheet: Sheet) -> list[dict[str, Any]]:
    """The checklist's lines that stand in the way, those known to be unmet first."""
    lines = [
        line
        for criterion in sheet["criteria"]
        for line in criterion["lines"]
        if criterion["state"] != MET and line["state"] != MET
        if line["counts"] or not any(other["counts"] for other in criterion["lines"])
    ]
    return sorted(lines, key=lambda line: line["state"] != UNMET)


def changes(shown: Sheet, current: Sheet) -> list[str]:
    """What has changed since a sheet was shown that could change a decision."""

    def states(sheet: Sheet) -> dict[str, list[str]]:
        return {c["label"]: [line["state"] for line in c["lines"]] for c in sheet["criteria"]}

    before, after = states(shown), states(current)
    differs = {
        "the page was over an hour old": current["as_of"] - shown["as_of"] > _OLDEST_SHOWN.total_seconds(),
        "another decision was recorded": shown["follows"] != current["follows"],
        "organ support": shown["support"] != current["support"],
        "the treatment limit": shown["treatment_limit"] != current["treatment_limit"],
        **{label.lower(): before.get(label) != after.get(label) for label in before | after},
        "the risk": any(_has_moved(risk_of(shown, name), risk_of(current, name)) for name in _RISKS),
    }
    return [what for what, has_changed in differs.items() if has_changed]


def _has_moved(shown: float | None, current: float | None) -> bool:
    if shown is None or current is None:
        return shown != current
    return abs(current - shown) > max(_POINTS, _SHARE * shown)
