"""How patients' first days differ from those that a model learned from, variable by variable."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from ml.arrays import Floats
from ml.clinical.catalogue import variable
from ml.features.asof import AsOf
from ml.features.engine import Feature
from ml.records import Records

# The population stability index from which a shift is conventionally called large.
LARGE_SHIFT = 0.25
LARGE_CHANGE_IN_MEASURING = 0.2
# With fewer stays, chance alone gives a large shift too often, and deciles would describe individuals.
FEWEST_STAYS = 100
_DECILES = np.arange(1, 10) / 10


class Profiler:
    """Keeps each stay's age and its first-day median of every reading, as a dataset goes past."""

    def __init__(self) -> None:
        self._stays = 0
        self._values: dict[str, list[Floats]] = {}

    def watching(self, parts: Iterable[Records]) -> Iterator[Records]:
        for records in parts:
            self.add(records)
            yield records

    def add(self, records: Records) -> None:
        first_day = records.stays.select("stay_id", moment=pl.col("admitted_at") + pl.duration(hours=24))
        view = AsOf(records, first_day)
        self._stays += len(view)
        for name in ("age", *(name for name in records.charted if variable(name).kind == "reading")):
            values = Feature(name, "median", 24).values(view)
            self._values.setdefault(name, []).append(values[~np.isnan(values)])

    def profile(self, inputs: Iterable[str]) -> dict[str, dict[str, Any]]:
        """For a model's card: how often each input was measured, its rounded deciles and their shares."""
        profile = {}
        for name in inputs:
            if len(values := self._of(name)) >= FEWEST_STAYS:
                deciles = [float(f"{edge:.3g}") for edge in np.quantile(values, _DECILES)]
                shares = _shares(values, deciles).round(4).tolist()
                measured = round(len(values) / self._stays, 3)
                profile[name] = {"measured": measured, "deciles": deciles, "shares": shares}
        return profile

    def drift_from(self, card: Mapping[str, Any]) -> list[dict[str, Any]] | None:
        """A row per input, the most changed first. None if there is too little on either side."""
        if not card.get("profile") or self._stays < FEWEST_STAYS:
            return None
        rows = [self._drift(name, then) for name, then in card["profile"].items()]
        return sorted(rows, key=lambda row: (-row["severity"], row["variable"]))

    def _drift(self, name: str, then: Mapping[str, Any]) -> dict[str, Any]:
        values, shift, median = self._of(name), None, None
        if len(values) >= FEWEST_STAYS:
            before, now = (np.maximum(s, 1e-3) for s in (then["shares"], _shares(values, then["deciles"])))
            shift, median = float(((now - before) * np.log(now / before)).sum()), float(np.median(values))
        measured, entry = len(values) / self._stays, variable(name)
        severity = max(
            (shift or 0) / LARGE_SHIFT, abs(measured - then["measured"]) / LARGE_CHANGE_IN_MEASURING
        )
        return {
            "variable": name,
            "label": entry.label,
            "median_then": entry.format(then["deciles"][4]),
            "median_now": None if median is None else entry.format(median),
            "measured_then": then["measured"],
            "measured_now": measured,
            "shift": shift,
            "severity": severity,
            "has_drifted": severity >= 1,
        }

    def _of(self, name: str) -> Floats:
        return np.concatenate([np.empty(0), *self._values.get(name, ())])


def _shares(values: Floats, deciles: list[float]) -> Floats:
    return np.bincount(np.searchsorted(deciles, values), minlength=len(deciles) + 1) / len(values)
