from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

# With fewer stays than this in either outcome, an interval or a curve would be noise drawn as knowledge.
FEWEST_TO_ESTIMATE = 5
# A figure about fewer stays than this would describe individuals.
SMALLEST_GROUP = 5


def rarer_count(labels: np.ndarray) -> int:
    """The number of stays with the outcome, or without it if those are fewer."""
    return int(min(labels.sum(), len(labels) - labels.sum()))


def log_odds_of(risks: np.ndarray) -> np.ndarray:
    return logit(np.clip(risks, 1e-9, 1 - 1e-9))


def calibration_line(labels: np.ndarray, log_odds: np.ndarray) -> tuple[float, float]:
    """The slope and intercept that turn these log-odds into the observed ones."""
    line = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(log_odds.reshape(-1, 1), labels)
    return float(line.coef_[0, 0]), float(line.intercept_[0])


def calibration_slope(labels: np.ndarray, risks: np.ndarray) -> float | None:
    """None unless the risks of the two outcomes overlap, because no finite slope fits otherwise."""
    events, others = risks[labels == 1], risks[labels == 0]
    if not rarer_count(labels) or events.min() >= others.max() or others.min() >= events.max():
        return None
    log_odds = log_odds_of(risks)
    return calibration_line(labels, log_odds - log_odds.mean())[0]


def summary(labels: np.ndarray, risks: np.ndarray) -> dict[str, Any]:
    """A figure that these stays cannot give is None."""
    has_both = rarer_count(labels) > 0
    return {
        "stays": len(labels),
        "events": int(labels.sum()),
        "auroc": float(roc_auc_score(labels, risks)) if has_both else None,
        "auprc": float(average_precision_score(labels, risks)) if has_both else None,
        "brier": float(np.mean((risks - labels) ** 2)) if len(labels) else None,
        "calibration_slope": calibration_slope(labels, risks),
    }
