"""An hourly model's report in words, for its page and for a terminal."""

from collections.abc import Callable
from typing import Any

from ml.evaluation.wording import UNAVAILABLE, number

_SHARE = "{:.0%}".format
COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "caught": ("Septic patients caught", _SHARE),
    "newly_raised": ("By a new alert", _SHARE),
    "lead_hours": ("Median lead time", "{:.0f} h".format),
    "episodes": ("Alerts per 100 patient-days", "{:.1f}".format),
    "raised_again": ("Raised again on worsening", "{:.1f}".format),
    "hours_in_alert": ("Hours in alert", _SHARE),
    "others_alerted": ("Other patients alerted", _SHARE),
    "ppv": ("PPV", _SHARE),
}
HEADINGS = [heading for heading, _ in COLUMNS.values()]


def cells(figures: dict[str, Any]) -> list[str]:
    return [
        UNAVAILABLE if figures.get(name) is None else write(figures[name])
        for name, (_, write) in COLUMNS.items()
    ]


def performance_rows(performance: dict[str, Any]) -> list[tuple[str, ...]]:
    """A column for the model's alerts and one for each classic score's, then the figures about its risks."""
    rivals = performance["comparators"]
    alerts = zip(HEADINGS, *map(cells, [performance["alerts"], *rivals]), strict=True)
    labels = {"utility": "Challenge utility", "auroc": "AUROC", "auprc": "AUPRC"}
    labels |= {"calibration_slope": "Calibration slope", "threshold": "Threshold"}
    numbers = {label: performance[name] for name, label in labels.items()}
    if (on_ward := performance["alerts"].get("threshold")) not in (None, performance["threshold"]):
        numbers["Threshold of the alerts above"] = on_ward
    return [
        ("", "Model", *(rival["label"] for rival in rivals)),
        *alerts,
        *((label, number(value), *[""] * len(rivals)) for label, value in numbers.items()),
    ]
