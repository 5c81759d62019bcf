"""A stay's latest values, each marked current, stale or missing."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import groupby

from django.utils import timezone

from apps.bedside.observations import TREND_HOURS
from apps.patients.models import Stay
from ml.clinical.catalogue import VARIABLES, Variable, variable
from ml.features.organs import PRESSORS

# Expected for every ICU patient, so their absence is worth saying.
ROUTINE = (
    *(
        "heart_rate",
        "mean_bp",
        "respiratory_rate",
        "spo2",
        "temperature",
        "gcs",
        "urine_output",
        "lactate",
        "ph",
    ),
    *("sodium", "potassium", "creatinine", "bun", "bilirubin", "glucose", "wbc", "platelets"),
)
SILENCE = timedelta(hours=2)
SUPPORT = {"Ventilated": ["ventilated"], "Vasopressor": PRESSORS, "Dialysis": ["dialysis"]}

_SPARKLINE_HEIGHT, _SPARKLINE_STEP = 20, 2.5
_CATALOGUE_ORDER = {name: position for position, name in enumerate(VARIABLES)}


@dataclass(frozen=True)
class Reading:
    variable: Variable
    value: float
    at: datetime
    is_stale: bool
    trend: list[list[float]]

    @property
    def number(self) -> str:
        return self.variable.format_number(self.value)

    @property
    def text(self) -> str:
        return self.variable.format(self.value)

    @property
    def abnormal(self) -> str:
        if self.variable.normal is None or self.variable.holds:
            return ""
        low, high = self.variable.normal
        return "low" if self.value < low else "high" if self.value > high else ""

    @property
    def sparkline(self) -> str:
        """SVG points. The scale spans at least the normal range, so that noise does not look like change."""
        if len(self.trend) < 2:
            return ""
        values = [*(value for _, value in self.trend), *(self.variable.normal or ())]
        top, span = max(values), max(values) - min(values) or 1
        return " ".join(
            f"{hour * _SPARKLINE_STEP:g},{(top - value) / span * _SPARKLINE_HEIGHT:.1f}"
            for hour, value in self.trend
        )

    @property
    def course(self) -> str:
        return f"{self.variable.format_number(self.trend[0][1])} to {self.number} within {TREND_HOURS} hours"


class Readings:
    def __init__(self, stay: Stay) -> None:
        self._snapshot = getattr(stay, "snapshot", None)
        self._observed = self._snapshot.observations if self._snapshot else {}
        self._now = stay.discharged_at or timezone.now()

    def __getitem__(self, name: str) -> Reading:
        seen, entry = self._observed[name], variable(name)
        at = datetime.fromtimestamp(seen["at"], UTC)
        is_stale = not entry.holds and self._now - at > timedelta(hours=entry.fresh_hours)
        return Reading(entry, seen["value"], at, is_stale, seen.get("trend", []))

    def get(self, name: str) -> Reading | None:
        return self[name] if name in self._observed else None

    @property
    def last_at(self) -> datetime | None:
        return self._snapshot.last_reading_at if self._snapshot else None

    @property
    def is_silent(self) -> bool:
        return self.last_at is None or self._now - self.last_at > SILENCE

    @property
    def support(self) -> list[str]:
        """What is known to be running."""
        return [label for label, names in SUPPORT.items() if any(self._is_on(name) for name in names)]

    @property
    def treatment_limit(self) -> str:
        return self["treatment_limit"].text.capitalize() if self._is_on("treatment_limit") else ""

    @property
    def history(self) -> list[str]:
        return [r.variable.label for r in self._all if r.variable.group == "history" and r.value]

    @property
    def groups(self) -> list[tuple[str, list[Reading]]]:
        shown = [r for r in self._all if r.variable.group not in ("history", "organs")]
        order = list(dict.fromkeys(r.variable.group for r in shown))
        shown.sort(key=lambda reading: order.index(reading.variable.group))
        return [(group, list(readings)) for group, readings in groupby(shown, lambda r: r.variable.group)]

    @property
    def stale(self) -> list[Reading]:
        return [reading for reading in self._all if reading.is_stale and reading.variable.name in ROUTINE]

    @property
    def missing(self) -> list[str]:
        return [variable(name).label for name in ROUTINE if name not in self._observed]

    @cached_property
    def _all(self) -> list[Reading]:
        names = sorted(self._observed, key=lambda name: _CATALOGUE_ORDER.get(name, len(_CATALOGUE_ORDER)))
        return [self[name] for name in names]

    def _is_on(self, name: str) -> bool:
        return name in self._observed and self._observed[name]["value"] > 0
