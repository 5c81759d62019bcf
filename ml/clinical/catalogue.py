"""What each variable is called, what it is measured in, and which values are possible."""

import math
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ml.clinical.units import unit_key

# Variables outside the catalogue are kept under this prefix, so they can never shadow one inside it.
SITE_PREFIX = "site:"


@dataclass(frozen=True)
class Scale:
    """How a value written in some unit becomes a value in the catalogue's unit."""

    unit: str
    divisor: float = 1
    offset: float = 0


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    group: str
    unit: str = ""
    # A reading describes one instant, an amount adds up, a state holds until changed, a flag is a 0/1 state.
    kind: Literal["reading", "amount", "state", "flag"] = "reading"
    limits: tuple[float, float] = (0, 1)
    normal: tuple[float, float] | None = None
    decimals: int = 0
    # How risk is known to move with the value; "u" is high at both ends.
    risk: Literal["rising", "falling", "u"] | None = None
    fresh_hours: float = 36
    # Names of the values 0, 1, 2... of an ordinal state.
    levels: tuple[str, ...] = ()
    divisors: dict[str, float] = field(default_factory=dict)
    offsets: dict[str, float] = field(default_factory=dict)
    # Units a value without one may safely be read in, because their possible ranges do not overlap.
    unlabelled: tuple[str, ...] = ()
    # Sources mix these scales whatever the label says.
    mixed_scales: bool = False
    loinc: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        return self.kind in ("state", "flag")

    @property
    def accepted_units(self) -> list[str]:
        return [self.unit, *self.divisors]

    @property
    def needs_unit(self) -> bool:
        """Whether a bare number could be on more than one scale, so that reading it would be a guess."""
        return not self.unlabelled and any(divisor != 1 for divisor in self.divisors.values())

    def scales(self, spelling: str) -> list[Scale]:
        """The scales to try, in order, for a value labelled so; none if the unit does not fit."""
        known = {
            unit_key(unit): Scale(unit, self.divisors.get(unit, 1), self.offsets.get(unit, 0))
            for unit in self.accepted_units
        }
        key = unit_key(spelling)
        if self.name.startswith(SITE_PREFIX):
            return [Scale(spelling)]
        if key == "1" and not self.unit:
            key = ""
        if not key or (self.mixed_scales and key in known):
            return [] if self.needs_unit else [known[unit_key(u)] for u in self.unlabelled or [self.unit]]
        return [known[key]] if key in known else []

    def format_number(self, value: float) -> str:
        return f"{value:z,.{self.decimals}f}"

    def format(self, value: float) -> str:
        """A value as a clinician would write it, with its unit."""
        names = ("no", "yes") if self.kind == "flag" else self.levels
        if value == int(value) and 0 <= value < len(names):
            return names[int(value)]
        space = "" if self.unit in ("", "%", "/min") else " "
        return f"{self.format_number(value)}{space}{self.unit}"


def _load() -> dict[str, Variable]:
    entries = tomllib.loads(Path(__file__).with_name("variables.toml").read_text(encoding="utf-8"))
    variables = {}
    for name, entry in entries.items():
        frozen: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()
        }
        variables[name] = Variable(name=name, **frozen)
    return variables


def name_key(text: str) -> str:
    """`Heart Rate`, `heart_rate` and `HEART-RATE` give the same key."""
    return re.sub(r"[\W_]+", "", text.casefold())


VARIABLES = _load()
BY_LOINC = {code: variable for variable in VARIABLES.values() for code in variable.loinc}
_BY_NAME = {
    name_key(name): variable
    for variable in VARIABLES.values()
    for name in (*variable.aliases, variable.label, variable.name)
}

# Facts about a stay that models read like measurements.
STAY_FACTS = {
    fact.name: fact
    for fact in (
        Variable("age", "Age", "patient", "years", "state", (0, 90), risk="rising"),
        Variable("sex", "Sex", "patient", kind="state", levels=("female", "male")),
        Variable("scheduled_surgical", "Scheduled surgical admission", "patient", kind="flag"),
        Variable("unscheduled_surgical", "Unscheduled surgical admission", "patient", kind="flag"),
        Variable("hours_before_icu", "Time in hospital before ICU", "patient", "h", "state", (0, math.inf)),
        Variable("hours_in_icu", "Time in ICU", "patient", "h", "state", (0, math.inf)),
    )
}


def variable(name: str) -> Variable:
    """The catalogue entry, stay fact or site variable with exactly this name."""
    if name.startswith(SITE_PREFIX):
        return Variable(name, name.removeprefix(SITE_PREFIX), "site", limits=(-1e30, 1e30), decimals=2)
    return VARIABLES.get(name) or STAY_FACTS[name]


def find_variable(text: str) -> Variable | None:
    """The catalogue variable that people mean by this name, alias or LOINC code."""
    return BY_LOINC.get(text.strip()) or _BY_NAME.get(name_key(text))
