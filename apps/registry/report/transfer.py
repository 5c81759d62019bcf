"""A model's figures at home, here, and beside a local model's."""

from typing import Any

from ml.evaluation.wording import UNAVAILABLE

_ROWS = {
    "stays": ("Stays", "{:,}"),
    "event_share": ("With the outcome", "{:.1%}"),
    "auroc": ("AUROC", "{:.3f}"),
    "auprc": ("AUPRC", "{:.3f}"),
    "brier": ("Brier score", "{:.3f}"),
    "calibration_slope": ("Calibration slope", "{:.2f}"),
    "caught": ("Onsets caught at its own threshold", "{:.0%}"),
    "episodes": ("Alerts per 100 patient-days", "{:.1f}"),
    "ppv": ("Alerted patients caught in time", "{:.0%}"),
    "utility": ("Challenge 2019 utility", "{:.3f}"),
}


def transfer_rows(transfer: dict[str, Any]) -> list[tuple[str, list[str]]]:
    columns = [_flat(transfer[place]) for place in ("home", "here", "local") if transfer[place]]
    return [
        (label, [UNAVAILABLE if found.get(name) is None else form.format(found[name]) for found in columns])
        for name, (label, form) in _ROWS.items()
        if any(found.get(name) is not None for found in columns)
    ]


def _flat(performance: dict[str, Any]) -> dict[str, Any]:
    share = performance["events"] / performance["stays"] if performance["stays"] else None
    return performance | (performance.get("alerts") or {}) | {"event_share": share}
