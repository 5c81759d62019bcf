"""What a column can be other than a measurement, and what people call such columns and their values."""

import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from ml.clinical.catalogue import name_key
from ml.records import STAYS

# One row per stay, per value, per stay and time, or per code.
Layout = Literal["stays", "long", "wide", "diagnoses", "unused"]


@dataclass(frozen=True)
class Role:
    name: str
    label: str
    kind: Literal["identifier", "text", "time", "number", "choice"] = "text"
    aliases: list[str] = field(default_factory=list)
    # For each choice, the other words that mean it.
    choices: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def keys(self) -> list[str]:
        """The column names that suggest this role, surest first."""
        return [name_key(name) for name in (self.name, self.label, *self.aliases)]

    def choice(self, word: str) -> str | None:
        key = name_key(word.removesuffix(".0"))
        meant = (choice for choice, words in self.choices.items() if key in map(name_key, [choice, *words]))
        return next(meant, None)


_ENTRIES = tomllib.loads(Path(__file__).with_name("roles.toml").read_text(encoding="utf-8"))
ROLES = {name: Role(name, **entry) for name, entry in _ENTRIES.items()}
STAY_ROLES = [name for name in ROLES if name in STAYS and name != "stay_id"]

REQUIRED: dict[Layout, list[str]] = {
    "stays": ["stay_id"],
    "long": ["stay_id", "time", "variable", "value"],
    "wide": ["stay_id", "time"],
    "diagnoses": ["stay_id", "code"],
    "unused": [],
}
_OPTIONAL: dict[Layout, list[str]] = {
    "stays": [*STAY_ROLES, "code", "system", "recorded_at"],
    "long": ["value_unit", "available_at", "measurement_id", *STAY_ROLES],
    "wide": ["available_at", *STAY_ROLES],
    "diagnoses": ["system", "recorded_at"],
    "unused": [],
}


def roles_of(layout: Layout) -> list[str]:
    return [*REQUIRED[layout], *_OPTIONAL[layout]]
