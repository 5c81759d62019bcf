"""Curves thinned to what a chart can show, so that a report's size does not grow with the cohort."""

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

_POINTS = 100
THRESHOLDS = np.arange(1, 91) / 100


def _thinned(x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    kept = np.unique(np.linspace(0, len(x) - 1, _POINTS).round().astype(int))
    return {"x": x[kept], "y": y[kept]}


def net_benefit(labels: np.ndarray, risks: np.ndarray) -> np.ndarray:
    """True positives per stay, less false positives weighted by the odds of each threshold."""
    flagged = risks >= THRESHOLDS[:, None]
    caught, false_alarms = flagged[:, labels == 1].sum(axis=1), flagged[:, labels == 0].sum(axis=1)
    return (caught - false_alarms * THRESHOLDS / (1 - THRESHOLDS)) / len(labels)


def curves(labels: np.ndarray, risks: np.ndarray, ranking: np.ndarray) -> dict[str, dict[str, np.ndarray]]:
    false_positive_rate, sensitivity, _ = roc_curve(labels, ranking, drop_intermediate=False)
    precision, recall, _ = precision_recall_curve(labels, ranking)
    return {
        "roc": _thinned(false_positive_rate, sensitivity),
        # The last point is scikit-learn's convention, not a threshold.
        "precision_recall": _thinned(recall[:-1], precision[:-1]),
        "decision": {"x": THRESHOLDS, "y": net_benefit(labels, risks)},
    }
