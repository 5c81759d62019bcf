from apps.registry.models.jobs import CohortCheck, Job, TrainingRun
from apps.registry.models.review import Comparison, Proposal, RiskChange
from apps.registry.models.versions import ModelContents, ModelVersion

__all__ = [
    "CohortCheck",
    "Comparison",
    "Job",
    "ModelContents",
    "ModelVersion",
    "Proposal",
    "RiskChange",
    "TrainingRun",
]
