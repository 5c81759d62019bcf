"""How the starters are made, and what their cards say about them."""

import json
from collections.abc import Iterable
from pathlib import Path

from ml.clinical.catalogue import STAY_FACTS, VARIABLES
from ml.learners.method import ForOtherHospitals, Settings
from ml.models.starters import SUFFIX
from ml.models.training import Trained, train
from ml.outcomes.mortality import OneYearDeath
from ml.outcomes.readmission import AfterDischarge
from ml.outcomes.registry import find_outcome
from ml.records import Records

_TABLE_TERMS = 20
_LEFT_AT_HOME = (
    # The source charts it only for patients who were never ventilated.
    "respiratory_rate",
    # It exists only where FiO2 is charted, which differs between hospitals.
    "pf_ratio",
    # With it, a higher creatinine can lower the risk.
    "bun_creatinine_ratio",
)
TRAVELLING = [name for name in (*STAY_FACTS, *VARIABLES) if name not in _LEFT_AT_HOME]

_SOURCE = "PhysioNet/Computing in Cardiology Challenge 2012, sets A and B"
_CREDIT = (
    "Learned from data made available under the Open Data Commons Attribution License 1.0. "
    "Silva et al., Computing in Cardiology 2012;39:245. "
    "PhysioNet: Goldberger et al., Circulation 2000;101:e215."
)
_LIMITS = [
    "It learned from one US hospital's patients, treated before 2012; validate it on your own.",
    "Every training stay lasted at least 48 hours, so it saw no earlier death or discharge.",
    "It covers all adult ICU patients, not sepsis or any other diagnosis in particular.",
    "It knows nothing of diagnoses, chronic illness, surgery, drugs, sedation or treatment limits.",
    "It does not read respiratory rate or pulse oximetry.",
]
_ONE_YEAR_LIMIT = "Patients with no death on record were counted as alive at one year."

_HOURLY_CARD = {
    "source": "PhysioNet/Computing in Cardiology Challenge 2019, hospitals A and B",
    "credit": (
        "Learned from data made available under CC BY 4.0 and the Open Database License 1.0. "
        "Reyna et al., Critical Care Medicine 2020;48:210. "
        "PhysioNet: Goldberger et al., Circulation 2000;101:e215."
    ),
    "limits": [
        "It learned from adults in two US hospitals; measure its alerts on your own patients.",
        "It reads which tests were ordered as well as their results, and hospitals differ in that habit.",
        "It knows nothing of diagnoses, surgery, drugs, consciousness or urine output.",
    ],
}

_DISCHARGE_CARD = {
    "source": "eICU Collaborative Research Database demo 2.0.1, with YAIB's hourly table",
    "credit": (
        "Learned from data made available under the Open Database License 1.0. "
        "Pollard et al., Scientific Data 2018;5:180178. "
        "PhysioNet: Goldberger et al., Circulation 2000;101:e215."
    ),
}
_DISCHARGE_LIMITS = [
    "No open data allows better, so retrain it on your own past stays: under Models, or with icuweb train.",
    "It learned from patients whom US physicians chose to discharge in 2014–15, after 24 h or more.",
    "The source has most laboratory results and vital signs for the first week of a stay only.",
]


def train_starter(name: str, parts: Iterable[Records]) -> Trained:
    """`name` is an outcome, or an outcome followed by `-table`."""
    outcome = find_outcome(name.removesuffix("-table"))
    if outcome.is_hourly:
        trained = train(outcome, parts, Settings())
        trained.model.card.update(_HOURLY_CARD)
        return trained
    if isinstance(outcome, AfterDischarge):
        trained = train(outcome, parts, ForOtherHospitals())
        events = trained.model.card["events"]
        few = f"It rests on {events} events; a model from about 100 or fewer is only a rough guide."
        trained.model.card.update(_DISCHARGE_CARD, limits=[few, *_DISCHARGE_LIMITS])
        return trained
    if name == outcome.name:
        settings: Settings = ForOtherHospitals("best", variables=TRAVELLING)
    else:
        settings = Settings("score-table", terms=_TABLE_TERMS, variables=TRAVELLING)
    trained = train(outcome, parts, settings)
    limits = [*_LIMITS, *([_ONE_YEAR_LIMIT] if isinstance(outcome, OneYearDeath) else [])]
    trained.model.card.update(source=_SOURCE, credit=_CREDIT, limits=limits)
    return trained


def save_starter(name: str, trained: Trained, folder: Path) -> Path:
    path = folder / f"{name}{SUFFIX}"
    path.write_bytes(trained.model.to_bytes())
    (folder / f"{name}.report.json").write_text(json.dumps(trained.report), encoding="utf-8")
    return path
