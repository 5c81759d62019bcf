from apps.patients.models.dataset import Dataset, Delivery, SetAsideRow
from apps.patients.models.measurement import Diagnosis, MeasurementSeries
from apps.patients.models.stay import Admission, Patient, Stay, StayStatement

__all__ = [
    "Admission",
    "Dataset",
    "Delivery",
    "Diagnosis",
    "MeasurementSeries",
    "Patient",
    "SetAsideRow",
    "Stay",
    "StayStatement",
]
