"""What the name of a column or variable gives away."""

import re
from functools import lru_cache

from ml.clinical.catalogue import SITE_PREFIX, Variable, find_variable, name_key
from ml.clinical.units import unit_key
from ml.sources.tabular.mapping import TimeUnit, VariableMapping
from ml.sources.tabular.roles import ROLES

_BRACKETED = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")
_BREAK = re.compile(r"[\s_,.-]+")
_PRESSURE_PAIRS = {"bp", "bloodpressure", "nibp", "abp", "arterialbloodpressure"}
_TIME_UNITS: dict[TimeUnit, str] = {
    "days": "days?|d",
    "hours": "hours?|hrs|h|iculos",
    "minutes": "minutes?|mins?",
    "seconds": "seconds?|secs?",
}
_SINCE_ADMISSION = re.compile(r"(since|from|after)(icu)?(admission|admit)$|inicu$")
_ROLE_KEYS = {key for role in ROLES.values() for key in role.keys}


def time_unit_in(name: str) -> tuple[TimeUnit | None, str]:
    """The unit of time that a name mentions, and the key of the rest: `days` and `todeath`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    for unit, spelling in _TIME_UNITS.items():
        rest = [word for word in words if not re.fullmatch(spelling, word)]
        if len(rest) < len(words):
            return unit, _SINCE_ADMISSION.sub("", "".join(rest)) or "time"
    return None, name_key(name)


def role_rank(role: str, column: str) -> int | None:
    """How surely a column's name suggests a role, 0 being surest; None if it does not."""
    keys, key = ROLES[role].keys, name_key(column)
    if key not in keys and ROLES[role].kind == "time":
        key = time_unit_in(column)[1]
        return len(keys) if key in keys else None
    return keys.index(key) if key in keys else None


@lru_cache(maxsize=4096)
def variables_named(name: str) -> tuple[VariableMapping, ...]:
    """The catalogue variables that a name such as `HR`, `Creatinine (µmol/L)` or `BP` stands for."""
    if name.startswith(SITE_PREFIX) and 0 < len(name.removeprefix(SITE_PREFIX)) <= 60:
        return (VariableMapping(source=name, variable=name, known_at="row_time"),)
    if entry := find_variable(name):
        in_percent = "%" in name and entry.scales("%")
        return (VariableMapping(source=name, variable=entry.name, unit="%" if in_percent else None),)
    if name_key(name).removesuffix("mmhg") in _PRESSURE_PAIRS:
        return pressure_pair(name)
    splits = [(name[: gap.start()], name[gap.end() :]) for gap in _BREAK.finditer(name)]
    if bracketed := _BRACKETED.fullmatch(name):
        splits.append((bracketed[1], bracketed[2]))
    for start, end in reversed(splits):
        if (entry := find_variable(start)) and (unit := _unit_written(entry, end)):
            return (VariableMapping(source=name, variable=entry.name, unit=unit),)
    return ()


def pressure_pair(name: str) -> tuple[VariableMapping, ...]:
    """For cells such as 120/80."""
    return (
        VariableMapping(source=name, variable="systolic_bp", part=1),
        VariableMapping(source=name, variable="diastolic_bp", part=2),
    )


def _unit_written(entry: Variable, text: str) -> str | None:
    written = {unit_key(text), unit_key(_BREAK.sub("/", text))}
    return next((unit for unit in entry.accepted_units if unit and unit_key(unit) in written), None)


def names_a_role(name: str) -> bool:
    return name_key(name) in _ROLE_KEYS


def is_familiar(name: str) -> bool:
    return names_a_role(name) or (len(name) < 80 and bool(variables_named(name)))
