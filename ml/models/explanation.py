"""A prediction in clinical words: what each variable did to the risk."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ml.clinical.catalogue import STAY_FACTS, variable
from ml.clinical.vocabulary import OLDEST_AGE
from ml.features.engine import Feature, Matrix
from ml.models.model import RiskModel, probability
from ml.models.requirements import columns_by_variable

_WORDS = {
    "mean": "mean {}",
    "median": "median {}",
    "min": "lowest {}",
    "max": "highest {}",
    "first": "first {}",
    "last": "latest {}",
    "range": "varied by {}",
}


def describe(
    feature: Feature, value: float, hours_in_icu: float | None, *, assumes_room_air: bool = False
) -> str:
    """`Urine output, 410 mL in 24 h`. `hours_in_icu` is the moment of prediction, to place windows by.

    Without it, windows are counted back from now.
    """
    entry = variable(feature.variable)
    if feature.statistic == "hours_off":
        return f"{entry.label}, " + ("none recorded" if math.isnan(value) else f"stopped {value:.0f} h ago")
    if math.isnan(value) and assumes_room_air and feature.variable in ("fio2", "oxygen_support"):
        return f"{entry.label}, not recorded (taken as room air)"
    if math.isnan(value):
        return f"{entry.label}, not {'recorded' if entry.holds else 'measured'}"
    if feature.variable == "age" and value >= OLDEST_AGE:
        return f"Age, {OLDEST_AGE} or older"
    if entry.kind == "flag" or entry.levels:
        return f"{entry.label}, {entry.format(math.ceil(value))}"
    if feature.variable in STAY_FACTS:
        return f"{entry.label}, {entry.format(value)}"

    window = ""
    if hours_in_icu is None:
        if feature.hours is not None and feature.statistic != "last":
            window = f" in the last {feature.hours:g} h"
    elif feature.hours is not None and (feature.ending or feature.hours < hours_in_icu):
        start, end = max(hours_in_icu - feature.hours, 0), hours_in_icu - feature.ending
        window = f" in hours {start:.0f}–{end:.0f}"
    direction = "up" if value > 0 else "down"
    match feature.statistic:
        case "total":
            words = entry.format(value) + (
                ""
                if window or hours_in_icu is None
                else f" in {min(feature.hours or math.inf, hours_in_icu):.0f} h"
            )
        case "variance":
            words = f"varied by ±{entry.format(math.sqrt(value))}"
        case "change":
            words = f"{direction} {entry.format(abs(value))}" if value else "unchanged"
        case "slope":
            words = f"trending {direction} {entry.format(abs(value) * 24)} a day" if value else "steady"
        case statistic:
            words = _WORDS[statistic].format(entry.format(value))
    return f"{entry.label}, {words}{window}"


def explain(model: RiskModel, matrix: Matrix, hours_in_icu: Sequence[float | None]) -> list[dict[str, Any]]:
    """For each row, the starting risk and every variable's share of the way from there to the risk.

    `log_odds` are SHAP values summed by variable. `points` are the same in percentage points.
    """
    # The last bits depend on which other stays share the batch; rounding gives each stay one answer.
    contributions = model.scorer.contributions(matrix).round(9)
    columns = columns_by_variable(model.features)
    by_variable = np.column_stack([contributions[:, some].sum(axis=1) for some in columns.values()]).round(9)
    start, total = probability(contributions[:, -1]), probability(contributions.sum(axis=1))
    # One exchange rate per patient keeps each share's sign and proportion, whatever order they are read in.
    moved = by_variable.sum(axis=1)
    rate = np.divide(total - start, moved, out=start * (1 - start), where=np.abs(moved) > 1e-9)

    # A variable is described by the measured feature that pushed hardest in the variable's own direction.
    speakers = []
    for position, some in enumerate(columns.values()):
        push = np.where(
            np.isnan(matrix[:, some]), -np.inf, contributions[:, some] * np.sign(by_variable[:, [position]])
        )
        speakers.append(np.array(some)[push.argmax(axis=1)])

    is_blend = model.scorer.kind == "blend"
    order = np.argsort(-np.abs(by_variable), axis=1, kind="stable")
    speaker = np.take_along_axis(np.column_stack(speakers), order, axis=1)
    shares = np.take_along_axis(by_variable, order, axis=1)
    values, points = (
        np.take_along_axis(matrix, speaker, axis=1),
        (100 * shares * rate[:, np.newaxis]).round(6),
    )
    return [
        {
            "starting_risk": float(start[row]),
            "starting_log_odds": float(contributions[row, -1]),
            "drivers": [
                {
                    "variable": model.features[column].variable,
                    "text": describe(model.features[column], value, hours, assumes_room_air=is_blend),
                    "measured": not math.isnan(value),
                    "log_odds": log_odds,
                    "points": share,
                }
                for column, value, log_odds, share in zip(
                    *(table[row].tolist() for table in (speaker, values, shares, points)), strict=True
                )
            ],
        }
        for row, hours in enumerate(hours_in_icu)
    ]
