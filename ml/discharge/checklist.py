"""The discharge checklist: its criteria, and how findings are judged against a unit's limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ml.clinical.catalogue import Variable, variable

Json = dict[str, Any]
MET, UNMET, UNKNOWN = "met", "unmet", "unknown"
URINE_HOURS, CHANGE_HOURS = 6, 48
_HOUR = 3600


@dataclass(frozen=True)
class Check:
    """A finding that must lie from `low` to `high`. One that is not `required` may go unmeasured."""

    about: Variable
    low: float | None = None
    high: float | None = None
    required: bool = True

    def is_within(self, seen: Json, now: float) -> bool:
        # Judged as shown, or 64.6 would read "65" beside an unmet "65 or more".
        value = round(seen["value"], self.about.decimals)
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)

    def reading(self, seen: Json, now: float) -> str:
        return self.about.format(seen["value"])

    @property
    def target(self) -> str:
        written = self.about.format
        if self.low is None:
            return written(self.high or 0) + (" or less" if self.high else "")
        if self.high is None:
            return f"{written(self.low)} or more"
        return f"{self.about.format_number(self.low)} to {written(self.high)}"


class Weaned(Check):
    """Support that must be known to be off, and for `low` hours if it ever ran."""

    def is_within(self, seen: Json, now: float) -> bool:
        return not seen["value"] and now - seen.get("stopped_at", -float("inf")) >= (self.low or 0) * _HOUR

    def reading(self, seen: Json, now: float) -> str:
        if seen["value"]:
            return "running"
        return f"stopped {(now - seen['stopped_at']) // _HOUR:.0f} h ago" if "stopped_at" in seen else "none"

    @property
    def target(self) -> str:
        return f"off for {self.low:g} h" if self.low else "off"


@dataclass(frozen=True)
class Criterion:
    key: str
    label: str
    checks: tuple[Check, ...]

    @property
    def is_fixed(self) -> bool:
        """No unit can switch off the need to know that support has stopped."""
        return any(isinstance(check, Weaned) for check in self.checks)


def _derived(source: str, name: str, label: str, **changes: Any) -> Variable:
    return replace(variable(source), name=name, label=label, **changes)


_URINE = _derived(
    "urine_output", "urine_rate", f"Urine over {URINE_HOURS} h", unit="mL/kg/h", decimals=2, limits=(0, 20)
)
_RISE = _derived("creatinine", "creatinine_rise", f"Creatinine rise in {CHANGE_HOURS} h", limits=(0, 20))
_FALL = _derived("hemoglobin", "hemoglobin_fall", f"Haemoglobin fall in {CHANGE_HOURS} h", limits=(0, 20))

CRITERIA = (
    Criterion(
        "airway",
        "Airway and oxygen",
        (
            Weaned(variable("ventilated"), low=12),
            Check(variable("oxygen_support"), high=1),
            Check(variable("spo2"), low=92),
            Check(variable("respiratory_rate"), 8, 25),
        ),
    ),
    Criterion("vasopressors", "Vasopressors", (Weaned(variable("any_vasopressor"), low=12),)),
    Criterion(
        "haemodynamics",
        "Haemodynamics",
        (
            Check(variable("mean_bp"), low=65),
            Check(variable("heart_rate"), 50, 110),
            Check(variable("lactate"), high=2.5, required=False),
        ),
    ),
    Criterion(
        "consciousness",
        "Consciousness",
        (Check(variable("gcs"), low=14), Check(variable("sedated"), high=0, required=False)),
    ),
    Criterion("temperature", "Temperature", (Check(variable("temperature"), 35.5, 38.3),)),
    Criterion(
        "kidney",
        "Kidney",
        (
            Check(variable("creatinine"), high=3.5),
            Check(_RISE, high=0.3, required=False),
            Check(_URINE, low=0.5, required=False),
            Check(variable("dialysis"), high=0, required=False),
        ),
    ),
    Criterion(
        "electrolytes",
        "Electrolytes",
        (Check(variable("sodium"), 130, 150), Check(variable("potassium"), 3, 5.5)),
    ),
    Criterion(
        "bleeding",
        "Bleeding",
        (
            Check(variable("hemoglobin"), low=7),
            Check(_FALL, high=2, required=False),
            Check(variable("platelets"), low=20, required=False),
        ),
    ),
)
CHECKS = {check.about.name: check for criterion in CRITERIA for check in criterion.checks}


@dataclass(frozen=True)
class Checklist:
    """The criteria as one unit has set them."""

    switched_off: Sequence[str] = ()
    # By check: `low`, `high` and `required`, where they are set.
    limits: Mapping[str, Json] = field(default_factory=dict)
    # Support holds until changed, unless the unit wants it charted again this often.
    support_hours: float | None = None

    def check(self, key: str) -> Check:
        return replace(CHECKS[key], **self.limits.get(key, {}))

    def judge(self, findings: Mapping[str, Json], now: float, is_charted: bool) -> list[Json]:
        """Each criterion with its state and lines. `is_charted`: whether vital signs are still coming in."""
        judged = []
        for criterion in CRITERIA:
            if criterion.is_fixed or criterion.key not in self.switched_off:
                checks = [self.check(check.about.name) for check in criterion.checks]
                lines = [self._line(c, findings.get(c.about.name), now, is_charted) for c in checks]
                states = {line["state"] for line in lines if line["counts"]}
                # With nothing measured there is nothing to call met, however little is required.
                state = next((state for state in (UNMET, UNKNOWN, MET) if state in states), UNKNOWN)
                judged.append(
                    {"key": criterion.key, "label": criterion.label, "state": state, "lines": lines}
                )
        return judged

    def _line(self, check: Check, seen: Json | None, now: float, is_charted: bool) -> Json:
        line = {
            "label": check.about.label,
            "target": check.target,
            "state": UNKNOWN,
            "counts": check.required,
        }
        if seen is None:
            return line | {"reading": "", "minutes_old": None}
        hours_old, is_within = (now - seen["at"]) / _HOUR, check.is_within(seen, now)
        if check.about.holds:
            # "Off" is worth only as much as the chart that would have said otherwise.
            is_current = not is_within or (is_charted and hours_old <= (self.support_hours or hours_old))
        else:
            is_current = hours_old <= check.about.fresh_hours
        return line | {
            "state": (MET if is_within else UNMET) if is_current else UNKNOWN,
            # A bad result does not stop mattering because nobody repeated it.
            "counts": check.required or is_current or not is_within,
            "reading": check.reading(seen, now),
            "minutes_old": max(int(hours_old * 60), 0),
        }
