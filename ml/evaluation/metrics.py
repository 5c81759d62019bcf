import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score


def calibration_line(labels: np.ndarray, log_odds: np.ndarray) -> tuple[float, float]:
    """The slope and intercept that turn these log-odds into the observed ones."""
    line = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(log_odds.reshape(-1, 1), labels)
    return float(line.coef_[0, 0]), float(line.intercept_[0])


def summary(labels: np.ndarray, risks: np.ndarray) -> dict[str, float]:
    return {
        "stays": len(labels),
        "events": int(labels.sum()),
        "auroc": float(roc_auc_score(labels, risks)),
        "auprc": float(average_precision_score(labels, risks)),
        "brier": float(np.mean((risks - labels) ** 2)),
        "calibration_slope": calibration_line(labels, logit(np.clip(risks, 1e-9, 1 - 1e-9)))[0],
    }
