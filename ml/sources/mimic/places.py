"""MIMIC's names for where patients come from and go to."""

import polars as pl


def _first_match(text: pl.Expr, patterns: dict[str, str]) -> pl.Expr:
    return pl.coalesce(
        pl.when(text.str.contains(f"(?i){pattern}")).then(pl.lit(place))
        for place, pattern in patterns.items()
    )


def kind_of_unit(careunit: pl.Expr) -> pl.Expr:
    """One of ORIGINS. MIMIC-III names only its ICUs, so a blank is a ward."""
    patterns = {
        "step_down": "step.?down|intermediate",
        "icu": r"ICU|intensive|\bCCU\b|CSRU",
        "emergency": "^emergency",
        "theatre": "PACU",
    }
    return _first_match(careunit, patterns).fill_null("ward")


def origin(admission_location: pl.Expr) -> pl.Expr:
    patterns = {
        "emergency": "emergency",
        "other_hospital": "from hosp",
        "theatre": "PACU|procedure site|ambulatory surgery",
        "home": "referral|skilled",
    }
    return _first_match(admission_location, patterns)


def destination(discharge_location: pl.Expr) -> pl.Expr:
    """Nursing homes, rehabilitation and hospices count as home: the patient has left acute care."""
    patterns = {"died": "died|dead", "other_hospital": "acute hosp|short term|cancer|federal", "home": "."}
    return _first_match(discharge_location, patterns)
