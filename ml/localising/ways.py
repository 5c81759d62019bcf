"""Judging several sets of risks for the same patients against the current model's."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from ml.arrays import Floats
from ml.evaluation.bootstrap import Draws
from ml.evaluation.cohort import groupings
from ml.localising.panel import Panel
from ml.localising.verdicts import barriers, is_clearly_better

CURRENT, CANDIDATE, RECALIBRATED = "current", "candidate", "recalibrated"
_FEWEST_IN_A_GROUP = 20
_GROUPS_SHOWN = 6
_READS_THE_CLOCK = "Its risks rise with the length of the stay, however well the patient is."


def judge_ways(
    panel: Panel, risks: Mapping[str, Floats], original: str | None = None, clocked: Collection[str] = ()
) -> dict[str, Any]:
    """`risks` runs from the least change to the most. Any RECALIBRATED ones come from the `original`'s.

    The `clocked` are hourly models made for the Challenge. The clock flatters their figures.
    """
    draws = {key: panel.draws(each) for key, each in risks.items()}
    if original and RECALIBRATED in draws:
        # One line keeps patients in order. Pooling the several that judge it would shuffle them a little.
        draws[RECALIBRATED]["auroc"] = draws[original]["auroc"]
    ways = [_way(key, panel, draws, risks) for key in draws]
    for way in ways:
        if (original if way["key"] == RECALIBRATED else way["key"]) in clocked:
            way["barriers"].append(_READS_THE_CLOCK)
    return panel.size | {"ways": ways, "recommended": _recommend(ways, panel, draws)}


def _difference(panel: Panel, draws: Mapping[str, dict[str, Draws]], key: str, other: str) -> dict[str, Any]:
    return panel.estimates({name: draws[key][name] - draws[other][name] for name in ("auroc", "brier")})


def _way(
    key: str, panel: Panel, draws: Mapping[str, dict[str, Draws]], risks: Mapping[str, Floats]
) -> dict[str, Any]:
    figures, is_paired = panel.estimates(draws[key]), key != CURRENT and CURRENT in draws
    difference = _difference(panel, draws, key, CURRENT) if is_paired else None
    return {
        "key": key,
        "figures": figures,
        "difference": difference,
        "barriers": barriers(figures, difference),
        "calibration": panel.calibration(risks[key]),
        "groups": _most_changed(panel, risks[CURRENT], risks[key]) if is_paired else [],
    }


def _recommend(ways: list[dict[str, Any]], panel: Panel, draws: Mapping[str, dict[str, Draws]]) -> str | None:
    """The smallest change that is not barred and that no larger change clearly beats."""
    chosen = None
    for key in (way["key"] for way in ways if not way["barriers"]):
        if chosen is None or is_clearly_better(_difference(panel, draws, key, chosen)):
            chosen = key
    return chosen


def _most_changed(panel: Panel, before: Floats, after: Floats) -> list[dict[str, Any]]:
    cases = groupings(panel.cohort.stays)[panel.stay].with_columns(
        stay=panel.stay, before=before[panel.judged], after=after[panel.judged], observed=panel.labels
    )
    groups = (
        cases.unpivot(index=["stay", "before", "after", "observed"], variable_name="by", value_name="name")
        .group_by("by", "name")
        .agg(pl.col("before", "after", "observed").mean(), stays=pl.col("stay").n_unique())
        .filter(pl.col("stays") >= _FEWEST_IN_A_GROUP)
    )
    return groups.sort(-(pl.col("after") - pl.col("before")).abs(), "by", "name")[:_GROUPS_SHOWN].to_dicts()
