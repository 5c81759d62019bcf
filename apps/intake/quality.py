"""The quality report of a delivery, as the plain JSON that is stored with it."""

from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from ml.clinical.catalogue import variable
from ml.outcomes.outcome import Outcome
from ml.outcomes.registry import OUTCOMES
from ml.records import Records
from ml.sources.ledger import Ledger

_LISTED = 200
_BINS = 24
_QUANTILES = {"min": 0, "p01": 0.01, "p25": 0.25, "median": 0.5, "p75": 0.75, "p99": 0.99, "max": 1}


def ledger_report(ledger: Ledger) -> dict[str, Any]:
    return {
        "tallies": {
            table: asdict(getattr(ledger, table)) for table in ("stays", "measurements", "diagnoses")
        },
        "reasons": [
            {"name": printable(name), "reason": printable(reason), "rows": rows}
            for (name, reason), rows in ledger.reasons.most_common(_LISTED)
        ],
        "unmapped": [
            {"name": printable(name), "rows": rows} for name, rows in ledger.unmapped.most_common(_LISTED)
        ],
        "unmapped_names": len(ledger.unmapped),
        "assumed_units": [
            {"variable": variable(name).label, "unit": unit, "rows": rows}
            for (name, unit), rows in ledger.assumed_units.most_common()
        ],
    }


def printable(text: str) -> str:
    """PostgreSQL cannot store a null character."""
    return text.replace("\0", "\ufffd")


class Profile:
    """Coverage, distributions and outcome rates, gathered part by part."""

    def __init__(self) -> None:
        self._stays = 0
        self._deaths: Counter[bool | None] = Counter()
        self._stays_with: Counter[str] = Counter()
        self._values: dict[str, Counter[float]] = defaultdict(Counter)
        self._candidates: dict[Outcome, list[pl.DataFrame]] = defaultdict(list)

    def add(self, records: Records, *, with_outcomes: bool) -> None:
        self._stays += records.stays.height
        self._deaths.update(records.stays["hospital_death"])
        for name, charted in records.charted.items():
            self._stays_with[name] += len(np.unique(charted.stay))
            # One decimal more than is ever shown keeps the tally small however many values there are.
            values, counts = np.unique(charted.value.round(variable(name).decimals + 1), return_counts=True)
            self._values[name].update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
        for outcome in OUTCOMES.values() if with_outcomes else ():
            self._candidates[outcome].append(outcome.candidates(records))

    def report(self) -> dict[str, Any]:
        return {
            "stays": self._stays,
            "hospital_deaths": self._deaths[True],
            "hospital_outcome_unknown": self._deaths[None],
            "outcomes": [_rate(outcome, pl.concat(parts)) for outcome, parts in self._candidates.items()],
            "variables": [self._describe(name) for name, _ in self._stays_with.most_common()],
        }

    def _describe(self, name: str) -> dict[str, Any]:
        entry = variable(name)
        values, counts = np.array(sorted(self._values[name].items())).T
        points = np.quantile(values, list(_QUANTILES.values()), weights=counts, method="inverted_cdf")
        quantiles = dict(zip(_QUANTILES, points.tolist(), strict=True))
        # The outer 1% at each end joins the edge bins, so that one outlier cannot flatten the picture.
        heights, edges = np.histogram(values.clip(quantiles["p01"], quantiles["p99"]), _BINS, weights=counts)
        return {
            "name": name,
            "label": entry.label,
            "unit": entry.unit,
            "values": int(counts.sum()),
            "stays": self._stays_with[name],
            **quantiles,
            "histogram": {"edges": edges.tolist(), "counts": heights.astype(int).tolist()},
        }


def _rate(outcome: Outcome, candidates: pl.DataFrame) -> dict[str, Any]:
    labels = outcome.judge(candidates)["label"]
    counts = {"stays": labels.count(), "events": labels.sum(), "excluded": labels.null_count()}
    return {"name": outcome.name, "label": outcome.label, **counts}


def delivered_records(
    stays: pl.DataFrame, rows: pl.DataFrame, stated: pl.DataFrame, diagnoses: pl.DataFrame
) -> Records:
    """What one delivery brought for a part of the dataset."""
    values = rows.drop("measurement_id").filter(pl.col("value").is_not_nan())
    concerned = {*stated["stay_id"], *diagnoses["stay_id"].unique(), *rows["stay_id"].unique()}
    return Records(stays, values, diagnoses).only(concerned.intersection(stays["stay_id"]))
