"""What a report's figures mean, in a sentence or two each. Reads plain JSON and loads no learner."""

from collections.abc import Sequence
from typing import Any

from ml.evaluation.wording import number

Report = dict[str, Any]

REPRODUCTION_ONLY = (
    "Reproduction only: as in the paper, these six models take comorbidities and organ dysfunction from "
    "billing codes, which are written after discharge. The stored model takes only what is known at the time."
)
_ACCEPTABLE_SLOPES = (0.8, 1.25)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def comparison(report: Report) -> str:
    differences = {
        score["label"]: score["model_minus_score"]["auroc"] for score in report["scores"] if score["metrics"]
    }
    differences = {label: gap for label, gap in differences.items() if gap["low"] is not None}
    verdicts = {
        "ranks patients better than": [label for label, gap in differences.items() if gap["low"] > 0],
        "ranks patients worse than": [label for label, gap in differences.items() if gap["high"] < 0],
        "cannot be told apart from": [
            label for label, gap in differences.items() if gap["low"] <= 0 <= gap["high"]
        ],
    }
    said = [f"The model {verdict} {_listed(labels)}." for verdict, labels in verdicts.items() if labels]
    return " ".join(said) or "These stays cannot show whether the model beats the classic scores."


def roc(report: Report) -> str:
    return (
        "Of two patients, one with the outcome and one without, the model gives the first the higher risk "
        f"{report['performance']['auroc']:.0%} of the time. Chance, the diagonal, would manage 50%."
    )


def precision_recall(report: Report) -> str:
    curve, performance = report["curves"]["model"]["precision_recall"], report["performance"]
    recall, precision = min(zip(curve["x"], curve["y"], strict=True), key=lambda point: abs(point[0] - 0.5))
    return (
        f"Flagging enough patients to catch {recall:.0%} of those with the outcome, {precision:.0%} of the "
        f"flags are right. Flagging at random, {performance['events'] / performance['stays']:.0%} would be."
    )


def calibration(report: Report) -> str:
    found, (flattest, steepest) = report["calibration"], _ACCEPTABLE_SLOPES
    totals = f"The model expected {found['expected']:,.0f} events, and there were {found['observed']:,}."
    if found["slope"] is None or report["too_small"]:
        return f"{totals} These stays cannot show whether its risks are spread as they should be."
    if found["slope"] < flattest:
        return f"{totals} Its risks are too extreme: the high ones too high and the low ones too low."
    if found["slope"] > steepest:
        return f"{totals} Its risks are too timid: the high ones too low and the low ones too high."
    return f"{totals} Its risks are spread about as widely as they should be."


def deciles(report: Report) -> str:
    if report["calibration"]["hosmer_lemeshow"]["p"] < 0.05:
        return "Observed and expected differ by more than chance would explain; the table shows where."
    doubt = " With so few stays, that is weak comfort." if report["too_small"] else ""
    return f"Observed and expected differ by no more than chance would explain.{doubt}"


def decision(report: Report) -> str:
    curve, act_on_all = report["curves"]["model"]["decision"], report["curves"]["act_on_all"]
    runs: list[list[float]] = [[]]
    for threshold, benefit, default in zip(curve["x"], curve["y"], act_on_all, strict=True):
        if benefit > max(default, 0):
            runs[-1].append(threshold)
        else:
            runs.append([])
    longest = max(runs, key=len)
    if not longest:
        return "At no threshold does acting on the model do better than acting on everyone or on no one."
    return (
        f"For someone who would act at a risk between {longest[0]:.0%} and {longest[-1]:.0%}, following the "
        "model does more good than acting on everyone or on no one."
    )


def importance(report: Report) -> str:
    leading = report["attribution"]["importance"][:3]
    return (
        f"{_listed([entry['label'] for entry in leading])}: {sum(entry['share'] for entry in leading):.0f}% "
        "of what moves the risk from one patient to the next. These are associations, not causes or targets."
    )


def subgroups(report: Report) -> str:
    overall = report["metrics"]["auroc"]["value"]
    judged = [group for by in report["subgroups"] for group in by["groups"] if group["metrics"]]
    if not judged:
        return "No group has enough stays to be judged on its own."
    weaker = [f"“{group['name']}”" for group in judged if group["metrics"]["auroc"]["high"] < overall]
    if weaker:
        return f"The model ranks patients less well within {_listed(weaker)} than it does overall."
    return "In no group large enough to judge does the model rank patients clearly less well than overall."


def study(report: Report) -> str:
    models = {model["key"]: model for model in report["study"]["models"]}
    full, few = models["all"], models["intersection"]
    if not few["predictors"]:
        return "LASSO and SGB agree on no predictor, so there is no intersection model."
    return (
        f"With the {few['predictors']} predictors that both selections chose, AUROC is "
        f"{number(few['metrics']['auroc']['value'])}; with all {full['predictors']} it is "
        f"{number(full['metrics']['auroc']['value'])}."
    )
