"""The one gate between records and anything computed from them: it lets through only what was known."""

import math
from collections.abc import Hashable
from functools import cached_property

import numpy as np
import polars as pl

from ml.arrays import Floats, Integers, microseconds, positions
from ml.clinical.catalogue import variable
from ml.features.derived import DERIVATIONS
from ml.features.series import HOUR, Series
from ml.features.statistics import hourly_medians
from ml.records import TIME, Charted, Records

_MICROSECONDS = 1_000_000
# With more values than this in a stay, as from a monitor, it pays to read only the days that are asked for.
CROWDED = 300
# Read with those days, for the derivations that look a little further back.
_MARGIN_HOURS = 2


def _hours_between(start: str, end: str) -> pl.Expr:
    return (pl.col(end) - pl.col(start)).dt.total_seconds() / HOUR


# Only these columns of a stay can be read: all are known on admission, and none is an outcome.
_FACTS = {
    "age": pl.col("age"),
    "sex": pl.col("sex") == "M",
    "scheduled_surgical": pl.col("admission_type") == "scheduled_surgical",
    "unscheduled_surgical": pl.col("admission_type") == "unscheduled_surgical",
    "hours_before_icu": _hours_between("hospital_admitted_at", "admitted_at").clip(lower_bound=0),
    "hours_in_icu": _hours_between("admitted_at", "moment"),
}


class AsOf:
    """Records as they stood at some moments. `moments` has `stay_id` and `moment`, and sets the row order."""

    def __init__(self, records: Records, moments: pl.DataFrame) -> None:
        self.moments = moments.select("stay_id", "moment")
        self.computed: dict[Hashable, Floats] = {}
        self._records = records
        self._series: dict[tuple[str, int | None], Series] = {}
        self._windows: dict[tuple[str, float | None, float], Series] = {}
        self._hourly: dict[tuple[str, float | None, float], Series] = {}

    def __len__(self) -> int:
        return self.moments.height

    @cached_property
    def admission(self) -> pl.DataFrame:
        """For each row, what was known when the patient arrived."""
        stays = self._records.stays.select(
            "stay_id", "age", "sex", "admission_type", "admitted_from", "hospital_admitted_at", "admitted_at"
        )
        return self.moments.join(stays, on="stay_id", how="left", maintain_order="left")

    @cached_property
    def diagnoses(self) -> pl.DataFrame:
        """`row, system, code` for the codes recorded by each moment."""
        coded = self.moments.with_row_index("row").join(self._records.diagnoses, on="stay_id")
        return coded.filter(pl.col("recorded_at") <= pl.col("moment")).select("row", "system", "code")

    @property
    def variables(self) -> list[str]:
        """The variables, recorded or derived, that have a value in some row."""
        return sorted(
            name
            for name in {*self._records.charted, *self._records.coded.charted, *DERIVATIONS}
            if len(self.series(name))
        )

    def fact(self, name: str) -> Floats:
        return self._facts[name]

    def series(self, name: str, hours: float | None = None) -> Series:
        """A variable's values up to each moment: all of them, or at least those of the last `hours`."""
        if hours is None or (name, None) in self._series or not self._is_crowded(name):
            return self._read(name, None)
        return self._read(name, math.ceil(hours / 24))

    def window(self, name: str, hours: float | None, ending: float = 0) -> Series:
        """Values from `hours` (exclusive) to `ending` (inclusive) hours before each moment.

        A window that opens at admission includes that instant. A state brings in the value already in force.
        """
        if (name, hours, ending) not in self._windows:
            series = self.series(name, hours)
            inside = series.seconds <= -ending * HOUR
            if hours is not None and len(series):
                opens = -hours * HOUR
                from_admission = self.fact("hours_in_icu") == hours
                after = series.seconds > (
                    opens - from_admission[series.row] if from_admission.any() else opens
                )
                if variable(name).holds:
                    replaced = np.append((series.seconds[1:] <= opens) & (np.diff(series.row) == 0), False)
                    after |= ~replaced
                inside &= after
            self._windows[name, hours, ending] = series if inside.all() else series[inside]
        return self._windows[name, hours, ending]

    def hourly(self, name: str, hours: float | None, ending: float = 0) -> Series:
        """A window as an hourly chart would show it: each hour's median."""
        if (name, hours, ending) not in self._hourly:
            window = self.window(name, hours, ending)
            if name == "gcs":
                window = Series.merged(window, self._intubated_gcs(hours, ending))
            self._hourly[name, hours, ending] = hourly_medians(window)
        return self._hourly[name, hours, ending]

    def _intubated_gcs(self, hours: float | None, ending: float) -> Series:
        """Some charts score an untestable verbal response as 1 and others give no total; both must agree."""
        untestable = self.window("gcs_verbal_untestable", hours, ending)
        eye, motor = (self.series(part).at(untestable, within_hours=0) for part in ("gcs_eye", "gcs_motor"))
        return untestable.with_values(eye + motor + 1).known()

    @cached_property
    def _facts(self) -> dict[str, Floats]:
        facts = self.admission.select(fact.cast(pl.Float64).alias(name) for name, fact in _FACTS.items())
        return {column.name: column.to_numpy() for column in facts}

    @cached_property
    def _rows(self) -> tuple[Integers, Integers]:
        """Each row's stay, as a position in the records, and its moment."""
        stay = positions(self.moments["stay_id"], self._records.stays["stay_id"].to_list())
        return stay, microseconds(self.moments["moment"].cast(TIME))

    def _is_crowded(self, name: str) -> bool:
        """Never for a variable whose last days can depend on what came long before."""
        derivation, charts = DERIVATIONS.get(name), self._records.charted
        names = (name, *derivation.inputs) if derivation else (name,)
        values = sum(len(charts[one].time) for one in names if one in charts)
        is_recent = not variable(name).holds and not (derivation and derivation.looks_back > _MARGIN_HOURS)
        return is_recent and values > CROWDED * self._records.stays.height

    def _read(self, name: str, days: int | None) -> Series:
        if (name, days) not in self._series:
            charts = (self._records.charted, self._records.coded.charted)
            series = Series.merged(*(self._known(chart[name], days) for chart in charts if name in chart))
            if derivation := DERIVATIONS.get(name):
                derived = derivation.compute(*(self._read(one, days) for one in derivation.inputs))
                if variable(name).kind != "amount":
                    derived = derived[np.isnan(series.at(derived, within_hours=0))]
                series = Series.merged(series, derived)
            self._series[name, days] = series
        return self._series[name, days]

    def _known(self, charted: Charted, days: int | None) -> Series:
        stay, moment = self._rows
        first, end = np.searchsorted(charted.stay, [stay, stay + 1])
        if days is not None:
            span = (24 * days + _MARGIN_HOURS) * HOUR * _MICROSECONDS
            for row, until in enumerate(moment.tolist()):
                times = charted.time[first[row] : end[row]]
                first[row], end[row] = first[row] + times.searchsorted((until - span, until + 1))
        counts = end - first
        rows = np.repeat(np.arange(len(stay)), counts)
        index = np.arange(len(rows)) + np.repeat(first - counts.cumsum() + counts, counts)
        moments = np.repeat(moment, counts)
        known = charted.known_at.take(index) <= moments
        if not known.all():
            rows, index, moments = rows[known], index[known], moments[known]
        return Series(
            rows, -((moments - charted.time.take(index)) // _MICROSECONDS), charted.value.take(index)
        )
