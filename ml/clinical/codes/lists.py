"""Named lists of diagnosis and procedure codes, and finding them among a stay's codes."""

import tomllib
from collections import defaultdict
from pathlib import Path

import polars as pl


def expand(entry: str) -> list[str]:
    """`A08` is itself, and `T84.5-T84.7` is T845, T846 and T847."""
    first, _, last = entry.replace(".", "").partition("-")
    if not last:
        return [first]
    letter = first.rstrip("0123456789")
    numbers = range(int(first.removeprefix(letter)), int(last.removeprefix(letter)) + 1)
    return [f"{letter}{number:0{len(first) - len(letter)}}" for number in numbers]


class CodeLists:
    def __init__(self, name: str) -> None:
        lists = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
        self.conditions = tuple(lists)
        self._listed: dict[tuple[str, str], set[str]] = defaultdict(set)
        for condition, systems in lists.items():
            for system, entries in systems.items():
                for entry in entries.split():
                    for code in expand(entry):
                        self._listed[system, code].add(condition)

    def conditions_of(self, system: str, code: str) -> list[str]:
        # An ICD code's leading characters name its parents. A SNOMED code's mean nothing.
        lengths = [len(code)] if system == "snomed" else range(1, len(code) + 1)
        return sorted({found for n in lengths for found in self._listed.get((system, code[:n]), ())})

    def find(self, diagnoses: pl.DataFrame) -> pl.DataFrame:
        """The rows whose code is listed, once for each `condition` that it states."""
        listed = [
            (system, code, condition)
            for system, code in diagnoses.select("system", "code").unique().iter_rows()
            for condition in self.conditions_of(system, code)
        ]
        schema = dict.fromkeys(("system", "code", "condition"), pl.String)
        return diagnoses.join(pl.DataFrame(listed, schema, orient="row"), on=["system", "code"])
