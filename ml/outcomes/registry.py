from ml.errors import InputError
from ml.outcomes.mortality import HospitalDeath, OneYearDeath
from ml.outcomes.outcome import Outcome
from ml.outcomes.readmission import DISCHARGE_OUTCOMES
from ml.outcomes.sepsis import SepsisOneYearDeath
from ml.outcomes.sepsis_onset import SepsisOnset

SEPSIS_DEATH = "sepsis-one-year-death"
SEPSIS_ONSET = "sepsis-onset"
_IN_HOSPITAL = "before leaving hospital"

OUTCOMES = {
    outcome.name: outcome
    for outcome in (
        HospitalDeath(
            "hospital-death-24h", "Hospital death, from first 24 h", _IN_HOSPITAL, "all ICU patients", 24
        ),
        HospitalDeath(
            "hospital-death-48h", "Hospital death, from first 48 h", _IN_HOSPITAL, "all ICU patients", 48
        ),
        OneYearDeath(
            "one-year-death", "One-year death", "within a year of ICU admission", "all ICU patients", 24
        ),
        SepsisOneYearDeath(
            SEPSIS_DEATH,
            "One-year death in sepsis",
            "within a year of ICU admission",
            "ICU patients with sepsis",
            24,
        ),
        SepsisOnset(SEPSIS_ONSET, "Sepsis onset", "within six hours", "ICU patients not yet septic", 6),
        *DISCHARGE_OUTCOMES,
    )
}


def find_outcome(name: str) -> Outcome:
    if name not in OUTCOMES:
        raise InputError(f"There is no outcome '{name}'; choose from {', '.join(OUTCOMES)}.")
    return OUTCOMES[name]
