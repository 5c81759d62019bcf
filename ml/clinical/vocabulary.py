"""The values that a stay's coded facts may take."""

SEXES = ("F", "M")
ADMISSION_TYPES = ("medical", "scheduled_surgical", "unscheduled_surgical")
ORIGINS = ("emergency", "ward", "step_down", "theatre", "icu", "other_hospital", "home")
DESTINATIONS = ("ward", "step_down", "icu", "home", "other_hospital", "died")
CODE_SYSTEMS = ("icd9", "icd10", "icd9_procedure", "icd10_procedure", "snomed", "other")

# Sources mask ages over 89, so every source is capped alike.
OLDEST_AGE = 90
MAX_TEXT = 200
