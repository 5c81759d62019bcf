"""What FHIR's codes mean in the catalogue's terms."""

import csv
import re
from functools import cache
from typing import NamedTuple

import polars as pl

from ml.clinical.catalogue import BY_LOINC, VARIABLES
from ml.sources.databases.code_map import CODES
from ml.sources.fhir.resources import Coding, Concept, codings
from ml.sources.mimic import places

# For variables that have no LOINC code: the code is the catalogue's name.
OWN_SYSTEM = "urn:icuweb:variable"

_SYSTEMS = {
    "loinc": r"loinc|2\.16\.840\.1\.113883\.6\.1$|^$",
    "snomed": r"snomed|2\.16\.840\.1\.113883\.6\.96$",
    "rxnorm": r"rxnorm|2\.16\.840\.1\.113883\.6\.88$",
    "atc": r"/atc$",
    "icd9": r"icd-?9|2\.16\.840\.1\.113883\.6\.10[34]$",
    "icd10": r"icd-?10|2\.16\.840\.1\.113883\.6\.(3|4|90)$",
    "mimic_items": r"mimic-(chartevents-)?d-items$|mimic-medication-icu$",
    "mimic_labs": r"mimic-d-labitems$",
}
_ORIGINS = {"emd": "emergency", "hosp-trans": "other_hospital"} | dict.fromkeys(
    ("outp", "gp", "mp", "nursing", "rehab"), "home"
)
_DESTINATIONS = {"exp": "died", "other-hcf": "other_hospital"} | dict.fromkeys(
    ("home", "alt-home", "hosp", "long", "aadvice", "psy", "rehab", "snf"), "home"
)
_DIED = re.compile(r"(?i)\b(expired|died|dead|death|deceased)\b")
_YES_NO = {"373066001": 1.0, "373067005": 0.0}


class Meaning(NamedTuple):
    variable: str
    value: float | None


def _read(name: str) -> list[tuple[dict[str, str], Meaning]]:
    with (CODES / name).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [(row, Meaning(row["variable"], float(row["value"]) if row["value"] else None)) for row in rows]


_RESULTS = {(row["system"], row["code"]): meaning for row, meaning in _read("fhir.csv")}
_TREATMENT_ROWS = _read("fhir_treatments.csv")
_TREATMENTS = {(row["system"], row["code"]): meaning for row, meaning in _TREATMENT_ROWS}
_DRUG_NAMES = {name: meaning for row, meaning in _TREATMENT_ROWS for name in row["names"].split()}


@cache
def _system_named(url: str) -> str | None:
    return next((name for name, pattern in _SYSTEMS.items() if re.search(pattern, url.lower())), None)


def system_of(coding: Coding) -> str | None:
    return _system_named(coding.system)


def code_in(system: str, concept: Concept | None) -> str | None:
    return next((coding.code for coding in codings(concept) if system_of(coding) == system), None)


def variable_of(concept: Concept, *, is_vital_sign: bool) -> str | None:
    found = []
    for coding in concept.coding:
        system = system_of(coding) or ""
        if system == "loinc" and coding.code in BY_LOINC:
            found.append(BY_LOINC[coding.code].name)
        elif coding.system == OWN_SYSTEM and coding.code in VARIABLES:
            found.append(coding.code)
        elif (meaning := _RESULTS.get((system, coding.code))) and meaning.value is None:
            found.append(meaning.variable)
    # FHIR's vital signs profile files pulse oximetry under the code for arterial saturation.
    if "sao2" in found and (is_vital_sign or "spo2" in found):
        return "spo2"
    return found[0] if found else None


def coded_answer(variable: str | None, answer: Concept) -> float | None:
    for coding in answer.coding:
        meaning = _RESULTS.get((system_of(coding) or "", coding.code))
        if meaning and meaning.variable == variable:
            return meaning.value
        if coding.code in _YES_NO and variable and VARIABLES[variable].kind == "flag":
            return _YES_NO[coding.code]
    return None


def treatment_of(*concepts: Concept | None) -> Meaning | None:
    """The file's order decides between codes, so that a mask makes ventilation non-invasive."""
    given = {(system_of(coding), coding.code) for coding in codings(*concepts)}
    return next((meaning for code, meaning in _TREATMENTS.items() if code in given), None)


def drug_named(concept: Concept) -> Meaning | None:
    """Products have thousands of codes, but each name opens with its ingredient; mixtures list it later."""
    for words in concept.words:
        first = re.search(r"\b(?!ml\b)[a-z]+", words.lower())
        if first and first.group() in _DRUG_NAMES:
            return _DRUG_NAMES[first.group()]
    return None


def origin_of(admit_source: Concept | None) -> str | None:
    for coding in codings(admit_source):
        if "mimic" in coding.system:
            return pl.select(places.origin(pl.lit(coding.code))).item()
        if coding.code in _ORIGINS:
            return _ORIGINS[coding.code]
    return None


def destination_of(disposition: Concept | None) -> str | None:
    for coding in codings(disposition):
        if "mimic" in coding.system:
            return pl.select(places.destination(pl.lit(coding.code))).item()
        if coding.code in _DESTINATIONS:
            return _DESTINATIONS[coding.code]
    return "died" if disposition and any(map(_DIED.search, disposition.words)) else None
