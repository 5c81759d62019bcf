"""The many spellings of a unit, reduced to one key."""

import re
import unicodedata

_SPELLINGS = {
    "": ["none", "unitless", "units", "ph", "points", "score", "ratio", "inr", "-"],
    "1": ["fraction"],
    "%": ["percent", "pct"],
    "/min": ["bpm", "1/min", "beats/min", "breaths/min", "insp/min", "permin", "min-1", "rpm", "b/min"],
    "c": ["cel", "celsius", "degc", "degreesc", "degreescelsius", "oc"],
    "f": ["degf", "fahrenheit", "degreesf", "degreesfahrenheit", "of"],
    "mmhg": ["torr"],
    "109/l": [
        "103/ul",
        "k/ul",
        "103/mm3",
        "k/mm3",
        "/nl",
        "1000/ul",
        "thou/ul",
        "10e9/l",
        "10e3/ul",
        "gpt/l",
    ],
    "/ul": ["/mm3", "cells/ul", "cells/mm3", "106/l"],
    "u/l": ["iu/l"],
    "u/h": ["iu/h"],
    "u/min": ["iu/min"],
    "l/min": ["lpm"],
    "mg/dl": ["mg%", "mg/100ml"],
    "ml": ["cc"],
    "s": ["sec", "secs", "seconds"],
    "lb": ["lbs", "lb_av"],
    "in": ["inch", "inches", "in_i"],
}
_KEYS = {spelling: key for key, spellings in _SPELLINGS.items() for spelling in spellings}
_WORDS = {"mcg": "ug", "mcl": "ul", "mcmol": "umol", "hr": "h", "hour": "h", "minute": "min", "units/": "u/"}
_WORD = re.compile("|".join(rf"\b{word}" + (r"\b" if word.isalpha() else "") for word in _WORDS))
# UCUM annotations such as {beats} carry no meaning; nor do brackets, spaces or the signs of a power.
_NOISE = re.compile(r"\{[^}]*\}|[\[\]\s°*^.]|^[x×](?=\s*10)")


def unit_key(spelling: str) -> str:
    """`mm[Hg]`, `mmHg` and `mm Hg` give the same key."""
    text = unicodedata.normalize("NFKC", spelling).strip().lower().replace("μ", "u")
    text = _NOISE.sub("", _WORD.sub(lambda word: _WORDS[word.group()], text))
    return _KEYS.get(text, text)
