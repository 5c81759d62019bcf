"""Why synthetic patients are admitted, and what they already had."""

from dataclasses import dataclass
from typing import NamedTuple

from icuweb.demo.course import CARDIAC_SURGERY, CORONARY, MEDICAL, SURGICAL


class Organs(NamedTuple):
    """One number for each system of the body."""

    circulation: float
    lungs: float
    kidneys: float
    liver: float
    brain: float
    inflammation: float


@dataclass(frozen=True)
class Presentation:
    icd10_codes: tuple[str, ...]
    admission_type: str
    severity: float
    # How hard the illness falls on each system.
    burden: Organs
    septic: bool = False

    @property
    def from_theatre(self) -> bool:
        return self.admission_type != "medical"


UROSEPSIS = Presentation(("A4151", "N390"), "medical", 0.6, Organs(1.1, 0.5, 1, 0.5, 0.5, 1.1), septic=True)
PNEUMONIA = Presentation(("A419", "J189"), "medical", 0.6, Organs(0.8, 1.2, 0.6, 0.3, 0.5, 1), septic=True)
AIRWAY_DISEASE = Presentation(("J441",), "medical", 0.45, Organs(0.4, 1.2, 0.3, 0.1, 0.6, 0.4))
LIVER_FAILURE = Presentation(("K7200",), "medical", 0.55, Organs(0.8, 0.4, 0.9, 1.3, 1, 0.4))
PERITONITIS = Presentation(
    ("A419", "K650"), "unscheduled_surgical", 0.6, Organs(1.1, 0.8, 0.8, 0.6, 0.4, 1.1), septic=True
)
HEAD_INJURY = Presentation(("S065X9A",), "unscheduled_surgical", 0.55, Organs(0.3, 0.5, 0.2, 0.1, 1.4, 0.4))
BOWEL_RESECTION = Presentation(("C189",), "scheduled_surgical", 0.35, Organs(0.8, 0.7, 0.6, 0.3, 0.3, 0.8))
INFARCTION = Presentation(("I214",), "medical", 0.4, Organs(1.1, 0.6, 0.6, 0.3, 0.3, 0.3))
HEART_FAILURE = Presentation(("I5023",), "medical", 0.5, Organs(0.9, 1, 0.9, 0.4, 0.3, 0.2))
BYPASS_GRAFT = Presentation(("I2510",), "scheduled_surgical", 0.4, Organs(1.1, 0.7, 0.6, 0.2, 0.3, 0.6))

CASE_MIX = {
    MEDICAL: (UROSEPSIS, PNEUMONIA, PNEUMONIA, AIRWAY_DISEASE, LIVER_FAILURE),
    SURGICAL: (PERITONITIS, HEAD_INJURY, BOWEL_RESECTION),
    CORONARY: (INFARCTION, HEART_FAILURE),
    CARDIAC_SURGERY: (BYPASS_GRAFT,),
}

# Catalogue variables, with the share of patients who have each.
COMORBIDITIES = {
    "hypertension": 0.45,
    "diabetes": 0.25,
    "heart_failure": 0.15,
    "pulmonary_disease": 0.15,
    "immunosuppression": 0.06,
    "metastatic_cancer": 0.05,
}
