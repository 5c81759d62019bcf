"""From a dataset's records to everything that its benchmarking pages read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from ml.evaluation.calibration import GROUPS, quantile_groups
from ml.evaluation.metrics import calibration_slope
from ml.records import Records
from ml.units import disclosure
from ml.units.admissions import COUNTED, UNKNOWN, icu_stays, with_expected
from ml.units.cube import cube, with_keys
from ml.units.funnel import exact_interval
from ml.units.inputs import GRADED
from ml.units.measures import UNEXPECTED_BELOW
from ml.units.monitoring import trend
from ml.units.selection import RISKS, SIZES
from ml.units.timing import Timing, capacity, occupied


@dataclass(frozen=True)
class Findings:
    cube: pl.DataFrame
    # The units, in the order of the cube's `place`.
    places: list[dict[str, Any]]
    # The first and last month, if the dates are real.
    months: tuple[int, int] | None
    calibration: dict[str, Any]
    trends: dict[int, dict[str, Any]]
    # `stay_id` and `expected` of unexpected deaths, and of unknown outcomes, whose `expected` is null.
    reviews: pl.DataFrame


def analyse(parts: Iterable[Records], zone: str = "UTC") -> Findings:
    stays = with_expected(icu_stays(parts))
    timing = Timing.of(stays, zone)
    names = stays.select("hospital", "unit").unique().sort(pl.all()).with_row_index("place")
    stays = with_keys(stays.join(names, on=["hospital", "unit"], maintain_order="left"), timing)
    spells = occupied(stays.drop(GRADED), timing)
    sums = cube(stays, spells, timing)
    counted = stays.filter(COUNTED).select(
        "place", "month", "admitted_at", "expected", "expected_classic", pl.col("died").cast(pl.Float64)
    )
    places = names.join(_peer_groups(stays), on="place").join(capacity(spells), on="place", how="left")
    unexpected = pl.col("died") & (pl.col("expected") < UNEXPECTED_BELOW)
    return Findings(
        cube=sums,
        places=places.sort("place").to_dicts(),
        months=sums.select(first=pl.min("month"), last=pl.max("month")).row(0) if timing.has_dates else None,
        calibration={name: _calibration(counted, name) for name in ("expected", "expected_classic")}
        | {"knows_surgery": stays["admission_type"].count() > stays.height / 2},
        trends=_trends(counted) if timing.has_dates else {},
        reviews=stays.filter(UNKNOWN | unexpected).select("stay_id", "expected"),
    )


def _peer_groups(stays: pl.DataFrame) -> pl.DataFrame:
    def third(name: str, groups: Iterable[str]) -> pl.Expr:
        place = ((pl.col(name).rank() - 0.5) * 3 / pl.col(name).count()).floor().cast(pl.Int8)
        return place.replace_strict(dict(enumerate(groups)), default=None)

    units = stays.group_by("place").agg(size=pl.col("opens").sum(), risk=pl.col("expected").mean())
    return units.select("place", peer_groups=pl.concat_list(third("size", SIZES), third("risk", RISKS)))


def _trends(counted: pl.DataFrame) -> dict[int, dict[str, Any]]:
    return {
        place: found
        for (place,), rows in counted.sort("admitted_at", maintain_order=True).group_by("place")
        if (found := trend(*(rows[name].to_numpy() for name in ("died", "expected", "month"))))
    }


def _calibration(counted: pl.DataFrame, model: str) -> dict[str, Any]:
    """Deaths by tenth of risk, with tenths joined until each has enough to be shown."""
    died, risks = (column.to_numpy() for column in counted.sort(model).select("died", model))
    ends = disclosure.block_ends(died, quantile_groups(risks, GROUPS))
    groups = []
    for rows in np.split(np.arange(len(died)), ends[:-1] + 1) if len(ends) else []:
        deaths, stays = (np.array(disclosure.count(n), float) for n in (died[rows].sum(), len(rows)))
        low, high = exact_interval(deaths, stays)
        shares = {"expected": risks[rows].mean(), "observed": deaths / stays, "low": low, "high": high}
        groups.append({name: round(min(float(share), 1), 3) for name, share in shares.items()})
    slope = calibration_slope(died, risks)
    return {
        "groups": groups,
        "auroc": round(float(roc_auc_score(died, risks)), 3),
        "slope": round(float(slope), 2) if slope is not None and np.isfinite(slope) else None,
    }
